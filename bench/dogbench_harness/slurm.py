"""Run jobs as a Slurm array, through submitit."""

import importlib.util
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from dogbench.settings import InputError
from dogbench_harness import records
from dogbench_harness.folders import Job, read_manifest
from dogbench_harness.study import SlurmSettings
from dogbench_harness.worker import Worker, record_failure

LOGS = "slurm"
_WARNING_SECONDS = 120
"""How long before its time limit a job is told to save itself; at most half of the limit."""
_MAX_REQUEUES = 1000


class ArrayTask:
    """What submitit runs on a node: the same worker as a local run."""

    def __init__(self, folder: str) -> None:
        self._folder = Path(folder)
        self._worker: Worker | None = None

    def __call__(self) -> None:
        self._worker = Worker(self._folder)
        while self._worker.running:
            time.sleep(0.2)
        if failure := self._worker.failure():
            raise RuntimeError(failure)

    def checkpoint(self) -> Any:
        """submitit calls this as the time limit nears, and requeues what it returns."""
        from submitit.helpers import DelayedSubmission

        if self._worker:
            self._worker.wind_up()
            self._worker.end(patience=20)
        return DelayedSubmission(ArrayTask(str(self._folder)))


def check_available(folder: Path) -> None:
    if not shutil.which("sbatch"):
        raise InputError("--slurm needs Slurm, and there is no sbatch on the PATH")
    if not importlib.util.find_spec("submitit"):
        raise InputError('--slurm needs submitit: in the project\'s folder, pip install ".[slurm]"')
    if "%" in str(folder.resolve()):
        raise InputError(
            f"Slurm reads % in a path as a pattern; choose another --out than {folder}"
        )


def is_queued(folder: Path) -> bool:
    """Whether Slurm still has jobs of this study. It may, if their submitter was killed."""
    if not (folder / LOGS).is_dir() or not shutil.which("squeue"):
        return False
    command = ["squeue", "--noheader", "--all", "--format=%i", f"--name={_array_name(folder)}"]
    answer = subprocess.run(command, capture_output=True, text=True, check=False)
    # A controller that does not answer has not said that the jobs are over.
    return answer.returncode != 0 or bool(answer.stdout.strip())


def wait(folder: Path, tick: Callable[[], None]) -> None:
    """Until the array has left the queue. An interruption cancels it."""
    started = time.monotonic()
    try:
        while is_queued(folder):
            tick()
            time.sleep(min(1 + (time.monotonic() - started) / 60, 20))  # sparing the controller
    except KeyboardInterrupt:
        subprocess.run(["scancel", f"--name={_array_name(folder)}"], check=False)
        raise


def run_on_slurm(
    jobs: Sequence[Job], folder: Path, settings: SlurmSettings, tick: Callable[[], None]
) -> dict[Path, str]:
    """Returns why each failed job failed, by folder."""
    import submitit

    wait(folder, tick)  # for the array of an earlier command, if that was killed
    jobs = [job for job in jobs if not job.finished]
    python = f"{shlex.quote(sys.executable)} -P"
    executor = submitit.SlurmExecutor(folder / LOGS, max_num_timeout=_MAX_REQUEUES, python=python)
    executor.update_parameters(
        job_name=_array_name(folder),
        partition=settings.partition,
        account=settings.account,
        time=settings.minutes,
        signal_delay_s=min(_WARNING_SECONDS, settings.minutes * 30),
        cpus_per_task=1,
        mem=f"{settings.memory_gb}G",
        gres=f"gpu:{settings.gpus}" if settings.gpus else None,
        stderr_to_stdout=True,
        additional_parameters={"requeue": True},
    )
    try:
        executor.submit_array([ArrayTask(str(job.folder.resolve())) for job in jobs])
    except submitit.core.utils.FailedJobError as error:
        raise InputError(f"Slurm refused the jobs: {' '.join(str(error).split())}") from None
    wait(folder, tick)

    failures = {}
    for job in jobs:
        if not job.finished:
            reason = records.read_run(job.folder).error or f"Slurm ended it; see {folder / LOGS}"
            record_failure(job.folder, reason)
            failures[job.folder] = reason
    return failures


def _array_name(folder: Path) -> str:
    return f"dogbench-{read_manifest(folder).id}"
