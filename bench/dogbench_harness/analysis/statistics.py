"""The statistics of a report. docs/reading-results.md says what each one means."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist, fmean
from typing import Literal

import numpy as np
import scipy  # its slow submodules then load only when they are used

from dogbench_harness.studies.convergence import Crossing

ROBUST_FROM_SEEDS = 5
"""The fewest seeds for which a report gives rank statistics."""
_UNSEEN_STD = math.log(2)
"""The standard deviation of log steps that is assumed for a seed whose crossing was not seen."""
_Z = NormalDist().inv_cdf(0.975)
Seeds = Sequence[Crossing]
"""The crossings of one agent's seeds on one task."""


@dataclass(frozen=True)
class Estimate:
    """A value and its 95 % interval. None stands for unknown, or unbounded."""

    value: float | None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Bound(Estimate):
    """A one-sided estimate, for seeds of which some have not converged or passed too early."""

    bound: Literal["at least", "at most"] = "at least"


def without_interval(estimate: Estimate | None) -> Estimate | None:
    return estimate and replace(estimate, low=None, high=None)


def geometric_mean(seeds: Seeds) -> Estimate | None:
    """The geometric mean over seeds."""
    if all(crossing.untrained for crossing in seeds):
        return Estimate(0.0)
    return _weighted_product([(1, seeds)])


def ratio(top: Seeds, bottom: Seeds) -> Estimate | None:
    """The ratio of two geometric means."""
    return ratio_over_tasks([(top, bottom)])


def ratio_over_tasks(tasks: Sequence[tuple[Seeds, Seeds]]) -> Estimate | None:
    """The geometric mean of the tasks' ratios. Each task has a top and a bottom."""
    power = 1 / len(tasks)
    return _weighted_product(
        [factor for top, bottom in tasks for factor in ((power, top), (-power, bottom))]
    )


def _weighted_product(factors: Sequence[tuple[float, Seeds]]) -> Estimate | None:
    """The product of some geometric means, each raised to a power.

    A censored seed counts for too little, and one that passed too early for too much, which makes
    the product a bound. If those errors point both ways, nothing is known.
    """
    seeds = [(power, crossing) for power, group in factors for crossing in group]
    too_low = any(c.censored if power > 0 else c.too_early for power, c in seeds)
    too_high = any(c.too_early if power > 0 else c.censored for power, c in seeds)
    if (too_low and too_high) or not all(crossing.counted for _, crossing in seeds):
        return None
    value = math.exp(
        sum(power * fmean(math.log(c.counted) for c in group) for power, group in factors)
    )
    low = high = None
    if margin := _log_margin(factors):
        low, high = value * math.exp(-margin), value * math.exp(margin)
    if too_high:
        return Bound(value, None, high, "at most")
    return Bound(value, low) if too_low else Estimate(value, low, high)


def _log_margin(factors: Sequence[tuple[float, Seeds]]) -> float:
    """Half the width of a product's 95 % interval in logarithms, or 0 if it can have none.

    It is Welch's, widened by two errors that the seeds' own variance does not show. All seeds may
    be read alike too early or too late within the gap between two evaluations, so that error does
    not shrink with their number. And seeds that are only bounds may agree only because they had
    the same budget.
    """
    if min(len(seeds) for _, seeds in factors) < 2:
        return 0
    variance = uncertainty_of_variance = hidden_variance = 0.0
    for power, seeds in factors:
        count = len(seeds)
        of_mean = power**2 * float(np.log([c.counted for c in seeds]).var(ddof=1)) / count
        variance += of_mean
        uncertainty_of_variance += of_mean**2 / (count - 1)
        gaps = [math.log(c.by / c.after) for c in seeds if c.after and not c.censored]
        hidden_variance += abs(power) * (sum(gaps) / count) ** 2 / 12  # that of a uniform error
        hidden_variance += (count - len(gaps)) * (power * _UNSEEN_STD / count) ** 2
    freedom = variance**2 / uncertainty_of_variance if uncertainty_of_variance else 1
    return math.sqrt(
        scipy.special.stdtrit(freedom, 0.975) ** 2 * variance + _Z**2 * hidden_variance
    )


def interquartile_mean(values: Sequence[float]) -> Estimate:
    """The mean of the middle half. Give infinity for "never", which then ranks last."""
    mean = float(scipy.stats.trim_mean(values, 0.25))
    return Estimate(mean if math.isfinite(mean) else None)


def probability_lower(first: Sequence[float], second: Sequence[float]) -> Estimate:
    """The chance that a seed of `first` is lower than one of `second`. A tie counts half.

    It varies no more than the share of wins among as many independent pairs as the smaller agent
    has seeds, so it gets that share's Clopper-Pearson interval.
    """
    won = scipy.stats.mannwhitneyu(second, first, method="asymptotic").statistic
    chance = float(won) / (len(first) * len(second))
    pairs = min(len(first), len(second))
    wins, losses = chance * pairs, (1 - chance) * pairs
    low = scipy.special.betaincinv(wins, losses + 1, 0.025) if wins else 0
    high = scipy.special.betaincinv(wins + 1, losses, 0.975) if losses else 1
    return Estimate(chance, float(low), float(high))
