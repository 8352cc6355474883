"""The convergence rule, on simulated seeds whose true crossing is known."""

import itertools
import math

import numpy as np
import pytest
from scipy import special, stats

from dogbench_harness.analysis import statistics
from dogbench_harness.analysis.statistics import Crossing
from dogbench_harness.studies import convergence
from dogbench_harness.studies.schedule import evaluation_steps
from dogbench_harness.studies.study import EvaluationSettings

EPISODES, THRESHOLD = EvaluationSettings().eval_episodes, EvaluationSettings().threshold
BUDGETS = [200_000, 800_000, 3_000_000]


def steps_up_to(budget, steps_per_update=500):
    return list(itertools.takewhile(lambda s: s <= budget, evaluation_steps(steps_per_update)))


def simulate(rng, truths, plateau, budget):
    """A crossing for each seed. True success is logistic in log steps, at 90 % at its `truth`."""
    steps = np.array(steps_up_to(budget)[1:])
    offset = special.logit(THRESHOLD / plateau if plateau > THRESHOLD else 0.95)
    chances = plateau * special.expit(5 * np.log(steps / np.c_[truths]) + offset)
    crossings = []
    for curve in (rng.binomial(EPISODES, chances) / EPISODES).tolist():
        index = convergence.first_crossing(curve, THRESHOLD)
        if index is None:
            soonest = steps[convergence.earliest_possible(curve, THRESHOLD)]
            crossings.append(Crossing(soonest, soonest, censored=True))
        else:
            crossings.append(Crossing(steps[index - 1], steps[index]))
    return crossings


@pytest.mark.parametrize("budget", BUDGETS)
@pytest.mark.parametrize("plateau", [0.95, 0.975, 1])
def test_the_estimate_is_near_the_truth_whatever_the_budget(plateau, budget):
    crossings = simulate(np.random.default_rng(0), [100_000] * 1000, plateau, budget)
    assert stats.gmean([c.at for c in crossings]) == pytest.approx(100_000, rel=0.25)
    assert np.mean([c.censored for c in crossings]) < 0.12


@pytest.mark.parametrize("budget", BUDGETS)
@pytest.mark.parametrize("plateaus", [(0.95, 0.95), (1, 1), (1, 0.95), (0.95, 1)])
def test_the_ratios_interval_covers_the_truth(plateaus, budget):
    rng, studies, seeds = np.random.default_rng(1), 500, 5
    quick, slow = (
        simulate(rng, rng.lognormal(math.log(truth), 0.35, studies * seeds), plateau, budget)
        for truth, plateau in zip((20_000, 100_000), plateaus, strict=True)
    )
    ratios = [
        statistics.ratio(slow[first : first + seeds], quick[first : first + seeds])
        for first in range(0, studies * seeds, seeds)
    ]
    assert np.mean([ratio.low <= 5 <= (ratio.high or math.inf) for ratio in ratios]) >= 0.92


@pytest.mark.parametrize("budget", BUDGETS)
def test_a_seed_that_levels_off_at_80_percent_is_seldom_called_converged(budget):
    crossings = simulate(np.random.default_rng(2), [100_000] * 2000, 0.8, budget)
    assert np.mean([not crossing.censored for crossing in crossings]) < 0.1


@pytest.mark.parametrize(
    ("curve", "index"),
    [
        ([0, 0.9, 1], 1),
        ([0, 1, 0.85, 0.95, 1], 3),
        ([0, 1, 1, 0.5], 1),
        ([0, 0.5, 1], None),
        ([1, 1], 0),
        ([], None),
    ],
)
def test_a_crossing_needs_its_confirmation_and_nothing_later(curve, index):
    assert convergence.first_crossing(curve, 0.9) == index


@pytest.mark.parametrize("threshold", [0.5, 0.8, 0.9, 0.95, 1])
def test_an_evaluation_that_is_cut_off_has_failed(threshold):
    for episodes in range(2, 101):
        counted = convergence.failures_that_decide(episodes, threshold) - 1
        assert counted >= 1
        assert 1 - counted / (episodes - 1) < threshold


def test_evaluations_can_place_a_crossing_at_5k_and_stay_few():
    steps = steps_up_to(10**10, steps_per_update=128)
    assert steps[:2] == [0, 1024]
    assert all(a < b <= 1.34 * a for a, b in itertools.pairwise(steps[1:]))
    assert len(steps) == 72


def test_a_job_does_not_stop_in_a_dip():
    curves = [0, 1, 1], [0, 1, 1, 0.1], [0, 1, 1, 0.1, 1], [0, 1, 1, 1]
    assert [convergence.has_levelled_off(c, 0.9) for c in curves] == [False, False, True, True]
