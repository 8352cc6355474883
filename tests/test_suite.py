"""`bench suite`: its folders, its report and its aggregate."""

import json
import math

import pytest

from dogbench_harness import api
from dogbench_harness.store.folders import stored_jobs
from helpers import bench, files_in, jobs_in, made_up_study, outcomes, resolved

EARLY, LATE, NEVER = [0, 0, 0.9, 1, 1, 1, 1], [0, 0, 0, 0, 0.9, 1, 1], [0] * 7


@pytest.mark.slow
def test_a_suite_says_how_long_it_will_take_resumes_and_equals_plain_runs(tmp_path):
    tiny = ["--steps", 500, "--seeds", 1, "--eval-episodes", 1, "--test-episodes", 1]
    tiny += ["--agent", "dogbot:envs=4"]
    suite = ["suite", *tiny, "--out", tmp_path / "suite"]
    said = bench(*suite, "--task", "maze", "--task", "hoop")
    assert said.startswith("2 jobs in")
    assert "roughly" in said.splitlines()[0]
    assert "4 jobs in" in (said := bench(*suite))
    assert "2 already finished" in said
    summary = json.loads((tmp_path / "suite/suite.json").read_text())
    algorithms = {
        task: own["agents"]["dogbot:envs=4"]["settings"]["algo"]
        for task, own in summary["tasks"].items()
    }
    assert algorithms == dict.fromkeys(("reach", "obstacles", "hoop"), "ppo") | {
        "maze": "recurrent-ppo"
    }
    tiny[-1] += ",task=maze"
    bench("run", *tiny, "--out", tmp_path / "plain")
    assert list(outcomes(tmp_path / "plain").values()) == list(
        outcomes(tmp_path / "suite/maze").values()
    )


@pytest.fixture
def suite(tmp_path):
    curves = {
        "reach": ([EARLY, EARLY], [LATE, LATE]),
        "obstacles": ([LATE, LATE], [LATE, NEVER]),
        "maze": ([NEVER, LATE], [NEVER, NEVER]),
    }
    for task, (first, second) in curves.items():
        agents = {"dogbot": first, "puppo:label=<b>&": second}
        made_up_study(tmp_path / "suite" / task, agents, task=task)
    return tmp_path / "suite"


@pytest.mark.figures
def test_the_report_has_each_tasks_ratio_and_an_aggregate_that_is_no_surer_than_they(suite):
    summary = api.report(suite, figure=suite / "print.pdf", quiet=True)
    (pair,) = summary["comparisons"]
    assert pair["by_task"]["reach"]["value"] == pytest.approx(2)
    assert pair["by_task"]["maze"] is None
    assert pair["steps_ratio"]["bound"] == "at least"
    assert pair["steps_ratio"]["value"] == pytest.approx(math.sqrt(2 * math.sqrt(6 / 4)))
    successes = [agent["test_success"]["value"] for agent in summary["agents"].values()]
    assert successes == pytest.approx([5 / 6, 3 / 6])
    page = (suite / "suite.html").read_text()
    assert "Over reach, obstacles, &lt;b&gt;&amp; needs at least 1.57×" in page
    assert (suite / "maze/report.html").exists()
    assert (suite / "print.pdf").read_bytes().startswith(b"%PDF")


def test_suites_and_studies_do_not_take_each_others_folders(suite):
    with pytest.raises(api.InputError, match="holds a suite"):
        api.run("dogbot", out=suite)
    with pytest.raises(api.InputError, match="holds a study, and not a suite"):
        api.suite("dogbot", out=suite / "reach")
    with pytest.raises(api.InputError, match="the suite sets task"):
        api.suite("dogbot:task=hoop", out=suite)
    with pytest.raises(api.InputError, match="did you mean 'hoop'"):
        api.suite("dogbot", tasks="hop", out=suite)


def test_a_task_that_joins_a_suite_takes_its_settings(tmp_path):
    tiny = {"seeds": 1, "seed": 3, "steps": 1, "eval_episodes": 1, "test_episodes": 1, "envs": 2}
    api.suite("dogbot", tasks="hoop", threshold=0.5, reward="dense", out=tmp_path, **tiny)
    api.suite("dogbot", tasks="obstacles", out=tmp_path, quiet=True)
    (job,) = stored_jobs(tmp_path / "obstacles", "dogbot")
    agent, evaluation = job.config.agent, job.config.evaluation
    assert (agent.options.task, agent.options.reward) == ("obstacles", "dense")
    assert (job.config.seed, agent.steps, agent.recipe.envs, evaluation.threshold) == (3, 1, 2, 0.5)
    with pytest.raises(api.InputError, match=r"threshold is 0\.5 there, and 0\.9 here"):
        api.suite("dogbot", tasks="maze", threshold=0.9, out=tmp_path)
    with pytest.raises(api.InputError, match="folder for task=maze, and dogbot has task=reach"):
        api.run("dogbot", out=tmp_path / "maze")
    assert not (tmp_path / "maze").exists()


def test_a_refused_suite_changes_no_file(tmp_path):
    made_up_study(tmp_path / "reach", {"dogbot": [[0, 1]]}, steps=1000)
    (tmp_path / "reach/dogbot/seed-0/checkpoint.safetensors").touch()
    (tmp_path / "reach/dogbot/seed-0/result.json").unlink()
    made_up_study(tmp_path / "maze", {"dogbot": [[0] * 9]}, task="maze", steps=8000)
    before = files_in(tmp_path)
    with pytest.raises(api.InputError, match="a run can only go on"):
        api.suite("dogbot", steps="4k", out=tmp_path)
    assert files_in(tmp_path) == before
    assert not (tmp_path / "hoop").exists()


def test_a_recorder_in_a_suites_folder_runs_that_folders_task(tmp_path):
    with api.Recorder("dogbot", name="mine", out=tmp_path / "maze") as run:
        assert "cue_0" in run.make().observation_names
    with pytest.raises(api.InputError, match="folder for task=hoop, and mine on dogbot has task="):
        api.Recorder("dogbot", name="mine", out=tmp_path / "hoop", task="collect")


def test_an_agent_that_joins_a_task_gets_that_tasks_recipe(tmp_path):
    jobs_in(tmp_path, ["dogbot"], task="maze", seeds=1)
    (job,) = jobs_in(tmp_path, ["puppo:gamma=0.9"])
    (expected,) = resolved(["puppo:gamma=0.9"], task="maze")
    assert job.config.agent.settings() == expected.settings()
