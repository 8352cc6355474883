"""The policy that is loaded, or exported, is the policy that was trained."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch

from dogbench.world import World
from dogbench_baselines.policies.dense_policy import dense_policy
from dogbench_baselines.policies.files import read_policy
from dogbench_baselines.policies.names import shipped_policies
from dogbench_baselines.policy import load_policy
from dogbench_baselines.sb3 import encoders
from dogbench_baselines.sb3.exporting import policy_onnx
from dogbench_baselines.sb3.torch_settings import configure_torch
from dogbench_harness import api
from helpers import assert_same_actions, bench, learner_for

TINY = "envs=3,rollout=8,arena_size=10"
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
SWEEP += [
    f"dogbot:{OWN_NETWORK}",
    "dogbot:obs=camera",
    "puppo:obs=camera",
    "dogbot:algo_kwargs.use_sde=true",
    'dogbot:algo_kwargs.use_sde=true,algo_kwargs.policy_kwargs={"squash_output": true}',
    'dogbot:algo=recurrent-ppo,algo_kwargs.policy_kwargs={"n_lstm_layers": 2}',
    f"dogbot:algo={RECTIFIED}",
    *(f"dogbot:algo={algo},warmup=0,batch=8" for algo in ("sac", "td3", "tqc", "crossq")),
    "puppo:obs=camera,algo=sac,warmup=0,batch=4,buffer=1000,replay_ratio=0.1,hidden=16",
]


@pytest.mark.parametrize("spec", SWEEP)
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
    assert bench("eval", "shipped:dogbot", "--episodes", 1).split()[:2] == [
        "policy",
        "shipped:dogbot",
    ]


@pytest.mark.parametrize("name", ["dogbot", "puppo", "puppo-planner", "dogbot-obstacles"])
def test_a_dense_policy_acts_the_same_without_torch(name):
    quick, policy = dense_policy(read_policy(name, None, None)), load_policy(name)
    seen = np.random.default_rng(0).normal(size=(5, len(policy.mean))).astype(np.float32)
    assert np.array_equal(quick.act(seen, np.ones(5, bool)), policy.act(seen))
    assert quick.hold == policy.hold


def test_scoring_a_dense_policy_loads_neither_torch_nor_scipys_functions():
    code = "import sys; from dogbench_harness import api; api.evaluate('dogbot', episodes=1)"
    code += "; print({'torch', 'scipy.special'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
