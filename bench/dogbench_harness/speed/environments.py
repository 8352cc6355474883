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
from dogbench_harness.speed.timing import medians, microseconds, step_timer, timed

_TASKS = ("collect", "fetch", *COURSES)
_ROUNDS = 3
_LIGHT = {1: 1000, 16: 500, 1024: 150}
"""The steps to time for each size of batch, for a kinematic dog without a camera."""
_HEAVY = {1: 300, 4: 100, 24: 60}
"""The steps to time for each size of batch, for a dog that is simulated or has a camera."""


def _variants(dog: str) -> list[tuple[str, str]]:
    """The options to time, one at a time, starting with the default task."""
    actions = [("actions", name) for name in DOGS[dog].actions[1:]]
    tasks = [("task", name) for name in _TASKS]
    return [("task", "reach"), *actions, ("obs", "world"), ("obs", "camera"), *tasks]


def _make(dog: str, count: int, **options: Any) -> Any:
    if count == 1:
        return gymnasium.make(ENVIRONMENTS[dog], **options)
    return gymnasium.make_vec(ENVIRONMENTS[dog], count, **options)


def _step_costs(dog: str, key: str, value: str) -> Iterator[str]:
    """The microseconds of a step in one environment, a small batch and a large one."""
    is_heavy = DOGS[dog].simulated or value == "camera"
    for count, steps in (_HEAVY if is_heavy else _LIGHT).items():
        with closing(_make(dog, count, **{key: value})) as env:
            cost = microseconds(medians({dog: step_timer(env, steps)}, _ROUNDS)[dog])
        yield cost if count == 1 else f"{cost} ({count})"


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
        [dog, f"{key}={value}", *_step_costs(dog, key, value)]
        for dog in ENVIRONMENTS
        for key, value in _variants(dog)
    ]
    header = ("dog", "options", "one environment", "a small batch (of)", "a large batch (of)")
    return Table("Microseconds for each dog's step", header, rows)


def frames_table() -> Table:
    tasks = ("reach", "obstacles")
    rows = [[dog, *(_frame_milliseconds(dog, task) for task in tasks)] for dog in ENVIRONMENTS]
    return Table("Milliseconds for an rgb_array frame", ("dog", *tasks), rows)
