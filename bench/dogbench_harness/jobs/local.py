"""Run jobs on this machine's cores."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

from dogbench_harness.jobs.processes import describe
from dogbench_harness.jobs.worker import Worker
from dogbench_harness.store.folders import Job

_PAUSE_PATIENCE = 10.0
"""The seconds that an interrupted job is given to save itself."""


def run_locally(
    jobs: Sequence[Job], at_once: int, tick: Callable[[], None], give_up: Callable[[Job], bool]
) -> dict[Path, str]:
    """Run each job in a process of its own, the longest first, and pause those to `give_up`.

    Returns why each failed job failed, by its result's file. A failure stops no other job.
    """
    waiting = sorted(jobs, key=lambda job: -job.seconds_left())
    running: list[tuple[Job, Worker]] = []
    failures: dict[Path, str] = {}
    try:
        while waiting or running:
            while waiting and len(running) < at_once:
                job = waiting.pop(0)
                try:
                    running.append((job, Worker(job.folder, job.extra_test)))
                except OSError as error:
                    failures[job.result_file] = describe(error)
            tick()
            time.sleep(0.2)
            for job, worker in list(running):
                if not worker.running:
                    running.remove((job, worker))
                    if failure := worker.failure():
                        failures[job.result_file] = failure
                elif give_up(job):
                    worker.request_stop()
    finally:
        for _, worker in running:
            worker.request_stop()
        for _, worker in running:
            worker.end(_PAUSE_PATIENCE)
    return failures
