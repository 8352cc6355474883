"""Domain randomization. It has its own random numbers, so it never changes a layout."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from dogbench.arena import STEPS_PER_SECOND
from dogbench.state import Dynamics

RANGES = {
    "friction": (0.5, 1.25),
    "trunk_mass": (0.85, 1.15),
    "leg_mass": (0.9, 1.1),
    "strength": (0.85, 1.15),
    "push_speed": (0.0, 0.8),
}
_PUSH_GAP = (2 * STEPS_PER_SECOND, 5 * STEPS_PER_SECOND)


class Disturbance:
    """One episode's dynamics and random pushes. `given` values replace those that are drawn."""

    def __init__(self, seed: int, randomize: bool, given: Mapping[str, Any]) -> None:
        self._rng = np.random.default_rng([seed, 1])
        drawn = {name: self._rng.uniform(*ends) for name, ends in RANGES.items() if randomize}
        self.dynamics = Dynamics.parse(
            drawn | dict(given) if isinstance(given, Mapping) else given, "dynamics"
        )
        self._wait = self._rng.integers(*_PUSH_GAP)

    def push(self) -> tuple[float, float] | None:
        """Return the velocity to add along x and y, if a push is due. Call it before each step."""
        self._wait -= 1
        if self._wait or not self.dynamics.push_speed:
            return None
        self._wait = self._rng.integers(*_PUSH_GAP)
        speed, bearing = self._rng.uniform(0, (self.dynamics.push_speed, math.tau))
        return speed * math.cos(bearing), speed * math.sin(bearing)
