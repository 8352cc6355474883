"""The rules of §4.3, and that every body gets them, and the tables of reward weights."""

import numpy as np
import pytest

from dogbench.bullet import pybullet
from dogbench.options import Options
from dogbench.state import State
from dogbench.tasks import Step
from dogbench.tasks.reach import Reach
from dogbench.world import Episode
from helpers import hold, make_world

DOGS = ["dogbot", "puppo"]


def idle(world, steps=1):
    return hold(world, np.zeros(world.action_space.shape), steps)


def teleport(world, x, y, roll=0.0):
    if world.options.dog == "dogbot":
        world.body.state.position[:2, 0] = x, y
    else:
        dog, turn = world.body.simulators[0], pybullet.getQuaternionFromEuler((roll, 0, 0))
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
    world.reset(0, Episode(0, first_step=limit - 3))
    assert not idle(world, 2).truncated[0]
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
def test_crabbing_charges_for_going_backward_and_changes_nothing_else(forward, charge):
    dense, strict = (
        hold(make_world("dogbot", reward="dense", reward_weights=w), [forward, 0, 0, 0], 40).terms
        for w in ({}, {"crabbing": -0.01})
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


def test_each_term_of_the_smooth_reward_has_its_documented_value():
    """The first dog runs at its target at 3 m/s, tilted and shaking. The second lies still."""
    state = State.zeros(2, joints=2)
    state.forward[0] = 1
    state.up[:] = [[0.3, 0], [0.4, 0], [0.866, 1]]
    state.velocity[2, 0] = -0.5
    state.body_contact[1] = 1
    state.angular_velocity[:, 0] = 1, -2, 7
    state.joints.efforts[:, 0] = 1, -0.5
    state.joints.earlier_efforts[:, 0] = 0, 0.5
    moved, to_target = np.array([[[0.1, 0], [0, 0]], [[10, 10], [0, 0]]])
    actions = np.zeros((2, 12, 2))
    step = Step(state, moved, to_target, np.array([1, 0]), np.array([False, True]), *actions)
    terms = Options(dog="puppo", reward="smooth").weighted_reward.terms(step)
    expected = {
        "progress": [0.01 * 3, 0],
        "dawdling": [0, 0],
        "haste": [-0.015 * (3 - 1.5), 0],
        "tilt": [-0.1 * (0.3**2 + 0.4**2), 0],
        "body_contact": [0, -0.008],
        "crawling": [0, 0],
        "rocking": [-0.0001 * (1 + 2**2), 0],
        "bounce": [-0.004 * 0.5**2, 0],
        "effort": [-0.006 * (1 + 0.5**4) / 2, 0],
        "jerk": [-0.001 * (1 + 1) / 2, 0],
        "goal": [1, 0],
        "time": [-0.0005, -0.0005],
        "failure": [0, -1],
    }
    assert terms.keys() == expected.keys()
    for name, values in expected.items():
        assert terms[name] == pytest.approx(values, abs=1e-10), name


def flailing(**options):
    """The outcome of a Puppo's tenth step under random torques."""
    world = make_world("puppo", **options)
    for action in np.random.default_rng(0).uniform(-1, 1, (10, 1, 12)):
        outcome = world.step(action)
    return outcome, world.body.state


def test_the_smooth_reward_charges_a_flailing_puppo_on_top_of_the_default():
    (usual, _), (smooth, _) = flailing(), flailing(reward="smooth")
    charges = [smooth.terms[name][0] for name in ("rocking", "bounce", "effort", "jerk")]
    assert max(charges) < 0
    assert smooth.reward == pytest.approx(usual.reward + sum(charges))


def test_reward_weights_change_one_term_remove_another_and_add_a_third():
    usual, _ = flailing()
    changed, state = flailing(reward_weights={"progress": 0.03, "time": 0, "bounce": -0.1})
    bounce = -0.1 * state.velocity[2] ** 2
    assert changed.terms["progress"] == pytest.approx(3 * usual.terms["progress"])
    assert changed.terms["bounce"] == pytest.approx(bounce)
    assert changed.reward == pytest.approx(
        usual.reward + 2 * usual.terms["progress"] + 0.0005 + bounce
    )


class GoalOnly(Reach):
    def reward_terms(self, step):
        return {"goal": super().reward_terms(step)["goal"]}


def doubled(step):
    return {name: 2 * term for name, term in step.terms.items()}


@pytest.mark.parametrize(
    ("task", "weights", "message"),
    [
        ("reach", {"tlit": -1}, "unknown reward term 'tlit' .did you mean 'tilt'"),
        ("velocity", {"tilt": -1}, "would change nothing, because task=velocity ignores it"),
        (f"{__name__}:GoalOnly", {"tilt": -1}, "reward_weights.tilt would change nothing"),
    ],
)
def test_reward_weights_that_cannot_take_effect_are_refused(task, weights, message):
    with pytest.raises(ValueError, match=message):
        make_world("puppo", task=task, reward_weights=weights)


def test_reward_weights_reach_a_task_and_a_reward_function_of_the_users_own():
    world = make_world("dogbot", task=f"{__name__}:GoalOnly", reward_weights={"goal": 5})
    teleport(world, *world.task.target[:2, 0])
    assert idle(world).reward[0] == 5
    world = make_world("dogbot", reward=f"{__name__}:doubled", reward_weights={"time": -1})
    assert idle(world).terms["time"][0] == -2
