"""The statistics of a report. docs/reading-results.md says what each one means."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from dogbench.arrays import Floats

THRESHOLD = 0.9
ROBUST_FROM_SEEDS = 5
_RESAMPLES = 10_000


@dataclass(frozen=True)
class Estimate:
    """A value and its 95 % interval. None stands for unknown, or unbounded."""

    value: float | None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Crossing:
    """Success was first seen to hold at `at`, and last seen short at `after`."""

    after: float
    at: float


def lasting_from(successes: Sequence[float]) -> int | None:
    """The first point from which success never again falls under the threshold."""
    short = [index for index, success in enumerate(successes) if success < THRESHOLD]
    first = short[-1] + 1 if short else 0
    return first if first < len(successes) else None


def mean_band(curves: Floats) -> tuple[Floats, Floats]:
    """The mean over seeds (axis 0), and the half-width of its t interval; 0 for one seed."""
    count, mean = len(curves), curves.mean(axis=0)
    if count < 2:
        return mean, np.zeros_like(mean)
    return mean, stats.t.ppf(0.975, count - 1) * curves.std(axis=0, ddof=1) / math.sqrt(count)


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
    margin = stats.t.ppf(0.975, freedom) * math.sqrt(variance)
    return Estimate(math.exp(mean), math.exp(mean - margin), math.exp(mean + margin))


def geometric_mean(crossings: Sequence[Crossing]) -> Estimate:
    if min(crossing.at for crossing in crossings) == 0:  # it succeeded untrained
        return Estimate(0.0)
    return _from_logs(*_log_mean(crossings), len(crossings) - 1)


def ratio(top: Sequence[Crossing], bottom: Sequence[Crossing]) -> Estimate | None:
    """Of geometric means, with Welch's interval on the logarithms."""
    if min(crossing.at for crossing in (*top, *bottom)) == 0:
        return None
    (mean_a, var_a), (mean_b, var_b) = _log_mean(top), _log_mean(bottom)
    freedom = math.nan
    if min(len(top), len(bottom)) > 1:
        freedom = (var_a + var_b) ** 2 / (var_a**2 / (len(top) - 1) + var_b**2 / (len(bottom) - 1))
    return _from_logs(mean_a - mean_b, var_a + var_b, freedom)


def interquartile_mean(values: Sequence[float]) -> Estimate:
    """The mean of the middle half. Give infinity for "never", which then ranks last."""
    return _bootstrap(lambda sample: stats.trim_mean(sample, 0.25, axis=-1), values)


def probability_lower(first: Sequence[float], second: Sequence[float]) -> Estimate:
    """That a random seed of `first` is lower than one of `second`; a tie counts half."""

    def share(a: Floats, b: Floats) -> Floats:
        below, tied = (
            sum(compare(a[..., [i]], b).sum(axis=-1) for i in range(a.shape[-1]))
            for compare in (np.less, np.equal)
        )
        return np.asarray((below + tied / 2) / (a.shape[-1] * b.shape[-1]))

    return _bootstrap(share, first, second)


def _bootstrap(statistic: Callable[..., Floats], *samples: Sequence[float]) -> Estimate:
    """A percentile interval over seeds. `scipy.stats.bootstrap` turns infinities into NaN."""
    rng = np.random.default_rng(0)
    arrays = [np.array(sample, float) for sample in samples]
    spread = statistic(*(rng.choice(array, (_RESAMPLES, len(array))) for array in arrays))
    low, high = np.quantile(spread, (0.025, 0.975), method="inverted_cdf")
    values = (float(statistic(*arrays)), float(low), float(high))
    return Estimate(*(value if math.isfinite(value) else None for value in values))
