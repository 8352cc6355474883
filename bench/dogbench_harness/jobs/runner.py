"""Run studies from start to report."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from rich.console import Console

from dogbench.settings import InputError
from dogbench_harness.jobs import local, memory, resuming, slurm
from dogbench_harness.jobs.progress import duration, tracking
from dogbench_harness.jobs.tracking import launch
from dogbench_harness.jobs.tracking.launch import Destination
from dogbench_harness.store import folders
from dogbench_harness.store.folders import Job
from dogbench_harness.studies.agents import Agent
from dogbench_harness.studies.study import Study


class JobsFailedError(RuntimeError):
    """Some jobs failed. The others finished."""


def run_study(
    study: Study,
    folder: Path,
    *,
    cores: int | None,
    on_slurm: bool,
    reference: bool = False,
    destination: Destination | None,
    console: Console,
) -> dict[str, Any]:
    with running({folder: study}, folder, cores, on_slurm, destination, console):
        from dogbench_harness.report.writing import report  # loads matplotlib

        return report([folder], folder, reference=reference, console=console)


@contextmanager
def running(
    studies: Mapping[Path, Study],
    home: Path,
    cores: int | None,
    on_slurm: bool,
    destination: Destination | None,
    console: Console,
) -> Iterator[None]:
    """Run the studies' jobs as one pool, and then the block, which reports. Failures come last.

    The studies are in or under the folder `home`, and share their evaluation and Slurm settings.
    """
    first = next(iter(studies.values()))
    if on_slurm:
        slurm.check_available(home)
    for folder, study in studies.items():
        if not (folder / folders.MANIFEST).exists():  # else only what is left to do has to fit
            _jobs_at_once([a for a in study.agents for _ in study.seeds], study, cores, on_slurm)
    with ExitStack() as stack:
        jobs: list[Job] = []
        for folder, study in studies.items():
            folders.make_output_folder(folder)
            stack.enter_context(folders.claimed(folder))
            if slurm.is_queued(folder) and not on_slurm:
                raise InputError(f"Slurm is still working in {folder}; add --slurm to follow it")
            own = resuming.prepare(study, folder, partial(console.print, soft_wrap=True))
            jobs += own if folder == home else [replace(job, part_of=folder.name) for job in own]
        waiting = [job for job in jobs if not job.finished]
        at_once = _jobs_at_once([job.config.agent for job in waiting], first, cores, on_slurm)
        console.print(_opening(jobs, waiting, home, at_once), soft_wrap=True)

        for folder in studies:
            stack.enter_context(launch.following(folder, destination, console))
        failures: dict[Path, str] = {}
        if waiting:
            with tracking(waiting, console) as tick:
                if at_once is None:
                    failures = slurm.run_on_slurm(waiting, first.slurm, tick)
                else:
                    failures = local.run_locally(waiting, at_once, tick)
        yield
    raise_failures(jobs, failures)


def raise_failures(jobs: Sequence[Job], failures: dict[Path, str]) -> None:
    if failures:
        lines = "".join(f"\n  {j.name}: {failures[j.folder]}" for j in jobs if j.folder in failures)
        raise JobsFailedError(
            f"{len(failures)} of {len(jobs)} jobs failed; the same command resumes them{lines}"
        )


def _jobs_at_once(
    agents: Sequence[Agent], study: Study, asked: int | None, on_slurm: bool
) -> int | None:
    """None on a cluster. Whatever cannot fit in memory is refused."""
    if on_slurm:
        memory.check_fits(
            agents, study.evaluation, study.slurm.memory_gb * memory.GB, "memory_gb is"
        )
        return None
    return memory.jobs_at_once(agents, study.evaluation, asked, local.cores_to_use(asked))


def _opening(jobs: Sequence[Job], waiting: Sequence[Job], folder: Path, cores: int | None) -> str:
    line = f"{len(jobs)} job{'s' * (len(jobs) != 1)} in {folder}"
    if len(waiting) < len(jobs):
        line += f", {len(jobs) - len(waiting)} already finished"
    if not waiting:
        return f"{line}."
    costs = [job.seconds_left() for job in waiting]
    if cores is None:
        return f"{line}. Submitting to Slurm; the longest takes roughly {duration(max(costs))}."
    expected = max(*costs, sum(costs) / cores)
    most = (
        max(memory.needed(job.config.agent, job.config.evaluation) for job in waiting) / memory.GB
    )
    return (
        f"{line}. {min(cores, len(waiting))} at a time, in up to {most:.1f} GB each, "
        f"that is roughly {duration(expected)}."
    )
