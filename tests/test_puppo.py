"""Puppo against closed forms, and against PyBullet's traps."""

import numpy as np
import pytest

from dogbench.bodies.articulated import ArticulatedBody
from dogbench.bullet import pybullet
from dogbench.options import Options
from dogbench.physics.quadruped import Quadruped
from dogbench.robots.drafting.stability import try_standing
from dogbench.robots.model import Model, corgi
from dogbench.world import Episode, World
from dogbench_urdf import CORGI_DIR, anatomy
from helpers import hold, make_world

SUBSTEP = 1 / 120


def aloft(actions="torque", gravity=0.0, **joint_changes):
    """A corgi far above the ground."""
    description = corgi().description
    joints = {name: j.model_copy(update=joint_changes) for name, j in description.joints.items()}
    model = Model(description.model_copy(update={"joints": joints}), CORGI_DIR)
    body = ArticulatedBody(1, model, drive=actions == "drive")
    world = World(Options(dog="puppo", actions=actions), 1, body)
    world.reset(0, Episode(0))
    (dog,) = body.simulators
    pybullet.setGravity(0, 0, -gravity, dog.client.id)
    model.put(dog.client, dog.instance, model.place((0, 0, 100), 0), model.home)
    return world, dog


def inverse_mass_matrix(dog):
    matrix = pybullet.calculateMassMatrix(
        dog.instance.body, corgi().home, physicsClientId=dog.client.id
    )
    return np.linalg.inv(matrix)[6:, 6:]


def test_free_fall_has_no_drag():
    world, dog = aloft(gravity=9.81)
    start = dog.pose().position[2]
    hold(world, np.zeros(12), 60)
    assert world.body.state.velocity[:, 0] == pytest.approx([0, 0, -9.81 * 2], abs=1e-6)
    # Semi-implicit Euler falls g.t.(t + dt)/2.
    assert start - world.body.state.position[2, 0] == pytest.approx(9.81 * (2 + SUBSTEP))


def test_the_arena_has_earths_gravity():
    world = make_world("puppo")
    parameters = pybullet.getPhysicsEngineParameters(world.body.simulators[0].client.id)
    assert (parameters["gravityAccelerationZ"], parameters["fixedTimeStep"]) == (-9.81, SUBSTEP)


@pytest.mark.parametrize(("action", "share"), [(0.5, 0.5), (1, 1), (50, 1), (-50, -1)])
def test_torque_acts_in_every_substep_unbraked_and_within_its_limit(action, share):
    world, dog = aloft(stiffness=0, damping=0, torque_limit=0.01)
    expected = inverse_mass_matrix(dog)[:, 1] * 0.01 * share / 30
    hold(world, np.eye(12)[1] * action, 1)
    assert world.body.state.joints.speeds[:, 0] == pytest.approx(expected, rel=0.02, abs=2e-4)


@pytest.mark.parametrize("seed", range(8))
def test_steady_torques_balance_the_springs_and_nothing_chatters(seed):
    world, _ = aloft()
    action = np.random.default_rng(seed).choice([-1, 0, 1], 12)
    hold(world, action, 150)
    assert world.body.state.joints.angles[:, 0] - corgi().home == pytest.approx(
        action * 2.7 / 8, abs=0.01
    )


def test_a_motor_cannot_pass_the_speed_limit():
    world, _ = aloft(stiffness=0, damping=0, torque_limit=0.05, speed_limit=1.0)
    hold(world, np.eye(12)[1], 15)
    assert 0.9 < world.body.state.joints.speeds[1, 0] < 1.3


@pytest.mark.parametrize(("strength", "offset"), [(-1, 0), (0, 2.7 / 2 / 8), (1, 2.7 / 8)])
def test_a_drives_strength_caps_its_torque(strength, offset):
    world, _ = aloft("drive")
    hold(world, [*np.eye(12)[1], *np.full(12, strength)], 150)
    assert world.body.state.joints.angles[1, 0] - corgi().joints[1].home == pytest.approx(
        offset, abs=2e-3
    )


def test_a_drive_reaches_a_target_within_its_strength():
    world, _ = aloft("drive")
    hold(world, [*0.2 * np.eye(12)[1], *np.ones(12)], 60)
    assert world.body.state.joints.angles[1, 0] - corgi().joints[1].home == pytest.approx(
        0.2 * 1.1, abs=5e-3
    )


def test_no_outside_force_moves_the_centre_of_mass():
    world, dog = aloft(torque_limit=0.5)
    body, client = dog.instance.body, dog.client.id

    def centre():
        links = range(pybullet.getNumJoints(body, client))
        places = [
            dog.pose().position,
            *(pybullet.getLinkState(body, i, 0, 1, client)[0] for i in links),
        ]
        masses = [pybullet.getDynamicsInfo(body, i, client)[0] for i in (-1, *links)]
        return np.average(places, axis=0, weights=masses)

    before = centre()
    for action in np.random.default_rng(0).uniform(-1, 1, (30, 1, 12)):
        world.step(action)
    assert centre() == pytest.approx(before, abs=2e-3)


def test_the_simulation_has_the_files_masses_and_inertias():
    dog = Quadruped(corgi(), merge_feet=False)
    info = {
        n: pybullet.getDynamicsInfo(dog.instance.body, i, dog.client.id)
        for n, i in dog.instance.links.items()
    }
    assert sum(link[0] for link in info.values()) == pytest.approx(anatomy.MASS)
    across = 0.65 * (3 * 0.032**2 + 0.09**2) / 12
    assert info["FL_thigh"][2] == pytest.approx((across, across, 0.65 * 0.032**2 / 2))


def test_merging_the_feet_changes_no_motion():
    merged, apart = Quadruped(corgi()), Quadruped(corgi(), merge_feet=False)
    assert pybullet.getNumJoints(merged.instance.body, merged.client.id) == 12
    assert inverse_mass_matrix(merged) == pytest.approx(inverse_mass_matrix(apart), rel=1e-9)
    for _ in range(300):  # the solver meets the contacts in another order, so compare at rest
        merged.step([0.3] * 12)
        apart.step([0.3] * 12)
    assert np.hstack(merged.read()) == pytest.approx(np.hstack(apart.read()), abs=0.01)


def test_it_stands_on_its_springs():
    stance = try_standing(corgi())
    assert stance.fault is None
    assert 0 < stance.sag < 0.03


def test_random_torques_move_it_much_as_they_do_at_a_third_of_the_time_step():
    def joint_speed(substeps):
        model = Model(corgi().description.model_copy(update={"substeps": substeps}), CORGI_DIR)
        world = World(Options(dog="puppo"), 1, ArticulatedBody(1, model, drive=False))
        world.reset(0, Episode(0))
        speeds = []
        for action in np.random.default_rng(0).normal(0, 0.4, (300, 1, 12)):
            world.step(action)
            speeds.append(world.body.state.joints.speeds.copy())
        return np.sqrt(np.mean(np.square(speeds)))

    assert joint_speed(4) == pytest.approx(joint_speed(12), rel=0.25)


def test_worlds_do_not_touch_each_other():
    first, second = make_world("puppo", obs="camera"), make_world("puppo", obs="camera")
    pose = first.body.pose(0)
    hold(second, np.ones(12), 20)
    second.observe()
    second.close()
    assert first.body.pose(0) == pose
    hold(first, np.zeros(12), 20)
    assert first.body.state.up[2, 0] > 0.99


@pytest.mark.parametrize(
    ("friction", "engine"), [(0.3, "pybullet"), (0.4, "pybullet"), (0.4, "mujoco")]
)
def test_a_sliding_dog_slows_by_its_feets_coefficient_of_friction(friction, engine):
    world = make_world("puppo", engine=engine)
    world.reset(0, Episode(0, {"dynamics": {"friction": friction}}))
    hold(world, np.zeros(12), 30)
    world.push(0, *3 * world.body.state.forward[:2, 0])
    hold(world, np.zeros(12), 90)
    slid = np.hypot(*world.body.state.position[:2, 0])
    assert slid == pytest.approx(3**2 / (2 * 0.5 * friction * 9.81), rel=0.15)


def test_without_springs_a_dog_sinks_unless_its_motors_hold_it_up():
    sprung, limp = (make_world("puppo", springs=springs) for springs in (True, False))
    standing = sprung.body.state.position[2, 0]
    for world in (sprung, limp):
        hold(world, np.zeros(12), 60)
    assert limp.body.state.position[2, 0] < 0.8 * standing < sprung.body.state.position[2, 0]
    driven = make_world("puppo", springs=False, actions="drive")
    hold(driven, np.repeat([0, 1], 12), 60)
    assert driven.body.state.position[2, 0] == pytest.approx(standing, abs=0.01)
