"""Run jobs on this machine's cores."""

import bisect
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from dogbench.settings import InputError
from dogbench_harness.jobs.processes import run_children
from dogbench_harness.jobs.worker import Worker
from dogbench_harness.store.folders import Job
from dogbench_harness.studies import schedule

_MAX_DEFAULT_CORES = 8
"""A job takes over a gigabyte, so more than this is for the user to ask."""
PAUSE_PATIENCE = 10.0
_SHORTEST_SEGMENT = 40.0
"""Seconds. Resuming costs a few, so a job is not cut finer than this."""


@dataclass(frozen=True)
class Segment:
    """A stretch of a job, which runs in a process of its own."""

    job: Job
    until: int | None
    seconds_left: float
    """In the whole job, as this segment starts."""


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def cores_to_use(asked: int | None) -> int:
    if asked is not None and asked < 1:
        raise InputError(f"jobs should be 1 or more, not {asked}")
    return asked or min(available_cores(), _MAX_DEFAULT_CORES)


def plan(jobs: Sequence[Job], cores: int) -> list[Segment]:
    """Most work left first. The long jobs that do not divide among the cores are cut in two.

    Three equal jobs on two cores then take one and a half times as long as one, not twice.
    Resuming is exact, so the cuts change no result.
    """
    costs = [job.seconds_left() for job in jobs]
    threshold = max(max(costs, default=0) / 2, 2 * _SHORTEST_SEGMENT)
    long_jobs = sum(cost >= threshold for cost in costs)
    to_cut = long_jobs % cores if long_jobs > cores else 0
    segments = []
    for rank, (job, cost) in enumerate(sorted(zip(jobs, costs, strict=True), key=lambda p: -p[1])):
        if rank < to_cut:
            segments += [Segment(job, _halfway(job, cost), cost), Segment(job, None, cost / 2)]
        else:
            segments.append(Segment(job, None, cost))
    return sorted(segments, key=lambda segment: -segment.seconds_left)


def _halfway(job: Job, cost: float) -> int:
    steps = range(schedule.expected_steps(job.config.agent))
    return bisect.bisect(steps, -cost / 2, key=lambda s: -job.seconds_left(s))


def run_locally(jobs: Sequence[Job], cores: int, tick: Callable[[], None]) -> dict[Path, str]:
    """Returns why each failed job failed, by folder. A failure stops nothing else."""
    segments = [
        (segment.job.folder, partial(Worker, segment.job.folder, segment.until))
        for segment in plan(jobs, cores)
    ]
    return run_children(segments, cores, tick, PAUSE_PATIENCE)
