"""Exported files, in onnxruntime, against the originals."""

import json

import numpy as np
import onnx
import onnxruntime
import pytest

from dogbench_baselines.policies.names import shipped_policies
from dogbench_baselines.policy import load_policy
from dogbench_baselines.sb3 import encoders
from dogbench_baselines.sb3.exporting import policy_onnx
from dogbench_harness import api
from dogbench_urdf import CORGI_DIR
from helpers import ROOT, assert_same_actions, bench, make_world


def test_the_command_writes_one_quiet_file_that_clips_and_names_no_folder(tmp_path):
    file = tmp_path / "new folder" / "puppo.onnx"
    assert bench("export", "puppo", "--onnx", file).strip() == f"Wrote {file}, from shipped:puppo"
    assert list(file.parent.iterdir()) == [file]
    actions = assert_same_actions(file, load_policy(shipped_policies()["puppo"]))
    assert np.abs(actions).max() == 1
    assert np.ptp(actions, axis=0).max() > 0.01
    assert str(ROOT).encode() not in file.read_bytes()
    metadata = onnxruntime.InferenceSession(file).get_modelmeta().custom_metadata_map["dogbench"]
    assert json.loads(metadata)["joints"][0] == "FL_hip_joint"
    for model in map(onnx.load, (file, CORGI_DIR / "gait.onnx")):
        assert (model.ir_version, [opset.version for opset in model.opset_import]) == (8, [18])
        onnx.checker.check_model(model, full_check=True)


def test_a_file_is_not_replaced_without_force(tmp_path):
    (file := tmp_path / "dog.onnx").write_text("mine")
    with pytest.raises(api.InputError, match="add --force"):
        api.export("dogbot", file)
    assert file.read_text() == "mine"


@pytest.mark.parametrize("name", ["paper-6", "puppo-camera"])
def test_other_kinds_of_action_and_observation(name, monkeypatch):
    monkeypatch.setattr(encoders, "cpu_has_bf16", lambda: False)
    policy = load_policy(shipped_policies()[name])
    assert_same_actions(policy_onnx(policy), policy, steps=10)


def test_a_planner_and_its_gait(tmp_path):
    files = tmp_path / "planner.onnx", tmp_path / "gait.onnx"
    files[0].write_text("replaced")
    api.export("puppo-planner", files[0], gait_onnx=files[1], force=True, quiet=True)
    policy = load_policy(shipped_policies()["puppo-planner"])
    assert_same_actions(files[0], policy)
    session, world = onnxruntime.InferenceSession(files[1]), make_world("puppo", task="velocity")
    for _ in range(60):
        (torques,) = session.run(None, {"observation": world.observe()})
        assert torques == pytest.approx(policy.gait.torques(world.observe()), abs=1e-4)
        world.step(torques)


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


def test_a_stored_policy_takes_no_options_and_a_function_has_no_network(tmp_path):
    with pytest.raises(api.InputError, match="takes no hold"):
        api.export("dogbot", tmp_path / "a.onnx", hold=2)
    with pytest.raises(api.InputError, match="only a stored policy"):
        api.export(lambda observations: observations, tmp_path / "a.onnx", dog="dogbot")
