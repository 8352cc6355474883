"""From what was asked for to an agent's settings: the defaults, the layers and their sources."""

import inspect
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

from dogbench.options import Options
from dogbench_baselines.policy import design, load_policy
from dogbench_baselines.recipes.defaults import ROWS
from dogbench_baselines.recipes.schema import Recipe
from dogbench_baselines.sb3.algorithms import find_algorithm
from dogbench_harness import api
from dogbench_harness.analysis.comparison import differing_settings, load_entries
from dogbench_harness.store import records
from helpers import ROOT, bench, files_in, jobs_in, learner_for, made_up_study, resolved

TINY = {"seeds": 1, "steps": 1, "eval_episodes": 2, "test_episodes": 2, "quiet": True}


def test_every_row_of_the_defaults_names_only_real_keys():
    facts = {"category", "plans", "corgi", "off_policy", "asymmetric"}
    in_time = {"rollout_steps", "gamma_per_step"}
    for row in ROWS.values():
        conditions = {*row["when"], *row.get("unless", ())}
        assert conditions <= {*facts, *Options.model_fields, *Recipe.model_fields}
        assert row.keys() <= {"when", "unless", *in_time, *Recipe.model_fields}


@pytest.mark.parametrize(
    "task", ["examples.detour:Detour", "dogbench.tasks.obstacles:Obstacles", "hoop"]
)
def test_any_course_gets_the_courses_recipe(task, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    assert resolved("puppo", task=task)[0].recipe == resolved("puppo:task=obstacles")[0].recipe


@pytest.mark.parametrize(("hold", "rollout", "gamma"), [(1, 128, 0.982), (8, 16, 0.865)])
def test_what_a_course_defines_in_time_follows_the_action_repeat(hold, rollout, gamma):
    recipe = resolved(f"dogbot:task=hoop,hold={hold}")[0].recipe
    assert (recipe.rollout, recipe.gamma) == (rollout, gamma)


@pytest.mark.parametrize(
    ("algo", "obs", "policy"),
    [
        ("ppo", "egocentric", "MlpPolicy"),
        ("ppo", "camera", "CnnPolicy"),
        ("trpo", "egocentric", "MlpPolicy"),
        ("recurrent-ppo", "egocentric", "MlpLstmPolicy"),
        ("td3", "egocentric", "MlpPolicy"),
        ("crossq", "egocentric", "MlpPolicy"),
        ("stable_baselines3:A2C", "egocentric", "MlpPolicy"),
    ],
)
def test_the_sb3_recipe_is_each_algorithms_own_defaults(algo, obs, policy):
    ours = learner_for(f"dogbot:recipe=sb3,algo={algo},obs={obs}").model
    stock = find_algorithm(algo)(policy, ours.env)
    same = ("n_steps", "batch_size", "n_epochs", "gamma", "gae_lambda", "tau", "learning_starts")
    for name in same:
        assert getattr(ours, name, None) == getattr(stock, name, None), name
    assert (
        ours.learning_rate(1) == inspect.signature(type(stock)).parameters["learning_rate"].default
    )
    assert str(design(ours.policy)[1]).partition("(")[2] == repr(stock.policy).partition("(")[2]


def test_tables_are_merged_across_the_file_the_command_and_the_agent(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    (study := tmp_path / "s.toml").write_text(
        'task = "examples.waypoints:Waypoints"\ntask_kwargs.radius = 5.0\n'
        "algo_kwargs.target_kl = 0.01\nreward_weights.tilt = -0.1\n"
        '[[agents]]\ndog = "dogbot"\ntask_kwargs.posts = 2\nalgo_kwargs.max_grad_norm = 1.0\n'
    )
    (agent,) = resolved(config=study, reward_weights={"time": 0})
    assert agent.options.task_kwargs == {"radius": 5, "posts": 2}
    assert agent.recipe.algo_kwargs == {"target_kl": 0.01, "max_grad_norm": 1}
    assert agent.options.reward_weights.items() >= {"tilt": -0.1, "time": 0, "goal": 1}.items()


def test_a_dry_run_gives_each_settings_source_and_writes_nothing(tmp_path):
    (study := tmp_path / "s.toml").write_text('epochs = 2\nagents = ["dogbot:gamma=0.5"]')
    folder = made_up_study(tmp_path / "a", {"puppo": [[0, 1]]}, arena_size=30)
    before = files_in(tmp_path)
    (shown,) = api.run(config=study, envs=4, out=folder, dry_run=True, quiet=True).values()
    keys = ("clip", "mask", "arena_size", "epochs", "envs", "gamma")
    assert [shown[key]["source"] for key in keys] == [
        "default",
        "defaults.toml [dogbot on reach]",
        "the run folder",
        "s.toml",
        "the command",
        "the agent",
    ]
    assert "tau" not in shown
    (new,) = api.run("dogbot", out=tmp_path / "new", dry_run=True, quiet=True).values()
    assert {new[key]["source"] for key in ("task", "reward_weights.time")} == {"default"}
    said = bench("suite", "--agent", "dogbot", "--dry-run", "--out", tmp_path / "suite")
    assert "defaults.toml [course]" in said
    assert files_in(tmp_path) == before
    assert not (tmp_path / "suite").exists()


def test_an_agent_that_joins_is_checked_as_one_that_starts(tmp_path):
    jobs_in(tmp_path, "dogbot", arena_size=30, seeds=1)
    before = files_in(tmp_path)
    with pytest.raises(api.InputError, match=r"arena_size=30\.0 would change nothing"):
        api.run("dogbot:task=maze", out=tmp_path)
    assert files_in(tmp_path) == before


def test_mask_none_is_no_mask():
    assert resolved("dogbot:mask=none")[0].recipe.mask == ""


def test_an_activation_is_named_as_torch_names_it():
    keys = {"dog": "dogbot", "algo_kwargs": {"policy_kwargs": {"activation_fn": "ReLU"}}}
    assert learner_for([keys]).model.policy.activation_fn is torch.nn.ReLU
    for key, value, message in (
        ("activation_fn", "relu", "did you mean 'ReLU'"),
        ("optimizer_class", "SGD", "an algorithm of your own"),
        ("activation_fn", torch.nn.ReLU, "by its import path"),
    ):
        with pytest.raises(api.InputError, match=message):
            resolved("dogbot", algo_kwargs={"policy_kwargs": {key: value}})


def test_a_recorders_settings_may_be_tuples_numpy_numbers_and_paths(tmp_path):
    settings = {"hidden": (64, 64), "rate": np.float32(0.5), "n": np.int64(2), "data": Path("a")}
    for _ in range(2):
        api.Recorder("dogbot", name="m", out=tmp_path, settings=settings, steps=np.int64(9)).close()
    stored = records.read_config(tmp_path / "dogbot_learner-m/seed-0").agent.recipe.algo_kwargs
    assert stored == {"hidden": [64, 64], "rate": 0.5, "n": 2, "data": "a"}


@pytest.mark.parametrize(
    ("keys", "listed"),
    [
        ("normalize_obs=false", {"normalize_obs", "mask"}),
        ("anneal=true", {"anneal", "decay_steps"}),
        ("rollout=4", {"rollout", "batch"}),
        ("reward_weights.time=-1", {"reward_weights.time"}),
    ],
)
def test_every_difference_in_effect_is_listed(keys, listed, tmp_path):
    curves = {"dogbot": [[0, 1]], f"dogbot:{keys}": [[0, 1]]}
    entries = load_entries([made_up_study(tmp_path / "a", curves, recipe="default")])
    assert differing_settings(entries).keys() == listed


def test_every_agent_has_the_same_test_unless_asked_and_eval_repeats_it(tmp_path):
    specs = ["puppo:randomize=true", "puppo:randomize=true,eval_randomize=true"]
    summary = api.run(specs, init="puppo", arena_size=10, envs=2, out=tmp_path, **TINY)
    plain, pushed = (agent["seeds"][0]["test"] for agent in summary["agents"].values())
    seed = tmp_path / "puppo_randomize-true/seed-0"
    assert plain != pushed
    assert api.evaluate(seed, episodes=2).items() >= plain.items()
    assert api.evaluate(seed, episodes=2, randomize=True).items() >= pushed.items()
    with pytest.raises(api.InputError, match="eval_randomize is for puppo"):
        resolved("dogbot", eval_randomize=True)


@pytest.mark.parametrize("keys", ["puppo:task=fetch,init=puppo", "dogbot:init=dogbot"])
def test_before_training_an_agent_acts_as_the_policy_that_it_starts_from(keys, tmp_path):
    api.run(keys, arena_size=10, envs=2, keep_policies=True, out=tmp_path, **TINY)
    (seed,) = tmp_path.glob("*/seed-0")
    original, copy = load_policy(f"shipped:{keys.rpartition('=')[2]}"), load_policy(f"{seed}@0")
    seen = np.random.default_rng(0).normal(original.mean, 0.1, (9, len(original.mean)))
    assert copy.act(seen) == pytest.approx(original.act(seen), abs=1e-6)
    assert copy.hold == original.hold


def test_a_reports_file_can_be_moved_out_of_its_folder(tmp_path):
    api.report(folder := made_up_study(tmp_path / "a", {"dogbot": [[0, 1]]}), quiet=True)
    shutil.move(folder / "convergence.tex", tmp_path)
    assert len(jobs_in(folder, "puppo")) == 1


def test_eval_and_play_set_a_tasks_settings(tmp_path):
    def success(*options):
        return bench("eval", "dogbot-hoop", "--episodes", 4, "--json", *options)

    assert success() == success("--task-kwargs.difficulty", 0.25)
    assert success() != success("--task-kwargs.difficulty=1")
    assert success() != success("--reward-weights.time", -0.1)
    said = bench(
        "play", "dogbot-hoop", "--task-kwargs.hight=1", "--motion", tmp_path / "a.csv", ok=False
    )
    assert "unknown task setting 'hight'" in said
