"""Learners and policies from elsewhere: the recorder, functions and ONNX files."""

import copy
import runpy
import sys

import numpy as np
import onnx
import pytest
from onnx import external_data_helper, helper, numpy_helper

from dogbench_baselines.policy import load_policy
from dogbench_harness import api
from dogbench_harness.store import records
from helpers import ROOT

SHORT = {"eval_episodes": 3, "test_episodes": 3, "arena_size": 20, "quiet": True}
NEAR = {"episodes": 5, "arena_size": 20}


def steer(observations):
    actions = np.zeros((len(observations), 4))
    actions[:, 0], actions[:, 1] = 0.3, -4 * observations[:, 1]
    return actions


def record(out, **options):
    with api.Recorder("dogbot", name="steer", out=out, **SHORT | options) as run:
        envs, env = run.make_vec(9), run.make()
        (observations, _), (observation, _) = envs.reset(), env.reset()
        while run.running(steer):
            observations, *_ = envs.step(steer(observations))
            observation, _, *ended, _ = env.step(steer(observation[None])[0])
            observation = env.reset()[0] if any(ended) else observation
            run.log({"loss": 2.0, "mine/nan": float("nan")})
    return run


def test_a_recorded_run_is_counted_scored_and_reported_like_any_other(tmp_path):
    assert record(tmp_path, steps=1500, hold=2, settings={"gain": 4}).steps == 1500
    api.run("dogbot", out=tmp_path, quiet=True)  # it takes the folder's seeds, budget and arena
    ours, theirs = (
        records.read_run(tmp_path / a / "seed-0") for a in ("dogbot", "dogbot_learner-steer")
    )
    assert theirs.column("step").tolist() == [0, 260, 320, 400, 500, 640, 800, 1000, 1260, 1500]
    assert theirs.result.scripted_test == ours.result.scripted_test
    assert theirs.curve[0].scripted_return == ours.curve[0].scripted_return
    scores = api.evaluate(steer, dog="dogbot", hold=2, episodes=3, arena_size=20)
    assert scores == {"policy": "steer", **vars(theirs.result.test)}
    rows = records.read_diagnostics(theirs.folder)
    assert {row["train/loss"] for row in rows} == {2.0}
    # A dog that waits for its reset earns nothing, so the mean is a little short of the term.
    assert [row["reward/time"] for row in rows] == pytest.approx([-0.0005] * len(rows), rel=0.1)
    assert min(row["reward/time"] for row in rows) == -0.0005

    summary = api.report(tmp_path, reference=True, quiet=True)
    assert [agent["label"] for agent in summary["agents"].values()] == ["steer on dogbot", "dogbot"]
    assert summary["differing_settings"].keys() == {"algo", "algo_kwargs.gain", "hold"}
    assert record(tmp_path, hold=2, settings={"gain": 4}).steps == 0  # it is finished
    with pytest.raises(api.InputError, match=r"algo_kwargs\.gain is 4 there"):
        record(tmp_path, seed=1, hold=2, settings={"gain": 5})


def test_no_step_can_go_uncounted_and_a_crash_is_recorded(tmp_path):
    def crash():
        with api.Recorder("dogbot", name="a", out=tmp_path, **SHORT) as run:
            envs = run.make_vec(2)
            with pytest.raises(api.InputError, match="cannot be copied"):
                copy.deepcopy(envs)
            envs.step(np.zeros((2, 4)))
            run.running(steer)

    with pytest.raises(api.InputError, match=r"first call of running\(\) starts the curve"):
        crash()
    assert records.read_run(tmp_path / "dogbot_learner-a/seed-0").status == "failed"
    with pytest.raises(api.InputError, match="gamma is no option of a recorder"):
        api.Recorder("dogbot:gamma=0.9", name="a", out=tmp_path)


@pytest.mark.slow
def test_the_example_learns_without_stable_baselines(tmp_path, monkeypatch):
    script = ROOT / "examples/own_learner.py"
    assert "stable_baselines" not in script.read_text()
    monkeypatch.setattr(sys, "argv", ["own_learner.py", str(tmp_path), "--seeds", "1"])
    runpy.run_path(str(script), run_name="__main__")
    run = records.read_run(tmp_path / "dogbot_learner-a2c/seed-0")
    assert run.successes[0] < 0.3 < 0.8 < run.result.test.success


def test_a_function_with_memory_is_told_of_fresh_episodes(tmp_path):
    starts = []

    def act(observations, fresh):
        starts.append(fresh.sum())
        return steer(observations)

    assert api.evaluate(act, dog="dogbot", **NEAR)["success"] > 0.5
    assert sum(starts) == 5
    played = api.play(act, dog="dogbot", task="reach", arena_size=10, video=tmp_path / "a.mp4")
    assert (list(played), sum(starts)) == (["act"], 6)
    with pytest.raises(api.InputError, match="act does not say which dog"):
        api.evaluate(act)
    with pytest.raises(api.InputError, match="an action has the shape"):
        api.evaluate(act, dog="puppo")


def test_an_onnx_file_scores_as_its_policy_and_a_foreign_one_needs_its_dog(tmp_path):
    api.export("dogbot", ours := tmp_path / "ours.onnx", quiet=True)
    expected = api.evaluate("dogbot", **NEAR)["mean_return"]
    assert api.evaluate(ours, **NEAR)["mean_return"] == pytest.approx(expected, abs=1e-2)
    assert load_policy("dogbot").hold == 1

    model, theirs = onnx.load(ours), tmp_path / "theirs.onnx"
    del model.metadata_props[:]
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_value = 1
    onnx.save(model, theirs)
    with pytest.raises(api.InputError, match="does not say which dog"):
        api.evaluate(theirs)
    with pytest.raises(api.InputError, match=r"takes .*16.* and puppo with obs=egocentric gives"):
        api.evaluate(theirs, dog="puppo")
    scores = api.evaluate(theirs, dog="dogbot", reward="dense", **NEAR)
    assert scores["mean_return"] == pytest.approx(expected, abs=1e-2)
    theirs.write_text("not a model")
    with pytest.raises(api.InputError, match="is not an ONNX model"):
        api.evaluate(theirs, dog="dogbot")


def steering_file(path, location, as_constant=False):
    """An ONNX model whose one matrix is in another file. Returns the bytes of that matrix."""
    matrix = np.zeros((16, 4), np.float32)
    matrix[14, 0], matrix[1, 1] = 0.3, -4  # as in `steer`, while up_z is 1
    tensor = numpy_helper.from_array(matrix, "matrix")
    external_data_helper.set_external_data(tensor, location)
    tensor.ClearField("raw_data")
    nodes = [helper.make_node("Constant", [], ["matrix"], value=tensor)] * as_constant
    nodes.append(helper.make_node("MatMul", ["seen", "matrix"], ["action"]))
    seen, action = (
        helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["batch", size])
        for name, size in (("seen", 16), ("action", 4))
    )
    graph = helper.make_graph(nodes, "steer", [seen], [action], [] if as_constant else [tensor])
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 18)])
    path.parent.mkdir()
    path.write_bytes(model.SerializeToString())
    return matrix.tobytes()


@pytest.mark.parametrize("as_constant", [False, True])
def test_an_onnx_file_reads_the_weights_in_its_own_folder(as_constant, tmp_path, monkeypatch):
    weights = steering_file(file := tmp_path / "own/net.onnx", "net.data", as_constant)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "net.data").write_bytes(bytes(len(weights)))
    with pytest.raises(api.InputError, match=r"net\.data, which is not in its folder"):
        api.evaluate(file, dog="dogbot")
    (tmp_path / "own/net.data").write_bytes(weights)
    scores, expected = (api.evaluate(each, dog="dogbot", **NEAR) for each in (file, steer))
    assert scores["mean_return"] == pytest.approx(expected["mean_return"], abs=1e-3)


@pytest.mark.parametrize("location", ["../net.data", "{}/net.data", "link", "up/net.data"])
def test_an_onnx_file_reads_nothing_outside_its_folder(location, tmp_path):
    weights = steering_file(file := tmp_path / "own/net.onnx", location.format(tmp_path))
    (tmp_path / "net.data").write_bytes(weights)
    (tmp_path / "own/link").symlink_to(tmp_path / "net.data")
    (tmp_path / "own/up").symlink_to(tmp_path)
    with pytest.raises(api.InputError, match="may read only from its own folder"):
        api.evaluate(file, dog="dogbot")
