"""The sensors of the two vector observations. docs/environments.md lists every value."""

from functools import partial
from typing import Protocol

import numpy as np

from dogbench.arena import Arena
from dogbench.arrays import Floats
from dogbench.sensors.sensor import BALANCE, Sensor, state_vector, vector_names, vector_sensor
from dogbench.state import State


class HasTarget(Protocol):
    target: Floats


def world_frame(task: HasTarget, arena: Arena) -> list[Sensor]:
    """Return the sensors of `obs=world`: the 20 values of the paper's §4.2, in its order."""
    fields = ("velocity", "angular_velocity", "forward", "up", "position")
    return [
        vector_sensor(vector_names("target", False), lambda state: _target(task, state)[:3]),
        vector_sensor(("arena_x", "arena_y"), lambda state: state.position[:2] / arena.half),
        *map(state_vector, fields),
    ]


def egocentric(task: HasTarget, arena: Arena) -> list[Sensor]:
    """Return the sensors of `obs=egocentric`, whose vectors turn with the dog's heading."""
    half, target = arena.half, (*vector_names("target", True), "target_log_distance")
    return [
        vector_sensor(target, partial(_target, task), egocentric=True),
        vector_sensor(
            ("centre_ahead", "centre_left"), lambda s: s.position[:2] / -half, egocentric=True
        ),
        *BALANCE,
        Sensor(("height",), lambda state: state.position[2:], mirrored=("height",)),
    ]


def _target(task: HasTarget, state: State) -> Floats:
    """Return four rows: the unit direction to the target, and log(1 + distance)."""
    offset = task.target - state.position
    squares = offset * offset
    distance = np.sqrt(squares[0] + squares[1] + squares[2]) + 1e-9
    return np.concatenate([offset / distance, np.log1p(distance)[None]])
