"""What a job leaves to be looked at: `train.csv`, kept policies, and starting from one."""

import itertools

import numpy as np
import pytest

from dogbench.options import Options
from dogbench.rendering.clips import read_clip
from dogbench_baselines.policy import load_policy
from dogbench_baselines.training.diagnostics import MAX_METRICS, Diagnostics
from dogbench_baselines.vec_env import DogVecEnv
from dogbench_harness import api
from dogbench_harness.store import records
from dogbench_harness.studies import schedule
from helpers import resolved

SPEC = "dogbot:recipe=shared,arena_size=10,rollout=25,envs=20"
SHORT = {"seeds": 1, "eval_episodes": 2, "test_episodes": 2, "quiet": True}
pytestmark = pytest.mark.xdist_group("diagnostics")


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kept@once")
    api.run(SPEC, steps=4000, keep_policies=True, out=folder, **SHORT)
    return next(folder.glob("*/seed-0"))


def test_rewards_lengths_and_endings_add_up():
    env = DogVecEnv(Options(dog="dogbot", arena_size=30), 4, hold=5)
    env.reset()
    total, infos = 0.0, []
    for _ in range(500):
        _, rewards, _, each = env.step(np.array([[1, 0, 0, 0], *[[0, 0, 0, 0]] * 3]))
        total, infos = total + rewards.sum(), infos + [info for info in each if info]
    row = env.episode_stats.diagnostics.means()
    terms = [value for name, value in row.items() if name.startswith("reward/")]
    assert sum(terms) * 500 * 4 * 5 == pytest.approx(total, rel=1e-4)
    assert row["episodes/count"] == len(infos)
    assert row["episodes/length"] == pytest.approx(
        np.mean([i["episode"]["l"] for i in infos]), 1e-5
    )
    assert row["ended/timed_out"] == pytest.approx(3 / len(infos), 1e-5)
    assert row["ended/left_arena"] + row["ended/won"] == pytest.approx(
        1 - row["ended/timed_out"], 1e-5
    )
    assert row["ended/left_arena"] > 0.5


def test_the_log_is_bounded():
    steps = itertools.accumulate(
        range(400), lambda step, _: schedule.next_point(step, 4), initial=0
    )
    assert sum(step <= 10**10 for step in steps) == 5 + 76 * 4
    diagnostics = Diagnostics()
    with pytest.raises(api.InputError, match=f"at most {MAX_METRICS} metrics"):
        [diagnostics.log(f"loss_{index}", 1) for index in range(MAX_METRICS)]


@pytest.mark.figures
def test_a_job_logs_its_algorithm_and_the_page_plots_it(job):
    rows = records.read_diagnostics(job)
    assert [row["step"] for row in rows] == list(range(500, 4001, 500))
    logged = (
        "approx_kl",
        "clip_fraction",
        "entropy_loss",
        "explained_variance",
        "std",
        "value_loss",
    )
    assert all(f"train/{name}" in row for name in logged for row in rows)
    api.report(job.parents[1], quiet=True)
    assert "Diagnostics of training" in (job.parents[1] / "report.html").read_text()
    scenes = read_clip(job / records.CLIP)
    assert len({tuple(scene.pose.position) for scene in scenes}) > 10


def test_a_step_names_a_kept_policy(job):
    assert api.evaluate(f"{job}@2k", episodes=1)["policy"] == str(job / "policies/2000")
    first, last = (load_policy(f"{job}@{step}") for step in (0, "4k"))
    seen = np.ones((1, len(last.mean)), np.float32)
    assert (last.act(seen) == load_policy(job).act(seen)).all()
    assert (first.act(seen) != last.act(seen)).all()
    with pytest.raises(api.InputError, match=r"no policy at 3k; choose from 0, 500, 1k, 1\.5k, 2k"):
        load_policy(f"{job}@3k")
    with pytest.raises(api.InputError, match="keep_policies is True there"):
        api.run(SPEC, keep_policies=False, out=job.parents[1])


def test_an_agent_starts_from_a_policy_and_is_charged_for_it(job, tmp_path):
    spec = f"{SPEC},init={job}@2k"
    summary = api.run([SPEC, spec], steps=500, keep_policies=True, out=tmp_path, **SHORT)
    started = tmp_path / resolved([spec])[0].folder_name / "seed-0"
    seen = np.ones((1, 16), np.float32)
    assert load_policy(f"{started}@0").act(seen) == pytest.approx(
        load_policy(f"{job}@2k").act(seen)
    )
    assert load_policy(started).metadata.steps == 2500
    charged = summary["agents"][spec]["with_init"]
    assert (charged["init"]["steps"], charged["seeds"][0]["steps"]) == (2000, 2500)
    assert summary["agents"][SPEC]["with_init"] is None
    assert summary["comparisons"][0]["with_init"] is not None
    for other, message in (
        ("hidden=32", "needs hidden=128"),
        ("obs=world", "needs obs=egocentric"),
    ):
        with pytest.raises(api.InputError, match=message):
            resolved(f"{spec},{other}")


def test_a_shipped_policy_knows_what_it_cost():
    (agent,) = resolved(["dogbot:init=dogbot"])
    assert (agent.init.steps, agent.recipe.mask) == (800_000, "")
