"""Ratios to a peer, to PyBullet's limit and to smaller inputs, each with its target."""

import gc
import importlib.util
import itertools
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any
from unittest import mock

import gymnasium
import loky
import numpy as np

from dogbench.bullet import pybullet, silenced
from dogbench.sensors.camera import AGENT_CAMERA, Stage
from dogbench.vector_env import DogVectorEnv
from dogbench_baselines.evaluation.episodes import evaluate, evaluation_world
from dogbench_baselines.sb3.learner import Learner
from dogbench_baselines.sb3.loop import Loop
from dogbench_baselines.sb3.torch_settings import configure_torch
from dogbench_baselines.seeding import curve_seeds
from dogbench_harness import api
from dogbench_harness.report.tables import Table
from dogbench_harness.speed.timing import Timer, medians, stepping, timed
from dogbench_harness.studies import convergence, schedule
from dogbench_harness.studies.agents import STEP_CAP
from dogbench_harness.studies.resolution import resolve
from dogbench_harness.studies.study import EvaluationSettings, make_study

_BASELINE_FACTOR = 5


@dataclass(frozen=True)
class _Row:
    name: str
    detail: str
    ratio: float | None
    target: float
    at_most: bool = False
    style: str = "{:.1f}×"

    def cells(self) -> list[str]:
        target = f"{'≤' if self.at_most else '≥'} {self.style.format(self.target)}"
        if self.ratio is None:
            return [self.name, self.detail, "–", target, "–"]
        met = self.ratio <= self.target if self.at_most else self.ratio >= self.target
        return [
            self.name,
            self.detail,
            self.style.format(self.ratio),
            target,
            "yes" if met else "NO",
        ]


def _limit(moving: Timer, dog_steps: int) -> Timer:
    """The time inside `stepSimulation` alone, over the very same motion."""
    simulate = pybullet.stepSimulation

    def timer() -> float:
        spent = 0.0

        def clocked(client: int) -> None:
            nonlocal spent
            started = time.perf_counter()
            simulate(client)
            spent += time.perf_counter() - started

        with mock.patch.object(pybullet, "stepSimulation", clocked):
            moving()
        return spent / dog_steps

    return timer


def _plain_camera(env: DogVectorEnv) -> Timer:
    world = env.world
    stage = Stage(world.body.model, world.arena.ground())

    def timer() -> float:
        spent = 0.0
        for scene in [world.scene(dog) for dog in range(world.count)] * 10:
            stage.arrange(scene)
            spent += timed(partial(stage.expose, scene, AGENT_CAMERA))
        return spent / world.count / 10

    return timer


def _learner(dog: str, recipe: str = "default") -> Learner:
    agent = resolve(make_study(dog, recipe=recipe).agents[0], {}).agent
    return Learner(agent.options, agent.recipe, seed=0, budget=STEP_CAP)


def _training(learner: Learner, steps: int) -> Timer:
    def timer() -> float:
        loop, first = Loop(learner), learner.steps
        loop.train_to(first + steps)
        return loop.wall_seconds / (learner.steps - first)

    return timer


def _peer() -> dict[str, Timer]:
    if not importlib.util.find_spec("pybullet_envs_gymnasium"):
        return {}
    with silenced():
        env = gymnasium.make("pybullet_envs_gymnasium:AntBulletEnv-v0")
        env.reset(seed=0)
    return {"peer": stepping(env, 1, 1500)}


def _stepping_rows() -> Iterator[_Row]:
    puppo = stepping(DogVectorEnv(16, dog="puppo"), 16, 200)
    seeing = DogVectorEnv(16, dog="dogbot", obs="camera")
    times = medians(
        {
            **_peer(),
            "puppo": puppo,
            "limit": _limit(puppo, 16 * 200),
            "training": _training(_learner("puppo", "shared"), 4000),
            "dogbot": stepping(DogVectorEnv(256, dog="dogbot"), 256, 2000),
            "camera": stepping(seeing, 16, 40),
            "plain camera": _plain_camera(seeing),
        }
    )
    for name, ours, theirs, target, style in (
        ("Puppo, batch of 16, against the peer", "puppo", "peer", 2, "{:.2f}×"),
        ("Puppo, batch of 16, against the limit", "puppo", "limit", 0.75, "{:.1%}"),
        ("Puppo, training loop, against the limit", "training", "limit", 0.6, "{:.1%}"),
        ("DogBot, batch of 256, against the peer", "dogbot", "peer", 500, "{:.0f}×"),
        ("camera step against plain getCameraImage", "camera", "plain camera", 3, "{:.1f}×"),
    ):
        if theirs in times:
            detail = f"{times[ours]:.4g} µs against {times[theirs]:.4g}"
            yield _Row(name, detail, times[theirs] / times[ours], target, style=style)
        else:
            yield _Row(
                name, f'{times[ours]:.4g} µs; pip install ".[speed]" for the peer', None, target
            )


def _batch_row(dog: str, count: int, steps: int) -> _Row:
    gc.collect()  # the earlier rows' simulators
    timers = {str(n): stepping(DogVectorEnv(n, dog=dog), n, steps) for n in (count, 10 * count)}
    few, many = medians(timers).values()
    name = f"{dog}, time for ten times the batch"
    return _Row(name, f"{count} and {10 * count} dogs", 10 * many / few, 11, at_most=True)


def _course_row(dog: str, count: int, steps: int, target: float) -> _Row:
    gc.collect()
    batches = {task: DogVectorEnv(count, dog=dog, task=task) for task in ("obstacles", "reach")}
    among, plain = medians(
        {task: stepping(e, count, steps) for task, e in batches.items()}
    ).values()
    name, detail = (
        f"{dog}, batch of {count}, with props and rays",
        f"{among:.4g} µs against {plain:.4g}",
    )
    return _Row(name, detail, among / plain, target, at_most=True, style="{:.2f}×")


def _steps_row(dog: str, steps: int = 6000) -> _Row:
    gc.collect()
    with closing(_learner(dog)) as learner:
        learner.update()
        short, long = _training(learner, steps)(), _training(learner, 10 * steps)()
    name = f"{dog}, time for ten times the steps"
    return _Row(name, f"{steps} and {10 * steps} steps", 10 * long / short, 11, at_most=True)


def _single_row() -> _Row:
    ours, theirs = medians(
        {
            name: stepping(gymnasium.make(name), 1, 5000)
            for name in ("dogbench:DogBot-v0", "Pendulum-v1")
        }
    ).values()
    detail = f"{ours:.3g} µs against {theirs:.3g}"
    return _Row("one DogBot, time against Pendulum-v1's", detail, ours / theirs, 5, at_most=True)


def _parallel_row() -> _Row:
    name = "two jobs on two cores against one job"
    if loky.cpu_count() < 2:
        return _Row(name, "this machine has one core", None, 1.8)
    short: dict[str, Any] = {"steps": 40_000, "eval_episodes": 1, "test_episodes": 1, "quiet": True}
    seconds = []
    for jobs in (1, 2):
        with tempfile.TemporaryDirectory() as out:
            seconds.append(
                timed(partial(api.run, "puppo", seeds=jobs, jobs=jobs, out=out, **short))
            )
    detail = f"{seconds[1]:.1f} s for two, {seconds[0]:.1f} s for one"
    return _Row(name, detail, 2 * seconds[0] / seconds[1], 1.8, style="{:.2f}×")


def _race(dog: str, recipe: str, limit: float) -> tuple[float, bool]:
    """Seconds of training until it converges, or until `limit`."""
    evaluation, successes, clock = EvaluationSettings(), [], []
    cutoff = convergence.failures_that_decide(evaluation.eval_episodes, evaluation.threshold)
    with (
        closing(_learner(dog, recipe)) as learner,
        closing(evaluation_world(learner.options, evaluation.eval_episodes)) as world,
    ):
        loop = Loop(learner)
        points = schedule.evaluation_steps(learner.recipe.steps_per_update)
        for point in itertools.takewhile(lambda step: step <= STEP_CAP, points):
            loop.train_to(point)
            clock.append(loop.wall_seconds)
            seeds = curve_seeds(0, point, evaluation.eval_episodes)
            successes.append(evaluate(learner.policy(), world, seeds, cutoff).success)
            if (index := convergence.first_crossing(successes, evaluation.threshold)) is not None:
                return clock[index], True
            if clock[-1] >= limit and successes[-1] < evaluation.threshold:
                break
    return clock[-1], False


def _baseline_row(dog: str) -> _Row:
    name = f"{dog}, seconds to 90% against SB3's defaults"
    ours, got_there = _race(dog, "default", limit=np.inf)
    if not got_there:
        return _Row(name, "the default recipe did not get there", 0.0, _BASELINE_FACTOR)
    theirs, got_there = _race(dog, "sb3", limit=_BASELINE_FACTOR * ours)
    detail = f"{ours:.1f} s against {theirs:.1f}" + ("" if got_there else ", stopped short of 90%")
    return _Row(name, detail, theirs / ours, _BASELINE_FACTOR)


def table(baseline: bool) -> Table:
    configure_torch()
    rows = [*_stepping_rows(), _batch_row("dogbot", 256, 200), _batch_row("puppo", 4, 40)]
    rows += [_course_row("dogbot", 256, 300, 5), _course_row("puppo", 16, 100, 1.5)]
    rows += [_single_row(), _steps_row("dogbot"), _steps_row("puppo"), _parallel_row()]
    rows += [_baseline_row(dog) for dog in ("dogbot", "puppo") if baseline]
    header = ("measure", "times", "ratio", "target", "met")
    return Table("Ratios", header, [row.cells() for row in rows])
