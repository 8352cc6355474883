"""Rigid transforms as 4×4 matrices. Importing SciPy's would slow every start by 0.25 s."""

import math

import numpy as np
from numpy.typing import ArrayLike

from dogbench.arrays import Floats


def rotation_about(axis: ArrayLike, angle: float) -> Floats:
    x, y, z = np.asarray(axis, float)
    cross, matrix = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]]), np.eye(4)
    matrix[:3, :3] += math.sin(angle) * cross + (1 - math.cos(angle)) * cross @ cross
    return matrix


def transform(xyz: Floats, rpy: Floats) -> Floats:
    roll, pitch, yaw = map(rotation_about, np.eye(3), rpy)
    matrix: Floats = yaw @ pitch @ roll
    matrix[:3, 3] = xyz
    return matrix


def roll_pitch_yaw(matrix: Floats) -> tuple[float, float, float]:
    """Return a transform's Euler angles. At gimbal lock the yaw is 0, and the roll makes it up."""
    level = math.hypot(matrix[0, 0], matrix[1, 0])
    yaw = math.atan2(matrix[1, 0], matrix[0, 0]) if level > 1e-9 else 0.0
    _, cos, minus_sin = -math.sin(yaw) * matrix[0, :3] + math.cos(yaw) * matrix[1, :3]
    return math.atan2(-minus_sin, cos) + 0.0, math.atan2(-matrix[2, 0], level) + 0.0, yaw + 0.0


def transform_points(matrix: Floats, points: Floats) -> Floats:
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def as_text(values: ArrayLike) -> str:
    return " ".join(map(str, np.asarray(values, float).tolist()))
