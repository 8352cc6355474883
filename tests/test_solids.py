"""Solid props: collisions, rays and routes, each against an independent account of the same."""

import copy
import math
import pickle

import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from scipy.sparse import csgraph, csr_array

from dogbench.arena import Block
from dogbench.bodies import kinematic
from dogbench.bullet import Client, pybullet
from dogbench.options import Options
from dogbench.physics import shapes
from dogbench.physics.solids import Solids
from dogbench.sensors import rays
from dogbench.state import State
from dogbench.tasks import routes
from dogbench_baselines.vec_env import DogVecEnv
from helpers import ROOT, hold, make_world

HARDEST = {"task": "obstacles", "task_kwargs": {"difficulty": 1}}


def in_bullet(solids, dog):
    client = Client()
    for block, position, orientation, _ in solids.props(dog):
        body = shapes.add_solid(client, block)
        pybullet.resetBasePositionAndOrientation(body, position, orientation, client.id)
    return client


def crosses(client, path):
    hits = pybullet.rayTestBatch(path[:-1].tolist(), path[1:].tolist(), physicsClientId=client.id)
    return any(hit[0] >= 0 for hit in hits)


def gaps(solids, places):
    """From each dog to its nearest block that stands on the ground, in the plan."""
    outside = np.maximum(np.abs(solids.local(places)) - solids.halves[:, None], 0)
    return np.where(np.abs(solids.bottoms) < 0.01, np.hypot(*outside), np.inf).min(axis=1)


@pytest.mark.parametrize("options", [HARDEST, {"task": "hoop"}, {"task": "maze"}])
def test_dogbot_never_passes_through_a_prop_at_full_speed(options):
    world, rng = make_world("dogbot", 12, **options), np.random.default_rng(0)
    state, solids = world.body.state, world.task.solids
    paths, nearest = [state.position.T.copy()], []
    for step in range(300):
        if step % 20 == 0:
            actions = np.column_stack([np.ones(12), rng.uniform(-1, 1, (12, 2)), np.zeros(12)])
            if options["task"] == "hoop":  # or it would miss the only props there are
                actions[:, 1] = -np.clip(8 * world.observe()[:, 1], -1, 1) + 0.3 * actions[:, 1]
        world.step(actions)
        paths.append(state.position.T.copy())
        nearest.append(gaps(solids, state.position[:2]))
    assert np.min(nearest) == pytest.approx(kinematic.RADIUS, abs=0.002)
    for dog, path in enumerate(np.swapaxes(paths, 0, 1)):
        assert not crosses(in_bullet(solids, dog), path)


@pytest.mark.parametrize("dog", ["puppo", "puppo-planner"])
def test_a_corgi_thrown_at_dogbots_top_speed_never_passes_through_a_prop(dog):
    world, rng = make_world(dog, 3, **HARDEST), np.random.default_rng(0)
    state, solids = world.body.state, world.task.solids
    paths, nearest = [state.position.T.copy()], []
    for step in range(120):
        for index in range(3):
            if step % 6 == 0:
                world.push(index, *(np.array([8.6, 2.7]) - state.velocity[:2, index]))
        world.step(rng.uniform(-0.3, 0.3, (3, *world.action_space.shape)))
        paths.append(state.position.T.copy())
        nearest.append(gaps(solids, state.position[:2]))
    assert (np.min(nearest, axis=0) < 0.4).all()
    for index, path in enumerate(np.swapaxes(paths, 0, 1)):
        assert not crosses(in_bullet(solids, index), path)


def test_dogbot_slides_along_a_wall_and_senses_the_speed_that_is_left():
    world = make_world("dogbot", task="obstacles", task_kwargs={"difficulty": 0})
    world.body._inner[0] = math.radians(60)
    for _ in range(45):
        world.step([[1, 0, 0, 0]])
    state = world.body.state
    assert state.position[1, 0] == pytest.approx(5 - 0.1 - kinematic.RADIUS, abs=1e-3)
    assert state.velocity[:, 0] == pytest.approx([4.5, 0, 0], abs=0.01)


def test_a_cylinder_is_not_squeezed_through_a_gap_narrower_than_itself():
    solids = Solids([Block((4, 0.2, 1), (0, 0, 0, 1))] * 2, 1)
    solids.place(0, [(0, 0.8, 0.5, -0.2), (0, -0.8, 0.5, 0.2)])  # a funnel, 0.6 m at its end
    place, heights = np.array([[-3.0], [0.1]]), (np.zeros(1), np.ones(1))
    for _ in range(60):
        onward = place + np.array([[0.3], [0]])
        met, ends = solids.keep_out(place, onward, 0.4, *heights)
        place = ends if len(met) else onward
    assert 1 < place[0, 0] < 1.7


@pytest.mark.parametrize("options", [HARDEST, {"task": "hoop"}, {"task": "maze"}])
def test_rays_agree_with_pybullets(options):
    world, rng = make_world("dogbot", 4, **options), np.random.default_rng(0)
    solids, state = world.task.solids, State.zeros(4)
    clients, errors, hits = [in_bullet(solids, dog) for dog in range(4)], [], 0
    for _ in range(60):
        state.position[:] = rng.uniform((3, -4, 0.1), (9, 4, 0.25 + 1.3 * (_ % 2)), (4, 3)).T
        heading = rng.uniform(-math.pi, math.pi, 4)
        state.forward[:] = 0.8 * np.cos(heading), 0.8 * np.sin(heading), np.full(4, 0.6)
        ours, free = rays.ranges(solids, state), gaps(solids, state.position[:2]) > 0.05
        for dog in np.flatnonzero(free):
            start, angles = state.position[:, dog], heading[dog] + rays.BEARINGS
            ends = start + rays.RANGE * np.column_stack(
                [np.cos(angles), np.sin(angles), 0 * angles]
            )
            found = pybullet.rayTestBatch([start] * 16, ends, physicsClientId=clients[dog].id)
            errors += list(ours[:, dog] - [rays.RANGE * hit[2] for hit in found])
            hits += sum(hit[0] >= 0 for hit in found)
    assert hits > 40
    # Bullet rounds a box's edges by a millimetre, which a ray that grazes one can tell.
    assert np.mean(np.abs(errors) < 0.01) > 0.995


def test_routes_are_as_short_as_a_fine_grids_and_keep_their_clearance():
    world = make_world("dogbot", 4, **HARDEST)
    xs, ys = np.meshgrid(np.arange(-11, 11, 0.1), np.arange(-5, 5, 0.1), indexing="ij")
    cells = np.arange(xs.size).reshape(xs.shape)
    moves = [(a, b) for a in range(4) for b in range(-3, 4) if math.gcd(a, b) == 1]
    for dog in range(4):
        local = world.task.solids.local(np.array([xs.ravel(), ys.ravel()]), np.full(xs.size, dog))
        inside = (np.abs(local) < world.task.solids.halves[:, None] + routes.PATH_CLEARANCE).all(
            axis=0
        )
        free = ~(inside & (world.task.solids.tops[dog] > 0)).any(axis=1)
        edges = []
        for a, b in moves:
            first = cells[: len(cells) - a, 3:-3].ravel()
            second = first + a * cells.shape[1] + b
            open_ = free[first] & free[second]
            edges.append([first[open_], second[open_], np.full(open_.sum(), math.hypot(a, b) / 10)])
        first, second, spans = np.concatenate(edges, axis=1)
        graph = csr_array((spans, (first.astype(int), second.astype(int))), (xs.size,) * 2)
        start, goal = (
            np.hypot(xs - x, ys - y).argmin()
            for x, y, _ in (world.body.state.position[:, dog], world.task.target[:, dog])
        )
        length = csgraph.dijkstra(graph, directed=False, indices=start)[goal]
        assert world.task.lengths[dog] == pytest.approx(length, rel=0.02)


def test_the_reward_never_pulls_a_dog_into_a_prop_and_pays_no_more_than_the_path_gained():
    world, rng = make_world("dogbot", 8, reward="dense", **HARDEST), np.random.default_rng(1)
    task, state = world.task, world.body.state
    clients = [in_bullet(task.solids, dog) for dog in range(8)]
    earned, straight_was_blocked = np.zeros(8), 0
    for step in range(400):
        if step % 25 == 0:
            actions = np.column_stack(
                [rng.uniform(-1, 0.6, 8), rng.uniform(-1, 1, 8), [[0, 0]] * 8]
            )
        earned += world.step(actions).terms["progress"] / 0.3  # in metres
        for dog, (here, waypoint) in enumerate(
            zip(state.position.T, task.routes.waypoints.T, strict=True)
        ):
            assert not crosses(clients[dog], np.array([here, [*waypoint, 0.2]]))
            straight_was_blocked += crosses(clients[dog], np.array([here, task.target[:, dog]]))
    assert straight_was_blocked > 1000
    left = [
        task.routes.plan(dog, state.position[:2, dog], task.target[:2, dog]) for dog in range(8)
    ]
    assert earned == pytest.approx(task.lengths - left, abs=1.0)


def test_a_copy_of_a_puppo_among_props_goes_on_exactly():
    world = make_world("puppo", task="maze")
    world.push(0, -9, 0)  # into the fence
    for _ in range(20):
        world.step(np.zeros((1, 12)))
    twin = copy.deepcopy(world)
    for each in (world, twin):
        each.push(0, -9, 0)
        for _ in range(30):
            each.step(np.zeros((1, 12)))
    assert -3 < world.body.state.position[0, 0] < -1.5
    assert (world.observe() == twin.observe()).all()


@pytest.mark.parametrize("dog", ["dogbot", "puppo", "puppo-planner"])
def test_a_moving_prop_pushes_every_dog(dog):
    world = make_world(dog, task="own_tasks:Sweeper")
    hold(world, world.body.rest, 90)
    assert world.task.x[0] == pytest.approx(1.1)
    assert 1.2 < world.body.state.position[0, 0] < 2
    assert world.task.shortest_path(0) is None


@pytest.mark.parametrize("dog", ["dogbot", "puppo-planner"])
def test_a_lifted_gate_is_gone_for_the_body_the_rays_the_camera_and_the_route(dog, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    world = make_world(dog, 2, task="examples.gate:Gate")
    world.task.steps_left[:] = 2, 1000

    def senses():
        ray = world.observe()[:, world.observation_names.index("ray_8")]
        return ray, world.render(0), world.task.routes.waypoints.T.copy()

    hold(world, world.body.rest, 1)
    shut_ray, shut_picture, detour = senses()
    hold(world, world.body.rest, 1)
    ray, picture, waypoints = senses()
    assert [*shut_ray, *ray] == pytest.approx([1.9, 1.9, rays.RANGE, 1.9], abs=0.1)
    assert (picture != shut_picture).any(axis=2).mean() > 0.1
    assert (np.abs(detour[:, 1]) > 3).all()
    assert waypoints.tolist() == [[5, 0], detour[1].tolist()]
    hold(world, np.eye(world.action_space.shape[0])[0], 80)
    assert (world.body.state.position[0] > 2).tolist() == [True, False]


@pytest.mark.parametrize("dog", ["dogbot", "puppo"])
def test_a_copy_and_a_resumed_batch_go_on_exactly_among_moving_props(dog):
    env, resumed = (DogVecEnv(Options(dog=dog, task="own_tasks:Sweeper"), 1) for _ in range(2))
    actions = np.random.default_rng(0).uniform(-0.1, 0.1, (40, 1, *env.action_space.shape))
    for _ in range(2):  # the second episode begins where the first has left the wall
        env.reset()
        for action in actions:
            env.step(action)
    resumed.restore(env.snapshot())
    worlds = [env.world, resumed.world, pickle.loads(pickle.dumps(env.world))]
    ends = [(hold(world, actions[0, 0], 20).reward, world.observe()) for world in worlds]
    assert env.world.body.state.position[0, 0] > 0.5
    assert all(data_equivalence(end, ends[0], exact=True) for end in ends)
