"""Live progress, read from the jobs' folders, so that it works for a cluster too."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import Progress

from dogbench_baselines.counts import format_steps
from dogbench_harness.console import progress_bars
from dogbench_harness.store import records
from dogbench_harness.store.folders import Job
from dogbench_harness.studies import schedule

_MAX_BARS = 16


class _Tracker:
    def __init__(self, jobs: Sequence[Job], bars: Progress, show: Callable[[str], None]) -> None:
        self._jobs, self._bars, self._show = jobs, bars, show
        self._steps = [0] * len(jobs)
        self._left = [job.seconds_left() for job in jobs]
        self._total = sum(self._left)
        self._tasks = [bars.add_task(job.name, total=None, note="", visible=False) for job in jobs]
        self._overall = bars.add_task("all jobs", total=self._total, note="")
        self._started = time.monotonic()
        self._resumed_work = 0.0

    def tick(self) -> None:
        for index, job in enumerate(self._jobs):
            if self._left[index]:
                self._follow(index, job)
        done, now = max(self._total - sum(self._left), 0), time.monotonic()
        elapsed, progress = now - self._started, done - self._resumed_work
        note = f"{done / self._total:.0%}, {_clock(elapsed)} so far"
        if progress > self._total / 1000 and elapsed > 10:  # any less is rounding, not a pace
            note += f", ETA {_clock(sum(self._left) * elapsed / progress)}"
        self._bars.update(self._overall, completed=done, note=note)
        self._show(f"{self._left.count(0)} of {len(self._jobs)} jobs done; {note}")

    def _follow(self, index: int, job: Job) -> None:
        agent, task = job.config.agent, self._tasks[index]
        budget = schedule.expected_steps(agent, self._steps[index])
        few = len(self._jobs) <= _MAX_BARS
        failed = (job.folder / records.ERROR).exists()
        if job.finished or failed:
            self._left[index] = 0
            step = self._steps[index] if failed else budget
            self._bars.update(
                task, total=budget, completed=step, note="failed" if failed else "done", visible=few
            )
        elif (step := records.read_progress(job.folder) or 0) > self._steps[index]:
            left = job.seconds_left(step)
            if not self._steps[index] and step > budget / 20:  # resumed: that work was not done now
                self._resumed_work += self._left[index] - left
            self._steps[index], self._left[index] = step, left
            note = f"{format_steps(step)} steps"
            for point in records.read_run(job.folder).curve[-1:]:
                note += f", {point.eval_success:.0%} success"
            total = schedule.expected_steps(agent, step)
            self._bars.update(task, total=total, completed=step, note=note, visible=True)


def duration(seconds: float) -> str:
    if seconds > 2 * 3600:
        return f"{seconds / 3600:.0f} hours"
    return f"{seconds / 60:.0f} minutes" if seconds > 90 else "a minute"


def _clock(seconds: float) -> timedelta:
    return timedelta(seconds=round(seconds))


@contextmanager
def tracking(jobs: Sequence[Job], console: Console) -> Iterator[Callable[[], None]]:
    """Yields a function to call now and then."""
    with progress_bars(console) as (bars, show):
        yield _Tracker(jobs, bars, show).tick
