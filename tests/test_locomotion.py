"""What touches the ground, and the measures of how a simulated dog moves."""

from functools import partial

import numpy as np
import pytest

from dogbench.bodies.articulated import ArticulatedBody
from dogbench.options import Options
from dogbench.physics.quadruped import Quadruped
from dogbench.state import Start
from dogbench.world import Episode, World
from dogbench_harness import api
from helpers import hold, make_world


def test_a_merged_shank_is_told_from_its_foot_as_a_separate_link_is():
    options = Options(dog="puppo", springs=False)
    separate = partial(Quadruped, merge_feet=False)
    worlds = [
        World(options, 8),
        World(options, 8, ArticulatedBody(8, options.make_model(), False, separate)),
    ]
    torques, contacts = np.random.default_rng(0).normal(0, 0.5, (8, 12)), [[], []]
    for world, seen in zip(worlds, contacts, strict=True):
        for env_id in range(8):
            world.reset(env_id, Episode(env_id))
        for _ in range(20):
            world.step(torques)
            seen.append(world.body.state.body_contact.copy())
    merged, exact = np.array(contacts)
    assert 0.2 < exact.mean() < 0.9
    assert (merged == exact).mean() > 0.95


def test_only_the_lower_half_of_a_merged_shank_is_its_foot():
    (simulator,) = make_world("puppo").body.simulators
    (x, y), link = simulator.model.footprint[0], simulator.feet[0]
    simulator.reset(Start(0.0))
    touches = [(0, 0, 0, link, 0, (x, y, height)) for height in (0.0, 0.1)]
    assert list(map(simulator._is_foot, touches)) == [True, False]


@pytest.mark.parametrize(
    ("dog", "options", "expected"),
    [
        ("puppo", {}, 0),
        ("puppo", {"engine": "mujoco"}, 0),
        ("puppo", {"springs": False}, -1),
        ("dogbot", {}, 0),
    ],
)
def test_body_contact_charges_a_dog_that_lies_down_and_no_other(dog, options, expected):
    world = make_world(dog, reward_weights={"body_contact": -1}, **options)
    assert hold(world, world.body.rest, 60).terms["body_contact"] == expected


def test_crawling_takes_back_the_progress_of_a_dog_that_is_down():
    world = make_world("puppo", springs=False, reward_weights={"crawling": -0.01})
    hold(world, np.zeros(12), 60)
    to_target = world.task.way_ahead(world.body.state)[:, 0]
    world.push(0, *(2 * to_target / np.hypot(*to_target)))
    terms = hold(world, np.zeros(12), 1).terms
    assert terms["progress"] == -terms["crawling"] > 0


@pytest.mark.parametrize("engine", ["pybullet", "mujoco"])
def test_feet_slip_at_the_speed_of_a_dog_that_slides(engine):
    world = make_world("puppo", engine=engine)
    hold(world, np.zeros(12), 60)
    assert max(world.body.simulators[0].foot_slips()) < 0.02
    world.reset(0, Episode(0, {"dynamics": {"friction": 0.001}}))
    hold(world, np.zeros(12), 30)
    world.push(0, 3.0, 0.0)
    hold(world, np.zeros(12), 2)
    assert world.body.simulators[0].foot_slips() == pytest.approx([3] * 4, abs=0.15)


def test_eval_tells_a_walker_from_a_dog_that_falls_and_says_nothing_of_dogbot():
    near = {"task": "reach", "arena_size": 10, "episodes": 2}
    walker = api.evaluate("puppo", **near)
    assert (walker["falls_per_minute"], walker["body_contact"]) == (0, 0)
    assert 0.5 < walker["mean_tilt"] < 6
    assert 0.2 < walker["cost_of_transport"] < 3
    assert 0 < walker["foot_slip"] < 0.4
    rng = np.random.default_rng(0)

    def thrash(observations):
        return rng.choice((-1.0, 1.0), (len(observations), 12))

    faller = api.evaluate(thrash, dog="puppo", hold=3, **near)
    assert faller["falls_per_minute"] > 1
    assert faller["mean_tilt"] > 10
    assert api.evaluate("dogbot", **near)["body_contact"] is None
