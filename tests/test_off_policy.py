"""SAC, TD3, TQC, CrossQ and the user's own, with their replay buffers."""

import shutil

import numpy as np
import psutil
import pytest

from dogbench_baselines.evaluation.episodes import evaluate, evaluation_world
from dogbench_baselines.sb3.loop import Loop
from dogbench_baselines.sb3.torch_settings import configure_torch
from dogbench_harness import api
from dogbench_harness.store import records
from dogbench_harness.tuning.search import Search
from dogbench_harness.tuning.spaces import OFF_POLICY
from helpers import (
    QUICK,
    ROOT,
    bench,
    jobs_in,
    learner_for,
    outcomes,
    resolved,
    start_bench,
    wait_until,
)

SMALL = "arena_size=10,envs=50,rollout=4,batch=16,hidden=16,replay_ratio=0.01,buffer=1000"


@pytest.fixture(autouse=True)
def _one_thread():
    configure_torch()


def test_arguments_are_matched_by_their_meaning_and_not_their_name():
    keys = "rollout=5,envs=2,replay_ratio=0.3,return_steps=2,temperature=0.25,target_entropy=-0.5"
    model = learner_for(f"dogbot:algo=sac,{keys}").model
    assert (model.train_freq.frequency, model.gradient_steps, model.n_steps) == (5, 3, 2)
    assert (model.ent_coef, model.target_entropy, model.action_noise) == ("auto_0.25", -2, None)
    noise = learner_for("dogbot:algo=td3,log_std=-2").model.action_noise.base_noise
    assert noise._sigma == pytest.approx([np.exp(-2)] * 4)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("algo=sac,clip=0.1", "clip would change nothing"),
        ("algo=sac,entropy=0.1", "entropy would change nothing"),
        ("algo=crossq,tau=0.1", "tau would change nothing"),
        ("algo=own_algorithms:Chatty,log_std=-1", "log_std would change nothing"),
        ("buffer=5000", "buffer would change nothing"),
        ("algo=tqc,algo_kwargs.n_steps=3", "write return_steps="),
        ("algo=td3,actions=discrete", "needs continuous actions"),
        ("algo=sac,recipe=paper", "unknown off-policy recipe"),
        ("algo=sac,replay_ratio=0.001", "a gradient step or more"),
        ("algo=sac,algo_kwargs.tensorboard_log=logs", "goes to train.csv"),
    ],
)
def test_what_would_not_take_effect_is_refused(spec, message):
    with pytest.raises(api.InputError, match=message):
        resolved(f"dogbot:{spec}")


@pytest.mark.slow
def test_sac_really_learns():
    learner, scores = learner_for("dogbot:algo=sac,arena_size=30,hidden=64"), []
    world = evaluation_world(learner.options, 20)
    for steps in range(0, 24_001, 3000):
        Loop(learner).train_to(steps)
        scores.append(evaluate(learner.policy(), world, range(20)).success)
        if scores[-1] >= 0.8:
            break
    assert scores[0] < 0.3 < 0.8 <= scores[-1], scores


@pytest.mark.parametrize("algo", ["sac", "td3", "tqc", "crossq"])
def test_resuming_is_exact_in_the_warmup_and_once_the_buffer_has_wrapped(algo, tmp_path):
    def weights(name, stops):
        (folder := tmp_path / name).mkdir()
        for updates in stops:
            learner = learner_for(f"dogbot:algo={algo},{SMALL},hold=1,warmup=300")
            loop = Loop(learner, folder / "checkpoint")
            loop.train_to(updates * learner.recipe.steps_per_update)
            loop.save()
        learner.policy().save(folder)
        return (folder / "policy.safetensors").read_bytes()

    assert weights("broken", (1, 3, 7, 9)) == weights("unbroken", (9,))


def test_a_checkpoint_writes_only_the_new_rows_and_drops_those_that_left_the_buffer(tmp_path):
    loop, sizes = Loop(learner_for(f"dogbot:algo=sac,{SMALL},hold=1"), tmp_path / "checkpoint"), {}
    for updates in range(1, 9):
        loop.train_to(200 * updates)
        loop.save()
        sizes |= {path.name: path.stat().st_size for path in (tmp_path / "replay").iterdir()}
    assert len(sizes) == 8
    assert len(set(sizes.values())) == 1
    assert len(list((tmp_path / "replay").iterdir())) == 5


@pytest.mark.slow
@pytest.mark.processes
def test_a_killed_job_of_the_users_own_class_resumes_bit_for_bit(tmp_path):
    spec = "dogbot:algo=own_algorithms:Chatty,arena_size=10,hidden=16,batch=16,replay_ratio=0.5"
    command = ("run", "--agent", spec, "--steps", "4k", "--seeds", "1", *QUICK, "--out")
    whole, killed = tmp_path / "whole", tmp_path / "killed"
    bench(*command, whole, cwd=ROOT / "tests")
    process = start_bench(*command, killed, cwd=ROOT / "tests")
    wait_until(
        lambda: (
            max((records.read_progress(j) or 0 for j in killed.glob("*/seed-0")), default=0) > 1700
        )
    )
    for each in (*psutil.Process(process.pid).children(), process):
        each.kill()
    process.communicate()
    (job,) = killed.glob("*/seed-0")
    before = records.read_run(job)
    assert before.status == "unfinished"

    bench(*command, killed, cwd=ROOT / "tests")
    assert outcomes(killed) == outcomes(whole)
    assert records.read_run(job).curve[:3] == before.curve[:3]  # with their clocks
    last = records.read_diagnostics(job)[-1]
    assert {"mine/buffer_rows", "'=1+1/formula", "train/critic_loss"} <= last.keys()
    assert "mine/words" not in last
    assert "success" in bench("eval", job, "--episodes", 1, cwd=tmp_path)  # where the class is not

    shutil.rmtree(job / "replay")
    (job / records.RESULT).unlink()
    said = []
    jobs_in(killed, [spec], seeds=1, say=said.append)
    assert "starting again from step 0, because" in said[0]


def test_a_search_has_keys_of_its_own():
    for proposal in Search(OFF_POLICY.without({"log_std"}), [], 5000, seed=0).propose(6):
        (agent,) = resolved([{"dog": "puppo", "algo": "sac"} | proposal])
        assert agent.recipe.replay_ratio == proposal["replay_ratio"]
