"""The convergence rule and every printed interval, on simulated seeds with known crossings."""

import itertools
import math
from functools import cache
from typing import NamedTuple

import numpy as np
import pytest
from scipy import special, stats

from dogbench_harness.analysis import statistics
from dogbench_harness.analysis.summary import THRESHOLDS
from dogbench_harness.studies import convergence
from dogbench_harness.studies.schedule import evaluation_steps
from dogbench_harness.studies.study import EvaluationSettings

EPISODES, THRESHOLD = EvaluationSettings().eval_episodes, EvaluationSettings().threshold
CAP, SEEDS, STUDIES = 3_000_000, 400, 400
"""The steps of a job with no budget, the simulated seeds of an agent, and the studies of those."""
SECONDS_PER_STEP = 3e-4


def steps_up_to(budget, steps_per_update=128):
    return list(itertools.takewhile(lambda s: s <= budget, evaluation_steps(steps_per_update)))


class Agent(NamedTuple):
    """Its seeds' true success is logistic in log steps, and their crossings are lognormal."""

    crossing: float = 60_000
    std: float = 0.35
    plateau: float = 1
    slope: float = 5
    budget: int | None = None
    cutoff: bool = True

    def log_delay(self, threshold):
        """The logarithm of its crossing of a threshold, over its `crossing`."""
        anchor = THRESHOLD / self.plateau if self.plateau > THRESHOLD else 0.95
        return (special.logit(threshold / self.plateau) - special.logit(anchor)) / self.slope


@cache
def curves_of(agent):
    """Each seed's steps and successes, evaluated and stopped as a job is."""
    rng, steps = np.random.default_rng(0), steps_up_to(agent.budget or CAP)
    normals = stats.norm.ppf((np.arange(SEEDS) + 0.5) / SEEDS)
    halfway = math.log(agent.crossing) + agent.std * normals + agent.log_delay(agent.plateau / 2)
    chances = agent.plateau * special.expit(
        agent.slope * (np.log(np.maximum(steps, 1e-3)) - np.c_[halfway])
    )
    won = rng.random((*chances.shape, EPISODES)) < chances[..., None]
    cutoff = convergence.failures_that_decide(EPISODES, THRESHOLD) if agent.cutoff else math.inf
    counted = (~won).cumsum(axis=-1) < cutoff
    curves = []
    for successes in ((won & counted).sum(axis=-1) / counted.sum(axis=-1)).tolist():
        ends = () if agent.budget else range(1, len(steps))
        stops = (n for n in ends if convergence.may_stop(steps[:n], successes[:n], THRESHOLD))
        end = next(stops, None)
        curves.append((steps[:end], successes[:end]))
    return curves


@cache
def crossings_of(agent, threshold=THRESHOLD, in_seconds=False):
    rng, found = np.random.default_rng(1), []
    for steps, successes in curves_of(agent):
        pace = SECONDS_PER_STEP * rng.lognormal(0, 0.1) if in_seconds else 1
        places = [pace * step for step in steps]
        found.append(convergence.find_crossing(steps, successes, threshold, places=places))
    return np.array(found)


def coverage(estimate, truth, seeds, *populations):
    """The share of studies whose interval holds the truth, among those that print one."""
    rng = np.random.default_rng(2)
    found = [estimate(*(rng.choice(p, seeds) for p in populations)) for _ in range(STUDIES)]
    return np.mean([(each.low or 0) <= truth <= (each.high or math.inf) for each in found if each])


PUPPO, DOGBOT = Agent(), Agent(3000, std=0.7, slope=100, cutoff=False)
"""A gradual learner, and one that leaps from failing to winning between two evaluations."""
NEARLY, EARLY = Agent(plateau=0.95), Agent(500, std=0.3, cutoff=False)
HALF_CENSORED, ALL_CENSORED = Agent(std=0.7, budget=100_000), Agent(std=0.7, budget=64_000)
TOO_EARLY = Agent(250, std=0.7, budget=2000, cutoff=False)
every_study_size = pytest.mark.parametrize("seeds", [3, 10, 100])


@pytest.mark.parametrize(
    "agent",
    [
        *(a._replace(budget=b) for a in (PUPPO, NEARLY) for b in (None, 200_000, 800_000, CAP)),
        PUPPO._replace(slope=3),
        DOGBOT,
        EARLY,
    ],
    ids=str,
)
def test_the_estimate_is_near_the_truth_whatever_the_budget(agent):
    crossings = crossings_of(agent)
    assert stats.gmean([c.at for c in crossings]) == pytest.approx(agent.crossing, rel=0.15)
    assert np.mean([c.censored for c in crossings]) < 0.15


@pytest.mark.parametrize("threshold", THRESHOLDS)
def test_the_cutoff_leaves_the_estimate_near_the_truth_at_other_thresholds(threshold):
    truth = PUPPO.crossing * math.exp(PUPPO.log_delay(threshold))
    found = stats.gmean([crossing.at for crossing in crossings_of(PUPPO, threshold)])
    assert found == pytest.approx(truth, rel=0.15)


@pytest.mark.parametrize("budget", [None, 200_000, CAP])
@pytest.mark.parametrize("agent", [PUPPO, DOGBOT], ids=["puppo", "dogbot"])
def test_a_seed_that_levels_off_at_80_percent_is_seldom_called_converged(agent, budget):
    crossings = crossings_of(agent._replace(plateau=0.8, budget=budget))
    assert np.mean([not crossing.censored for crossing in crossings]) < 0.1


@every_study_size
@pytest.mark.parametrize(
    "agent", [PUPPO, DOGBOT, NEARLY, HALF_CENSORED, ALL_CENSORED, TOO_EARLY], ids=str
)
def test_one_agents_interval_or_bound_covers_its_steps(agent, seeds):
    assert coverage(statistics.geometric_mean, agent.crossing, seeds, crossings_of(agent)) >= 0.92


@every_study_size
def test_the_intervals_of_seconds_cover_the_truth(seeds):
    slow, quick = (crossings_of(agent, in_seconds=True) for agent in (PUPPO, DOGBOT))
    assert coverage(statistics.geometric_mean, 60_000 * SECONDS_PER_STEP, seeds, slow) >= 0.92
    assert coverage(statistics.ratio, 20, seeds, slow, quick) >= 0.92


@every_study_size
@pytest.mark.parametrize(
    ("top", "bottom", "threshold"),
    [
        (PUPPO, DOGBOT, 0.5),
        (PUPPO, DOGBOT, 0.9),
        (PUPPO, DOGBOT, 0.95),
        (NEARLY, PUPPO, 0.9),
        (ALL_CENSORED, DOGBOT, 0.9),
        (PUPPO, HALF_CENSORED, 0.9),
    ],
    ids=str,
)
def test_a_ratios_interval_or_bound_covers_the_truth(top, bottom, threshold, seeds):
    delay = math.exp(top.log_delay(threshold) - bottom.log_delay(threshold))
    populations = crossings_of(top, threshold), crossings_of(bottom, threshold)
    truth = delay * top.crossing / bottom.crossing
    assert coverage(statistics.ratio, truth, seeds, *populations) >= 0.92


@every_study_size
@pytest.mark.parametrize("hard", [NEARLY, HALF_CENSORED], ids=str)
def test_a_suites_interval_covers_the_truth(hard, seeds):
    def over_two_tasks(*agents):
        return statistics.ratio_over_tasks([agents[:2], agents[2:]])

    populations = map(crossings_of, (PUPPO, DOGBOT, hard, PUPPO))
    assert coverage(over_two_tasks, math.sqrt(20), seeds, *populations) >= 0.92


@every_study_size
@pytest.mark.parametrize("quick", [Agent(45_000, std=0.1), Agent(20_000, std=0.7)], ids=str)
def test_the_interval_of_the_chance_of_being_sooner_covers_the_truth(quick, seeds):
    truth = stats.norm.cdf(math.log(60_000 / quick.crossing) / math.hypot(quick.std, PUPPO.std))
    steps = (np.array([c.at for c in crossings_of(agent)]) for agent in (quick, PUPPO))
    assert coverage(statistics.probability_lower, truth, seeds, *steps) >= 0.92


def crossing_of(successes, **how):
    """The crossing of a curve that is evaluated at steps 0, 100, 200, 400 and so on."""
    steps = [0, *(100 * 2**power for power in range(30))][: len(successes)]
    found = convergence.find_crossing(steps, successes, 0.9, **how)
    return pytest.approx(found.at), found.censored


@pytest.mark.parametrize(
    ("curve", "at", "censored"),
    [
        ([0, 0.8, 1, 1], 100 * 2**0.5, False),
        ([0, 0.5, 1, 0.8, 1], 200, False),  # the fit pools a dip with the pass before it
        ([0, 0.5, 1, 0.6, 1, 1], 400 * 2**0.5, False),
        ([0, *[1] * 12, 0, 1, 1], 100 * 2**12.9, False),  # a collapse cancels a long plateau
        ([0, *[1] * 12, 0], 100 * 2**12, True),
        ([0, 0, 0, 1], 200 * 2**0.9, True),  # it ended too soon after
        ([0, 0.5, 0.8], 200, True),
        ([0, 1, 1], 100, False),
        ([1, 1], 0, False),
        ([1], 0, True),
        ([], 0, True),
    ],
)
def test_a_crossing_is_read_from_the_fit_after_the_last_collapse(curve, at, censored):
    assert crossing_of(curve) == (at, censored)


def test_seconds_are_interpolated_as_steps_are():
    assert crossing_of([0, 0.8, 1, 1], places=[0, 1, 9, 10]) == (3, False)


def test_more_evaluations_never_move_a_crossing_earlier():
    steps = steps_up_to(20_000)
    for successes in np.random.default_rng(0).beta(4, 0.6, (50, len(steps))).tolist():
        ends = range(2, len(steps))
        found = [convergence.find_crossing(steps[:n], successes[:n], 0.9).at for n in ends]
        assert all(later >= sooner - 1e-6 for sooner, later in itertools.pairwise(found))


@pytest.mark.parametrize("threshold", [0.5, 0.8, 0.9, 0.95, 1])
def test_an_evaluation_that_is_cut_off_has_failed(threshold):
    for episodes in range(2, 101):
        counted = convergence.failures_that_decide(episodes, threshold) - 1
        assert counted >= 1
        assert 1 - counted / (episodes - 1) < threshold


def test_evaluations_can_place_a_crossing_at_500_and_stay_few():
    steps = steps_up_to(10**10, steps_per_update=1)
    assert steps[:5] == [0, 250, 320, 400, 500]
    assert all(a < b <= 1.28 * a for a, b in itertools.pairwise(steps[1:]))
    assert len(steps) == 78


@pytest.mark.parametrize(
    ("passes_from", "dips", "end"),
    [
        (1000, {}, 50_000),
        (64_000, {}, 125_000),
        (1000, {50_000: 0.8}, 64_000),
        (1000, {40_000: 0}, 100_000),
    ],
)
def test_a_job_stops_well_past_its_crossing_and_never_in_a_dip(passes_from, dips, end):
    steps = steps_up_to(CAP, steps_per_update=1)
    successes = [dips.get(step, float(step >= passes_from)) for step in steps]
    stops = (n for n in range(len(steps)) if convergence.may_stop(steps[:n], successes[:n], 0.9))
    assert steps[next(stops) - 1] == end
