"""The interface of a body, which is the paper's motion synthesis."""

from collections.abc import Sequence
from typing import Any, Protocol

from gymnasium import Space
from numpy.typing import NDArray

from dogbench.arrays import Flags, Floats
from dogbench.physics.solids import Solids
from dogbench.robots.model import Model
from dogbench.state import Pose, Start, State


class Body(Protocol):
    """A batch of dogs of one kind, which turns their actions into movement."""

    action_space: Space[Any]
    rest: Floats
    """The action that makes a dog stand still."""
    state: State
    """The present state. It is always the same object, though its arrays may be replaced."""
    model: Model

    def reset(self, env_id: int, start: Start) -> None:
        """Stand one dog at its start, at rest."""

    def set_obstacles(self, env_id: int, solids: Solids) -> None:
        """Make the solids stop a dog where they are now: after its reset, and when they move."""

    def step(self, actions: NDArray[Any], active: Flags) -> None:
        """Advance the active dogs by one step, and leave the rest exactly as they are."""

    def push(self, env_id: int, velocity: Sequence[float]) -> None:
        """Add to a dog's velocity along the world's x and y, as its next step begins."""

    def orientations(self) -> Floats:
        """Return the trunks' orientations as xyzw quaternions, with the shape (dogs, 4)."""

    def pose(self, env_id: int) -> Pose: ...

    def observed(self) -> State:
        """Return the state that the sensors read."""
        return self.state

    def close(self) -> None:
        """Release any simulators."""
