"""The statistics of a report. docs/reading-results.md says what each one means."""

import math
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass
from itertools import chain
from statistics import NormalDist
from typing import Literal

import numpy as np
import scipy  # its slow submodules then load only when they are used

from dogbench.arrays import Floats
from dogbench_harness.studies.convergence import Crossing

ROBUST_FROM_SEEDS = 5
"""The fewest seeds for which a report gives rank statistics."""
_RESAMPLES = 10_000
_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Estimate:
    """A value and its 95 % interval. None stands for unknown, or unbounded."""

    value: float | None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Bound(Estimate):
    """A one-sided estimate, for seeds of which some have not converged or passed untrained."""

    bound: Literal["at least", "at most"] = "at least"


def mean_band(curves: Floats) -> tuple[Floats, Floats, Floats]:
    """The mean over seeds (axis 0), and the ends of its t interval, which one seed lacks."""
    count, mean = len(curves), curves.mean(axis=0)
    if count < 2:
        return mean, mean, mean
    margin = scipy.special.stdtrit(count - 1, 0.975) * curves.std(axis=0, ddof=1) / math.sqrt(count)
    return mean, mean - margin, mean + margin


def success_band(curves: Floats, episodes: Floats) -> tuple[Floats, Floats, Floats]:
    """The `mean_band` of success rates, no narrower than Wilson's interval on all the episodes.

    Seeds that all score 0 or 100 % would otherwise claim to know the rate exactly.
    """
    mean, low, high = mean_band(curves)
    if len(curves) > 1:
        spare = _Z**2 / episodes.sum(axis=0)
        centre = (mean + spare / 2) / (1 + spare)
        margin = np.sqrt(spare * mean * (1 - mean) + spare**2 / 4) / (1 + spare)
        low, high = np.minimum(low, centre - margin), np.maximum(high, centre + margin)
    return mean, low.clip(0, 1), high.clip(0, 1)


def mean_share(values: Sequence[float]) -> Estimate:
    """The mean of values from 0 to 1, with a t interval that stays in that range."""
    mean, low, high = (float(end.clip(0, 1)) for end in mean_band(np.array(values)))
    return Estimate(mean, low, high) if len(values) > 1 else Estimate(mean)


def _log_mean(crossings: Sequence[Crossing]) -> tuple[float, float]:
    """The mean of the logarithms, and its variance."""
    logs = np.log([crossing.counted for crossing in crossings])
    if len(logs) < 2:
        return float(logs[0]), math.nan
    # A crossing lies anywhere between two evaluations. Seeds that land on the same one would
    # otherwise claim to agree exactly.
    gaps = np.log([c.counted / max(c.after, c.counted / 10) for c in crossings])
    return float(logs.mean()), float(logs.var(ddof=1) + np.mean(gaps**2) / 12) / len(logs)


def _from_logs(mean: float, variance: float, freedom: float) -> Estimate:
    if math.isnan(variance) or math.isnan(freedom):
        return Estimate(math.exp(mean))
    margin = scipy.special.stdtrit(freedom, 0.975) * math.sqrt(variance)
    return Estimate(math.exp(mean), math.exp(mean - margin), math.exp(mean + margin))


def _bounded(
    found: Estimate, top: Sequence[Crossing], bottom: Sequence[Crossing] = ()
) -> Estimate | None:
    """What is known of a mean or a ratio, given that some of its seeds are only bounds.

    A censored seed counts for too little, and one that passed untrained for too much. If the
    errors point both ways, nothing is known.
    """
    too_low = any(c.censored for c in top) or any(c.untrained for c in bottom)
    too_high = any(c.untrained for c in top) or any(c.censored for c in bottom)
    if too_low and too_high:
        return None
    if too_high:
        return Bound(found.value, None, found.high, "at most")
    return Bound(found.value, found.low) if too_low else found


def geometric_mean(crossings: Sequence[Crossing]) -> Estimate | None:
    """The geometric mean over seeds, with a t interval on the logarithms."""
    if all(crossing.untrained for crossing in crossings):
        return Estimate(0.0)
    if not all(crossing.counted for crossing in crossings):  # a seed has not begun to train
        return None
    return _bounded(_from_logs(*_log_mean(crossings), len(crossings) - 1), crossings)


def ratio(top: Sequence[Crossing], bottom: Sequence[Crossing]) -> Estimate | None:
    """The ratio of two geometric means, with Welch's interval on the logarithms."""
    if not all(crossing.counted for crossing in (*top, *bottom)):
        return None
    (mean_a, var_a), (mean_b, var_b) = _log_mean(top), _log_mean(bottom)
    freedom = math.nan
    if var_a + var_b > 0:  # it is NaN with one seed, and 0 if all seeds are exactly equal
        freedom = (var_a + var_b) ** 2 / (var_a**2 / (len(top) - 1) + var_b**2 / (len(bottom) - 1))
    return _bounded(_from_logs(mean_a - mean_b, var_a + var_b, freedom), top, bottom)


def interquartile_mean(values: Sequence[float]) -> Estimate:
    """The mean of the middle half. Give infinity for "never", which then ranks last."""
    return _bootstrap(lambda sample: scipy.stats.trim_mean(sample, 0.25, axis=-1), values)


def probability_lower(first: Sequence[float], second: Sequence[float]) -> Estimate:
    """The chance that a seed of `first` is lower than one of `second`. A tie counts half."""

    def share(a: Floats, b: Floats) -> Floats:
        wins: Floats = scipy.stats.mannwhitneyu(b, a, axis=-1, method="asymptotic").statistic
        return wins / (len(first) * len(second))

    return _bootstrap(share, first, second)


def mean_over_tasks(tasks: Sequence[Sequence[float]]) -> Estimate:
    """The mean over tasks of each task's mean over seeds, for values from 0 to 1."""
    mean = _stratified([(1 / len(tasks), np.array(seeds, float)) for seeds in tasks])
    return Estimate(*(end and min(max(end, 0.0), 1.0) for end in astuple(mean)))


def ratio_over_tasks(
    tasks: Sequence[tuple[Sequence[Crossing], Sequence[Crossing]]],
) -> Estimate | None:
    """The geometric mean of the tasks' ratios. Each task is a top and a bottom with a `ratio`."""
    logs = _stratified(
        [
            (sign / len(tasks), np.log([crossing.counted for crossing in crossings]))
            for pair in tasks
            for sign, crossings in zip((1, -1), pair, strict=True)
        ]
    )
    found = Estimate(*(None if end is None else math.exp(end) for end in astuple(logs)))
    tops, bottoms = (list(chain(*side)) for side in zip(*tasks, strict=True))
    return _bounded(found, tops, bottoms)


def _stratified(strata: Sequence[tuple[float, Floats]]) -> Estimate:
    """A weighted sum of means, with a bootstrap that resamples seeds within each stratum.

    A plain bootstrap is far too narrow with three seeds. This draws one seed fewer than there are,
    which makes its variance unbiased, and widens the normal quantile to Student's.
    """
    value = float(sum(weight * seeds.mean() for weight, seeds in strata))
    if min(len(seeds) for _, seeds in strata) < 2:
        return Estimate(value)
    rng = np.random.default_rng(0)
    parts = np.array(
        [w * rng.choice(seeds, (_RESAMPLES, len(seeds) - 1)).mean(axis=1) for w, seeds in strata]
    )
    variances = parts.var(axis=1) + 1e-18
    freedom = variances.sum() ** 2 / (variances**2 / [len(s) - 1 for _, s in strata]).sum()
    ends = np.quantile(parts.sum(axis=0), (0.025, 0.975)) - value
    low, high = value + ends * scipy.special.stdtrit(freedom, 0.975) / _Z
    return Estimate(value, float(low), float(high))


def _bootstrap(statistic: Callable[..., Floats], *samples: Sequence[float]) -> Estimate:
    """A percentile interval over seeds. `scipy.stats.bootstrap` turns infinities into NaN."""
    rng = np.random.default_rng(0)
    arrays = [np.array(sample, float) for sample in samples]
    spread = statistic(*(rng.choice(array, (_RESAMPLES, len(array))) for array in arrays))
    low, high = np.quantile(spread, (0.025, 0.975), method="inverted_cdf")
    values = (float(statistic(*arrays)), float(low), float(high))
    return Estimate(*(value if math.isfinite(value) else None for value in values))
