"""What several test files share."""

import csv
import io
import os
import subprocess
import sys
import time
from contextlib import chdir, redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path
from unittest import mock
from xml.etree import ElementTree

import numpy as np
import onnxruntime
import pytest

from dogbench.options import Options
from dogbench.settings import InputError
from dogbench.storage import write_json
from dogbench.world import Episode, World
from dogbench_baselines.evaluation.episodes import Scores
from dogbench_baselines.sb3.learner import Learner
from dogbench_harness import cli
from dogbench_harness.jobs import local, worker
from dogbench_harness.jobs.layout import laid_out, lay_out
from dogbench_harness.store import records
from dogbench_harness.studies.study import make_study
from dogbench_urdf import CORGI_URDF

ROOT = Path(__file__).resolve().parents[1]
BENCH = str(Path(sys.executable).with_name("bench"))
QUICK = ("--eval-episodes", "1", "--test-episodes", "1")
"""For tests of the harness, which do not need to measure anything."""
SMALL = "arena_size=10"
"""Likewise: a dog that wanders soon leaves this arena, which ends the episode."""


def bench(*arguments, ok=True, cwd=None, env=None):
    """Run the command, in this process unless the test is marked `processes` or gives `env`."""
    arguments, variables = list(map(str, arguments)), {"COLUMNS": "200"} | (env or {})
    if env or local.run_locally is not run_in_process:
        done = subprocess.run(
            [BENCH, *arguments],
            capture_output=True,
            text=True,
            stdin=subprocess.DEVNULL,
            cwd=cwd,
            env=os.environ | variables,
            timeout=400,
        )
        status, said = done.returncode, done.stdout + done.stderr
    else:
        with mock.patch.dict(os.environ, variables), chdir(cwd or "."):
            status, said = _main(arguments)
    assert (status == 0) == ok, said
    assert "Traceback" not in said
    return said


def _main(arguments):
    output, status = io.TextIOWrapper(io.BytesIO(), "utf-8"), 0
    with (
        mock.patch.object(sys, "argv", ["bench", *arguments]),
        mock.patch.object(sys, "path", list(sys.path)),
        redirect_stdout(output),
        redirect_stderr(output),
    ):
        try:
            cli.main()
        except SystemExit as end:
            status = end.code or 0
            print(status if isinstance(status, str) else "")
    output.seek(0)
    return status, output.read()


def run_in_process(jobs, at_once, tick, give_up):
    """Stands in for `local.run_locally`, which spends seconds importing torch for each job."""
    failures, asked_at = {}, 0.0

    def pausing(job):
        """A job asks before every decision, and `give_up` reads files, so that is throttled."""
        nonlocal asked_at
        if time.monotonic() < asked_at + 0.2:
            return False
        asked_at = time.monotonic()
        return give_up(job)

    for job in jobs:
        try:
            worker.carry_out(job.folder, job.extra_test, partial(pausing, job))
        except InputError as error:
            worker.record_failure(job.folder, str(error))
            failures[job.result_file] = str(error)
        tick()
    return failures


def render_nothing(draw, kinds=("png", "svg"), for_print=False):
    """Stands in for `style.render`. Its files are not text, so no check of a figure can pass."""
    return dict.fromkeys(kinds, b"\xff")


def resolved(agents=(), config=None, **settings):
    """The agents of a new study."""
    layout = lay_out(make_study(agents, config, **settings), Path("no such folder"))
    return [each.agent for each in layout.agents]


def jobs_in(folder, agents, say=print, **settings):
    """Lay a study out, and train nothing."""
    with laid_out({folder: make_study(agents, **settings)}, say) as jobs:
        return jobs


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def start_bench(*arguments, **popen):
    command = [BENCH, *map(str, arguments)]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **popen
    )


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)


def make_world(dog, count=1, seed=0, **options):
    world = World(Options.parse({"dog": dog, **options}), count)
    for index in range(count):
        world.reset(index, Episode(seed + index))
    return world


def hold(world, action, steps):
    for _ in range(steps):
        outcome = world.step(np.tile(action, (world.count, 1)))
    return outcome


def altered_corgi(folder, change):
    tree = ElementTree.parse(CORGI_URDF)
    change(tree.getroot())
    folder.mkdir(parents=True, exist_ok=True)
    tree.write(folder / "robot.urdf")
    return folder / "robot.urdf"


def is_pink(image):
    red, green, blue = np.moveaxis(image.astype(int), -1, 0)
    return (red > green + 60) & (blue > green + 40)


def learner_for(spec, seed=0, budget=1_000_000):
    (agent,) = resolved(spec)
    return Learner(agent.options, agent.recipe, seed, budget)


def outcomes(study):
    """By job: everything that a run must reproduce, which is all but the clocks."""
    found = {}
    for path in sorted(study.glob("*/seed-*")):
        with (path / "curve.csv").open() as file:
            rows = [
                {k: v for k, v in r.items() if "seconds" not in k} for r in csv.DictReader(file)
            ]
        files = [
            (path / name).read_bytes()
            for name in ("policy.safetensors", "result.json", "train.csv")
        ]
        found[path.relative_to(study).as_posix()] = rows, files
    assert found
    return found


def made_up_study(folder, curves, **settings):
    """A finished run folder with made-up curves: {spec: [successes of each seed]}."""
    folder.mkdir(parents=True)
    settings = {"steps": 4000, "recipe": "shared"} | settings
    for spec, seeds in curves.items():
        jobs = jobs_in(folder, spec, seeds=len(seeds), **settings)
        for job, successes in zip(jobs, seeds, strict=True):
            curve = [
                records.Point(
                    step=1000 * index,
                    seconds=index,
                    train_return=None,
                    eval_return=10 * success,
                    eval_success=success,
                    eval_episodes=20,
                    scripted_return=12.0,
                    idle_return=-1.25,
                    wall_seconds=index,
                )
                for index, success in enumerate(successes)
            ]
            records.write_curve(job.folder, curve)
            scores = Scores(
                100,
                successes[-1],
                10 * successes[-1],
                90,
                1,
                *((8.0, 0.9) if successes[-1] else (None, None)),
            )
            result = records.Result(
                steps=curve[-1].step,
                points=len(curve),
                test=scores,
                scripted_test=Scores(100, 1.0, 12.0, 100, 0, 6.0, 0.95),
                scripted_curve=Scores(20, 1.0, 12.0, 20, 0, 6.0, 0.95),
            )
            write_json(job.folder / records.RESULT, result.model_dump(mode="json"))
    return folder


def assert_same_actions(model, policy, steps=30):
    """On three dogs' real observations, and on some so far out that normalising clips them."""
    session, world = onnxruntime.InferenceSession(model), World(policy.options, 3)
    for dog in range(3):
        world.reset(dog, Episode(dog))
    inputs = {i.name: np.zeros((3, *i.shape[1:]), np.float32) for i in session.get_inputs()}
    seen = []
    for step in range(steps):
        observation = world.observe()
        if step % 10 == 9 and policy.options.obs != "camera":
            observation *= 100
        seen.append(policy.act(observation, np.full(3, step == 0)))
        inputs |= observation if isinstance(observation, dict) else {"observation": observation}
        action, *memory = session.run(None, inputs)
        assert action == pytest.approx(seen[-1], abs=1e-4)
        inputs |= dict(zip(["memory"], memory, strict=False))
        world.step(seen[-1])
    assert np.ptp(seen) > 0.01
    assert len(session.run(None, {name: value[:1] for name, value in inputs.items()})[0]) == 1
    world.close()
    return np.array(seen)
