"""Files that are whole or absent."""

import errno
import os

import pytest

from dogbench import storage


def test_a_failed_write_names_the_file_and_leaves_the_earlier_one(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    storage.write_atomically(tmp_path / "curve.csv", "earlier")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match=r"No space left on device: .*/curve\.csv"):
        storage.write_atomically(tmp_path / "curve.csv", "later")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
