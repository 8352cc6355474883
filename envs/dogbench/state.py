"""What tasks and sensors know about the dogs, whatever their bodies."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from pydantic import Field

from dogbench.arrays import Floats
from dogbench.settings import Settings


@dataclass
class Joints:
    """The state of a batch's joints, as arrays of the shape (joints, dogs). DogBot has none."""

    angles: Floats
    speeds: Floats
    efforts: Floats
    """Each motor's torque in the last step, as a share of its limit."""
    earlier_efforts: Floats
    """The efforts of the step before the last."""
    torque_limits: Floats
    foot_contacts: Floats
    """An array of the shape (feet, dogs), which is 1 where a foot bears weight."""

    @property
    def torques(self) -> Floats:
        """The motors' torques in N.m. They do not include those of the passive springs."""
        return self.efforts * self.torque_limits


@dataclass
class State:
    """The state of a batch. Each vector has the shape (3, dogs), in the world frame with z up."""

    position: Floats
    velocity: Floats
    angular_velocity: Floats
    forward: Floats
    up: Floats
    joints: Joints
    body_contact: Floats
    """An array of the shape (dogs,), which is 1 where anything but a foot rests on the ground."""

    @classmethod
    def zeros(cls, count: int, joints: int = 0, feet: int = 0) -> Self:
        position, velocity, angular_velocity, forward, up = np.zeros((5, 3, count))
        legs = Joints(*(np.zeros((rows, count)) for rows in (*[joints] * 5, feet)))
        return cls(position, velocity, angular_velocity, forward, up, legs, np.zeros(count))

    @property
    def heading(self) -> Floats:
        """The direction that each dog faces, in radians anticlockwise from the x axis."""
        heading: Floats = np.arctan2(self.forward[1], self.forward[0])
        return heading

    def ahead_and_left(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Turn a world-frame vector into its parts along each dog's heading and to its left."""
        east, north = self.forward[0], self.forward[1]
        length = np.sqrt(east * east + north * north) + 1e-12
        cos, sin = east / length, north / length
        return cos * x + sin * y, cos * y - sin * x


class Dynamics(Settings):
    """The physics of one episode. All but `push_speed` are factors on the body's own values."""

    friction: float = Field(1.0, gt=0, le=10)
    trunk_mass: float = Field(1.0, ge=0.1, le=10)
    leg_mass: float = Field(1.0, ge=0.5, le=10)
    strength: float = Field(1.0, gt=0, le=10)
    """The factor on the motors' torque limits."""
    push_speed: float = Field(0.0, ge=0, le=10)
    """The most speed that a random push adds, in m/s. A push comes every few seconds."""


@dataclass(frozen=True)
class Start:
    """Where a dog stands as an episode begins."""

    heading: float
    x: float = 0.0
    y: float = 0.0
    dynamics: Dynamics = field(default_factory=Dynamics)


@dataclass(frozen=True)
class Pose:
    """What is needed to draw one dog: PyBullet's frame of its trunk, and its joint angles."""

    position: Sequence[float]
    orientation: Sequence[float]
    angles: Sequence[float]
