"""What format 1 stored still opens, and means what it meant."""

import json
import re
import shutil
from dataclasses import replace

import pytest
from pydantic import create_model

from dogbench.bodies.gait import CORGI_GAIT, read_gait
from dogbench.robots.description import Description, JointSettings
from dogbench.robots.model import corgi
from dogbench.tasks import rewards
from dogbench_baselines.policies.names import shipped_policies
from dogbench_baselines.policy import load_policy
from dogbench_harness import api
from dogbench_harness.analysis.reference import CURVES
from dogbench_harness.store import records
from helpers import ROOT, jobs_in, resolved

STORED = ROOT / "tests/data/format-1"
"""Written by dogbench 0.1.0 from its study.toml, with seed 1 stopped halfway."""
CRABBING = {"progress": 0.01, "crabbing": -0.01, "goal": 1, "time": -0.0005, "failure": -1}
"""What `head-first` meant in format 1."""
CORGI = "07b3fd29cb190a29"


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_format_1_folder_reports_evaluates_and_resumes(tmp_path, capsys):
    folder = shutil.copytree(STORED, tmp_path / "study")
    finished, halfway = sorted(folder.glob("dogbot*/seed-*"))
    before, begun = files(finished), records.read_run(halfway)
    (agent,) = api.report(folder, quiet=True)["agents"].values()
    assert [seed["status"] for seed in agent["seeds"]] == ["finished", "unfinished"]
    assert agent["settings"]["reward_weights"] == CRABBING
    stored = json.loads(before["result.json"])["test"]
    scores = api.evaluate(finished, episodes=stored["episodes"])
    assert {key: scores[key] for key in stored} == pytest.approx(stored, abs=0.01)

    (agent,) = api.run(config=folder / "study.toml", out=folder)["agents"].values()
    (kept,) = re.findall("not today's defaults: (.*)", capsys.readouterr().out)
    assert kept.startswith("reward, ")
    assert "curiosity_gamma" not in kept  # which has no effect
    assert [(s["status"], s["steps"]) for s in agent["seeds"]] == [("finished", 8000)] * 2
    assert files(finished) == before
    resumed = records.read_run(halfway)
    assert resumed.config == begun.config
    assert resumed.successes[: len(begun.curve)] == begun.successes != []
    assert resumed.config.agent.recipe.anneal


def test_an_agent_that_joins_a_format_1_study_gets_its_reward(tmp_path):
    folder = shutil.copytree(CURVES / "paper-reward", tmp_path / "study")
    jobs = jobs_in(folder, ["dogbot:gamma=0.9"])
    assert [(job.config.seed, job.config.agent.options.reward) for job in jobs] == [
        (seed, "dense") for seed in range(5)
    ]


def test_a_format_1_policy_keeps_its_reward():
    options = load_policy(STORED / "dogbot_reward-head-first/seed-0").options
    assert (options.reward, options.reward_weights) == ("dense", CRABBING)


def test_a_format_2_folder_reports_evaluates_and_resumes(tmp_path):
    folder = shutil.copytree(STORED.with_name("format-2"), tmp_path / "study")
    randomized, old_reward = api.report(folder, quiet=True)["agents"].values()
    assert [seed["status"] for seed in old_reward["seeds"]] == ["unfinished"]
    assert old_reward["settings"]["reward_weights"] == CRABBING
    assert randomized["settings"]["eval_randomize"]
    finished = next(folder.glob("puppo*/seed-0"))
    before = files(finished)
    stored = json.loads(before["result.json"])["test"]
    scores = api.evaluate(finished, episodes=1, randomize=True)
    assert scores["mean_return"] == pytest.approx(stored["mean_return"], abs=0.05)
    summary = api.run(config=folder / "study.toml", out=folder, quiet=True)
    assert [a["seeds"][0]["status"] for a in summary["agents"].values()] == ["finished"] * 2
    assert files(finished) == before


def test_a_later_default_changes_no_stored_reward(tmp_path, monkeypatch):
    (job,) = jobs_in(tmp_path, "dogbot:reward=head-first", seeds=1)
    usual = rewards.REWARDS["head-first"]
    later = replace(usual, weights={**usual.weights, "bounce": -0.1, "time": -1.0})
    monkeypatch.setitem(rewards.REWARDS, "head-first", later)
    assert resolved("dogbot")[0].options.reward_weights["bounce"] == -0.1
    for each in jobs_in(tmp_path, ["dogbot:reward=head-first", "puppo"], seeds=2):
        weights = each.config.agent.options.reward_weights
        assert weights == job.config.agent.options.reward_weights | {"bounce": 0}


def test_a_new_field_of_a_body_changes_a_fingerprint_only_where_it_is_used():
    joint = create_model("Joint", __base__=JointSettings, backlash=(float, 0.0))
    later = create_model(
        "Later", __base__=Description, fur=(float, 0.0), joints=(dict[str, joint], ...)
    )
    values = corgi().description.model_dump()
    today = corgi().description.physics_json()
    assert corgi().fingerprint() == CORGI
    assert later.parse(values).physics_json() == today
    assert later.parse(values | {"fur": 1}).physics_json() != today
    values["joints"]["FL_hip_joint"]["backlash"] = 0.1
    assert later.parse(values).physics_json() != today


def test_planners_of_older_releases_keep_their_gait(tmp_path):
    former = read_gait(shipped_policies()["puppo-planner"]).metadata
    assert former != read_gait(CORGI_GAIT).metadata
    api.export("puppo-planner", tmp_path / "a.onnx", quiet=True)
    assert api.evaluate(tmp_path / "a.onnx", episodes=1, arena_size=12)["success"] == 1

    (job,) = jobs_in(tmp_path / "study", "puppo-planner", seeds=1)
    stored = json.loads((job.folder / "config.json").read_text())
    stored["agent"]["gait"] = former.model_dump()
    (job.folder / "config.json").write_text(json.dumps(stored | {"format": 2}))
    (resumed,) = jobs_in(tmp_path / "study", "puppo-planner", seeds=1)
    assert read_gait(resumed.config.agent.options.gait).metadata == former
