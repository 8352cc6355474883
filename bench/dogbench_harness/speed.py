"""`bench speed`: ratios measured side by side. docs/performance.md gives the method."""

import gc
import importlib.util
import itertools
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from statistics import median
from typing import Any
from unittest import mock

import gymnasium
import numpy as np

from dogbench.bullet import pybullet, silenced
from dogbench.options import Options
from dogbench.sensors.camera import AGENT_CAMERA, Stage
from dogbench.vector_env import DogVectorEnv
from dogbench_baselines.evaluation.episodes import evaluate, evaluation_world
from dogbench_baselines.learning.learner import Learner
from dogbench_baselines.learning.loop import Loop
from dogbench_baselines.networks.torch_settings import configure_torch
from dogbench_baselines.recipes import make_recipe
from dogbench_baselines.seeding import curve_seeds
from dogbench_harness import api
from dogbench_harness.console import make_console
from dogbench_harness.jobs import local
from dogbench_harness.report.tables import Table
from dogbench_harness.store import records
from dogbench_harness.studies import convergence, schedule
from dogbench_harness.studies.agents import STEP_CAP
from dogbench_harness.studies.study import EvaluationSettings

_ROUNDS = 7
_BASELINE_FACTOR = 5
Timer = Callable[[], float]
"""Does some work, and returns the seconds it took for each step of one dog."""


@dataclass(frozen=True)
class Row:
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


def _timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _stepping(env: Any, dogs: int, steps: int) -> Timer:
    """Under an untrained policy's noise, resets included, the same episodes every time."""
    shape = (steps, *env.action_space.shape)
    actions = np.random.default_rng(0).normal(0, 0.5, shape).clip(-1, 1).astype(np.float32)

    def work() -> None:
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if not isinstance(env, DogVectorEnv) and (terminated or truncated):
                env.reset()

    def timer() -> float:
        env.reset(seed=0)
        return _timed(work) / steps / dogs

    return timer


def _limit(stepping: Timer, dog_steps: int) -> Timer:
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
            stepping()
        return spent / dog_steps

    return timer


def _plain_camera(env: DogVectorEnv) -> Timer:
    world = env.world
    stage = Stage(world.body.model, world.arena.ground())

    def timer() -> float:
        spent = 0.0
        for shot in [world.shot(dog) for dog in range(world.count)] * 10:
            stage.arrange(shot)
            spent += _timed(partial(stage.expose, shot, AGENT_CAMERA))
        return spent / world.count / 10

    return timer


def _learner(dog: str, recipe: str = "default") -> Learner:
    options = Options.parse({"dog": dog})
    settings = make_recipe(options, recipe=recipe)
    return Learner(options, settings, seed=0, budget=STEP_CAP)


def _training(learner: Learner, steps: int) -> Timer:
    def timer() -> float:
        loop, first = Loop(learner), learner.steps
        loop.train_to(first + steps)
        return loop.wall_seconds / (learner.steps - first)

    return timer


def _medians(timers: Mapping[str, Timer]) -> dict[str, float]:
    """In microseconds. Taking turns spreads any drift of the machine over all of them."""
    rounds = [{name: timer() for name, timer in timers.items()} for _ in range(_ROUNDS + 1)]
    return {name: median(times[name] for times in rounds[1:]) * 1e6 for name in timers}


def _peer() -> dict[str, Timer]:
    if not importlib.util.find_spec("pybullet_envs_gymnasium"):
        return {}
    with silenced():
        env = gymnasium.make("pybullet_envs_gymnasium:AntBulletEnv-v0")
        env.reset(seed=0)
    return {"peer": _stepping(env, 1, 1500)}


def _stepping_rows() -> Iterator[Row]:
    puppo = _stepping(DogVectorEnv(16, dog="puppo"), 16, 200)
    seeing = DogVectorEnv(16, dog="dogbot", obs="camera")
    times = _medians(
        {
            **_peer(),
            "puppo": puppo,
            "limit": _limit(puppo, 16 * 200),
            "training": _training(_learner("puppo", "shared"), 4000),
            "dogbot": _stepping(DogVectorEnv(256, dog="dogbot"), 256, 2000),
            "camera": _stepping(seeing, 16, 40),
            "plain camera": _plain_camera(seeing),
        }
    )
    for name, ours, theirs, target, style in (
        ("Puppo, batch of 16, against the peer", "puppo", "peer", 2, "{:.2f}×"),
        ("Puppo, batch of 16, against the limit", "puppo", "limit", 0.75, "{:.1%}"),
        ("Puppo, training loop, against the limit", "training", "limit", 0.55, "{:.1%}"),
        ("DogBot, batch of 256, against the peer", "dogbot", "peer", 500, "{:.0f}×"),
        ("camera step against plain getCameraImage", "camera", "plain camera", 3, "{:.1f}×"),
    ):
        if theirs in times:
            detail = f"{times[ours]:.4g} µs against {times[theirs]:.4g}"
            yield Row(name, detail, times[theirs] / times[ours], target, style=style)
        else:
            yield Row(
                name, f'{times[ours]:.4g} µs; pip install ".[speed]" for the peer', None, target
            )


def _batch_row(dog: str, count: int, steps: int) -> Row:
    gc.collect()  # the earlier rows' simulators
    timers = {str(n): _stepping(DogVectorEnv(n, dog=dog), n, steps) for n in (count, 10 * count)}
    few, many = _medians(timers).values()
    name = f"{dog}, time for ten times the batch"
    return Row(name, f"{count} and {10 * count} dogs", 10 * many / few, 11, at_most=True)


def _steps_row(dog: str, steps: int = 6000) -> Row:
    gc.collect()
    with closing(_learner(dog)) as learner:
        learner.update()
        short, long = _training(learner, steps)(), _training(learner, 10 * steps)()
    name = f"{dog}, time for ten times the steps"
    return Row(name, f"{steps} and {10 * steps} steps", 10 * long / short, 11, at_most=True)


def _single_row() -> Row:
    ours, theirs = _medians(
        {
            name: _stepping(gymnasium.make(name), 1, 5000)
            for name in ("dogbench:DogBot-v0", "Pendulum-v1")
        }
    ).values()
    detail = f"{ours:.3g} µs against {theirs:.3g}"
    return Row("one DogBot, time against Pendulum-v1's", detail, ours / theirs, 5, at_most=True)


def _parallel_row() -> Row:
    name = "two jobs on two cores against one job"
    if local.available_cores() < 2:
        return Row(name, "this machine has one core", None, 1.8)
    short: dict[str, Any] = {"steps": 40_000, "eval_episodes": 1, "test_episodes": 1, "quiet": True}
    seconds = []
    for jobs in (1, 2):
        with tempfile.TemporaryDirectory() as out:
            seconds.append(
                _timed(partial(api.run, "puppo", seeds=jobs, jobs=jobs, out=out, **short))
            )
    detail = f"{seconds[1]:.1f} s for two, {seconds[0]:.1f} s for one"
    return Row(name, detail, 2 * seconds[0] / seconds[1], 1.8, style="{:.2f}×")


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


def _baseline_row(dog: str) -> Row:
    name = f"{dog}, seconds to 90% against SB3's defaults"
    ours, got_there = _race(dog, "default", limit=np.inf)
    if not got_there:
        return Row(name, "the default recipe did not get there", 0.0, _BASELINE_FACTOR)
    theirs, got_there = _race(dog, "sb3", limit=_BASELINE_FACTOR * ours)
    detail = f"{ours:.1f} s against {theirs:.1f}" + ("" if got_there else ", stopped short of 90%")
    return Row(name, detail, theirs / ours, _BASELINE_FACTOR)


def measure(baseline: bool) -> None:
    configure_torch()
    console = make_console()
    with console.status("Measuring; this takes about two minutes, or ten with --baseline"):
        rows = [*_stepping_rows(), _batch_row("dogbot", 256, 200), _batch_row("puppo", 4, 40)]
        rows += [_single_row(), _steps_row("dogbot"), _steps_row("puppo"), _parallel_row()]
        rows += [_baseline_row(dog) for dog in ("dogbot", "puppo") if baseline]
    header = ("measure", "times", "ratio", "target", "met")
    Table(records.describe_machine(), header, [row.cells() for row in rows]).show(console)
