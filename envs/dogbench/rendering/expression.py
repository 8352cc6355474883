"""What the corgi does with its head, ears and tail, which only spectators see."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from dogbench.arena import STEP_SECONDS
from dogbench.sensors.camera import Scene

_MOST_YAW, _MOST_PITCH = math.radians(60), math.radians(30)
_TOO_NEAR = 1.5
"""The distance, in metres, within which the gaze drifts back to straight ahead."""
_FOLLOWING = np.array([0.2, 0.2, 0.5, 0.5, 1.0])
"""For each part, the share of the way to its goal that it turns in one step."""
_WAGS_PER_SECOND = 2.5
_TWITCH_SECONDS = (2.3, 3.1)
"""The time between twitches of the left ear, and of the right."""


def expressed(scene: Scene, before: Scene | None) -> Scene:
    """Return the scene with the angles of `anatomy.PARTS`, eased from those of the step before."""
    seconds, speed, climb = scene.step * STEP_SECONDS, 0.0, 0.0
    if before and scene.step != before.step + 1:  # a new episode
        before = None
    if before:
        east, north, climb = np.subtract(scene.pose.position, before.pose.position) / STEP_SECONDS
        speed = math.hypot(east, north)
    # The ears lie back at speed, and flop against the body's bouncing.
    lean = -0.6 * math.tanh(speed / 5) - 0.5 * math.tanh(climb)
    ears = [lean + 0.5 * math.sin(math.pi * seconds / period) ** 60 for period in _TWITCH_SECONDS]
    tail = 0.6 * math.sin(math.tau * _WAGS_PER_SECOND * seconds)
    angles = np.array([*_gaze(scene), *ears, tail])
    if before:
        angles = before.expression + _FOLLOWING * (angles - before.expression)
    return replace(scene, expression=tuple(angles.tolist()))


def all_expressed(scenes: Iterable[Scene]) -> Iterator[Scene]:
    before = None
    for scene in scenes:
        yield (before := expressed(scene, before))


def _gaze(scene: Scene) -> tuple[float, float]:
    """Return the head's angles to the left and downward, toward what the dog is after."""
    if scene.target is None:
        return 0.0, 0.0
    east, north, up = np.subtract(scene.target, scene.pose.position)
    distance = math.hypot(east, north)
    yaw = math.remainder(math.atan2(north, east) - scene.heading, math.tau)
    interest = min(distance / _TOO_NEAR, 1) ** 2
    pitch = np.clip(-math.atan2(up, distance), -_MOST_PITCH, _MOST_PITCH)
    return interest * np.clip(yaw, -_MOST_YAW, _MOST_YAW), interest * pitch
