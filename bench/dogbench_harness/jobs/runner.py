"""Run studies: lay them out, train their jobs here or on a cluster, and follow them in W&B."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Self

from pydantic import Field, model_validator
from rich.console import Console

from dogbench.settings import InputError, Settings
from dogbench_harness.jobs import local, resources, slurm
from dogbench_harness.jobs.layout import Layout, laid_out
from dogbench_harness.jobs.progress import duration, tracking
from dogbench_harness.jobs.tracking import launch
from dogbench_harness.store.folders import Job
from dogbench_harness.studies.study import SlurmSettings, Study


class JobsFailedError(RuntimeError):
    """Some jobs failed. The others finished."""


class Execution(Settings):
    """Where a command's jobs run and are logged. None of this changes a result."""

    jobs: int | None = Field(None, ge=1)
    slurm: bool = False
    wandb: bool = False
    wandb_project: str | None = None
    wandb_entity: str | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.jobs and self.slurm:
            raise InputError("--jobs is for this machine; with --slurm, the cluster decides")
        if (self.wandb_project or self.wandb_entity) and not self.wandb:
            raise InputError("a W&B project or entity needs --wandb")
        return self


def check_runnable(layouts: Sequence[Layout], execution: Execution, cluster: SlurmSettings) -> None:
    """Refuse jobs that would not fit in memory, or that the machine or the cluster cannot take."""
    waiting = [job for layout in layouts for job in layout.waiting]
    for layout in layouts:
        if execution.slurm:
            slurm.check_available(layout.folder)
        elif slurm.is_queued(layout.folder):
            raise InputError(f"Slurm is still working in {layout.folder}; add --slurm to follow it")
    if execution.slurm:
        resources.check_fits(waiting, cluster.memory_gb * resources.GB, "memory_gb is")
    else:
        resources.jobs_at_once(waiting, execution.jobs)


@contextmanager
def running(
    studies: Mapping[Path, Study],
    home: Path,
    execution: Execution,
    console: Console,
    is_suite: bool = False,
) -> Iterator[None]:
    """Run the jobs of the studies in or under `home` as one pool, and then the caller's block.

    If any job has failed, `JobsFailedError` is raised after the block.
    """
    cluster = next(iter(studies.values())).slurm
    check = partial(check_runnable, execution=execution, cluster=cluster)
    say = partial(console.print, soft_wrap=True)
    with ExitStack() as stack:
        jobs = stack.enter_context(laid_out(studies, say, check, home if is_suite else None))
        waiting = [job for job in jobs if not job.finished]
        say(_opening(jobs, waiting, home, execution))
        if execution.wandb:
            destination = launch.Destination(execution.wandb_project, execution.wandb_entity)
            for folder in studies:
                stack.enter_context(launch.following(folder, destination, console))
        if waiting and execution.slurm:
            with tracking(waiting, console) as tick:
                failures = slurm.run_on_slurm(waiting, cluster, tick)
        else:
            failures = run_here(waiting, execution.jobs, console)
        yield
    raise_failures(jobs, failures)


def run_here(
    jobs: Sequence[Job],
    at_once: int | None,
    console: Console,
    give_up: Callable[[Job], bool] = lambda _: False,
) -> dict[Path, str]:
    """Run jobs on this machine and show their progress. Returns the failures, by result file."""
    if not jobs:
        return {}
    with tracking(jobs, console) as tick:
        return local.run_locally(jobs, resources.jobs_at_once(jobs, at_once), tick, give_up)


def raise_failures(jobs: Sequence[Job], failures: Mapping[Path, str]) -> None:
    if failed := [job for job in jobs if job.result_file in failures]:
        lines = "".join(f"\n  {job.name}: {failures[job.result_file]}" for job in failed)
        raise JobsFailedError(
            f"{len(failed)} of {len(jobs)} jobs failed; the same command resumes them{lines}"
        )


def _opening(jobs: Sequence[Job], waiting: Sequence[Job], home: Path, execution: Execution) -> str:
    line = f"{len(jobs)} job{'s' * (len(jobs) != 1)} in {home}"
    if len(waiting) < len(jobs):
        line += f", {len(jobs) - len(waiting)} already finished"
    if not waiting:
        return f"{line}."
    costs = [job.seconds_left() for job in waiting]
    if execution.slurm:
        return f"{line}. Submitting to Slurm; the longest takes roughly {duration(max(costs))}."
    at_once = min(resources.jobs_at_once(waiting, execution.jobs), len(waiting))
    most = max(map(resources.memory_needed, waiting)) / resources.GB
    expected = duration(max(*costs, sum(costs) / at_once))
    return f"{line}. {at_once} at a time, in up to {most:.1f} GB each, that is roughly {expected}."
