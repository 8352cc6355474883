"""The statistics of a report. docs/reading-results.md says what each one means."""

import math
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass
from statistics import NormalDist
from typing import Literal

import numpy as np
import scipy  # so that the slow `scipy.special` loads only when it is used

from dogbench.arrays import Floats

ROBUST_FROM_SEEDS = 5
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
    """What is left of an estimate when a seed has not converged: one side of it."""

    bound: Literal["at least", "at most"] = "at least"


@dataclass(frozen=True)
class Crossing:
    """Success was first seen to hold at `at`, and last seen short at `after`."""

    after: float
    at: float
    censored: bool = False
    """If so, the curve ended first, and all that is known is that it is no sooner than `at`."""


def mean_band(curves: Floats) -> tuple[Floats, Floats, Floats]:
    """The mean over seeds (axis 0), and the ends of its t interval, which one seed lacks."""
    count, mean = len(curves), curves.mean(axis=0)
    if count < 2:
        return mean, mean, mean
    margin = scipy.special.stdtrit(count - 1, 0.975) * curves.std(axis=0, ddof=1) / math.sqrt(count)
    return mean, mean - margin, mean + margin


def success_band(curves: Floats, episodes: Floats) -> tuple[Floats, Floats, Floats]:
    """Within 0 and 1, and no narrower than Wilson's interval on all the seeds' episodes.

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
    """Of values from 0 to 1, with a t interval."""
    mean, low, high = (float(end.clip(0, 1)) for end in mean_band(np.array(values)))
    return Estimate(mean, low, high) if len(values) > 1 else Estimate(mean)


def _log_mean(crossings: Sequence[Crossing]) -> tuple[float, float]:
    """The mean of the logarithms, and its variance."""
    logs = np.log([crossing.at for crossing in crossings])
    if len(logs) < 2:
        return float(logs[0]), math.nan
    # A crossing lies anywhere between two evaluations. Seeds that land on the same one would
    # otherwise claim to agree exactly.
    gaps = np.log([c.at / max(c.after, c.at / 10) for c in crossings])
    return float(logs.mean()), float(
        logs.var(ddof=1) / len(logs) + np.mean(gaps**2) / 12 / len(logs)
    )


def _from_logs(mean: float, variance: float, freedom: float) -> Estimate:
    if math.isnan(variance):
        return Estimate(math.exp(mean))
    margin = scipy.special.stdtrit(freedom, 0.975) * math.sqrt(variance)
    return Estimate(math.exp(mean), math.exp(mean - margin), math.exp(mean + margin))


def _any_censored(crossings: Sequence[Crossing]) -> bool:
    return any(crossing.censored for crossing in crossings)


def geometric_mean(crossings: Sequence[Crossing]) -> Estimate | None:
    """A censored seed counts as the soonest that it could converge, which gives a lower bound."""
    if min(crossing.at for crossing in crossings) == 0:  # it succeeded untrained, or has not begun
        return None if _any_censored(crossings) else Estimate(0.0)
    mean = _from_logs(*_log_mean(crossings), len(crossings) - 1)
    return Bound(mean.value, mean.low) if _any_censored(crossings) else mean


def ratio(top: Sequence[Crossing], bottom: Sequence[Crossing]) -> Estimate | None:
    """Of geometric means, with Welch's interval on the logarithms.

    With censored seeds on one side it is a bound. With them on both, it could be anything.
    """
    unknown = _any_censored(top) and _any_censored(bottom)
    if unknown or min(crossing.at for crossing in (*top, *bottom)) == 0:
        return None
    (mean_a, var_a), (mean_b, var_b) = _log_mean(top), _log_mean(bottom)
    freedom = math.nan
    if min(len(top), len(bottom)) > 1:
        freedom = (var_a + var_b) ** 2 / (var_a**2 / (len(top) - 1) + var_b**2 / (len(bottom) - 1))
    found = _from_logs(mean_a - mean_b, var_a + var_b, freedom)
    if _any_censored(top):
        return Bound(found.value, found.low)
    return Bound(found.value, None, found.high, "at most") if _any_censored(bottom) else found


def interquartile_mean(values: Sequence[float]) -> Estimate:
    """The mean of the middle half. Give infinity for "never", which then ranks last."""
    middle = slice(len(values) // 4, len(values) - len(values) // 4)
    return _bootstrap(lambda sample: np.sort(sample)[..., middle].mean(axis=-1), values)


def probability_lower(first: Sequence[float], second: Sequence[float]) -> Estimate:
    """That a random seed of `first` is lower than one of `second`; a tie counts half."""

    def share(a: Floats, b: Floats) -> Floats:
        below, tied = (
            sum(compare(a[..., [i]], b).sum(axis=-1) for i in range(a.shape[-1]))
            for compare in (np.less, np.equal)
        )
        return np.asarray((below + tied / 2) / (a.shape[-1] * b.shape[-1]))

    return _bootstrap(share, first, second)


def mean_over_tasks(tasks: Sequence[Sequence[float]]) -> Estimate:
    """Of each task's mean over its seeds' shares, which lie from 0 to 1."""
    mean = _stratified([(1 / len(tasks), np.array(seeds, float)) for seeds in tasks])
    return Estimate(*(end and min(max(end, 0.0), 1.0) for end in astuple(mean)))


def ratio_over_tasks(
    tasks: Sequence[tuple[Sequence[Crossing], Sequence[Crossing]]],
) -> Estimate | None:
    """The geometric mean of each task's `ratio`, which must exist. It is a bound as that is."""
    tops, bottoms = (any(map(_any_censored, side)) for side in zip(*tasks, strict=True))
    if tops and bottoms:
        return None
    logs = _stratified(
        [
            (sign / len(tasks), np.log([crossing.at for crossing in crossings]))
            for pair in tasks
            for sign, crossings in zip((1, -1), pair, strict=True)
        ]
    )
    value, low, high = (None if end is None else math.exp(end) for end in astuple(logs))
    if tops:
        return Bound(value, low)
    return Bound(value, None, high, "at most") if bottoms else Estimate(value, low, high)


def _stratified(strata: Sequence[tuple[float, Floats]]) -> Estimate:
    """A weighted sum of means, with a bootstrap that resamples seeds within each stratum.

    A plain one is far too narrow with three seeds. So it draws one seed fewer than there are, which
    makes its variance unbiased, and it is widened from the normal's quantile to Student's.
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
