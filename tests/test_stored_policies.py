"""The policy that is loaded, or exported, is the policy that was trained."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch

from dogbench.options import Options
from dogbench.world import World
from dogbench_baselines import older_formats
from dogbench_baselines.evaluation.controllers import open_controller
from dogbench_baselines.policies.files import read_policy
from dogbench_baselines.policies.names import shipped_policies
from dogbench_baselines.policy import load_policy
from dogbench_baselines.recipes.schema import Recipe
from dogbench_baselines.sb3 import encoders
from dogbench_baselines.sb3.exporting import policy_onnx
from dogbench_baselines.sb3.learner import Learner
from dogbench_baselines.sb3.torch_settings import configure_torch
from dogbench_harness import api
from helpers import ROOT, assert_same_actions, learner_for, make_world

TINY = "envs=3,rollout=4,arena_size=10"
OWN_NETWORK = 'algo_kwargs.policy_kwargs={"net_arch": [128, 128]}'
RECTIFIED = "own_algorithms:Rectified"
ALGORITHMS = ["ppo", "trpo", "ppo,curiosity=0.1", "recurrent-ppo", "stable_baselines3:A2C"]
SENSES = ["dogbot:actions=discrete", "dogbot:obs=camera", "puppo:obs=camera"]
NETWORKS = ["small", "paper", "sb3"]
# Every pair of an algorithm, a network and a kind of observation meets in one of these.
SWEEP = [
    f"{senses},algo={algo},hidden=16,network={NETWORKS[(a + s) % 3]}"
    for a, algo in enumerate(ALGORITHMS)
    for s, senses in enumerate(SENSES)
]
SWEEP += [f"dogbot:{OWN_NETWORK}", "dogbot:obs=camera", "puppo:obs=camera"]
SWEEP += ["dogbot:algo_kwargs.use_sde=true"]
SWEEP += [f"dogbot:algo={algo},warmup=0,batch=8" for algo in ("sac", "tqc")]
OTHER_ACTORS = [
    'dogbot:algo_kwargs.use_sde=true,algo_kwargs.policy_kwargs={"squash_output": true}',
    'dogbot:algo=recurrent-ppo,algo_kwargs.policy_kwargs={"n_lstm_layers": 2}',
    f"dogbot:algo={RECTIFIED}",
    *(f"dogbot:algo={algo},warmup=0,batch=8" for algo in ("td3", "crossq")),
    "puppo:obs=camera,algo=sac,warmup=0,batch=4,buffer=1000,replay_ratio=0.1,hidden=16",
]
# An export holds only the actor, and these have each kind of encoder and head among them.
EXPORTED = [*SWEEP[:3], SWEEP[11], *OTHER_ACTORS]


@pytest.mark.parametrize("spec", SWEEP + OTHER_ACTORS)
def test_training_loading_and_onnx_agree(spec, tmp_path, monkeypatch):
    configure_torch()
    monkeypatch.setattr(encoders, "cpu_has_bf16", lambda: False)
    learner = learner_for(f"{spec},averaging=0,{TINY}")
    learner.update()
    with torch.no_grad():
        if head := getattr(learner.model.policy, "action_net", None):  # which starts near zero
            head.weight *= 30
    learner.policy().save(tmp_path)
    loaded = load_policy(tmp_path, algo=RECTIFIED)
    as_trained, _ = learner.model.predict(learner.model._last_obs, deterministic=True)
    actions = loaded.act(World.observe(learner.env.world), np.ones(3, bool))
    assert actions == pytest.approx(as_trained, abs=1e-4)
    if spec in EXPORTED:
        assert_same_actions(policy_onnx(loaded), loaded, steps=10)
    learner.close()


def test_a_network_that_an_algorithm_has_changed_needs_that_algorithm(tmp_path):
    learner_for(f"dogbot:algo={RECTIFIED},{TINY}").policy().save(tmp_path)
    with pytest.raises(api.InputError, match=f"pass --algo {RECTIFIED}"):
        load_policy(tmp_path)


@pytest.mark.parametrize("name", ["puppo", "puppo-planner", "paper-6"])
def test_a_policy_refuses_a_corgi_that_has_changed(name, tmp_path):
    metadata = shutil.copytree(shipped_policies()[name], tmp_path / name) / "policy.json"
    metadata.write_text(
        json.dumps(json.loads(metadata.read_text()) | {"body_fingerprint": "another"})
    )
    with pytest.raises(api.InputError, match="the installed corgi is not the body"):
        load_policy(metadata.parent)


def test_a_name_that_is_also_a_folder_is_refused_and_what_was_scored_is_named(
    tmp_path, monkeypatch
):
    seed = shutil.copytree(shipped_policies()["paper-2"], tmp_path / "dogbot/seed-0")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(api.InputError, match=r"write ./dogbot or shipped:dogbot"):
        api.evaluate("dogbot")
    with pytest.raises(api.InputError, match="try dogbot/seed-0"):
        api.evaluate("./dogbot")
    assert api.evaluate("dogbot/seed-0", episodes=1, task="reach")["policy"] == str(seed)
    assert api.evaluate("shipped:dogbot", episodes=1)["policy"] == "shipped:dogbot"


@pytest.mark.parametrize("name", ["dogbot", "puppo", "puppo-planner", "dogbot-obstacles"])
def test_an_mlp_policy_acts_in_numpy_as_its_network_does(name):
    stored, network = read_policy(name, None, None), load_policy(name).network
    seen = np.random.default_rng(0).normal(size=(5, len(stored.mean))).astype(np.float32)
    inputs = ((seen - stored.mean) / stored.std).clip(-10, 10)
    expected, _ = network.predict(inputs, deterministic=True)
    assert stored.act(seen) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("name", "other"), [("dogbot", "puppo"), ("paper-1", "paper-2")])
def test_another_policys_weights_are_refused(name, other, tmp_path):
    shutil.copy(shipped_policies()[name] / "policy.json", tmp_path)
    shutil.copy(shipped_policies()[other] / "policy.safetensors", tmp_path)
    with pytest.raises(api.InputError, match="does not fit the network"):
        api.evaluate(tmp_path)


def test_a_policy_keeps_its_reward_weights_and_task_settings_under_changes(tmp_path):
    own = {"task_kwargs": {"difficulty": 0.5}, "reward": "dense", "reward_weights": {"goal": 7}}
    Learner(Options(dog="dogbot", task="hoop", **own), Recipe(envs=1), 0, 1).policy().save(tmp_path)
    dense = {"progress": 0.01, "goal": 1, "time": -0.0005, "failure": -1}

    def options(**changes):
        return open_controller(tmp_path, None, changes)[1].options

    assert options().reward_weights == options(reward="dense").reward_weights == dense | {"goal": 7}
    assert options(reward_weights={"time": -1}).reward_weights == dense | {"goal": 7, "time": -1}
    assert options(reward="sparse").reward_weights == dense | {"progress": 0}
    assert options(task="hoop", task_kwargs={}).task_kwargs == {"difficulty": 0.5}
    assert options(task_kwargs={"difficulty": 0.1}).task_kwargs == {"difficulty": 0.1}


def test_changed_weights_and_task_settings_reach_the_score_and_the_game(tmp_path):
    usual, richer = (
        api.evaluate("dogbot", episodes=2, arena_size=20, reward_weights=weights)["mean_return"]
        for weights in ({}, {"goal": 11})
    )
    assert richer - usual == pytest.approx(10)
    with pytest.raises(api.InputError, match="unknown task setting 'posts'"):
        api.play("dogbot", video=tmp_path / "a.mp4", task_kwargs={"posts": 2})


def test_changing_the_settings_of_a_stored_task_or_reward_imports_neither(tmp_path):
    file = shutil.copytree(shipped_policies()["dogbot"], tmp_path / "policy") / "policy.json"
    stored = json.loads(file.read_text())
    for key, table in (("task", "task_kwargs"), ("reward", "reward_weights")):
        file.write_text(json.dumps(stored | {"options": stored["options"] | {key: "planted:X"}}))
        with pytest.raises(api.InputError, match=f"if you trust that code, pass --{key} planted"):
            api.evaluate(file.parent, **{table: {"goal": 2}})


@pytest.mark.parametrize("dog", ["dogbot", "puppo", "puppo-planner"])
@pytest.mark.parametrize("obs", ["world", "camera"])
def test_a_format_1_policy_gets_the_standard_observation_names(dog, obs):
    content = {"options": {"dog": dog, "obs": obs, "reward": "dense", "body": None}}
    older_formats.policy(content, 1, ROOT / "policy.json")
    assert content["observation_names"] == list(make_world(dog, obs=obs).observation_names)


def test_an_older_onnx_file_gets_the_weights_that_its_reward_had():
    older_formats.exported(metadata := {"reward": "head-first-v1"})
    assert (metadata["reward"], metadata["reward_weights"]["crabbing"]) == ("dense", -0.01)


def test_scoring_an_mlp_policy_loads_neither_torch_nor_scipys_functions():
    code = "import sys; from dogbench_harness import api; api.evaluate('dogbot', episodes=1)"
    code += "; print({'torch', 'scipy.special'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
