"""A sensor: a few named values of each dog. An observation is a list of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from dogbench.arrays import Floats
from dogbench.state import State


@dataclass(frozen=True)
class Sensor:
    names: tuple[str, ...]
    read: Callable[[State], Floats]
    """Returns (names, dogs)."""
    egocentric: bool = False
    """If so, the first two values are a world x and y, which are turned to ahead and left."""


class SensorArray:
    """Reads sensors together, which turns all the egocentric ones in one go."""

    def __init__(self, sensors: Sequence[Sensor]) -> None:
        self._readers = [sensor.read for sensor in sensors]
        self.names = tuple(name for sensor in sensors for name in sensor.names)
        firsts = [self.names.index(sensor.names[0]) for sensor in sensors if sensor.egocentric]
        self._x, self._y = np.array(firsts, np.intp), np.array(firsts, np.intp) + 1

    def read(self, state: State) -> Floats:
        """(names, dogs)."""
        values = np.concatenate([read(state) for read in self._readers], dtype=np.float64)
        if len(self._x):
            x, y = values.take(self._x, axis=0), values.take(self._y, axis=0)
            values[self._x], values[self._y] = state.ahead_and_left(x, y)
        return values


def vector_names(name: str, egocentric: bool) -> tuple[str, ...]:
    return tuple(f"{name}_{axis}" for axis in (("ahead", "left", "z") if egocentric else "xyz"))


def state_vector(field: str, egocentric: bool = False) -> Sensor:
    return Sensor(vector_names(field, egocentric), attrgetter(field), egocentric)


BALANCE = [state_vector(field, egocentric=True) for field in ("velocity", "angular_velocity", "up")]
"""What a dog feels of its own motion. It says nothing of where the dog or its target is."""


def of_joints(field: str, parts: Sequence[str], suffix: str) -> Sensor:
    return Sensor(tuple(f"{part}_{suffix}" for part in parts), attrgetter(f"joints.{field}"))


def proprioception(joints: Sequence[str], feet: Sequence[str]) -> list[Sensor]:
    return [
        of_joints("angles", joints, "angle"),
        of_joints("speeds", joints, "speed"),
        of_joints("foot_contacts", feet, "contact"),
    ]
