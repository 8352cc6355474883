"""Specs, study files, and refusing bad ones before any work."""

import io
import json
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest
from rich.console import Console

from dogbench_baselines.counts import parse_steps
from dogbench_harness import api
from dogbench_harness.jobs import local, progress, resources
from dogbench_harness.jobs.local import run_locally
from dogbench_harness.store import records
from dogbench_harness.studies.study import make_study
from dogbench_urdf import CORGI_DIR
from helpers import BENCH, ROOT, bench, jobs_in, resolved


@pytest.mark.parametrize(
    "written", ["1500000", "1500k", "1.5M", "1.5m", "1.5e6", "1_500_000", 1.5e6]
)
def test_steps_as_people_write_them(written):
    assert parse_steps(written) == 1_500_000


@pytest.mark.parametrize(
    ("agent", "settings", "message"),
    [
        ("dogbt", {}, "did you mean 'dogbot'.*dogbot, puppo"),
        ("dogbot:obz=world", {}, "unknown key 'obz' .did you mean 'obs'"),
        ("dogbot:world", {}, "key=value"),
        ("dogbot:obs=world,obs=camera", {}, "set twice"),
        ("puppo:actions=discrete", {}, "torque, drive"),
        ("dogbot:algo=dqn", {}, "ppo, recurrent-ppo, trpo, sac"),
        ("dogbot:algo=nowhere:Thing", {}, "cannot import.*nowhere"),
        ("dogbot:algo=collections:Counter", {}, "OnPolicyAlgorithm"),
        ("dogbot:algo_kwargs.target_kk=1", {}, "did you mean 'target_kl'"),
        ("dogbot:curiosity=0.1,algo_kwargs.target_kk=1", {}, "did you mean 'target_kl'"),
        ("dogbot:algo_kwargs.seed=1", {}, "each job has its own"),
        ("dogbot:algo_kwargs.n_steps=9", {}, "write rollout="),
        ("dogbot:algo_kwargs.gamma=0.5", {}, "write gamma="),
        ("dogbot:algo_kwargs.tensorboard_log=x", {}, "cannot be set"),
        ('dogbot:algo_kwargs.policy_kwargs={"depth": 3}', {}, "cannot be built.*depth"),
        ("dogbot:algo_kwargs.policy_kwargs={},hidden=9", {}, "hidden would change nothing"),
        ("dogbot:algo_kwargs.target_kl=" + "[" * 5000, {}, "more than 100 lists"),
        *(
            (f"dogbot:algo=trpo,{key}=1", {}, f"{key} would change nothing, because algo=trpo")
            for key in ("clip", "epochs", "entropy")
        ),
        ("dogbot:algo=trpo", {"clip": 0.1}, "clip would change nothing"),
        ("dogbot:algo=stable_baselines3:A2C,batch=8", {}, "takes no such argument"),
        ("dogbot:actions=discrete,log_std=0", {}, "log_std would change nothing"),
        ("dogbot:obs=camera,curiosity=1,network=sb3", {}, "needs network=small"),
        ("dogbot:curiosity_gamma=0.9", {}, "because curiosity is 0"),
        ("dogbot:obs=camera,normalize_obs=false", {}, "pictures are not normalised"),
        ("dogbot:envs=2,rollout=8,batch=17", {}, "at most envs × rollout"),
        ("dogbot:label=A obs=world", {}, "put a comma before obs"),
        ("dogbot", {"jobs": 2, "slurm": True}, "--jobs is for this machine"),
        ("dogbot:gamma=nan", {}, "gamma"),
        ("dogbot:boxes=1000000000", {}, "boxes.*256"),
        ("dogbot:rollout=1000000000", {}, "at most 262144"),
        ("puppo:body=missing.toml", {}, "cannot read .*missing.toml"),
        ("dogbot", {"seeds": 10**6}, "seeds.*1000"),
        ("dogbot", {"seed": -1}, "seed"),
        ("dogbot", {"jobs": 0}, "jobs"),
        ("dogbot", {"steps": "300.000"}, "ambiguous"),
        *(
            ("dogbot", {"steps": bad}, "steps.*300k")
            for bad in (0, -5, "1.5", "lots", "1e99", "nan")
        ),
        (["dogbot:obs=world,boxes=2", "dogbot:boxes=2,obs=world"], {}, "listed twice"),
        ([], {}, "name an agent"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(agent, settings, message, tmp_path):
    with pytest.raises(api.InputError, match=message):
        api.run(agent, out=tmp_path / "out", **settings)
    assert not (tmp_path / "out").exists()


def test_the_command_reports_bad_input_in_a_line(tmp_path):
    (tmp_path / "file").touch()
    (tmp_path / "report.html").write_text("mine")
    assert "not '-5'" in bench("run", "--agent", "dogbot", "--steps", "-5", ok=False, cwd=tmp_path)
    assert "cannot write" in bench(
        "run", "--agent", "dogbot", "--out", tmp_path / "file/x", ok=False
    )
    assert "report.html of its own" in bench(
        "run", "--agent", "dogbot", "--out", tmp_path, ok=False
    )
    assert "not a run folder" in bench("report", tmp_path, ok=False)
    assert "did you mean 'scripted'" in bench("eval", "scriptd", ok=False)
    assert {path.name for path in tmp_path.iterdir()} == {"file", "report.html"}


@pytest.mark.parametrize(
    ("arguments", "last_words"),
    [
        (["--help"], "--version"),
        (["run", "--agent", "puppo:gamma=0.9,mask=tail"], "unknown value to mask"),
        (["run", "--agent", "puppo", "--dry-run"], "Nothing was written"),
    ],
)
def test_help_errors_and_a_dry_run_do_not_wait_for_torch(arguments, last_words, tmp_path):
    command = [sys.executable, "-X", "importtime", BENCH, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert last_words in done.stdout + done.stderr
    assert "cyclopts" in imported
    assert "torch" not in imported


def test_eval_prints_json():
    scores = json.loads(bench("eval", "scripted", "--task", "collect", "--episodes", "2", "--json"))
    assert scores["episodes"] == 2
    assert 30 < scores["score"] < 55
    assert {"success", "resets"} <= scores.keys()


def test_a_study_file_means_what_the_specs_do(tmp_path):
    shutil.copytree(CORGI_DIR, tmp_path / "my dog")
    (tmp_path / "s.toml").write_text(
        'seeds = 5\nsteps = "2M"\nreward = "sparse"\n[slurm]\nminutes = 9\n'
        '[[agents]]\ndog = "dogbot"\nobs = "world"\nanneal = false\nalgo_kwargs.target_kl = 0.1\n'
        '[[agents]]\ndog = "puppo"\nbody = "my dog/body.toml"\nreward = "dense"\nsteps = 3e6\n',
        encoding="utf-8-sig",
        newline="\r\n",
    )
    specs = [
        "dogbot:obs=world,anneal=false,algo_kwargs.target_kl=0.1,reward=sparse",
        "puppo:steps=3M,reward=dense",
    ]
    assert [(a.settings(), a.steps) for a in resolved(config=tmp_path / "s.toml")] == [
        (a.settings(), a.steps) for a in resolved(specs, steps=2e6, reward="sparse")
    ]
    study = make_study(config=tmp_path / "s.toml")
    assert (study.slurm.minutes, study.name) == (9, "s")
    jobs = jobs_in(tmp_path / "out", (), config=tmp_path / "s.toml", seed=10)
    assert [job.config.seed for job in jobs] == [*range(10, 15)] * 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('seedz = 2\nagents = ["dogbot"]', "unknown key 'seedz' .did you mean 'seeds?'"),
        ('[[agents]]\ndog = "puppo"\nlearning_rte = 1', "did you mean 'learning_rate'"),
        ('[[agents]]\ndog = "puppo"\nseeds = 2', "top of the file"),
        ('[agents]\ndog = "puppo"', r"\[\[agents\]\]"),
        ('agents = ["dogbot"]\n[slurm]\npartiton = "a"', "did you mean 'partition'"),
        ('agents = ["dogbot"]\n[slurm]\npartition = "a\\nb"', "partition"),
        pytest.param("a = " + "[" * 9999 + "]" * 9999, "more than 16 deep", id="lists"),
        pytest.param("a = " + "[" * 20 + "]" * 20, "more than 16 deep", id="a few lists"),
        pytest.param("a" + ".a" * 10**5 + " = 1", "more than 16 deep", id="dots"),
        ("agents = [dogbot]", "not valid TOML.*line 1"),
    ],
)
def test_a_bad_study_file_names_the_key(text, message, tmp_path):
    (tmp_path / "s.toml").write_text(text)
    with pytest.raises(api.InputError, match=f"s.toml.*{message}"):
        make_study(config=tmp_path / "s.toml")


@pytest.mark.parametrize("label", ["PPO, lr=0.0015", 'the "best", obs=world', "a, b", '"'])
def test_a_label_in_a_study_file_is_only_a_label(label):
    (agent,) = resolved([{"dog": "dogbot", "label": label, "boxes": 2}])
    assert (agent.label, agent.folder_name) == (label, "dogbot_boxes-2")
    assert resolved(agent.spec)[0].settings() == agent.settings()
    assert agent.asked == {"dog": "dogbot", "label": label, "boxes": 2}


def test_jobs_are_fitted_to_memory_before_anything_starts(tmp_path, monkeypatch):
    machine = SimpleNamespace(total=8 * resources.GB, available=3 * resources.GB)
    monkeypatch.setattr(resources.psutil, "virtual_memory", lambda: machine)
    monkeypatch.setattr(resources.loky, "cpu_count", lambda: 8)
    jobs = jobs_in(tmp_path / "laid out", "puppo:envs=16", seeds=8)
    assert resources.jobs_at_once(jobs, None) == 2
    monkeypatch.setattr(resources.loky, "cpu_count", lambda: 1)  # as under a container's quota
    assert resources.jobs_at_once(jobs, None) == 1
    with pytest.raises(api.InputError, match=r"needs about 60\.\d GB"):
        api.run("dogbot:algo=sac,buffer=100000000", steps="1k", out=tmp_path / "out")
    with pytest.raises(api.InputError, match=r"needs about 18\.\d GB, and this machine has 8\.0"):
        api.run("puppo:envs=512", out=tmp_path / "out")
    with pytest.raises(api.InputError, match=r"8 jobs at once need .* lower --jobs"):
        api.run("puppo:envs=16", seeds=8, jobs=8, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("group", "file"),
    [
        ("0::/job/step", "job/memory.max"),
        ("5:cpu,cpuacct:/job\n4:memory:/job/step", "memory/job/memory.limit_in_bytes"),
    ],
)
def test_a_memory_limit_is_found_in_either_version_of_cgroups(group, file, tmp_path):
    for name, text in (("proc/self/cgroup", group), (f"sys/fs/cgroup/{file}", "12345")):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text + "\n")
    assert resources.memory_limit(tmp_path) == 12345


def test_the_example_study_and_algorithm_are_valid_and_short():
    assert len(resolved(config=ROOT / "examples/world-frame.toml")) == 2
    assert len((ROOT / "examples/shrinking_clip.py").read_text().splitlines()) < 30


def test_long_jobs_go_first(tmp_path, monkeypatch):
    started = []

    def start(folder, test):
        started.append(folder.parent.name)
        return SimpleNamespace(running=False, failure=lambda: None)

    monkeypatch.setattr(local, "Worker", start)
    jobs = jobs_in(tmp_path, ["dogbot", "puppo"], seeds=2)
    assert run_locally(jobs, 4, lambda: None, lambda _: False) == {}
    assert started == ["puppo", "puppo", "dogbot", "dogbot"]


@pytest.mark.parametrize("resumed_at", [50_000, 123_456, 400_000, 777_777])
def test_the_eta_waits_for_new_work_and_then_follows_its_pace(resumed_at, tmp_path, monkeypatch):
    jobs = jobs_in(tmp_path, ["puppo"], seeds=3, steps="800k")
    console, clock = Console(file=io.StringIO()), [0]
    monkeypatch.setattr(progress.time, "monotonic", lambda: clock[0])
    with progress.tracking(jobs, console) as tick:
        for step in (resumed_at, resumed_at + 20_000):
            (jobs[0].folder / records.PROGRESS).write_text(str(step))
            clock[0] += 60
            tick()
    assert ["ETA" in line for line in console.file.getvalue().split("\n")[:2]] == [False, True]
