"""Procedural gaits that pose the corgi for DogBot. They affect pictures only, never movement."""

import math
from dataclasses import dataclass

import numpy as np

from dogbench.arrays import Floats
from dogbench_urdf.anatomy import HOME_BEND, LEGS, SEGMENT_LENGTH

_LEG_HEIGHT = 2 * SEGMENT_LENGTH * math.cos(HOME_BEND)
_CROUCH_DEPTH = 0.06


@dataclass(frozen=True)
class Stride:
    """How the legs move at speeds up to `top_speed`. Lengths are in metres, angles in radians."""

    top_speed: float
    offsets: tuple[float, float, float, float]
    """When each leg lands, as a share of the stride."""
    duty: float
    """The share of the stride that a foot spends on the ground."""
    reach: float
    clearance: float
    rocking: float


_STRIDES = (
    Stride(2.5, (0.0, 0.5, 0.75, 0.25), duty=0.7, reach=0.06, clearance=0.03, rocking=0.0),  # walk
    Stride(6.0, (0.0, 0.5, 0.5, 0.0), duty=0.5, reach=0.075, clearance=0.045, rocking=0.0),  # trot
    Stride(math.inf, (0.0, 0.1, 0.6, 0.5), duty=0.3, reach=0.1, clearance=0.05, rocking=0.1),  # run
)


@dataclass(frozen=True)
class Posture:
    angles: list[float]
    lift: float
    """The trunk's height above its standing height, in metres."""
    pitch: float
    """The trunk's pitch in radians, positive with the nose down."""


def stride_rate(speed: Floats) -> Floats:
    """Return the signed strides a second. The rate levels off, so that 30 frames can show it."""
    return 5.0 * speed / (np.abs(speed) + 1.0)


def posture(speed: float, strides: float, crouch: float, climb: float | None) -> Posture:
    """Pose the corgi. `climb` is None on the ground, and falls from 1 to -1 during a jump."""
    if climb is not None:
        stretch = 0.11 * (1 - climb**4)
        legs = [
            _leg(front, front * stretch, _LEG_HEIGHT - stretch / 3) for front, _ in LEGS.values()
        ]
        return Posture([angle for leg in legs for angle in leg], 0.0, -0.4 * climb)

    stride = next(each for each in _STRIDES if abs(speed) <= each.top_speed)
    effort = min(abs(speed) / 0.5, 1.0)  # at rest, every gait is the standing pose
    lift = -_CROUCH_DEPTH * crouch
    angles = []
    for (front, _), offset in zip(LEGS.values(), stride.offsets, strict=True):
        phase = (strides - offset) % 1
        if phase < stride.duty:
            along, raised = 1 - 2 * phase / stride.duty, 0.0
        else:
            swing = math.pi * (phase - stride.duty) / (1 - stride.duty)
            along, raised = -math.cos(swing), math.sin(swing)
        down = _LEG_HEIGHT + lift - effort * stride.clearance * raised * (1 - crouch / 2)
        angles += _leg(front, effort * stride.reach * along, down)
    return Posture(angles, lift, stride.rocking * math.sin(math.tau * strides))


def _leg(front: int, ahead: float, down: float) -> list[float]:
    """Return the three joint angles that put a foot `ahead` of its hip and `down` from it."""
    bend = front * math.acos(min(math.hypot(ahead, down) / (2 * SEGMENT_LENGTH), 0.99))
    return [0.0, bend - math.atan2(ahead, down), -2 * bend]
