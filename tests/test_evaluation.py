"""Scoring on held-out episodes, and the two ways in which it saves time."""

from dataclasses import replace

import numpy as np
import pytest

from dogbench.options import Options
from dogbench_baselines.evaluation.episodes import evaluate, evaluation_world, record_scenes
from dogbench_baselines.evaluation.scripted import Scripted
from dogbench_baselines.seeding import Stream, curve_seeds, episode_seeds
from helpers import make_world

DOGBOT = Options(dog="dogbot")


class Constant:
    hold = 1

    def __init__(self, action, has_memory=False):
        self.action, self.has_memory, self.decisions = action, has_memory, 0

    def act(self, observation, fresh):
        self.decisions += 1
        return np.tile(self.action, (len(observation), 1))


class OnlyToTheLeft(Scripted):
    """Wins the episodes whose box starts on its left, and stands still in the others."""

    willing = False

    def act(self, observation, fresh):
        self.willing = np.where(fresh, observation[:, 1] > 0, self.willing)
        return super().act(observation, fresh) * self.willing[:, None]


def play(script, dogs, seeds, cutoff=None):
    world = evaluation_world(DOGBOT, dogs)
    return evaluate(script(world), world, seeds, cutoff)


def test_every_episode_counts_however_few_dogs_play_them():
    seeds = episode_seeds(0, Stream.TEST, 12)
    few, many = (play(Scripted, dogs, seeds) for dogs in (5, 12))
    assert few == many
    assert (few.success, few.score, few.resets) == (1, 12, 0)
    # No faster than a straight run at 9 m/s, and not by a straight line.
    distance = np.mean(
        [np.hypot(*make_world("dogbot", seed=s).task.target[:2, 0]) - 1 for s in seeds]
    )
    assert distance / 9 < few.time_to_target < distance / 9 + 4
    assert 0.7 < few.path_efficiency < 1


def test_a_dog_that_leaves_in_collect_is_put_back_for_the_rest_of_the_episode():
    world = evaluation_world(Options(dog="dogbot", task="collect", reward="sparse"), 4)
    scores = evaluate(Constant([1, 0, 0, 0]), world, [1, 2, 3, 4])
    # 55 to 78 m at 0.3 m a step, for 5000 steps.
    assert 4 * 5000 / 265 < scores.resets < 4 * 5000 / 183
    assert (scores.success, scores.time_to_target) == (0, None)
    assert -1.14 < scores.mean_return < -0.5
    assert world.steps.tolist() == [5000] * 4


@pytest.mark.parametrize("task", ["reach", "collect", "fetch"])
def test_a_dog_at_rest_gets_the_whole_episodes_scores_without_playing_it(task):
    world = evaluation_world(Options(dog="puppo", task=task), 1)
    world.max_steps = 1000
    brief, whole = (Constant(np.full(12, 0.1), has_memory) for has_memory in (False, True))
    cut, played = (replace(evaluate(each, world, [0]), head_first=None) for each in (brief, whole))
    assert cut.mean_return == pytest.approx(played.mean_return, rel=0.01)
    assert replace(cut, mean_return=0) == replace(played, mean_return=0)
    assert brief.decisions < 500 < whole.decisions == world.max_steps


@pytest.mark.parametrize("action", [[0, 0.1, 0, 0], [0.0003, 0, 0, 0]], ids=["turning", "creeping"])
def test_a_slow_dog_is_not_at_rest(action):
    evaluate(slow := Constant(action), evaluation_world(DOGBOT, 1), [0])
    assert slow.decisions == 2500


@pytest.mark.parametrize("dogs", [1, 3, 8])
def test_a_cutoff_counts_the_episodes_before_the_deciding_failure(dogs):
    seeds = curve_seeds(0, 1000, 20)
    lost = [i for i, s in enumerate(seeds) if make_world("dogbot", seed=s).observe()[0, 1] <= 0]
    cut = play(OnlyToTheLeft, dogs, seeds, cutoff=3)
    assert cut == play(OnlyToTheLeft, 8, seeds[: lost[2]])
    assert 0 < cut.success < 1


@pytest.mark.parametrize(("limit", "steps"), [(10, 10), (100, 20)])
def test_a_recording_repeats_actions_and_ends_with_its_limit_or_its_episode(limit, steps):
    world, controller = evaluation_world(DOGBOT, 2), Constant([1, 0, 0, 0])
    world.max_steps, controller.hold = 20, 5
    assert len(record_scenes(controller, world, 0, limit)) == steps + 1
    assert (controller.decisions, world.steps.tolist()) == (steps // 5, [steps, 0])


def test_each_point_of_a_curve_has_episodes_of_its_own():
    seeds = [s for step in (0, 1, 1000) for s in curve_seeds(7, step, 40)]
    assert len(set(seeds)) == 120
    assert seeds[:20] == episode_seeds(7, Stream.CURVE, 20)  # format 1's, at every point
