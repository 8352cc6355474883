"""Files that are whole or absent."""

from pathlib import Path

from dogbench import storage


def test_a_target_that_windows_holds_open_is_waited_for(tmp_path, monkeypatch):
    refusals, replace = [PermissionError()] * 2, Path.replace

    def reluctantly(source, target):
        if refusals:
            raise refusals.pop()
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", reluctantly)
    monkeypatch.setattr(storage, "_REPLACE_RETRIES", 2)
    storage.write_atomically(tmp_path / "curve.csv", "rows")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["rows"]
