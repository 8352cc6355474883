"""Sensors, which each read a few named values. A vector observation joins their readings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from dogbench.arrays import Floats
from dogbench.state import State


@dataclass(frozen=True)
class Sensor:
    """A few named values that every dog of a batch observes."""

    names: tuple[str, ...]
    read: Callable[[State], Floats | Sequence[Floats]]
    """A function that returns an array with the shape (names, dogs), or a tuple of its rows."""
    egocentric: bool = False
    """Whether the first two values are a world x and y, to be observed as ahead and left."""
    mirrored: tuple[str, ...] = ()
    """What each value reads as once left and right are swapped: an observed value's name, after a
    minus sign if it is negated. The recipe key `symmetry` needs this."""


class SensorArray:
    """Sensors that are read together, so that all the egocentric vectors are turned at once."""

    def __init__(self, sensors: Sequence[Sensor]) -> None:
        self._readers = [sensor.read for sensor in sensors]
        self.names = tuple(name for sensor in sensors for name in sensor.names)
        x_rows = [self.names.index(each.names[0]) for each in sensors if each.egocentric]
        self._x_rows = np.array(x_rows, np.intp)
        self._y_rows = self._x_rows + 1

    def read(self, state: State) -> Floats:
        """Return every value, with the shape (names, dogs)."""
        values: Floats = np.concatenate([read(state) for read in self._readers], dtype=np.float64)
        if len(self._x_rows):
            x, y = values.take(self._x_rows, axis=0), values.take(self._y_rows, axis=0)
            values[self._x_rows], values[self._y_rows] = state.ahead_and_left(x, y)
        return values


def vector_names(name: str, egocentric: bool) -> tuple[str, ...]:
    return tuple(f"{name}_{axis}" for axis in (("ahead", "left", "z") if egocentric else "xyz"))


def vector_sensor(
    names: tuple[str, ...], read: Callable[[State], Floats], egocentric: bool = False
) -> Sensor:
    """Return the sensor of a vector, whose second value, y or left, changes sign in a mirror."""
    return Sensor(names, read, egocentric, (names[0], f"-{names[1]}", *names[2:]))


def state_vector(field: str, egocentric: bool = False) -> Sensor:
    x, y, z = names = vector_names(field, egocentric)
    if field == "angular_velocity":  # a mirror reverses roll and yaw, and leaves pitch as it is
        return Sensor(names, attrgetter(field), egocentric, (f"-{x}", y, f"-{z}"))
    return vector_sensor(names, attrgetter(field), egocentric)


BALANCE = [state_vector(field, egocentric=True) for field in ("velocity", "angular_velocity", "up")]
"""The sensors of a dog's own motion. They say nothing of where the dog or its target is."""


def of_joints(field: str, parts: Sequence[str], suffix: str) -> Sensor:
    """Return a sensor of each joint or foot. The body's geometry tells how its values mirror."""
    return Sensor(tuple(f"{part}_{suffix}" for part in parts), attrgetter(f"joints.{field}"))


def proprioception(joints: Sequence[str], feet: Sequence[str]) -> list[Sensor]:
    return [
        of_joints("angles", joints, "angle"),
        of_joints("speeds", joints, "speed"),
        of_joints("foot_contacts", feet, "contact"),
    ]
