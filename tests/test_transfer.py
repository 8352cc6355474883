"""The corgi elsewhere: other dynamics, MuJoCo, `walk.py` and recorded motion."""

import copy
import csv
import re
import runpy
import subprocess
import sys

import gymnasium
import numpy as np
import onnxruntime
import pygltflib
import pytest
import trimesh

import dogbench_urdf
from dogbench.bodies.gait import gait_for
from dogbench.physics.mujoco_corgi import MujocoCorgi
from dogbench.physics.quadruped import Quadruped
from dogbench.robots.model import corgi
from dogbench.state import Start
from dogbench.tasks import Task
from dogbench_harness import api
from helpers import ROOT, hold, learner_for, make_world

ACTIONS = np.random.default_rng(0).uniform(-0.5, 0.5, (200, 12))


def path(env, seed=0, steps=20, **options):
    env.reset(seed=seed, options=options)
    return [env.step(action)[0].tolist() for action in ACTIONS[:steps]]


def test_randomizing_changes_the_physics_of_each_episode_and_never_the_layout():
    plain, varied = (make_world("puppo", 3, randomize=on, boxes=4) for on in (False, True))
    assert (varied.observe() == plain.observe()).all()
    assert len({varied.dynamics(dog) for dog in range(3)}) == 3
    for world in (plain, varied):
        hold(world, ACTIONS[0], 5)
    assert (varied.observe()[:, -28:-4] != plain.observe()[:, -28:-4]).all()
    with pytest.raises(api.InputError, match="randomize is an option of puppo"):
        make_world("dogbot", randomize=True)


@pytest.mark.parametrize("engine", ["pybullet", "mujoco"])
def test_each_part_of_the_dynamics_takes_effect_for_one_episode(engine):
    env = gymnasium.make("dogbench:Puppo-v0", engine=engine).unwrapped
    usual = path(env)
    for key in ("friction", "trunk_mass", "leg_mass", "strength"):
        assert path(env, dynamics={key: 0.5}) != usual
        assert env.dynamics()[key] == 0.5
    assert path(env) == usual
    assert path(env, steps=160, dynamics={"push_speed": 1}) != path(env, steps=160)
    with pytest.raises(api.InputError, match="dynamics: unknown key 'fricton'"):
        env.reset(options={"dynamics": {"fricton": 1}})


@pytest.mark.parametrize("engine", ["pybullet", "mujoco"])
def test_a_push_moves_the_dog_and_its_copy_alike(engine):
    env = gymnasium.make("dogbench:Puppo-v0", engine=engine, randomize=True).unwrapped
    path(env, steps=160)
    before = env.world.body.state.velocity[1, 0]
    env.push(0, 2)
    twin = copy.deepcopy(env)
    assert (twin.step(ACTIONS[0])[0] == env.step(ACTIONS[0])[0]).all()
    assert env.world.body.state.velocity[1, 0] - before > 1
    with pytest.raises(api.InputError, match="a push is of up to"):
        env.push(float("nan"), 0)


@pytest.mark.parametrize(("drop", "millimetres"), [(0, 1), (0.1, 2.5)])
def test_it_stands_and_lands_in_mujoco_as_in_pybullet(drop, millimetres):
    model = corgi()
    ours, theirs = Quadruped(model), MujocoCorgi(model)
    model.put(
        ours.client, ours.instance, model.place((0, 0, model.home_height + drop), 0), model.home
    )
    theirs.reset(Start(0))
    theirs.data.qpos[2] += drop
    gaps = []
    for _ in range(30):
        for dog in (ours, theirs):
            dog.step([0.0] * 12)
        gaps.append(ours.read().position[2] - theirs.read().position[2])
    assert 1000 * np.sqrt(np.mean(np.square(gaps))) < millimetres


def test_the_shipped_planner_reaches_its_target_in_mujoco():
    scores = api.evaluate("puppo-planner", engine="mujoco", arena_size=20, episodes=4)
    assert scores["success"] == 1
    with pytest.raises(api.InputError, match="engine is an option of puppo"):
        api.evaluate("dogbot", engine="mujoco")


@pytest.mark.parametrize("engine", ["pybullet", "mujoco"])
def test_walk_py_covers_ten_metres_without_dogbench(engine, tmp_path):
    dogbench_urdf.export(tmp_path)
    script = (
        "import runpy, sys\n"
        "sys.modules |= dict.fromkeys(['dogbench', 'dogbench_urdf', 'torch'])\n"
        "runpy.run_path('walk.py', run_name='__main__')"
    )
    command = [sys.executable, "-c", script, "--engine", engine, "--to", "-8", "7"]
    said = subprocess.check_output(command, cwd=tmp_path, text=True)
    assert float(re.search(r"It went (\S+) m", said)[1]) >= 10


def test_the_exported_gait_is_the_shipped_one():
    gait = gait_for(corgi(), None)
    inputs = np.random.default_rng(0).normal(gait.mean, gait.std, (5, 53)).astype(np.float32)
    session = onnxruntime.InferenceSession(dogbench_urdf.CORGI_DIR / "gait.onnx")
    assert session.run(None, {"observation": inputs})[0] == pytest.approx(
        gait.torques(inputs), abs=1e-4
    )


def test_recorded_motion_is_the_same_in_the_table_and_in_gltf(tmp_path):
    for name in ("a.csv", "a.glb"):
        api.play("puppo-planner", motion=tmp_path / name, distance=3, quiet=True)
    with (tmp_path / "a.csv").open() as file:
        rows = [{k: float(v) for k, v in row.items()} for row in csv.DictReader(file)]
    assert list(rows[0])[8:] == corgi().joint_names
    assert (rows[0]["x"], rows[0]["z"]) == pytest.approx((0, corgi().home_height), abs=0.02)

    file = pygltflib.GLTF2.load(tmp_path / "a.glb")
    (animation,) = file.animations

    def track(name, path):
        (channel,) = (
            c
            for c in animation.channels
            if (file.nodes[c.target.node].name, c.target.path) == (name, path)
        )
        view = file.bufferViews[
            file.accessors[animation.samplers[channel.sampler].output].bufferView
        ]
        values = np.frombuffer(file.binary_blob(), "<f4", view.byteLength // 4, view.byteOffset)
        return values.reshape(len(rows), -1)

    places = [[row[axis] for axis in "xyz"] for row in rows]
    assert track("base_link", "translation") == pytest.approx(np.array(places), abs=1e-5)
    _, y, _, w = track("RL_calf", "rotation").T
    assert 2 * np.arctan2(y, w) == pytest.approx([row["RL_calf_joint"] for row in rows], abs=1e-5)
    assert np.ptp(track("prop_0", "translation")[:, 2]) > 1  # the stick flies
    assert 0.35 < trimesh.load_scene(tmp_path / "a.glb").bounds[1, 1] < 0.6  # y is up
    with pytest.raises(api.InputError, match="--motion records one policy"):
        api.play("dogbot", "puppo", motion=tmp_path / "b.glb")


def test_the_check_of_the_physics_keeps_a_springless_dog_so(tmp_path, monkeypatch, capsys):
    learner_for("puppo:springs=false,envs=1,arena_size=10").policy().save(tmp_path)
    monkeypatch.setattr(Task, "max_steps", 30)  # a dog that has sunk would wait out the limit
    monkeypatch.setattr(sys, "argv", ["check_physics.py", str(tmp_path), "--episodes", "1"])
    runpy.run_path(str(ROOT / "examples/check_physics.py"), run_name="__main__")
    usual, fine = map(float, re.findall(r"trunk is (\S+) m up", capsys.readouterr().out))
    assert max(usual, fine) < 0.15
