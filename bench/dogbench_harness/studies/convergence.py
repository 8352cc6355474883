"""When a seed has converged, and when its job may stop: the one rule, for training and reports.

A crossing is read from an isotonic (never falling) fit of the success curve. More evaluations can
only move it later, so a curve that ends too soon still gives a lower bound.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy  # its slow submodules then load only when they are used

from dogbench.arrays import Floats

THRESHOLD = 0.9
"""The default share of held-out episodes that a converged policy wins."""
COLLAPSE = 0.4
"""How far under the threshold an evaluation must be to cancel every pass before it."""
CONFIRMED_AT = 1.5
"""The multiple of its crossing that a seed must have trained to, for that crossing to count."""
STOP_AT = 1.8
"""The multiple of its crossing that a job with no budget trains to."""
MIN_STEPS = 50_000
"""The fewest steps of a job with no budget. Success that comes early often collapses again."""


@dataclass(frozen=True)
class Crossing:
    """Where a seed's success reached the threshold, in steps or in seconds."""

    at: float
    after: float
    """The place of the last evaluation at which the fit fell short, or 0 if there is none."""
    by: float
    """The place of the first evaluation of a trained policy at which the fit passed."""
    censored: bool = False
    """Whether the curve ended too soon, so that `at` is only the soonest that it could converge."""

    @property
    def untrained(self) -> bool:
        """Whether it passed before any training."""
        return self.at == 0 and not self.censored

    @property
    def too_early(self) -> bool:
        """Whether it had passed by its first trained evaluation, so that `by` is an upper bound."""
        return self.after == 0 and not self.censored

    @property
    def counted(self) -> float:
        """Its value in a geometric mean. A 0 would erase the other seeds, so it is rounded up."""
        return self.by if self.untrained else self.at

    def delayed(self, cost: float) -> "Crossing":
        """The crossing with the cost of some earlier training added."""
        return replace(self, at=self.at + cost, after=self.after + cost, by=self.by + cost)


def find_crossing(
    steps: Sequence[float],
    successes: Sequence[float],
    threshold: float,
    *,
    places: Sequence[float] | None = None,
    confirmed: bool = False,
) -> Crossing:
    """Read the crossing of a curve that begins at step 0.

    It is given in steps, or on the axis of `places`, such as each evaluation's seconds. If it is
    `confirmed` already, it counts however soon after it the curve ends.
    """
    places = places or steps
    fit = fit_success(successes, threshold)
    if len(fit) < 2 or fit[-1] < threshold:
        end = places[-1] if places else 0
        return Crossing(end, end, end, censored=True)
    first = int(np.argmax(fit >= threshold))
    if first == 0:
        return Crossing(places[0], places[0], places[1])
    share = float((threshold - fit[first - 1]) / (fit[first] - fit[first - 1]))

    def interpolated(axis: Sequence[float]) -> float:
        after, by = axis[first - 1 : first + 1]
        return by * math.pow(after / by, 1 - share) if after else by  # 0 has no logarithm

    confirmed = confirmed or steps[-1] >= CONFIRMED_AT * interpolated(steps)
    return Crossing(interpolated(places), places[first - 1], places[first], not confirmed)


def fit_success(successes: Sequence[float], threshold: float) -> Floats:
    """The isotonic fit from the last collapse on, and 0 before it.

    Evaluations weigh the same. One that was cut off has fewer episodes because it did badly, so
    weighing by episodes would flatter the curve.
    """
    collapses = [index for index, success in enumerate(successes) if success < threshold - COLLAPSE]
    start, fit = max(collapses, default=0), np.zeros(len(successes))
    if successes:
        fit[start:] = scipy.optimize.isotonic_regression(successes[start:]).x
    return fit.round(9)  # so that a mean of exactly the threshold passes


def may_stop(steps: Sequence[float], successes: Sequence[float], threshold: float) -> bool:
    """Whether a job with no budget is done. It never stops in a dip, with a bad policy."""
    if not steps or steps[-1] < MIN_STEPS or successes[-1] < threshold:
        return False
    return steps[-1] >= STOP_AT * find_crossing(steps, successes, threshold).at


def failures_that_decide(episodes: int, threshold: float) -> int:
    """With this many, an evaluation has failed, even once the last of them is left out."""
    return max(math.ceil(round(episodes * (1 - threshold), 9)), 1) + 1
