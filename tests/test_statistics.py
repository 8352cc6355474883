"""The statistics, against values worked out another way. test_convergence checks their coverage."""

import itertools
import math

import numpy as np
import pytest
from scipy import stats

from dogbench_harness.analysis import statistics
from dogbench_harness.analysis.statistics import Bound, Estimate
from dogbench_harness.studies.convergence import Crossing

NEVER = Crossing(800, 800, 800, censored=True)


def exact(*values):
    return [Crossing(value, value, value) for value in values]


def test_censored_seeds_bound_a_ratio_from_their_own_side():
    slow, quick = [*exact(400, 500), NEVER], exact(40, 64, 50)
    plain, bound = statistics.ratio(exact(400, 500, 800), quick), statistics.ratio(slow, quick)
    assert (bound.bound, bound.value, bound.high) == ("at least", plain.value, None)
    assert bound.low < plain.low
    inverse = statistics.ratio(quick, slow)
    assert (inverse.bound, inverse.low) == ("at most", None)
    assert inverse.high == pytest.approx(1 / bound.low)
    assert statistics.ratio(slow, slow) is None


def test_seeds_that_are_all_censored_at_one_budget_do_not_claim_to_agree():
    assert statistics.geometric_mean([NEVER] * 4).low == pytest.approx(800 / 2 ** (1.96 / 2), 1e-3)


def test_a_seed_that_passed_too_early_bounds_a_mean_and_a_ratio_from_above():
    untrained, plain = Crossing(0, 0, 10), exact(400, 400)
    for early in (untrained, Crossing(10, 0, 10)):
        mixed = [early, *exact(1000)]
        mean, ratio = statistics.geometric_mean(mixed), statistics.ratio(plain, mixed)
        assert (mean.bound, mean.value, mean.low) == ("at most", pytest.approx(100), None)
        assert (ratio.bound, ratio.value) == ("at least", pytest.approx(4))
        assert statistics.ratio(mixed, plain).bound == "at most"
        assert statistics.ratio([NEVER] * 2, mixed).bound == "at least"
        assert statistics.ratio(mixed, mixed) is statistics.geometric_mean([early, NEVER]) is None
    assert statistics.geometric_mean([untrained] * 2).value == 0


def test_the_ratio_of_exact_crossings_is_welchs_test_on_logarithms():
    top, bottom = (400, 500, 800), (40, 64, 50, 80)
    interval = stats.ttest_ind(np.log(top), np.log(bottom), equal_var=False).confidence_interval()
    expected = (stats.gmean(top) / stats.gmean(bottom), *np.exp(interval))
    assert tuple(vars(statistics.ratio(exact(*top), exact(*bottom))).values()) == pytest.approx(
        expected
    )


@pytest.mark.parametrize("seeds", [3, 1000])
def test_no_number_of_seeds_places_a_crossing_better_than_its_gap(seeds):
    estimate = statistics.geometric_mean([Crossing(450, 400, 500)] * seeds)
    assert 390 < estimate.low < 400 < 500 < estimate.high < 515


def test_one_seed_has_no_interval():
    assert statistics.geometric_mean([Crossing(450, 400, 500)]) == Estimate(pytest.approx(450))


def test_bounds_that_point_both_ways_give_no_ratio_over_tasks():
    done, never = exact(2, 3), [NEVER] * 2
    assert isinstance(statistics.ratio_over_tasks([(never, done), (done, done)]), Bound)
    assert statistics.ratio_over_tasks([(never, done), (done, never)]) is None


def test_never_is_ranked_last_and_not_averaged():
    assert statistics.interquartile_mean([1, 2, 3, 7, math.inf]) == Estimate(4)
    assert statistics.interquartile_mean([1, 2, 3, math.inf, math.inf]).value is None


@pytest.mark.parametrize("seed", range(2))
def test_probability_of_improvement_counts_every_pair_of_seeds(seed):
    first, second = np.random.default_rng(seed).choice([1, 2, 3, 4, math.inf], (2, 7))
    estimate = statistics.probability_lower(first, second[:6])
    wins = [(a < b) + (a == b) / 2 for a, b in itertools.product(first, second[:6])]
    assert estimate.value == pytest.approx(np.mean(wins))
    assert 0 <= estimate.low < estimate.value < estimate.high <= 1


def test_five_seeds_that_are_all_sooner_do_not_claim_certainty():
    low = stats.binomtest(5, 5).proportion_ci().low
    assert statistics.probability_lower([1] * 5, [2] * 9) == Estimate(1, pytest.approx(low), 1)
