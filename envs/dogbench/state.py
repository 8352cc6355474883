"""What tasks and sensors know about the dogs, whatever their bodies."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from pydantic import Field

from dogbench.arrays import Floats, Numbers, rows, sqrt
from dogbench.settings import Settings


@dataclass
class Joints:
    """Each field is (joints, dogs). DogBot has no joints, so a sum over them is 0."""

    angles: Floats
    speeds: Floats
    efforts: Floats
    """Each motor's torque in the last step, as a share of its limit."""
    earlier_efforts: Floats
    """In the step before that."""
    torque_limits: Floats
    foot_contacts: Floats
    """(feet, dogs): 1 where a foot bears weight."""

    @classmethod
    def zeros(cls, count: int, joints: int = 0, feet: int = 0) -> Self:
        return cls(*(np.zeros((rows, count)) for rows in (*[joints] * 5, feet)))

    @property
    def torques(self) -> Floats:
        """The motors', in N.m, without the passive springs'."""
        return self.efforts * self.torque_limits


@dataclass
class State:
    """Each vector is (3, dogs), in the world frame and SI units; z is up."""

    position: Floats
    velocity: Floats
    angular_velocity: Floats
    forward: Floats
    up: Floats
    joints: Joints

    @classmethod
    def zeros(cls, count: int, joints: int = 0, feet: int = 0) -> Self:
        position, velocity, angular_velocity, forward, up = (np.zeros((3, count)) for _ in range(5))
        return cls(
            position, velocity, angular_velocity, forward, up, Joints.zeros(count, joints, feet)
        )

    @property
    def heading(self) -> Floats:
        """Radians anticlockwise from the x axis."""
        heading: Floats = np.arctan2(self.forward[1], self.forward[0])
        return heading

    def ahead_and_left(
        self, vectors: Iterable[tuple[Numbers, Numbers]]
    ) -> list[tuple[Numbers, Numbers]]:
        """Vectors over the ground, turned into the frame of the heading."""
        east, north, _ = rows(self.forward)
        length = sqrt(east * east + north * north) + 1e-12
        cos, sin = east / length, north / length
        return [(cos * x + sin * y, cos * y - sin * x) for x, y in vectors]


class Dynamics(Settings):
    """One episode's physics, each as a multiple of the body's own."""

    friction: float = Field(1.0, gt=0, le=10)
    trunk_mass: float = Field(1.0, ge=0.1, le=10)
    leg_mass: float = Field(1.0, ge=0.5, le=10)
    strength: float = Field(1.0, gt=0, le=10)
    """Of the motors."""
    push_speed: float = Field(0.0, ge=0, le=10)
    """Not a multiple: the most m/s that a push adds. One comes every few seconds."""


@dataclass(frozen=True)
class Start:
    """Where a dog stands as an episode begins."""

    heading: float
    x: float = 0.0
    y: float = 0.0
    dynamics: Dynamics = field(default_factory=Dynamics)


@dataclass(frozen=True)
class Pose:
    """One dog as the camera places it. `Model.pose` makes one from its root link's frame."""

    position: Sequence[float]
    orientation: Sequence[float]
    angles: Sequence[float]
