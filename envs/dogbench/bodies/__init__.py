"""Motion synthesis: what turns actions into movement."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from gymnasium import Space
from numpy.typing import NDArray

from dogbench.arrays import Flags, Floats
from dogbench.bodies.model import Model
from dogbench.state import State


@dataclass(frozen=True)
class Pose:
    """One dog as PyBullet places it: its root link's inertial frame, and its joint angles."""

    position: Sequence[float]
    orientation: Sequence[float]
    angles: Sequence[float]


class Body(Protocol):
    """A batch of dogs of one kind. `state` is always the same object, with current arrays."""

    action_space: Space[Any]
    rest: Floats
    """The action that stands a dog still."""
    state: State
    model: Model

    def reset(self, dog: int, heading: float) -> None:
        """Stand one dog at the centre of the arena, at rest."""

    def step(self, actions: NDArray[Any], active: Flags) -> None:
        """Advance the active dogs by one step, and leave the rest exactly as they are."""

    def observed(self) -> State:
        """The state as vector observations give it."""

    def senses(self) -> Floats:
        """What each dog feels in its joints and feet: (values, dogs)."""

    def pose(self, dog: int) -> Pose: ...

    def close(self) -> None: ...
