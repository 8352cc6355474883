"""Datasets, the expert's actions, cloning, and learners that take no steps."""

import csv
import runpy
import sys

import gymnasium
import minari
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

from dogbench.settings import InputError
from dogbench_baselines.policy import load_policy
from dogbench_harness import api
from dogbench_harness.datasets import command
from helpers import ROOT, bench, made_up_study

NEAR = {"arena_size": 12}


def opened(folder, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(folder.parent))
    return minari.load_dataset(folder.name)


def row(observations, index):
    if isinstance(observations, dict):
        return {key: values[index] for key, values in observations.items()}
    return observations[index]


@pytest.mark.parametrize(
    ("policy", "options"),
    [
        ("scripted", {"task": "hoop", "noise": 0.2}),
        ("scripted", {"obs": "camera", "actions": "discrete", "hold": 4, "noise": 0.2, **NEAR}),
        ("scripted", {"dog": "puppo-planner", "obs": "world", "task": "fetch", **NEAR}),
        ("dogbot-maze", {}),
        ("puppo-camera", {"randomize": True, "noise": 0.1, **NEAR}),
    ],
)
def test_replaying_a_datasets_actions_gives_its_observations(
    tmp_path, monkeypatch, policy, options
):
    made = api.dataset(policy, out=tmp_path / "some-v0", episodes=2, quiet=True, **options)
    dataset = opened(tmp_path / "some-v0", monkeypatch)
    assert dataset.storage.metadata["dogbench"] == made
    assert made["success"] > 0
    env, steps = dataset.recover_environment(), 0
    for episode, known in zip(dataset, dataset.storage.get_episode_metadata([0, 1]), strict=True):
        observation, _ = env.reset(seed=known["seed"])
        assert data_equivalence(observation, row(episode.observations, 0), exact=True)
        for index, action in enumerate(episode.actions):
            assert action in env.action_space
            observation, reward, *ended, info = env.step(action)
            assert data_equivalence(observation, row(episode.observations, index + 1), exact=True)
            assert reward == pytest.approx(episode.rewards[index])
            assert ended == [episode.terminations[index], episode.truncations[index]]
        assert any(ended)
        assert info["is_success"] == episode.infos["is_success"][-1]
        steps += env.unwrapped.world.steps[0]
        noisy = (episode.actions != episode.infos["policy_action"][:-1]).any()
        assert noisy == bool(options.get("noise"))
    assert made["steps"] == steps


def test_a_dataset_is_the_same_in_batches_of_any_size(tmp_path, monkeypatch):
    actions = []
    for size in (2, 5):
        monkeypatch.setattr(command, "_MAX_BATCH", size)
        bench(
            "dataset", "scripted", "--episodes", 5, "--noise", 0.1, "--out", f"{size}", cwd=tmp_path
        )
        dataset = opened(tmp_path / f"{size}", monkeypatch)
        actions.append([episode.actions.tolist() for episode in dataset])
    assert actions[0] == actions[1]
    assert len(set(map(str, actions[0]))) == 5


def test_a_dataset_is_written_whole_or_not_at_all(tmp_path):
    def failing(observations):
        return np.full((len(observations), 4), np.nan)

    with pytest.raises(InputError, match="NaN"):
        api.dataset(failing, dog="dogbot", out=tmp_path / "data")
    assert not any(tmp_path.iterdir())
    (tmp_path / "mine.txt").touch()
    assert "not an empty folder" in bench("dataset", "scripted", "--out", tmp_path, ok=False)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("DogBot", {"obs": "camera", "task": "hoop"}),
        ("PuppoPlanner", {"actions": "discrete", **NEAR}),
    ],
)
def test_the_expert_wins_in_a_running_environment(name, options):
    env, ended = gymnasium.make(f"dogbench:{name}-v0", **options), [False]
    env.reset(seed=0)
    while not any(ended):
        (action,) = env.unwrapped.expert_actions()
        assert action in env.action_space
        _, _, *ended, info = env.step(action)
    assert info["is_success"]


def test_where_there_is_no_expert_the_message_says_what_to_do():
    with pytest.raises(InputError, match=r"expert_actions\(\)"):
        load_policy("scripted")
    with pytest.raises(InputError, match="trained policy"):
        gymnasium.make("dogbench:Puppo-v0").unwrapped.expert_actions()
    with pytest.raises(InputError, match="reset"):
        gymnasium.make_vec("dogbench:DogBot-v0", 2).expert_actions()


def test_a_clone_wins_and_a_report_counts_its_demonstrations(tmp_path, monkeypatch):
    made = api.dataset(
        "scripted", out=tmp_path / "data", episodes=30, hold=4, noise=0.3, quiet=True
    )
    paths = [str(tmp_path / name) for name in ("data", "clone")]
    monkeypatch.setattr(sys, "argv", ["clone.py", *paths, "--updates", "400"])
    runpy.run_path(str(ROOT / "examples/clone.py"))
    assert api.evaluate(tmp_path / "clone", episodes=20)["success"] >= 0.9
    agent = {"dog": "dogbot", "reward": "sparse", "init": paths[1]}
    few = {"seeds": 1, "steps": 256, "eval_episodes": 10, "test_episodes": 1}
    results = api.run([agent], out=tmp_path / "run", quiet=True, **few)
    assert results.curves["eval_success"][0] >= 0.9
    assert next(iter(results["agents"].values()))["with_init"]["init"]["steps"] == made["steps"]


def test_a_new_policy_acts_with_its_latest_weights_and_checks_its_input(tmp_path):
    observations = np.random.default_rng(0).normal(size=(9, 16)).astype(np.float32)
    policy = api.new_policy(observations, dog="dogbot")
    before = policy.act(observations)
    policy.network.action_net.bias.data += 0.5
    expected = policy.distribution(observations).mode().detach().numpy().clip(-1, 1)
    assert policy.act(observations) == pytest.approx(expected, abs=1e-5)
    assert np.abs(expected - before).max() > 0.1
    policy.write(tmp_path, steps=9, seconds=0)
    assert load_policy(tmp_path).act(observations) == pytest.approx(expected, abs=1e-5)
    with pytest.raises(InputError, match="already holds a policy"):
        policy.write(tmp_path, steps=9, seconds=0)
    with pytest.raises(InputError, match="rows have the shape"):
        api.new_policy(observations, dog="puppo")
    with pytest.raises(InputError, match="'init'"):
        api.new_policy(observations, dog="dogbot", init="dogbot")
    assert api.evaluate(policy, episodes=2)["score"] == api.evaluate(tmp_path, episodes=2)["score"]


def still(observations):
    return np.zeros((len(observations), 4))


def test_an_offline_learner_is_kept_off_the_axis_of_steps(tmp_path):
    folder = made_up_study(tmp_path / "study", {"dogbot": [[0, 0, 1, 1, 1]] * 2})
    for seed in (0, 1):
        with api.Recorder(
            "dogbot", name="bc", out=folder, seed=seed, updates=300, quiet=True
        ) as run:
            calls = sum(1 for _ in iter(lambda: run.running(still), False))
            with pytest.raises(InputError, match="takes no steps"):
                run.make()
        assert calls == 300
    results = api.report(folder, quiet=True)
    (pair,) = results["comparisons"]
    assert pair["steps_ratio"] is None
    assert "updates on a dataset" in results["verdict"]
    assert results["auc_steps"] == 4000
    with (folder / "curves.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["agent"].startswith("bc")]
    assert [(row["step"], row["updates"]) for row in rows[:3]] == [
        ("", "0"),
        ("", "250"),
        ("", "300"),
    ]
    by_steps, by_updates, *_ = results.figure().axes
    assert by_steps.get_xlim()[0] > 300 > by_updates.get_xlim()[0]
    assert "updates" in by_updates.get_xlabel()


def test_a_learner_that_never_steps_is_told_how_to_count_updates(tmp_path):
    with api.Recorder("dogbot", name="bc", out=tmp_path, eval_episodes=1) as run:
        with pytest.raises(InputError, match="updates="):
            list(iter(lambda: run.running(still), False))
        assert run.steps == 0
