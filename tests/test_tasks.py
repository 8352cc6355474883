"""The rules of §4.3, and that both bodies get them."""

import numpy as np
import pytest

from dogbench.bullet import pybullet
from helpers import hold, make_world

DOGS = ["dogbot", "puppo"]


def idle(world, steps=1):
    return hold(world, np.zeros(world.action_space.shape), steps)


def teleport(world, x, y, roll=0.0):
    if world.options.dog == "dogbot":
        world.body.state.position[:2, 0] = x, y
    else:
        dog, turn = world.body.dogs[0], pybullet.getQuaternionFromEuler((roll, 0, 0))
        pybullet.resetBasePositionAndOrientation(
            dog.instance.body, (x, y, 0.4), turn, dog.client.id
        )
        world.body.state.position[:2, 0] = x, y


def test_both_bodies_get_the_same_episode_from_a_seed():
    dogbot, puppo = (make_world(dog, seed=5) for dog in DOGS)
    assert (dogbot.task.target == puppo.task.target).all()
    assert dogbot.body.state.heading == pytest.approx(puppo.body.state.heading, abs=1e-6)


def test_targets_cover_the_whole_arena_but_not_the_start():
    x, y, _ = make_world("dogbot", 2000).task.target
    counts, *_ = np.histogram2d(x, y, bins=4, range=[(-53.5, 53.5)] * 2)
    assert counts.sum() == 2000
    assert counts.min() > 85
    assert np.abs([x, y]).max() > 53
    assert np.hypot(*make_world("dogbot", 500, arena_size=10).task.target[:2]).min() >= 2


@pytest.mark.parametrize("dog", DOGS)
@pytest.mark.parametrize(("gap", "reached"), [(0.95, True), (1.05, False)])
def test_reaching_pays_one_and_ends_the_episode(dog, gap, reached):
    world = make_world(dog, reward="sparse")
    teleport(world, world.task.target[0, 0] + gap, world.task.target[1, 0])
    outcome = idle(world)
    assert outcome.reward[0] == pytest.approx(reached - 0.0005)
    assert outcome.terminated[0] == world.info()["is_success"][0] == reached


@pytest.mark.parametrize("dog", DOGS)
@pytest.mark.parametrize(("y", "left"), [(-54.9, False), (-55.1, True)])
def test_leaving_costs_one_and_terminates(dog, y, left):
    world = make_world(dog, reward="sparse")
    teleport(world, 0, y)
    outcome = idle(world)
    assert outcome.reward[0] == pytest.approx(-0.0005 - left)
    assert (outcome.terminated[0], outcome.truncated[0]) == (left, False)


def test_rolling_over_fails_even_on_top_of_the_target():
    world = make_world("puppo", reward="sparse")
    teleport(world, *world.task.target[:2, 0], roll=1.3)
    outcome = idle(world)
    assert outcome.reward[0] == pytest.approx(-1.0005)
    assert outcome.terminated[0]
    assert not world.succeeded[0]


@pytest.mark.parametrize(("task", "limit"), [("reach", 2500), ("collect", 5000)])
def test_the_time_limit_truncates(task, limit):
    world = make_world("dogbot", task=task)
    assert not idle(world, limit - 1).truncated[0]
    outcome = idle(world)
    assert (outcome.terminated[0], outcome.truncated[0]) == (False, True)


def test_dense_reward_is_the_papers_formula():
    world = make_world("dogbot", reward="dense")
    hold(world, [1, 0, 0, 0], 30)
    direction = (world.task.target - world.body.state.position)[:2, 0]
    outcome = hold(world, [1, 0, 0, 0], 1)
    expected = 0.01 * world.body.state.velocity[:2, 0] @ direction / np.linalg.norm(direction)
    assert outcome.terms["progress"][0] == pytest.approx(expected)
    assert outcome.reward[0] == pytest.approx(expected - 0.0005)


def test_collect_respawns_only_the_box_that_was_taken_and_goes_on():
    world = make_world("dogbot", task="collect", boxes=3)
    before = np.array([prop.position for prop in world.scene(0).props])
    teleport(world, *before[1, :2])
    outcome = idle(world)
    after = np.array([prop.position for prop in world.scene(0).props])
    assert (before != after).any(axis=1).tolist() == [False, True, False]
    assert (world.score[0], outcome.terminated[0]) == (1, False)
    nearest = after[np.linalg.norm(after - before[1], axis=1).argmin()]
    assert world.task.target[:, 0] == pytest.approx(nearest)


@pytest.mark.parametrize("dog", DOGS)
def test_an_idle_dog_is_left_exactly_as_it_is(dog):
    world = make_world(dog, 2)
    actions = np.ones((2, *world.action_space.shape))
    world.step(actions)
    before = world.observe()
    outcome = world.step(actions, np.array([True, False]))
    assert (world.observe() == before).all(axis=1).tolist() == [False, True]
    assert (outcome.reward[1], world.steps.tolist()) == (0, [2, 1])


@pytest.mark.parametrize(("forward", "charge"), [(1, 0), (-1, -0.04)])
def test_the_first_head_first_reward_charges_for_going_backward_and_changes_nothing_else(
    forward, charge
):
    dense, strict = (
        hold(make_world("dogbot", reward=reward), [forward, 0, 0, 0], 40).terms
        for reward in ("dense", "head-first-v1")
    )
    assert strict.pop("crabbing")[0] == pytest.approx(charge, abs=1e-6)
    assert strict == dense


@pytest.mark.parametrize(
    ("forward", "ahead", "paid"), [(1, 50, 0.09), (-1, -50, 0), (1, -50, -0.09), (-1, 50, -0.02)]
)
def test_by_default_ground_gained_pays_only_head_first_and_ground_lost_costs(forward, ahead, paid):
    world = make_world("dogbot")
    hold(world, [forward, 0, 0, 0], 60)
    state = world.body.state
    world.task.target[:, 0] = state.position[:, 0] + ahead * state.forward[:, 0]
    assert hold(world, [forward, 0, 0, 0], 1).terms["progress"][0] == pytest.approx(paid, abs=1e-6)


@pytest.mark.parametrize("dog", DOGS)
def test_neither_circling_nor_rocking_earns_more_than_the_ground_gained(dog):
    world, rng = make_world(dog, 4, arena_size=60), np.random.default_rng(0)

    def distances():
        return np.hypot(*(world.task.target - world.body.state.position)[:2])

    start, earned = distances(), 0
    steady, swing = rng.uniform(-1, 1, (2, 4, *world.action_space.shape))
    for step in range(300):
        earned += world.step(
            steady + swing * np.sin(np.divide(step, [2, 5, 20, 1e9]))[:, None]
        ).terms["progress"]
    assert (earned <= 0.3 * (start - distances()) + 1e-9).all()


@pytest.mark.parametrize(
    ("forward", "ahead", "charge"), [(0, 50, 0), (0, -50, -0.004), (-1, -50, -0.012), (1, -50, 0)]
)
def test_a_dog_that_faces_away_is_charged_unless_it_runs_on(forward, ahead, charge):
    world = make_world("dogbot")
    hold(world, [forward, 0, 0, 0], 60)
    state = world.body.state
    world.task.target[:, 0] = state.position[:, 0] + ahead * state.forward[:, 0]
    terms = hold(world, [forward, 0, 0, 0], 1).terms
    assert terms["dawdling"][0] == pytest.approx(charge, abs=1e-6)
