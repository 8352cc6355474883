"""A cluster that misbehaves, without a cluster."""

import itertools
import os

import pytest

from dogbench_harness import api
from dogbench_harness.jobs import slurm
from dogbench_harness.store import folders, records
from helpers import made_up_study


@pytest.fixture
def study(tmp_path, monkeypatch):
    """With a clock that jumps ten seconds whenever it is read."""
    clock = itertools.count(step=10)
    monkeypatch.setattr(slurm.time, "monotonic", lambda: next(clock))
    return made_up_study(tmp_path / "a", {"dogbot": [[0, 1, 1]]})


def test_a_failing_squeue_is_given_up_on(study, tmp_path, monkeypatch):
    (study / slurm.LOGS).mkdir()
    (tmp_path / "squeue").write_text("#!/bin/sh\necho no controller >&2\nexit 1\n")
    (tmp_path / "squeue").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    waits = []
    monkeypatch.setattr(slurm.time, "sleep", waits.append)
    with pytest.raises(api.InputError, match=r"squeue fails \(no controller\)"):
        slurm.wait([study], lambda: None)
    assert len(waits) > 5


def test_a_result_that_is_slow_to_show_is_waited_for(study, monkeypatch):
    (job,) = folders.stored_jobs(study, "dogbot")
    late = (job.folder / records.RESULT).rename(job.folder / "on its way")
    monkeypatch.setattr(slurm.time, "sleep", lambda _: late.rename(job.folder / records.RESULT))
    slurm._await_files([job])
    assert job.finished
