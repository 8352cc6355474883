"""The sensors of each `obs` setting. docs/environments.md lists every value."""

import numpy as np

from dogbench.arrays import Numbers, rows, sqrt
from dogbench.sensors import rays
from dogbench.sensors.sensor import BALANCE, Sensor, state_vector, vector_names
from dogbench.state import State
from dogbench.tasks import Task


def world(task: Task) -> list[Sensor]:
    """The 20 values of the paper's §4.2, in its order."""
    half = task.context.arena.half
    fields = ("velocity", "angular_velocity", "forward", "up", "position")
    return [
        Sensor(vector_names("target", False), lambda state: _target(task, state)[:3]),
        Sensor(("arena_x", "arena_y"), lambda state: state.position[:2] / half),
        *map(state_vector, fields),
    ]


def egocentric(task: Task) -> list[Sensor]:
    """The same scene as the dog faces it."""
    half, target = task.context.arena.half, (*vector_names("target", True), "target_log_distance")
    return [
        Sensor(target, lambda state: _target(task, state), egocentric=True),
        Sensor(("centre_ahead", "centre_left"), lambda s: s.position[:2] / -half, egocentric=True),
        *BALANCE,
        Sensor(("height",), lambda state: state.position[2:]),
    ]


def _target(task: Task, state: State) -> tuple[Numbers, ...]:
    """The unit direction to it, and log(1 + distance)."""
    x, y, z = rows(task.target - state.position)
    distance = sqrt(x * x + y * y + z * z) + 1e-9
    return x / distance, y / distance, z / distance, np.log1p(distance)


def usual_sensors(obs: str, task: Task, of_body: list[Sensor]) -> list[Sensor]:
    """Beside a camera, only a dog that works its own joints needs its balance."""
    if obs == "camera":
        return [*BALANCE, *of_body] if of_body else []
    of_props = [rays.fan(task.solids)] if task.solids else []
    return [*(world if obs == "world" else egocentric)(task), *of_props, *of_body]
