"""Run jobs as a Slurm array, through submitit."""

import importlib.util
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dogbench.settings import InputError
from dogbench_harness.jobs.worker import Worker, record_failure
from dogbench_harness.store import records
from dogbench_harness.store.folders import Job, read_manifest
from dogbench_harness.studies.study import SlurmSettings

LOGS = "slurm"
_WARNING_SECONDS = 120
"""How long before its time limit a job is told to save itself; at most half of the limit."""
_MAX_REQUEUES = 1000
_CONTROLLER_PATIENCE = 300.0
"""The seconds for which `squeue` may fail before the command gives up."""
_NFS_PATIENCE = 65.0
"""The seconds to wait for a file. NFS caches what it knows of a folder for up to a minute."""
_CLUSTER = ("SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_CLUSTERS", "SLURM_JWT")
"""The variables that say how to reach Slurm, and nothing about a job."""
_ALWAYS_SET = (
    *("JOB_NAME", "ARRAY_INX", "OUTPUT", "ERROR", "OPEN_MODE", "SIGNAL", "NO_REQUEUE"),
    *("WAIT", "EXPORT", "MEM_PER_", "CPUS_PER_GPU"),
)
"""How the names begin, after `SBATCH_`, of the variables that would undo what every job needs."""
_SET_BY = {
    "partition": ("PARTITION",),
    "account": ("ACCOUNT",),
    "qos": ("QOS",),
    "minutes": ("TIMELIMIT",),
    "gpus": ("GRES", "GPU"),
}
"""For each setting, how the names begin of the `SBATCH_` variables that would override it."""


class ArrayTask:
    """What submitit runs on a node: the same worker as a local run."""

    def __init__(self, folder: str, import_path: Sequence[str]) -> None:
        self._folder = Path(folder)
        self._import_path = import_path
        self._worker: Worker | None = None

    def __call__(self) -> None:
        self._worker = Worker(self._folder, import_path=self._import_path)
        while self._worker.running:
            time.sleep(0.2)
        if failure := self._worker.failure():
            raise RuntimeError(failure)

    def checkpoint(self) -> Any:
        """submitit calls this as the time limit nears, and requeues what it returns."""
        from submitit.helpers import DelayedSubmission

        if self._worker:
            self._worker.request_stop()
            self._worker.end(patience=20)
        return DelayedSubmission(ArrayTask(str(self._folder), self._import_path))


def check_available(folder: Path) -> None:
    if not shutil.which("sbatch"):
        raise InputError("--slurm needs Slurm, and there is no sbatch on the PATH")
    if not importlib.util.find_spec("submitit"):
        raise InputError('--slurm needs submitit: in the project\'s folder, pip install ".[slurm]"')
    if "%" in str(folder.resolve()):
        raise InputError(
            f"Slurm reads % in a path as a pattern; choose another --out than {folder}"
        )


class _NoAnswerError(InputError):
    """Slurm's controller did not answer, so whether the jobs are over is not known."""


def is_queued(folder: Path) -> bool:
    """Whether Slurm still has jobs of this study. It may, if their submitter was killed."""
    if not (folder / LOGS).is_dir() or not shutil.which("squeue"):
        return False
    command = ["squeue", "--noheader", "--all", "--format=%i", f"--name={_array_name(folder)}"]
    try:
        answer = subprocess.run(
            command, env=_unfiltered(), capture_output=True, text=True, check=True, timeout=120
        )
    except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
        raise _NoAnswerError(
            f"squeue fails ({str(error.stderr or error).strip()}). Any jobs carry on; "
            "repeat the command to follow them once Slurm answers"
        ) from None
    return bool(re.search(r"^\s*\d", answer.stdout, re.MULTILINE))  # not a "CLUSTER:" heading


def _unfiltered() -> dict[str, str]:
    """Return an environment in which `squeue` and `scancel` find all that `sbatch` submitted."""
    kept = {
        n: value for n, value in os.environ.items() if not n.startswith(("SQUEUE_", "SCANCEL_"))
    }
    return ({"SLURM_CLUSTERS": kept["SBATCH_CLUSTERS"]} if "SBATCH_CLUSTERS" in kept else {}) | kept


def wait(folders: Sequence[Path], tick: Callable[[], None]) -> None:
    """Wait until these studies' arrays have left the queue. An interruption cancels them."""
    started = answered = time.monotonic()
    try:
        while True:
            try:
                if not any(map(is_queued, folders)):
                    return
                answered = time.monotonic()
            except _NoAnswerError:
                if time.monotonic() - answered > _CONTROLLER_PATIENCE:
                    raise
            tick()
            time.sleep(min(1 + (time.monotonic() - started) / 60, 20))  # sparing the controller
    except KeyboardInterrupt:
        for folder in folders:
            command = ["scancel", f"--name={_array_name(folder)}"]
            subprocess.run(command, env=_unfiltered(), check=False)
        raise


def _await_files(jobs: Sequence[Job]) -> None:
    """Wait for the jobs' last files, which NFS may go on hiding after a node has written them."""
    deadline = time.monotonic() + _NFS_PATIENCE
    # Listing a folder makes NFS look again.
    while time.monotonic() < deadline and any(
        {records.RESULT, records.ERROR}.isdisjoint(path.name for path in job.folder.iterdir())
        for job in jobs
    ):
        time.sleep(1)


@contextmanager
def _without_overrides(settings: SlurmSettings) -> Iterator[None]:
    """Hide the variables that would change what the jobs ask for.

    Those of an allocation would pass on its tasks and memory. `sbatch` prefers an `SBATCH_`
    variable to a script's own line, so one stays only as the default of a setting not given.
    """
    given = settings.model_dump(exclude_unset=True, exclude_none=True)
    options = [*_ALWAYS_SET, *(name for key in given for name in _SET_BY.get(key, ()))]
    prefixes = ("SLURM_", "SRUN_", "SUBMITIT_", *(f"SBATCH_{name}" for name in options))
    names = [name for name in os.environ if name.startswith(prefixes) and name not in _CLUSTER]
    hidden = {name: os.environ.pop(name) for name in names}
    try:
        yield
    finally:
        os.environ.update(hidden)


def run_on_slurm(
    jobs: Sequence[Job], settings: SlurmSettings, tick: Callable[[], None]
) -> dict[Path, str]:
    """Submit an array for each study, and wait. Returns the failures, by result file."""
    studies = list(dict.fromkeys(job.study_folder for job in jobs))
    wait(studies, tick)  # for the arrays of an earlier command, if that was killed
    jobs = [job for job in jobs if not job.finished]
    for folder in studies:
        if own := [job for job in jobs if job.study_folder == folder]:
            _submit(own, folder, settings)
    wait(studies, tick)
    _await_files(jobs)

    failures = {}
    for job in jobs:
        if not job.finished:
            logs = job.study_folder / LOGS
            reason = records.read_run(job.folder).error or f"Slurm ended it; see {logs}"
            record_failure(job.folder, reason)
            failures[job.result_file] = reason
    return failures


def _submit(jobs: Sequence[Job], folder: Path, settings: SlurmSettings) -> None:
    import submitit

    python = f"{shlex.quote(sys.executable)} -P"
    executor = submitit.SlurmExecutor(folder / LOGS, max_num_timeout=_MAX_REQUEUES, python=python)
    executor.update_parameters(
        job_name=_array_name(folder),
        partition=settings.partition,
        account=settings.account,
        qos=settings.qos,
        time=settings.minutes,
        signal_delay_s=min(_WARNING_SECONDS, settings.minutes * 30),
        cpus_per_task=1,
        mem=f"{settings.memory_gb}G",
        gres=f"gpu:{settings.gpus}" if settings.gpus else None,
        stderr_to_stdout=True,
        additional_parameters={"requeue": True},
    )
    try:
        with _without_overrides(settings):
            executor.submit_array([ArrayTask(str(job.folder.resolve()), sys.path) for job in jobs])
    except submitit.core.utils.FailedJobError as error:
        raise InputError(f"Slurm refused the jobs: {' '.join(str(error).split())}") from None


def _array_name(folder: Path) -> str:
    return f"dogbench-{read_manifest(folder).id}"
