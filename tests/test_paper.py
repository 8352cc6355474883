"""`bench paper`, the shipped policies, and the published runs."""

import json
from dataclasses import asdict

import pytest

from dogbench.world import World
from dogbench_baselines.evaluation.episodes import evaluate
from dogbench_baselines.policies.names import shipped_policies
from dogbench_baselines.policy import load_policy
from dogbench_baselines.sb3.torch_settings import configure_torch
from dogbench_harness import api
from dogbench_harness.analysis import reference
from dogbench_harness.analysis.comparison import load_entries
from dogbench_harness.analysis.summary import summarise
from dogbench_harness.jobs.evaluation import BlindWorld
from dogbench_harness.paper import experiments
from dogbench_harness.studies.resolution import resolve
from helpers import ROOT, files_in

PUBLISHED = sorted(path.parent for path in (ROOT / "results").rglob("study.json"))
PUBLISHED += reference.FOLDERS


def agents(numbers, recipe="default"):
    studies = experiments.studies(experiments.select(numbers), recipe)
    return [resolve(each, {}).agent for _, study in studies for each in study.agents]


def test_eleven_experiments_need_seven_trainings_that_are_what_their_names_say():
    assert [len(agents(numbers)) for numbers in ((), (7, 8, 11), (6, 9, 10))] == [7, 1, 1]
    for agent in agents(()):
        options = agent.options
        view = {"world": "vector", "camera": "visual"}[options.obs]
        reward = {"dense": "per action", "sparse": "sparse"}[options.reward]
        assert agent.label == f"{view}; {options.actions}; {reward}" + " ***" * (
            options.boxes == 24
        )
    with pytest.raises(api.InputError, match="unknown experiment 12"):
        api.paper([12])


def test_the_papers_recipe_drops_our_tuning():
    recipes = {
        (a.steps, a.recipe.hold, a.recipe.hidden, a.recipe.gamma) for a in agents((), "paper")
    }
    assert recipes == {(10**7, 1, 512, 0.995)}


@pytest.mark.slow
@pytest.mark.figures
def test_a_short_reproduction_tests_one_policy_in_every_scene(tmp_path, capsys):
    short = {
        "steps": 1,
        "seeds": 1,
        "envs": 2,
        "rollout": 4,
        "hold": 30,
        "eval_episodes": 1,
        "test_episodes": 2,
    }
    rows = api.paper([6, 9, 10], out=tmp_path, **short)
    assert capsys.readouterr().out.startswith("1 job in")
    assert [(r["experiment"], r["boxes"], r["arena_size"], r["paper_score"]) for r in rows] == [
        ("6", 1, 110, 2883),
        ("9", 24, 110, 6163),
        ("10", 1, 55, 4606),
        ("6-blind", 1, 110, None),
    ]
    plain, crowded, small, blind = (row["seeds"][0]["scripted_score"] for row in rows)
    assert blind == plain < small < crowded
    assert json.loads((tmp_path / "paper.json").read_text())["experiments"] == rows
    assert (tmp_path / "figure-6.png").exists()
    assert api.paper([6, 9, 10], out=tmp_path, quiet=True, **short) == rows


@pytest.mark.slow
def test_a_later_command_adds_experiments_and_a_refused_one_writes_nothing(tmp_path):
    short = {"steps": 1, "seeds": 1, "envs": 2, "rollout": 4, "batch": 8, "hold": 30}
    short |= {"eval_episodes": 1, "test_episodes": 1, "out": tmp_path, "quiet": True}
    api.paper([1], **short)
    before = files_in(tmp_path)
    with pytest.raises(api.InputError, match="pictures are not normalised"):
        api.paper([2, 5], normalize_obs=True, **short)
    assert files_in(tmp_path) == before
    assert [row["experiment"] for row in api.paper([1, 2], **short)] == ["1", "2"]


def test_the_shipped_policies_open_and_are_small():
    policies = shipped_policies()
    papers = [f"paper-{number}" for number in (1, 2, 3, 4, 5, 6, 8)]
    assert list(policies) == [
        "dogbot",
        "dogbot-hoop",
        "dogbot-maze",
        "dogbot-obstacles",
        "dogbot-whistle",
        *papers,
        "puppo",
        "puppo-camera",
        "puppo-planner",
        "puppo-planner-whistle",
    ]
    assert (
        sum(file.stat().st_size for folder in policies.values() for file in folder.iterdir()) < 25e6
    )
    scores = {name: api.evaluate(name, task="collect", episodes=2)["score"] for name in papers}
    assert min(scores[f"paper-{number}"] for number in (1, 2, 5, 6, 8)) >= 15


@pytest.mark.parametrize("folder", PUBLISHED, ids=lambda folder: folder.name)
def test_published_run_folders_open_whole(folder):
    summary = asdict(summarise(load_entries([folder])))
    statuses = [seed["status"] for agent in summary["agents"].values() for seed in agent["seeds"]]
    assert statuses == ["finished"] * len(list(folder.glob("*/seed-*"))) != []


@pytest.mark.slow
def test_the_camera_policy_uses_its_eyes():
    configure_torch()
    policy = load_policy(shipped_policies()["paper-6"])
    seeing, blind = (
        evaluate(policy, kind(policy.options, 2), [0, 1]) for kind in (World, BlindWorld)
    )
    assert blind.score < seeing.score / 10
