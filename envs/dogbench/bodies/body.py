"""Motion synthesis: what turns actions into movement."""

from collections.abc import Sequence
from typing import Any, Protocol

from gymnasium import Space
from numpy.typing import NDArray

from dogbench.arrays import Flags, Floats
from dogbench.physics.solids import Solids
from dogbench.robots.model import Model
from dogbench.state import Pose, Start, State


class Body(Protocol):
    """A batch of dogs of one kind. `state` is always the same object, with current arrays."""

    action_space: Space[Any]
    rest: Floats
    """The action that stands a dog still."""
    state: State
    model: Model

    def reset(self, dog: int, start: Start) -> None:
        """Stand one dog there, at rest."""

    def set_obstacles(self, dog: int, solids: Solids) -> None:
        """After its reset: be stopped by these, where they now are, for the rest of the episode."""

    def step(self, actions: NDArray[Any], active: Flags) -> None:
        """Advance the active dogs by one step, and leave the rest exactly as they are."""

    def push(self, dog: int, velocity: Sequence[float]) -> None:
        """Add to its velocity over the ground, as its next step begins."""

    def observed(self) -> State:
        """The state as sensors read it."""

    def orientations(self) -> Floats:
        """(dogs, 4): the xyzw quaternions that turn x to `forward` and z to `up`."""

    def pose(self, dog: int) -> Pose: ...

    def close(self) -> None: ...
