"""The statistics, against values worked out another way."""

import itertools
import math

import numpy as np
import pytest
from scipy import stats

from dogbench_harness.analysis import statistics
from dogbench_harness.analysis.statistics import Bound, Crossing


def exact(*values):
    return [Crossing(value, value) for value in values]


def test_the_band_is_students_t():
    mean, low, high = statistics.mean_band(np.array([[1.0], [2], [6]]))
    margin = 4.302653 * math.sqrt(7 / 3)
    assert (*mean, *low, *high) == pytest.approx((3, 3 - margin, 3 + margin))


def test_a_success_band_stays_within_0_and_1_and_has_a_width_there():
    _, low, high = statistics.success_band(np.array([[0, 1, 0.0], [0, 1, 1]]), np.full((2, 3), 20))
    wilson = stats.binomtest(0, 40).proportion_ci(method="wilson").high
    assert (*low, *high) == pytest.approx((0, 1 - wilson, 0, wilson, 1, 1))


def test_censored_seeds_bound_a_ratio_from_their_own_side():
    slow, quick = [*exact(400, 500), Crossing(800, 800, censored=True)], exact(40, 64, 50)
    plain = statistics.ratio(exact(400, 500, 800), quick)
    assert statistics.ratio(slow, quick) == Bound(plain.value, plain.low, None, "at least")
    inverse = statistics.ratio(quick, slow)
    assert (inverse.bound, inverse.low) == ("at most", None)
    assert inverse.high == pytest.approx(1 / plain.low)
    assert statistics.ratio(slow, slow) is None


def test_a_seed_that_passed_untrained_bounds_a_mean_and_a_ratio_from_above():
    untrained, never = Crossing(0, 0, confirmed=10), Crossing(800, 800, censored=True)
    mixed, plain = [untrained, *exact(1000)], exact(400, 400)
    mean = statistics.geometric_mean(mixed)
    assert (mean.bound, mean.value, mean.low) == ("at most", pytest.approx(100), None)
    assert statistics.ratio(mixed, plain).bound == "at most"
    for found in (statistics.ratio(plain, mixed), statistics.ratio_over_tasks([(plain, mixed)])):
        assert (found.bound, found.value) == ("at least", pytest.approx(4))
    assert statistics.ratio([never] * 2, mixed).bound == "at least"
    assert statistics.ratio(mixed, mixed) is statistics.geometric_mean([untrained, never]) is None
    assert statistics.geometric_mean([untrained] * 2).value == 0


def test_the_ratio_is_welchs_test_on_logarithms():
    top, bottom = (400, 500, 800), (40, 64, 50, 80)
    interval = stats.ttest_ind(np.log(top), np.log(bottom), equal_var=False).confidence_interval()
    expected = (stats.gmean(top) / stats.gmean(bottom), *np.exp(interval))
    assert tuple(vars(statistics.ratio(exact(*top), exact(*bottom))).values()) == pytest.approx(
        expected
    )


def test_seeds_that_are_exactly_equal_give_a_ratio_without_an_interval():
    """Pretrained seeds that all pass at once are, when their pretraining is included."""
    found = statistics.ratio(exact(400, 400), exact(100, 100))
    assert (found.value, found.low, found.high) == (pytest.approx(4), None, None)


def test_seeds_on_the_same_evaluation_do_not_claim_certainty():
    estimate = statistics.geometric_mean([Crossing(400, 500)] * 3)
    assert estimate.low < 450 < estimate.value == pytest.approx(500)
    assert statistics.geometric_mean([Crossing(400, 500)]).low is None


def test_interquartile_mean_against_every_possible_resample():
    values = [1, 2, 4, 8, 100]
    means = sorted(sum(sorted(sample)[1:4]) / 3 for sample in itertools.product(values, repeat=5))
    estimate = statistics.interquartile_mean(values)
    assert estimate.value == pytest.approx(14 / 3)
    assert means[int(0.02 * 3125)] <= estimate.low <= means[int(0.03 * 3125)]
    assert means[int(0.97 * 3125)] <= estimate.high <= means[int(0.98 * 3125)]


def test_never_is_ranked_last_and_not_averaged():
    one = statistics.interquartile_mean([1, 2, 3, 4, math.inf])
    assert (one.value, one.high) == (3, None)
    assert statistics.interquartile_mean([1, 2, 3, math.inf, math.inf]).value is None


@pytest.mark.parametrize("seed", range(2))
def test_probability_of_improvement_counts_every_pair_of_seeds(seed):
    first, second = np.random.default_rng(seed).choice([1, 2, 3, 4, math.inf], (2, 7))
    estimate = statistics.probability_lower(first, second[:6])
    wins = [(a < b) + (a == b) / 2 for a, b in itertools.product(first, second[:6])]
    assert estimate.value == pytest.approx(np.mean(wins))
    assert 0 <= estimate.low < estimate.value < estimate.high <= 1
