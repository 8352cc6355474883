"""A sensor: a few named values of each dog. An observation is a list of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np

from dogbench.arrays import Floats, Numbers
from dogbench.state import State


@dataclass(frozen=True)
class Sensor:
    names: tuple[str, ...]
    read: Callable[[State], Floats | Sequence[Numbers]]
    """Returns an array with the shape (names, dogs), or a tuple of its rows."""
    egocentric: bool = False
    """If so, the first two values are a world x and y, which are turned to ahead and left."""


class SensorArray:
    """Reads sensors together, which turns all the egocentric ones in one go."""

    def __init__(self, sensors: Sequence[Sensor]) -> None:
        self._readers = [sensor.read for sensor in sensors]
        self.names = tuple(name for sensor in sensors for name in sensor.names)
        self._turned = [self.names.index(each.names[0]) for each in sensors if each.egocentric]
        self._x = np.array(self._turned, np.intp)
        self._y = self._x + 1

    def read(self, state: State) -> Floats:
        """(names, dogs)."""
        readings = [read(state) for read in self._readers]
        if state.position.shape[1] == 1:
            return np.array(self._lone(state, readings), np.float64)[:, None]
        values: Floats = np.concatenate(readings, dtype=np.float64)
        if self._turned:
            stacked = values.take(self._x, axis=0), values.take(self._y, axis=0)
            ((values[self._x], values[self._y]),) = state.ahead_and_left([stacked])
        return values

    def _lone(self, state: State, readings: list[Any]) -> list[float]:
        floats: list[float] = []
        for reading in readings:
            floats += reading.ravel().tolist() if isinstance(reading, np.ndarray) else reading
        turned = state.ahead_and_left([(floats[x], floats[x + 1]) for x in self._turned])
        for x, vector in zip(self._turned, turned, strict=True):
            floats[x], floats[x + 1] = vector
        return floats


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
