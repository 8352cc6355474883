"""Learners and policies from elsewhere: the recorder, functions, SB3 models and ONNX files."""

import copy
import runpy
import sys

import gymnasium
import numpy as np
import onnx
import pytest
from stable_baselines3 import PPO, SAC
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from dogbench.options import Options
from dogbench_baselines.policy import load_policy
from dogbench_baselines.vec_env import DogVecEnv
from dogbench_harness import api
from dogbench_harness.store import records
from helpers import ROOT, bench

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

    with pytest.raises(api.InputError, match=r"call running\(\) before the first step"):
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


@pytest.mark.parametrize(
    ("algorithm", "keys"), [(PPO, {"n_steps": 64}), (SAC, {"learning_starts": 99})]
)
def test_a_live_model_is_scored_with_its_normalisation(algorithm, keys, tmp_path):
    env = VecNormalize(DogVecEnv(Options(dog="dogbot", arena_size=20), 2, hold=5))
    model = algorithm("MlpPolicy", env, seed=0, **keys).learn(100)

    def by_hand(observations):
        return model.predict(env.normalize_obs(observations), deterministic=True)[0]

    scores = api.evaluate(model, episodes=5)
    expected = api.evaluate(by_hand, dog="dogbot", hold=5, **NEAR)
    assert scores["mean_return"] == pytest.approx(expected["mean_return"], abs=0.02)
    model.save(tmp_path / "model.zip")
    assert "PPO.load(" in bench("eval", tmp_path / "model.zip", ok=False)
    with pytest.raises(api.InputError, match=r"env=VecNormalize\.load"):
        api.evaluate(algorithm.load(tmp_path / "model.zip"), dog="dogbot")


def test_a_model_on_the_gymnasium_env_knows_its_dog():
    env = DummyVecEnv([lambda: gymnasium.make("dogbench:DogBot-v0", obs="world", arena_size=10)])
    model = PPO("MlpPolicy", env, n_steps=64, seed=0).learn(64)
    assert api.evaluate(model, episodes=1)["policy"] == "PPO"
    with pytest.raises(api.InputError, match="has obs=world, which cannot be changed"):
        api.evaluate(model, obs="egocentric")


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
