"""What a recipe is judged by: learning early, and then staying good."""

import math
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from dogbench_harness.store.records import Run
from dogbench_harness.studies.convergence import fit_success
from dogbench_harness.studies.schedule import FIRST_EVALUATION

STREAK = 10
"""A success rate is worth the chance that it gives of winning this many episodes in a row."""


def area(run: Run, until: int) -> float:
    """The area under the chance of a winning streak, against the logarithm of steps, up to `until`.

    The chance comes from the fit that crossings are read from, so success that collapses again
    earns nothing. Plain success would favour a recipe that starts early and then levels off at
    85 %, which never converges. Whatever was not measured counts nothing.
    """
    threshold, steps = run.config.evaluation.threshold, run.column("step")
    count = int(np.searchsorted(steps, until)) + 1  # up to the first evaluation at or after it
    credits = fit_success(run.successes[:count], threshold) ** STREAK
    logs = np.log(np.maximum(steps[:count], FIRST_EVALUATION / 2))
    grid = np.linspace(math.log(FIRST_EVALUATION), math.log(until), 400)
    return float(np.trapezoid(np.interp(grid, logs, credits, right=0), grid))


def score(run: Run, until: int) -> float:
    """The area as a share of the largest possible, or 0 for a training that diverged."""
    return 0.0 if run.diverged else area(run, until) / math.log(until / FIRST_EVALUATION)


def merit(runs: Sequence[Run], until: int) -> float:
    """The runs' mean score. If that is 0, a value from -1 to 0 that grows with their return.

    A search would otherwise be blind until one of its trials won an episode.
    """
    if mean := fmean(score(run, until) for run in runs):
        return mean
    return math.atan(fmean(map(_last_return, runs))) / math.pi - 0.5


def _last_return(run: Run) -> float:
    returns = [point.train_return for point in run.curve if point.train_return is not None]
    return returns[-1] if returns and not run.diverged else -math.inf
