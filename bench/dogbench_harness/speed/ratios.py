"""Ratios to a peer, to PyBullet's limit and to smaller inputs, each with its target."""

import gc
import importlib.util
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from typing import Any
from unittest import mock

import gymnasium
import loky

from dogbench.bullet import pybullet, silenced
from dogbench.sensors.camera import AGENT_CAMERA, Stage
from dogbench.vector_env import DogVectorEnv
from dogbench_baselines.sb3.learner import Learner
from dogbench_baselines.sb3.loop import Loop
from dogbench_baselines.sb3.torch_settings import configure_torch
from dogbench_harness import api
from dogbench_harness.analysis.verdicts import times
from dogbench_harness.report.tables import NOTHING, Table
from dogbench_harness.speed.timing import Timer, medians, microseconds, step_timer, timed
from dogbench_harness.studies.agents import STEP_CAP
from dogbench_harness.studies.convergence import THRESHOLD
from dogbench_harness.studies.resolution import resolve
from dogbench_harness.studies.study import make_study

_BASELINE_FACTOR = 5
"""How many times sooner than with SB3's defaults a dog should converge, in seconds."""
Row = list[str]


def _row(name: str, detail: str, ratio: float | None, target: float, at_most: bool = False) -> Row:
    show = "{:.1%}".format if target < 1 else times
    wanted = f"{'≤' if at_most else '≥'} {show(target)}"
    if ratio is None:
        return [name, detail, NOTHING, wanted, NOTHING]
    met = ratio <= target if at_most else ratio >= target
    return [name, detail, show(ratio), wanted, "yes" if met else "NO"]


def _against(ours: float, theirs: float) -> str:
    return f"{microseconds(ours)} µs against {microseconds(theirs)}"


def _limit(moving: Timer, dog_steps: int) -> Timer:
    """A timer of only the time that `moving` spends inside PyBullet's `stepSimulation`."""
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
    """A timer of PyBullet's own `getCameraImage`, on the scenes of these environments."""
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
    """A timer of PyBullet's Ant, if it is installed."""
    if not importlib.util.find_spec("pybullet_envs_gymnasium"):
        return {}
    with silenced():
        env = gymnasium.make("pybullet_envs_gymnasium:AntBulletEnv-v0")
        env.reset(seed=0)
    return {"peer": step_timer(env, 1500)}


def _stepping_rows() -> Iterator[Row]:
    puppo = step_timer(DogVectorEnv(16, dog="puppo"), 200)
    seeing = DogVectorEnv(16, dog="dogbot", obs="camera")
    timers = {
        "puppo": puppo,
        "limit": _limit(puppo, 16 * 200),
        "training": _training(_learner("puppo", "shared"), 4000),
        "dogbot": step_timer(DogVectorEnv(256, dog="dogbot"), 2000),
        "camera": step_timer(seeing, 40),
        "plain camera": _plain_camera(seeing),
    }
    costs = medians(_peer() | timers)
    for name, ours, theirs, target in (
        ("Puppo, batch of 16, against the peer", "puppo", "peer", 2),
        ("Puppo, batch of 16, against the limit", "puppo", "limit", 0.75),
        ("Puppo, training loop, against the limit", "training", "limit", 0.6),
        ("DogBot, batch of 256, against the peer", "dogbot", "peer", 500),
        ("camera step against plain getCameraImage", "camera", "plain camera", 3),
    ):
        cost = costs[ours]
        if theirs in costs:
            yield _row(name, _against(cost, costs[theirs]), costs[theirs] / cost, target)
        else:
            detail = f'{microseconds(cost)} µs; pip install ".[speed]" for the peer'
            yield _row(name, detail, None, target)


def _step_costs(envs: list[Any], steps: int) -> list[float]:
    gc.collect()  # the earlier rows' simulators
    return list(medians({str(i): step_timer(env, steps) for i, env in enumerate(envs)}).values())


def _batch_row(dog: str, count: int, steps: int) -> Row:
    few, many = _step_costs([DogVectorEnv(n, dog=dog) for n in (count, 10 * count)], steps)
    name = f"{dog}, time for ten times the batch"
    return _row(name, f"{count} and {10 * count} dogs", 10 * many / few, 11, at_most=True)


def _course_row(dog: str, count: int, steps: int, target: float) -> Row:
    envs = [DogVectorEnv(count, dog=dog, task=task) for task in ("obstacles", "reach")]
    among, plain = _step_costs(envs, steps)
    name = f"{dog}, batch of {count}, with props and rays"
    return _row(name, _against(among, plain), among / plain, target, at_most=True)


def _steps_row(dog: str, steps: int = 6000) -> Row:
    gc.collect()
    with closing(_learner(dog)) as learner:
        learner.update()
        short, long = _training(learner, steps)(), _training(learner, 10 * steps)()
    name = f"{dog}, time for ten times the steps"
    return _row(name, f"{steps} and {10 * steps} steps", 10 * long / short, 11, at_most=True)


def _single_row() -> Row:
    envs = [gymnasium.make("dogbench:DogBot-v0"), gymnasium.make("Pendulum-v1")]
    ours, theirs = _step_costs(envs, 5000)
    name = "one DogBot, time against Pendulum-v1's"
    return _row(name, _against(ours, theirs), ours / theirs, 5, at_most=True)


def _parallel_row() -> Row:
    name = "two jobs on two cores against one job"
    if loky.cpu_count() < 2:
        return _row(name, "this machine has one core", None, 1.8)
    run = partial(api.run, "puppo", steps=40_000, eval_episodes=1, test_episodes=1, quiet=True)
    with tempfile.TemporaryDirectory() as out:
        one, two = (timed(partial(run, seeds=n, jobs=n, out=f"{out}/{n}")) for n in (1, 2))
    return _row(name, f"{two:.1f} s for two, {one:.1f} s for one", 2 * one / two, 1.8)


def _train_one_seed(spec: str, out: str, steps: int | None = None) -> Any:
    """Run or resume an ordinary job, and return its summary."""
    summary = api.run(spec, seeds=1, steps=steps, test_episodes=1, out=out, quiet=True)
    return summary["agents"][spec]["seeds"][0]


def _baseline_row(dog: str) -> Row:
    """Race the default recipe against SB3's, whose budget grows until the target is decided."""
    name = f"{dog}, seconds to 90% against SB3's defaults"
    with tempfile.TemporaryDirectory() as out:
        seed = _train_one_seed(dog, f"{out}/default")
        if not (ours := seed["seconds_to_threshold"]):
            return _row(name, "the default recipe did not get there", 0.0, _BASELINE_FACTOR)
        reached = seed["steps_to_threshold"]
        while True:
            seed = _train_one_seed(f"{dog}:recipe=sb3", f"{out}/sb3", 2 * reached)
            reached = seed["steps"]
            lost = seed["seconds"] >= _BASELINE_FACTOR * ours and seed["final_success"] < THRESHOLD
            if lost or seed["seconds_to_threshold"]:
                break
    theirs = seed["seconds_to_threshold"] or seed["seconds"]
    ending = "" if seed["seconds_to_threshold"] else ", stopped short of 90%"
    return _row(name, f"{ours:.1f} s against {theirs:.1f}{ending}", theirs / ours, _BASELINE_FACTOR)


def table(baseline: bool) -> Table:
    configure_torch()
    rows = [*_stepping_rows(), _batch_row("dogbot", 256, 200), _batch_row("puppo", 4, 40)]
    rows += [_course_row("dogbot", 256, 300, 5), _course_row("puppo", 16, 100, 1.5)]
    rows += [_single_row(), _steps_row("dogbot"), _steps_row("puppo"), _parallel_row()]
    rows += [_baseline_row(dog) for dog in ("dogbot", "puppo") if baseline]
    return Table("Ratios", ("measure", "times", "ratio", "target", "met"), rows)
