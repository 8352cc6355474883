"""Whatever happens to a run, repeating the command gives the unbroken result."""

import json
import os
import random
import resource
import shutil
import signal
import time

import psutil
import pytest

from dogbench_harness import api
from dogbench_harness.jobs import worker
from dogbench_harness.store import records
from dogbench_harness.studies.specs import folder_name
from helpers import QUICK, SMALL, bench, made_up_study, outcomes, start_bench, wait_until

DOGBOT = f"dogbot:recipe=shared,steps=12k,{SMALL}"
PUPPO = f"puppo:recipe=shared,steps=8k,envs=4,rollout=250,{SMALL}"
STUDY = ("run", "--agent", DOGBOT, "--agent", PUPPO, "--seeds", "1", *QUICK)
pytestmark = pytest.mark.xdist_group("resume")


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    bench(*STUDY, "--jobs", "1", "--out", folder)
    return folder


@pytest.fixture
def copy(unbroken, tmp_path):
    return shutil.copytree(unbroken, tmp_path / "my étude")


def job(folder, dog):
    return next(folder.glob(f"{dog}*/seed-0"), folder / "none")


def start_until(folder, dog, step, **popen):
    (job(folder, dog) / records.PROGRESS).unlink(missing_ok=True)  # an earlier run's
    process = start_bench(*STUDY, "--jobs", "2", "--out", folder, **popen)
    wait_until(lambda: (records.read_progress(job(folder, dog)) or 0) >= step)
    return process, psutil.Process(process.pid).children(recursive=True)


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.slow
@pytest.mark.processes
def test_kills_at_random_moments_change_nothing(unbroken, tmp_path):
    rng, folder = random.Random(0), tmp_path / "my étude"
    moments = [("dogbot", rng.randint(3_000, 6_000)), *(("puppo", s) for s in (2_000, 5_000))]
    for dog, step in moments:
        process, workers = start_until(folder, dog, step)
        time.sleep(rng.uniform(0, 0.3))
        process.kill()
        process.communicate()
        assert workers
        assert not (job(folder, dog) / records.RESULT).exists()
        wait_until(lambda: all(map(gone, workers)), seconds=20)  # noqa: B023
    earlier = records.read_run(job(folder, "puppo")).curve
    bench(*STUDY, "--jobs", "2", "--out", folder)
    assert outcomes(folder) == outcomes(unbroken)
    # The clock columns would differ had it started again.
    assert records.read_run(job(folder, "puppo")).curve[: len(earlier)] == earlier != []


@pytest.mark.slow
@pytest.mark.processes
def test_ctrl_c_a_second_process_and_a_crashed_worker(unbroken, tmp_path):
    def hear_ctrl_c():
        signal.signal(signal.SIGINT, signal.default_int_handler)

    process, workers = start_until(tmp_path, "dogbot", 4_000, preexec_fn=hear_ctrl_c)
    with pytest.raises(api.InputError, match="another process"):
        api.run("dogbot", out=tmp_path)
    process.send_signal(signal.SIGINT)
    said, _ = process.communicate()
    assert (process.returncode, "Traceback" in said, all(map(gone, workers))) == (130, False, True)

    process, workers = start_until(tmp_path, "puppo", 3_000)
    next(each for each in workers if "puppo" in "".join(each.cmdline())).kill()
    said, _ = process.communicate()
    assert process.returncode == 1
    for text in (said, (tmp_path / "report.html").read_text()):
        assert f"{PUPPO} seed 0 failed: killed by SIGKILL" in text
    assert (job(tmp_path, "dogbot") / records.RESULT).exists()

    bench(*STUDY, "--out", tmp_path)
    assert outcomes(tmp_path) == outcomes(unbroken)


@pytest.mark.slow
@pytest.mark.processes
def test_a_disk_that_fills_up_loses_nothing(unbroken, copy):
    folder = job(copy, "dogbot")
    for name in (records.RESULT, records.CHECKPOINT):
        (folder / name).unlink()
    worker.carry_out(folder, None, lambda: records.read_progress(folder) == 8_000)
    assert records.read_progress(folder) == 8_000
    saved = (folder / records.CHECKPOINT).read_bytes()

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(saved) // 2,) * 2)

    said, _ = start_bench(*STUDY, "--out", copy, preexec_fn=little_room).communicate()
    assert "File too large" in said
    assert "Traceback" not in said
    assert (folder / records.CHECKPOINT).read_bytes() == saved
    assert not list(copy.rglob("*.partial"))
    bench(*STUDY, "--out", copy)
    assert outcomes(copy) == outcomes(unbroken)


def test_damaged_files_are_rebuilt(unbroken, copy):
    (job(copy, "dogbot") / records.RESULT).unlink()
    os.truncate(job(copy, "dogbot") / records.CHECKPOINT, 5000)
    os.truncate(job(copy, "puppo") / records.CURVE, 200)
    said = bench(*STUDY, "--out", copy)
    assert "starting again from step 0" in said
    assert "curve.csv is damaged" in said
    assert outcomes(copy) == outcomes(unbroken)


@pytest.mark.parametrize("name", ["policy.json", "policy.safetensors", "result.json"])
def test_a_damaged_policy_or_result_is_rebuilt(name, unbroken, copy):
    os.truncate(job(copy, "dogbot") / name, 100)
    assert f"{name} is damaged" in bench(*STUDY, "--out", copy)
    assert outcomes(copy) == outcomes(unbroken)
    assert api.evaluate(job(copy, "dogbot"), episodes=1)["episodes"] == 1


def test_a_damaged_curve_is_rebuilt_as_the_budget_grows(tmp_path):
    spec, quick = f"dogbot:{SMALL}", {"seeds": 1, "eval_episodes": 1, "test_episodes": 1}
    api.run(spec, steps="1k", out=tmp_path, **quick)
    os.truncate(job(tmp_path, "dogbot") / records.CURVE, 200)
    with pytest.raises(api.InputError, match="needs at least 1024"):
        api.run(spec, steps=500, out=tmp_path)
    api.run(spec, steps=1500, out=tmp_path)
    steps = records.read_run(job(tmp_path, "dogbot")).column("step")
    assert steps.tolist() == [0, 256, 512, 768, 1024, 1280, 1536]


def test_with_no_checkpoint_a_damaged_curve_is_refused_and_nothing_is_touched(copy):
    folder = job(copy, "dogbot")
    (folder / records.CHECKPOINT).unlink()
    (curve := folder / records.CURVE).write_text(curve.read_text().replace(",", ";"))
    before = {path: path.read_bytes() for path in copy.rglob("*") if path.is_file()}
    with pytest.raises(api.InputError, match=r"between commas.*nothing was changed"):
        api.run([DOGBOT, PUPPO], out=copy, seeds=2)
    assert {path: path.read_bytes() for path in copy.rglob("*") if path.is_file()} == before


def test_a_study_is_extended_but_never_changed(copy):
    settings = {"out": copy, "eval_episodes": 1, "test_episodes": 1, "seeds": 1, "quiet": True}
    with pytest.raises(api.InputError, match=r"task is reach there, and collect here"):
        api.run(DOGBOT, task="collect", **settings)
    with pytest.raises(api.InputError, match=r"threshold is 0.9 there, and 0.8 here"):
        api.run("dogbot", threshold=0.8, **settings)
    for weights in job(copy, "dogbot").glob("*.safetensors"):  # as a user short of space does
        weights.unlink()
    stamp = (job(copy, "dogbot") / records.CURVE).stat().st_mtime_ns
    summary = api.run([DOGBOT, "dogbot:steps=2k"], **settings | {"seeds": 2})
    assert {spec: len(agent["seeds"]) for spec, agent in summary["agents"].items()} == {
        DOGBOT: 2,
        PUPPO: 1,
        "dogbot:steps=2k": 2,
    }
    first, second = (records.read_run(copy / folder_name(DOGBOT) / f"seed-{k}") for k in (0, 1))
    assert (first.folder / records.CURVE).stat().st_mtime_ns == stamp
    assert (first.column("eval_return") != second.column("eval_return")).all()


def test_a_run_records_itself_and_eval_repeats_its_test(unbroken):
    folder = job(unbroken, "dogbot")
    run = records.read_run(folder)
    assert run.config.provenance.command.startswith(f"bench run --agent {DOGBOT}")
    assert {"torch", "pybullet", "dogbench"} <= run.config.provenance.versions.keys()
    scores = json.loads(bench("eval", folder, "--episodes", "1", "--json"))
    assert scores == {"policy": str(folder), **vars(run.result.test)}
    assert not (unbroken / "wandb").exists()


@pytest.mark.slow
def test_a_larger_budget_continues_a_run_as_if_from_scratch(tmp_path):
    spec, quick = (
        "dogbot:arena_size=20,envs=8,rollout=8,hold=1",
        {"eval_episodes": 4, "test_episodes": 1, "quiet": True},
    )
    folder, seed = tmp_path / "grown", tmp_path / "grown" / folder_name(spec) / "seed-0"
    api.run(spec, seeds=1, steps=1100, out=folder, **quick)
    *regular, last = records.read_run(seed).curve
    api.run(spec, steps=1700, out=folder, quiet=True)
    api.run(spec, seeds=1, steps=1700, out=tmp_path / "fresh", **quick)
    assert outcomes(folder) == outcomes(tmp_path / "fresh")
    assert records.read_run(seed).curve[: len(regular)] == regular  # clocks included
    assert last.step not in records.read_run(seed).column("step")

    before = outcomes(folder)
    api.run(spec, out=folder, quiet=True)
    with pytest.raises(api.InputError, match="a run can only go on"):
        api.run(spec, steps=1100, out=folder)
    (seed / records.CHECKPOINT).unlink()
    with pytest.raises(api.InputError, match=r"no checkpoint.safetensors to go on from"):
        api.run(spec, steps=9000, out=folder)
    assert outcomes(folder) == before


def test_a_run_whose_learning_rate_follows_its_budget_cannot_grow(tmp_path):
    made_up_study(tmp_path / "a", {"dogbot": [[0, 1, 1]]}, anneal=True)
    with pytest.raises(api.InputError, match=r"steps is 4000 there, and 8000 here.*anneal=true"):
        api.run("dogbot", steps=8000, out=tmp_path / "a")


@pytest.mark.slow
def test_with_no_budget_a_job_stops_well_past_its_crossing(tmp_path):
    summary = api.run("dogbot", seeds=1, test_episodes=1, arena_size=20, out=tmp_path, quiet=True)
    run = records.read_run(tmp_path / "dogbot/seed-0")
    assert summary["agents"]["dogbot"]["seeds"][0]["steps_to_threshold"] == round(run.crossing)
    assert max(50_000, 1.8 * run.crossing) <= run.curve[-1].step < 200_000
    assert len(set(run.column("scripted_return"))) == len(run.curve)
