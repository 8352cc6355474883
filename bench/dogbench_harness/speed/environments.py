"""What a step and a frame cost through Gymnasium, for each dog, action space, task and view."""

from collections.abc import Iterator
from contextlib import closing
from statistics import median
from typing import Any

import gymnasium

from dogbench import ENVIRONMENTS
from dogbench.bodies.dogs import DOGS
from dogbench.tasks.catalogue import COURSES
from dogbench_harness.report.tables import Table
from dogbench_harness.speed.timing import medians, stepping, timed

_TASKS = ("collect", "fetch", *COURSES)
_ROUNDS = 3
_LIGHT = {1: 1000, 16: 500, 1024: 150}
_HEAVY = {1: 300, 4: 100, 24: 60}
"""Steps for each size of batch. A dog is heavy if it is simulated or has a camera."""


def _variants(dog: str) -> Iterator[dict[str, str]]:
    """The defaults, and then one change at a time."""
    yield {"task": "reach"}
    yield from ({"actions": actions} for actions in DOGS[dog].actions[1:])
    yield from ({"obs": obs} for obs in ("world", "camera"))
    yield from ({"task": task} for task in _TASKS)


def _make(dog: str, count: int, **options: Any) -> Any:
    if count == 1:
        return gymnasium.make(ENVIRONMENTS[dog], **options)
    return gymnasium.make_vec(ENVIRONMENTS[dog], count, **options)


def _microseconds(dog: str, options: dict[str, str]) -> Iterator[str]:
    """For one environment, a small batch and a large one."""
    is_heavy = DOGS[dog].simulated or options.get("obs") == "camera"
    for count, steps in (_HEAVY if is_heavy else _LIGHT).items():
        with closing(_make(dog, count, **options)) as env:
            (cost,) = medians({dog: stepping(env, count, steps)}, _ROUNDS).values()
        yield f"{cost:.4g}" if count == 1 else f"{cost:.4g} ({count})"


def _frame_milliseconds(dog: str, task: str) -> str:
    with closing(_make(dog, 1, task=task, render_mode="rgb_array")) as env:
        env.reset(seed=0)
        env.action_space.seed(0)
        seconds = []
        for _ in range(30):
            env.step(env.action_space.sample())
            seconds.append(timed(env.render))
    return f"{1000 * median(seconds):.1f}"


def steps_table() -> Table:
    rows = [
        [
            dog,
            *(f"{key}={value}" for key, value in options.items()),
            *_microseconds(dog, options),
        ]
        for dog in ENVIRONMENTS
        for options in _variants(dog)
    ]
    header = ("dog", "options", "one environment", "a small batch (of)", "a large batch (of)")
    return Table("Microseconds for each dog's step", header, rows)


def frames_table() -> Table:
    tasks = ("reach", "obstacles")
    rows = [[dog, *(_frame_milliseconds(dog, task) for task in tasks)] for dog in ENVIRONMENTS]
    return Table("Milliseconds for an rgb_array frame", ("dog", *tasks), rows)
