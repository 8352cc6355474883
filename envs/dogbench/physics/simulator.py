"""Physics engines. A simulated body knows one only as a `Simulator`."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from dogbench.arena import Prop
from dogbench.state import Pose, Start


class Reading(NamedTuple):
    """One quadruped now. Vectors are in the world frame; joints are in body.toml's order."""

    position: Sequence[float]
    """Of the root link's centre of mass."""
    velocity: Sequence[float]
    angular_velocity: Sequence[float]
    forward: Sequence[float]
    up: Sequence[float]
    joint_angles: Sequence[float]
    joint_speeds: Sequence[float]
    drive_torques: Sequence[float]
    foot_contacts: Sequence[float]
    """1 for each foot that bears weight."""


class Simulator(Protocol):
    """One quadruped on the ground. It is made from a `Model`."""

    def reset(self, start: Start) -> None:
        """Stand it there in its home pose, at rest, with the start's friction and masses."""

    def place_solids(self, solids: Sequence[Prop]) -> None:
        """After a reset. They are always the same blocks, in the same order."""

    def set_drives(self, targets: Sequence[float], max_torques: Sequence[float]) -> None:
        """Pull each joint toward an angle, with no more than its torque, until told otherwise."""

    def step(self, torques: list[float]) -> None:
        """Hold these motor torques for 1/30 s."""

    def push(self, velocity: Sequence[float]) -> None:
        """Add this to the whole body's, along the world's x and y."""

    def read(self) -> Reading: ...

    def pose(self) -> Pose: ...

    def close(self) -> None: ...
