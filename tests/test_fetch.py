"""The fetch game's state machine, and the stick's physics."""

import math

import numpy as np
import pytest

from dogbench.arena import GRAVITY, STEP_SECONDS, STICK
from dogbench.bullet import pybullet
from dogbench.tasks.fetch import Phase
from dogbench_baselines.evaluation.controllers import open_controller
from dogbench_baselines.evaluation.scripted import Scripted
from dogbench_harness import api
from dogbench_harness.play import throws
from dogbench_harness.play.fetch_game import FetchGame
from helpers import hold, is_pink, make_world


def stick(world):
    return world.scene(0, cues=False).props[0]


def flight(world):
    places = [stick(world).position]
    while world.task.phase[0] == Phase.WATCHING:
        world.step(np.ones((1, *world.action_space.shape)))
        places.append(stick(world).position)
    return np.array(places)


def test_a_round_goes_through_every_phase_and_is_won_only_at_home():
    world = make_world("dogbot", task="fetch", seed=3)
    landing, seen, ended = world.task.target[:2, 0].copy(), [], False
    while not ended:
        outcome = world.step(Scripted(world).act(world.observe(), None))
        ended = outcome.terminated[0] or outcome.truncated[0]
        now = Phase(world.task.phase[0]), world.score[0], world.succeeded[0], ended
        if now not in seen:
            seen.append(now)
            if world.score[0]:
                place = landing if world.score[0] == 1 else (0, 0)
                assert math.dist(world.body.state.position[:2, 0], place) < 1
                assert outcome.terms["goal"][0] == 1
    assert seen == [
        (Phase.WATCHING, 0, False, False),
        (Phase.RUNNING, 0, False, False),
        (Phase.CARRYING, 1, False, False),
        (Phase.WAITING, 2, True, True),
    ]


@pytest.mark.parametrize(
    ("dog", "actions"),
    [
        ("dogbot", "continuous"),
        ("dogbot", "discrete"),
        ("puppo", "torque"),
        ("puppo", "drive"),
        ("puppo-planner", "continuous"),
        ("puppo-planner", "discrete"),
    ],
)
def test_every_body_waits_for_the_same_throw_whatever_its_planner_says(dog, actions):
    world = make_world(dog, task="fetch", actions=actions, seed=1)
    assert (flight(world) == flight(make_world("dogbot", task="fetch", seed=1))).all()
    assert np.hypot(*world.body.state.position[:2, 0]) < 0.1
    assert world.body.state.up[2, 0] > 0.99


def test_the_stick_flies_a_parabola_to_its_aim_and_tumbles_to_rest():
    world = make_world("dogbot", task="fetch")
    world.task.throw(0, math.pi / 2, 20)
    places = flight(world)
    airborne = places[: np.argmax(places[:, 2] < 0.2)]
    assert np.diff(airborne, 2, axis=0) / STEP_SECONDS**2 == pytest.approx(
        np.tile([0, 0, -GRAVITY], (len(airborne) - 2, 1)), abs=1e-3
    )
    assert airborne[-1, :2] == pytest.approx([0, 20], abs=0.6)
    assert math.dist(places[-1, :2], airborne[-1, :2]) > 0.3
    assert places[-1] == pytest.approx([*world.task.target[:2, 0], STICK.size[2] / 2], abs=2e-3)


@pytest.mark.parametrize("size", [10, 110])
def test_throws_cover_the_floor_and_stay_on_it(size):
    x, y = make_world("dogbot", 100, task="fetch", arena_size=size).task.target[:2]
    assert 0.3 * size < max(np.abs(x).max(), np.abs(y).max()) <= size / 2 - 1.5
    assert np.hypot(x, y).min() > 1
    assert len(set(zip(x > 0, y > 0, strict=True))) == 4


def test_only_the_dog_sees_a_marker_and_only_while_it_has_a_target():
    world = make_world("dogbot", task="fetch", obs="camera")
    world.task.throw(0, world.body.state.heading[0], 10)
    assert not is_pink(world.observe()).any()
    flight(world)
    assert is_pink(world.observe()).any()
    assert [prop.block for prop in world.scene(0, cues=False).props] == [STICK]


def test_a_carried_stick_is_in_the_mouth():
    world = make_world("dogbot", task="fetch", obs="camera")
    world.task.throw(0, world.body.state.heading[0], 5)
    while stick(world).grip < 1:
        hold(world, [0.3, 0, 0, 0], 1)
    world.observe()
    stage, state = world._camera.stage, world.body.state
    place, _ = pybullet.getBasePositionAndOrientation(stage._props[0], stage.client.id)
    snout = state.position[:, 0] + 0.37 * state.forward[:, 0] + (0, 0, 0.07)
    assert place == pytest.approx(snout, abs=0.03)


def test_fetch_refuses_several_boxes():
    with pytest.raises(ValueError, match="boxes=2 would change nothing"):
        make_world("dogbot", task="fetch", boxes=2)


@pytest.mark.parametrize(
    ("name", "size"), [("dogbot", 110), ("puppo-planner", 24), ("puppo", 24), ("paper-6", 110)]
)
def test_the_shipped_policies_fetch_head_first(name, size):
    scores = api.evaluate(name, task="fetch", arena_size=size, episodes=6)
    assert scores["success"] >= 5 / 6
    assert scores["head_first"] > 0.7


def test_the_shipped_puppo_ends_its_rounds_standing_and_seldom_saturates_its_motors():
    game = FetchGame("puppo", *open_controller("puppo", None, {}), seed=0)
    state, saturated = game.world.body.state, []
    for aim in (0.5, 3, -2):
        game.aim = aim
        for _ in throws.play_rounds([game], 1, distance=6, seed=0):
            if game.phase >= Phase.RUNNING:
                saturated.append(np.abs(state.joints.efforts) > 0.99)
        assert state.up[2, 0] > 0.995
    assert game.won == 3
    assert np.mean(saturated) < 0.15
