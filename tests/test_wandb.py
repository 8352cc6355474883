"""The real W&B client: offline, and against a stand-in server."""

import json
import os
import shlex
import shutil
import socket

import psutil
import pytest

from dogbench_harness import api
from dogbench_harness.jobs.tracking import launch
from dogbench_harness.store import records
from helpers import QUICK, SMALL, bench, made_up_study, start_bench, wait_until
from wandb_stand_in import StandIn

pytestmark = pytest.mark.slow

KEY = "0123456789abcdef" * 2 + "01234567"
CURVES = {"dogbot:label=dog": [[0, 1, 1], [0, 0.5, 1]], "puppo:label=dog": [[0, 0, 0.9]]}
SHORT = {"steps": "4k", "seeds": 1, "recipe": "shared", "eval_episodes": 1, "test_episodes": 1}


@pytest.fixture
def server(monkeypatch):
    with StandIn() as stand_in:
        monkeypatch.setenv("WANDB_BASE_URL", stand_in.url)
        monkeypatch.setenv("WANDB_API_KEY", KEY)
        yield stand_in
        stand_in.shutdown()


def steps_on(server, name):
    return [row["global_step"] for row in server.history(name)]


def assert_no_key_in(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert not [path for path in files if KEY.encode() in path.read_bytes()]


def test_without_credentials_it_records_offline_and_the_printed_command_uploads_it(
    server, tmp_path, monkeypatch
):
    folder = tmp_path / "my study; $x"
    monkeypatch.delenv("WANDB_API_KEY")
    command = (
        "run",
        "--agent",
        "dogbot:recipe=shared,label=dogbot",
        "--steps",
        "4k",
        "--seeds",
        "2",
        *QUICK,
        "--out",
        folder,
    )
    bench(*command, "--wandb")
    said = bench(*command, "--wandb")
    assert len(list(folder.glob("wandb/offline-run-*"))) == 3  # replaced, not doubled
    assert not server.runs
    recordings = set(folder.glob("wandb/offline-run-*/*.wandb"))
    assert "recorded nothing" in bench("publish", folder, env={"WANDB_MODE": "disabled"})
    assert set(folder.glob("wandb/offline-run-*/*.wandb")) == recordings

    # As on another machine: the folder is somewhere else, and W&B's own files are not there.
    shutil.rmtree(os.environ["WANDB_DATA_DIR"])
    folder.rename(tmp_path / "moved study; $x")
    monkeypatch.setenv("WANDB_API_KEY", KEY)
    sync = said.splitlines()[-1].strip().replace("my study", "moved study")
    tool = shlex.quote(str(psutil.Process().cmdline()[0])) + " -m "
    assert psutil.Popen(tool + sync, shell=True, cwd=tmp_path).wait(120) == 0
    assert steps_on(server, "dogbot seed 0") == steps_on(server, "dogbot seed 1") == [0, 2000, 4000]
    (summary,) = server.history("summary")
    assert {"train/approx_kl", "reward/time", "eval/success"} <= server.history("dogbot seed 0")[
        -1
    ].keys()
    assert f"/{summary['video/dogbot_recipe-shared']['path']}" in server.uploads
    for key in ("summary/verdict", "summary/convergence", "summary/success_by_steps_table"):
        assert f"/{summary[key]['path']}" in server.uploads
        assert "artifact_path" not in summary[key]


def test_publish_uploads_runs_chart_table_and_figure_once(server, tmp_path, monkeypatch):
    folder = made_up_study(tmp_path / "a", CURVES)
    monkeypatch.setenv("WANDB_PROJECT", "overridden")
    monkeypatch.setenv("WANDB_ENTITY", "lab")
    monkeypatch.setenv("WANDB_SWEEP_ID", "theirsweep")
    monkeypatch.setenv("WANDB_RUN_ID", "theirrun")
    (tmp_path / "config-defaults.yaml").write_text("password:\n  value: hunter2\n")
    for _ in range(2):
        assert "is up to date" in bench("publish", folder, "--wandb-project", "dogs", cwd=tmp_path)
    for private in ("theirsweep", "theirrun", "hunter2", f'"{socket.gethostname()}"'):
        assert private.encode() not in server.heard
    assert len(server.runs) == 4
    assert len({(r["project"], r["entity"], r["groupName"]) for r in server.runs.values()}) == 1
    assert {(run["project"], run["entity"]) for run in server.runs.values()} == {("dogs", "lab")}
    assert steps_on(server, "dog (puppo) seed 0") == [0, 1000, 2000]
    rows = server.history("dog (dogbot) seed 1")
    assert [(row["global_step"], row["eval/success"]) for row in rows] == [
        (0, 0),
        (1000, 0.5),
        (2000, 1),
    ]
    (summary,) = server.history("summary")
    assert summary["summary/figure"]["_type"] == "image-file"
    assert (
        summary["summary/convergence"]["_type"]
        == summary["summary/success_by_steps_table"]["_type"]
        == "table-file"
    )
    (config,) = (
        json.loads(r["config"]) for r in server.runs.values() if r["displayName"] == "summary"
    )
    assert "summary/success_by_seconds" in config["_wandb"]["value"]["visualize"]
    assert any(path.endswith(".png") for path in server.uploads)
    assert_no_key_in(folder)


def test_a_killed_job_continues_its_run_with_no_gap_or_duplicate(server, tmp_path):
    command = ("run", "--agent", "dogbot:epochs=20", "--steps", "10k", "--seeds", "1", *QUICK)
    process = start_bench(*command, "--out", tmp_path, "--wandb")
    wait_until(lambda: any(map(records.read_progress, tmp_path.glob("dogbot*/seed-0"))))
    (job,) = tmp_path.glob("dogbot*/seed-0")
    parent = psutil.Process(process.pid)
    (worker,) = (c for c in parent.children() if "dogbench_harness.jobs.worker" in c.cmdline())
    worker.suspend()  # so that the job cannot finish first, however long the client takes
    try:
        wait_until(lambda: steps_on(server, "dogbot:epochs=20 seed 0"))
        children = parent.children(recursive=True)
        process.kill()
    finally:
        worker.resume()
    process.communicate()
    assert records.read_run(job).status == "unfinished"  # so the rows arrived live
    assert not psutil.wait_procs(children, 60)[1]
    for files in server.lines.values():  # a kill may leave the summary behind the history
        files["wandb-summary.json"] = ['{"_step": 0, "global_step": 0}']

    bench(*command, "--out", tmp_path, "--wandb")
    rows = [0, *(row["step"] for row in records.read_diagnostics(job))]
    assert steps_on(server, "dogbot:epochs=20 seed 0") == rows
    evaluated = [
        r["global_step"] for r in server.history("dogbot:epochs=20 seed 0") if "eval/success" in r
    ]
    assert evaluated == records.read_run(job).column("step").tolist()
    assert len(server.runs) == 2
    assert_no_key_in(tmp_path)


@pytest.mark.parametrize("status", [500, 401, None], ids=["failing", "refusing", "unreachable"])
def test_a_broken_server_costs_no_training(status, server, tmp_path, monkeypatch, capsys):
    server.status = status
    with monkeypatch.context() as patch:
        patch.setattr(launch, "PATIENCE_SECONDS", 3)
        if status is None:
            patch.setenv("WANDB_BASE_URL", "http://127.0.0.1:9")
        summary = api.run(f"dogbot:{SMALL},label=dogbot", out=tmp_path, wandb=True, **SHORT)
    (agent,) = summary["agents"].values()
    assert agent["seeds"][0]["status"] == "finished"
    said = capsys.readouterr().out
    assert "bench publish" in said
    assert KEY not in said
    assert_no_key_in(tmp_path)
    server.status = 200
    api.publish(tmp_path)
    assert steps_on(server, "dogbot seed 0") == [0, 2000, 4000]


def test_rows_that_the_server_refuses_are_not_called_up_to_date(server, tmp_path):
    folder, server.stream_status = made_up_study(tmp_path / "a", {"dogbot": [[0, 1, 1]]}), 403
    with pytest.raises(api.InputError, match=r"not up to date: .*every row of dogbot seed 0"):
        api.publish(folder)
    server.stream_status = 200
    api.publish(folder)
    assert steps_on(server, "dogbot seed 0") == [0, 1000, 2000]


def test_a_run_that_was_deleted_in_wandb_is_uploaded_again(server, tmp_path):
    folder = made_up_study(tmp_path / "a", {"dogbot": [[0, 1, 1]]})
    api.publish(folder)
    server.deleted = dict(zip(server.runs, (409, 410), strict=True))
    server.runs.clear()
    api.publish(folder)
    assert steps_on(server, "dogbot seed 0") == [0, 1000, 2000]
    assert len(server.history("summary")) == 1


def test_each_task_of_a_suite_is_a_group_of_its_own(server, tmp_path):
    for task in ("reach", "hoop"):
        made_up_study(tmp_path / task, {"dogbot": [[0, 1, 1]]}, task=task)
    api.suite("dogbot", tasks=["reach", "hoop"], out=tmp_path, wandb=True, quiet=True)
    groups = sorted(run["groupName"].split("-")[0] for run in server.runs.values())
    assert groups == ["hoop", "hoop", "reach", "reach"]
