"""A user's function from observations to actions, as a controller."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dogbench.arrays import Flags, Observation


class FunctionPolicy:
    """A policy that calls `act(observations)`, or `act(observations, fresh)` if it takes both."""

    has_memory = True
    """A function may keep a state of its own, so none of its episodes is cut short."""

    def __init__(self, act: Callable[..., Any], hold: int) -> None:
        self._act, self.hold = act, hold
        self._takes_fresh = "fresh" in inspect.signature(act).parameters
        self.settings: dict[str, Any] = {}

    def act(self, observation: Observation, fresh: Flags) -> NDArray[Any]:
        extra = {"fresh": fresh.copy()} if self._takes_fresh else {}
        actions = self._act(observation, **extra)
        return np.asarray(actions.detach().cpu() if hasattr(actions, "detach") else actions)
