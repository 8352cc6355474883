"""The scripted controllers of DogBot, from which the tasks' experts are made."""

from collections.abc import Mapping

import numpy as np

from dogbench.arrays import Floats
from dogbench.bodies.controls import FORWARD_SPEED, MOVING_TURN_RATE

_STEERING_GAIN = 8.0
_REVERSE_BEYOND = np.radians(60)
_WAYPOINT_SPEED = 6.0
_IN_LINE = np.radians(25)


def pursue(seen: Mapping[str, Floats]) -> Floats:
    """Steer at the target, as fast as the turning circle allows."""
    bearing = np.arctan2(seen["target_left"], seen["target_ahead"])
    radius = np.expm1(seen["target_log_distance"]) / (2 * np.abs(np.sin(bearing)) + 1e-6)
    forward = np.minimum(0.8 * MOVING_TURN_RATE * radius / FORWARD_SPEED, 1)
    # Backing up turns as fast as running does, and stays clear of the border.
    forward[np.abs(bearing) > _REVERSE_BEYOND] = -1
    return _actions(forward, bearing)


def follow_waypoint(ahead: Floats, left: Floats) -> Floats:
    """Turn on the spot toward a waypoint between props, and run only when in line with it."""
    bearing = np.arctan2(left, ahead)
    forward = _WAYPOINT_SPEED / FORWARD_SPEED * np.clip(1 - np.abs(bearing) / _IN_LINE, 0, 1)
    return _actions(forward, bearing)


def _actions(forward: Floats, bearing: Floats) -> Floats:
    steer = np.clip(-_STEERING_GAIN * bearing, -1, 1)
    return np.column_stack([forward, steer, np.zeros((len(steer), 2))])
