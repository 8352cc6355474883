"""One job in a process of its own: `python -m dogbench_harness.jobs.worker FOLDER [UNTIL]`."""

import gc
import signal
import sys
import threading
from contextlib import suppress
from pathlib import Path

from dogbench.storage import write_atomically
from dogbench_harness.jobs.processes import Child, describe, serve
from dogbench_harness.store import records
from dogbench_harness.store.folders import claimed


class Worker(Child):
    def __init__(self, folder: Path, until: int | None = None) -> None:
        self._folder = folder
        arguments = [str(folder.resolve()), *([] if until is None else [str(until)])]
        try:
            (folder / records.ERROR).unlink(missing_ok=True)
            super().__init__("dogbench_harness.jobs.worker", arguments, folder / records.LOG)
        except OSError as error:
            record_failure(folder, describe(error))
            raise

    def failure(self) -> str | None:
        """The folder gets a record of it too."""
        if words := super().failure():
            record_failure(self._folder, words)
        return words


def record_failure(folder: Path, reason: str) -> None:
    with suppress(OSError):  # the reason may be a full disk
        write_atomically(folder / records.ERROR, reason + "\n")


def _work(stop_requested: threading.Event) -> None:
    if sys.platform != "win32":  # Slurm's warning is for the parent, which passes it on
        signal.signal(signal.SIGUSR2, signal.SIG_IGN)
    gc.disable()  # torch makes a million objects, which would be swept over and over
    from dogbench_harness.jobs.training import Training

    folder, until = Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else None
    with claimed(folder, wait_seconds=30):
        training = Training(folder, stop_requested.is_set)
        gc.freeze()
        gc.enable()
        training.run(until)


if __name__ == "__main__":
    serve(_work)
