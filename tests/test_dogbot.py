"""DogBot against Table 3's closed forms."""

import numpy as np
import pytest

from dogbench.bodies import animation
from dogbench.robots.model import corgi
from helpers import hold, make_world


def settled(action, actions="continuous"):
    """Metres and degrees covered in one second, once the inputs have settled."""
    world = make_world("dogbot", task="collect", arena_size=1000, actions=actions)
    hold(world, action, 60)
    state = world.body.state
    position, heading, forward = state.position.copy(), state.heading, state.forward.copy()
    hold(world, action, 30)
    turned = (state.heading - heading + np.pi) % (2 * np.pi) - np.pi
    return ((state.position - position) * forward).sum(), np.degrees(turned[0])


@pytest.mark.parametrize(("forward", "speed"), [(1, 9), (0.5, 4.5), (-1, -2), (7, 9)])
def test_speeds(forward, speed):
    assert settled([forward, 0, 0, 0]) == pytest.approx((speed, 0))


@pytest.mark.parametrize(("forward", "steer", "rate"), [(0, -1, 30), (1, -1, 45), (1, 1, -45)])
def test_turn_rates(forward, steer, rate):
    assert settled([forward, steer, 0, 0])[1] == pytest.approx(rate)


@pytest.mark.parametrize(("choice", "speed"), list(enumerate([-2, 0, 1.5, 4, 9])))
def test_discrete_speeds(choice, speed):
    assert settled([choice, 1, 0, 0], "discrete") == pytest.approx((speed, 0))


def test_discrete_steering_is_left_none_right():
    assert [settled([1, s, 0, 0], "discrete")[1] for s in range(3)] == pytest.approx([30, 0, -30])


def test_a_jump_is_a_parabola_that_keeps_its_speed():
    world = make_world("dogbot", task="collect", arena_size=1000)
    hold(world, [1, 0, 0, 0], 60)
    state, heights = world.body.state, []
    ground = state.position[2, 0]
    for step in range(30):  # asking to stop, and to jump again, in the air
        hold(world, [1 if step == 0 else -1, 0, 1, 0], 1)
        heights.append(state.position[2, 0] - ground)
        assert np.hypot(*state.velocity[:2, 0]) == pytest.approx(9)
    times = np.arange(1, 31) / 30
    assert heights == pytest.approx(5 * times - 9.81 * times**2 / 2)
    assert max(heights) == pytest.approx(5**2 / (2 * 9.81), abs=1e-3)
    hold(world, [0, 0, 0, 0], 1)
    assert state.position[2, 0] == ground


def test_crouching_halves_the_speed_and_forbids_jumping():
    assert settled([1, 0, 1, 1]) == pytest.approx((4.5, 0))
    world = make_world("dogbot")
    hold(world, [0, 0, 1, 1], 5)
    assert world.body.state.velocity[2, 0] == 0


def test_gaits_stand_at_home_stay_in_the_joint_limits_and_differ():
    model = corgi()
    assert animation.posture(0, 0.3, 0, None).angles == pytest.approx(model.home)
    lower, upper = np.array([(joint.lower, joint.upper) for joint in model.joints]).T
    cycles = [
        np.array(
            [
                animation.posture(speed, phase, crouch, None).angles
                for phase in np.arange(0, 1, 0.05)
            ]
        )
        for speed, crouch in [(1.5, 0), (4, 0), (9, 0), (1.5, 1), (4.5, 1)]
    ]
    cycles.append(np.array([animation.posture(3, 0, 0, c).angles for c in np.linspace(1, -1, 20)]))
    for index, cycle in enumerate(cycles):
        assert ((lower <= cycle) & (cycle <= upper)).all()
        assert all(np.abs(cycle - other).max() > 0.2 for other in cycles[:index])
