"""The rules of `obstacles`, `hoop` and `maze`, and that each tests what it claims to."""

import runpy
from contextlib import closing

import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

from dogbench.options import Options
from dogbench.tasks import maze, pursuit
from dogbench.world import Episode, World
from dogbench_baselines.evaluation.scripted import Scripted, evaluate_script
from dogbench_baselines.policy import load_policy
from dogbench_baselines.recipes.schema import Recipe
from dogbench_harness import api
from helpers import ROOT, hold, is_pink, make_world

TASKS = ["obstacles", "hoop", "maze"]


class Straight(Scripted):
    def __init__(self, world):
        super().__init__(world)
        self._world = world

    def act(self, observation, fresh):
        return pursuit.pursue(dict(zip(self._world.observation_names, observation.T, strict=True)))


class Earthbound(Scripted):
    def act(self, observation, fresh):
        return super().act(observation, fresh) * (1, 1, 0, 1)


def success(task, script=Scripted, **settings):
    options = Options(dog="dogbot", task=task, task_kwargs=settings)
    return evaluate_script(options, range(40), script).success


@pytest.mark.parametrize("task", TASKS)
def test_the_expert_succeeds(task):
    assert success(task) >= 0.95
    assert task == "maze" or min(success(task, difficulty=end) for end in (0, 1)) >= 0.95


def test_running_straight_fails_more_as_the_obstacles_get_harder():
    empty, usual, full = (success("obstacles", Straight, difficulty=d) for d in (0, 0.5, 1))
    assert empty == 1
    assert full < usual < 0.4


@pytest.mark.parametrize("difficulty", [0, 0.25, 1])
def test_without_a_jump_the_hoop_stops_a_dog_or_passes_over_it(difficulty):
    assert success("hoop", Earthbound, difficulty=difficulty) == 0


def test_going_under_or_round_the_hoop_scores_nothing_even_at_the_box():
    world = make_world("dogbot", 2, task="hoop", task_kwargs={"difficulty": 1})
    state, boxes = world.body.state, world.task._boxes
    for x in np.arange(0, 13, 0.2):
        state.position[:] = [[x, x], [0, 2], [0.2, 0.2]]
        world.body._inner[1, 1] = 0.9  # the second is as high as the opening, but beside it
        assert not hold(world, [0, 0, 0, 0], 1).terms["goal"].any()
    state.position[:2] = boxes
    assert not hold(world, [0, 0, 0, 0], 1).terminated.any()


@pytest.mark.parametrize("task", TASKS)
def test_every_dog_gets_the_same_layout_from_a_seed(task):
    first, *others = (
        make_world(dog, seed=5, task=task) for dog in ("dogbot", "puppo", "puppo-planner")
    )
    for other in others:
        assert other.task.solids.props(0) == first.task.solids.props(0)
        assert (other.task.target == first.task.target).all()
        assert other.body.state.heading == pytest.approx(first.body.state.heading)


def maze_with_answer(dog, obs, answer):
    world = make_world(dog, task="maze", obs=obs)
    world.task.answers[0] = answer
    world.task.aim(0, world.body.state, maze._BOX_X, maze._MIDDLES[answer])
    return world


@pytest.mark.parametrize(
    ("dog", "obs"),
    [
        ("dogbot", "camera"),
        ("dogbot", "world"),
        ("puppo", "world"),
        ("puppo-planner", "egocentric"),
    ],
)
def test_nothing_after_the_cue_gives_the_answer_away(dog, obs):
    """Not even to dogs that act on the cue, and hold that action for as long as any recipe may."""
    longest = Recipe.model_json_schema()["properties"]["hold"]["maximum"]
    worlds = [maze_with_answer(dog, obs, answer) for answer in (0, 3)]
    action = np.zeros(worlds[0].action_space.shape)
    for step in range(maze.HELD_STEPS + 15):
        same = data_equivalence(*(world.observe() for world in worlds), exact=True)
        assert same == (step >= maze.CUE_STEPS)
        action[0] = 1
        for world, sign in zip(worlds, (1, -1), strict=True):
            action[1] = sign * (step < maze.CUE_STEPS - 1 + longest)
            world.step([action])


@pytest.mark.parametrize("answer", range(4))
def test_the_camera_sees_each_cue_and_no_box_from_the_mouth_of_its_branch(answer):
    world = maze_with_answer("dogbot", "camera", answer)
    columns = np.flatnonzero(is_pink(world.observe()[0]).any(axis=0))
    assert columns.mean() // 21 == answer
    hold(world, [0, 0, 0, 0], maze.HELD_STEPS)
    for x, visible in ((6.4, False), (6.6, True)):
        world.body.state.position[:2, 0] = x, world.task.target[1, 0]
        hold(world, [0, 0, 0, 0], 1)
        assert is_pink(world.observe()[0]).any() == visible


def test_a_wrong_branch_ends_the_episode_and_answers_are_even():
    world = make_world("dogbot", 200, task="maze")
    assert np.bincount(world.task.answers) == pytest.approx([50] * 4, abs=15)
    world.body.state.position[:2] = [[6.6], [maze._MIDDLES[1]]]
    outcome = hold(world, [0, 0, 0, 0], 1)
    assert (outcome.terminated == (world.task.answers != 1)).all()
    assert world.ending(int(outcome.terminated.argmax())) == "wrong_branch"


def test_an_episode_can_be_easier_than_its_task_but_no_harder():
    with closing(World(Options(dog="dogbot", task="obstacles"), 1)) as world:
        world.reset(0, Episode(0, {"difficulty": 0}))
        assert (world.task.solids.tops > 0).sum() == 4
        with pytest.raises(ValueError, match=r"at most the task's own, 0\.5"):
            world.reset(0, Episode(0, {"difficulty": 0.6}))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"task": "hoop", "task_kwargs": {"difficulty": 1.5}}, "less than or equal to 1"),
        ({"task": "maze", "task_kwargs": {"difficulty": 1}}, "this task has none"),
        ({"task": "obstacles", "arena_size": 20}, "would change nothing"),
        ({"task": "obstacles", "engine": "mujoco"}, "no solid props"),
    ],
)
def test_settings_that_cannot_take_effect_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        make_world("puppo", **options)


def test_the_example_with_a_prop_of_its_own_works(monkeypatch):
    monkeypatch.chdir(ROOT)
    assert success("examples.detour:Detour") == 1
    assert success("examples.detour:Detour", Straight) < 0.5


@pytest.mark.parametrize(
    ("task", "control", "most"),
    [
        ("obstacles", "with_blind_rays", 0.5),
        ("hoop", "with_no_jump", 0.1),
        ("maze", "with_no_memory", 0.35),
    ],
)
def test_each_shipped_dogbot_wins_plays_its_own_task_and_needs_what_that_tests(
    task, control, most, tmp_path
):
    policy = load_policy(name := f"dogbot-{task}")
    hampered = runpy.run_path(str(ROOT / "examples/controls.py"))[control](policy)
    assert api.evaluate(name, episodes=40)["success"] >= 0.85
    assert (
        api.evaluate(hampered, dog="dogbot", task=task, hold=policy.hold, episodes=40)["success"]
        < most
    )
    assert api.play(name, motion=tmp_path / "moves.glb", quiet=True) == {name: 1}
