"""Start and stop the W&B uploader. It is a process of its own, so it can stall nothing."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console

from dogbench.settings import InputError
from dogbench_harness.console import make_console
from dogbench_harness.jobs.processes import Child
from dogbench_harness.store import folders

LOG = "wandb.log"
PATIENCE_SECONDS = 60.0
"""How long to wait for W&B after the study has ended, and again for every 5 of its jobs."""


@dataclass(frozen=True)
class Destination:
    """Where in W&B a study goes. For a None, W&B's environment variables decide."""

    project: str | None
    entity: str | None


def _start(folder: Path, destination: Destination) -> Child:
    arguments = [str(folder.resolve()), destination.project or "", destination.entity or ""]
    return Child("dogbench_harness.jobs.tracking.upload", arguments, folder / LOG)


def _complete(uploader: Child, folder: Path) -> tuple[bool, str]:
    uploader.request_stop()
    jobs = sum(map(len, folders.job_folders(folder)))
    return uploader.end(PATIENCE_SECONDS * (1 + jobs // 5))


@contextmanager
def following(folder: Path, destination: Destination | None, console: Console) -> Iterator[None]:
    """Upload the study while the block runs, and its report afterwards."""
    if destination is None:
        yield
        return
    uploader = _start(folder, destination)
    try:
        yield
    except BaseException:
        uploader.end(0)
        raise
    succeeded, message = _complete(uploader, folder)
    if not succeeded:
        retry = shlex.join(["bench", "publish", str(folder)])
        message = f"W&B is not up to date: {message}. The results are safe; upload with\n  {retry}"
    console.print(message, soft_wrap=True)


def publish(folder: Path, destination: Destination, console: Console) -> None:
    for run in (run for seeds in folders.read_runs(folder) for run in seeds):
        if run.status == "unfinished":
            raise InputError(f"{run.folder} is unfinished; repeat its `bench run` command first")
    from dogbench_harness.report.writing import report  # loads matplotlib

    with folders.claimed(folder):
        report([folder], folder, console=make_console(quiet=True))
        succeeded, message = _complete(_start(folder, destination), folder)
    if not succeeded:
        raise InputError(f"W&B is not up to date: {message}. It is safe to try again")
    console.print(message, soft_wrap=True)
