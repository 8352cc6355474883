"""The interface through which a simulated body uses a physics engine."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from dogbench.arena import Prop
from dogbench.state import Pose, Start


class Reading(NamedTuple):
    """One quadruped's state. Vectors are in the world frame, and joints in body.toml's order."""

    position: Sequence[float]
    """The position of the root link's centre of mass."""
    velocity: Sequence[float]
    angular_velocity: Sequence[float]
    forward: Sequence[float]
    up: Sequence[float]
    joint_angles: Sequence[float]
    joint_speeds: Sequence[float]
    drive_torques: Sequence[float]
    foot_contacts: Sequence[float]
    """For each foot, 1 if it bears weight and 0 if not."""
    body_contact: Sequence[float]
    """A single value: 1 if anything but a foot bears weight on the ground, and 0 if not."""


class Simulator(Protocol):
    """A simulation of one quadruped on the ground, which is made from a `Model`."""

    def reset(self, start: Start) -> None:
        """Stand the dog at rest in its home pose, with the start's place, friction and masses."""

    def place_solids(self, solids: Sequence[Prop]) -> None:
        """Place or move the solid props. They are always the same blocks, in one order."""

    def set_drives(self, targets: Sequence[float], max_torques: Sequence[float]) -> None:
        """Pull each joint toward an angle, with no more than its torque, until told otherwise."""

    def step(self, torques: list[float]) -> None:
        """Hold these motor torques for 1/30 s."""

    def push(self, velocity: Sequence[float]) -> None:
        """Add to the whole body's velocity, along the world's x and y."""

    def read(self) -> Reading: ...

    def foot_slips(self) -> list[float]:
        """The speed, in m/s, at which each foot that bears weight slides over the ground."""

    def pose(self) -> Pose: ...

    def close(self) -> None: ...
