"""The usual expert: steer at the target, as fast as the turning circle allows."""

from collections.abc import Mapping

import numpy as np

from dogbench.arrays import Floats
from dogbench.bodies.controls import FORWARD_SPEED, MOVING_TURN_RATE

_STEERING_GAIN = 8.0
_REVERSE_BEYOND = np.radians(60)
_THREADING_SPEED, _IN_LINE = 6.0, np.radians(25)


def pursue(seen: Mapping[str, Floats]) -> Floats:
    bearing = np.arctan2(seen["target_left"], seen["target_ahead"])
    radius = np.expm1(seen["target_log_distance"]) / (2 * np.abs(np.sin(bearing)) + 1e-6)
    forward = np.minimum(0.8 * MOVING_TURN_RATE * radius / FORWARD_SPEED, 1)
    # Backing up turns as fast as running does, and stays clear of the border.
    forward[np.abs(bearing) > _REVERSE_BEYOND] = -1
    steer = np.clip(-_STEERING_GAIN * bearing, -1, 1)
    return np.column_stack([forward, steer, np.zeros((len(steer), 2))])


def thread(ahead: Floats, left: Floats) -> Floats:
    """Toward a waypoint between props: it turns on the spot, and runs only when it is in line."""
    bearing = np.arctan2(left, ahead)
    forward = _THREADING_SPEED / FORWARD_SPEED * np.clip(1 - np.abs(bearing) / _IN_LINE, 0, 1)
    steer = np.clip(-_STEERING_GAIN * bearing, -1, 1)
    return np.column_stack([forward, steer, np.zeros((len(steer), 2))])
