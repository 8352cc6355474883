"""Exported files, in onnxruntime, against the originals."""

import json

import numpy as np
import onnxruntime
import pytest
import torch

from dogbench.world import World
from dogbench_baselines import networks
from dogbench_baselines.drill import Drill
from dogbench_baselines.exporting import policy_onnx
from dogbench_baselines.policy import load_policy
from dogbench_baselines.shipped import shipped_policies
from dogbench_harness import api
from helpers import ROOT, bench, learner_for


def assert_same_actions(model, policy):
    """On three dogs' real observations, and on some so far out that normalising clips them."""
    session, world = onnxruntime.InferenceSession(model), World(policy.options, 3)
    for dog in range(3):
        world.reset(dog, dog)
    inputs = {i.name: np.zeros((3, *i.shape[1:]), np.float32) for i in session.get_inputs()}
    seen = []
    for step in range(30):
        observation = world.observe()
        if step % 10 == 9 and policy.options.obs != "camera":
            observation *= 100
        seen.append(policy.act(observation, np.full(3, step == 0)))
        inputs |= observation if isinstance(observation, dict) else {"observation": observation}
        action, *memory = session.run(None, inputs)
        assert action == pytest.approx(seen[-1], abs=1e-4)
        inputs |= dict(zip(["memory"], memory, strict=False))
        world.step(seen[-1])
    assert np.ptp(seen, axis=0).max() > 0.01
    assert len(session.run(None, {name: value[:1] for name, value in inputs.items()})[0]) == 1
    world.close()
    return np.array(seen)


def test_the_command_writes_one_quiet_file_that_clips_and_names_no_folder(tmp_path):
    file = tmp_path / "new folder" / "puppo.onnx"
    assert bench("export", "puppo", "--onnx", file).strip() == f"Wrote {file}"
    assert list(file.parent.iterdir()) == [file]
    actions = assert_same_actions(file, load_policy(shipped_policies()["puppo"]))
    assert np.abs(actions).max() == 1
    assert str(ROOT).encode() not in file.read_bytes()
    notes = onnxruntime.InferenceSession(file).get_modelmeta().custom_metadata_map["dogbench"]
    assert json.loads(notes)["joints"][0] == "FL_hip_joint"


@pytest.mark.parametrize("name", ["paper-1", "paper-6"], ids=["discrete", "camera"])
def test_other_kinds_of_action_and_observation(name, monkeypatch):
    monkeypatch.setattr(networks, "cpu_has_bf16", lambda: False)
    policy = load_policy(shipped_policies()[name])
    assert_same_actions(policy_onnx(policy), policy)


@pytest.mark.parametrize("spec", ["dogbot:algo=recurrent-ppo", "puppo:obs=camera,recipe=sb3"])
def test_recurrent_and_two_input_policies(spec):
    learner = learner_for(f"{spec},envs=2,rollout=8,batch=16,normalize_obs=true")
    learner.update()
    with torch.no_grad():
        learner.model.policy.action_net.weight *= 30
    assert_same_actions(policy_onnx(learner.policy()), learner.policy())
    learner.close()


def test_a_planner_and_its_gait(tmp_path):
    files = tmp_path / "planner.onnx", tmp_path / "gait.onnx"
    api.export("puppo-planner", files[0], gait_onnx=files[1], quiet=True)
    policy = load_policy(shipped_policies()["puppo-planner"])
    assert_same_actions(files[0], policy)
    session, drill = onnxruntime.InferenceSession(files[1]), Drill(policy.options, 1, 2.0)
    drill.reset(0, 0)
    for _ in range(60):
        (torques,) = session.run(None, {"observation": drill.observe()})
        assert torques == pytest.approx(policy.gait.torques(drill.observe()), abs=1e-4)
        drill.step(torques)


@pytest.mark.parametrize(
    ("policy", "file", "gait", "message"),
    [
        ("scripted", "a.onnx", None, "no network"),
        ("pupo", "a.onnx", None, "did you mean 'puppo'"),
        ("puppo", "policy.safetensors", None, "should end in .onnx"),
        ("puppo", "a.onnx", "b.onnx", "has no gait"),
        ("puppo-planner", "a.onnx", "a.onnx", "the same file"),
    ],
)
def test_bad_input_writes_nothing(policy, file, gait, message, tmp_path):
    with pytest.raises(api.InputError, match=message):
        api.export(policy, tmp_path / file, gait_onnx=gait and tmp_path / gait)
    assert not list(tmp_path.iterdir())
