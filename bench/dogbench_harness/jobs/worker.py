"""The process that carries out one job, and its parent's handle on it."""

import gc
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path

from dogbench.storage import write_atomically
from dogbench_harness.jobs.processes import Child, describe, serve
from dogbench_harness.store import records
from dogbench_harness.store.folders import claimed
from dogbench_harness.store.records import ExtraTest


class Worker(Child):
    """A running job. It finds a user's own code wherever the command did, on `import_path`."""

    def __init__(
        self, folder: Path, test: ExtraTest | None = None, import_path: Sequence[str] = ()
    ) -> None:
        self._folder = folder
        arguments = [str(folder.resolve()), test.model_dump_json() if test else ""]
        try:
            (folder / records.ERROR).unlink(missing_ok=True)
            super().__init__(
                __name__, [*arguments, *(import_path or sys.path)], folder / records.LOG
            )
        except OSError as error:
            record_failure(folder, describe(error))
            raise

    def failure(self) -> str | None:
        """What went wrong, if anything, which is also recorded in the job's folder."""
        if words := super().failure():
            record_failure(self._folder, words)
        return words


def record_failure(folder: Path, reason: str) -> None:
    with suppress(OSError):  # the reason may be a full disk
        write_atomically(folder / records.ERROR, reason + "\n")


def carry_out(folder: Path, test: ExtraTest | None, pausing: Callable[[], bool]) -> None:
    """Train the seed in `folder` until it ends or `pausing` says so; or give it an extra test."""
    from dogbench_harness.jobs import evaluation, training  # loads torch

    if test:
        evaluation.run_extra_test(folder, test)
        return
    with claimed(folder, wait_seconds=30), closing(training.Training(folder, pausing)) as job:
        job.run()


def _work(stop_requested: threading.Event) -> None:
    if sys.platform != "win32":  # Slurm's warning is for the parent, which passes it on
        signal.signal(signal.SIGUSR2, signal.SIG_IGN)
    gc.disable()  # torch makes a million objects, which would be swept over and over
    import dogbench_harness.jobs.training  # noqa: F401

    gc.freeze()
    gc.enable()
    folder, test, *import_path = sys.argv[1:]
    sys.path += import_path  # last, so that it shadows nothing installed
    extra_test = ExtraTest.model_validate_json(test) if test else None
    carry_out(Path(folder), extra_test, stop_requested.is_set)


if __name__ == "__main__":
    serve(_work)
