"""What tasks and observations know about the dogs, whatever their bodies."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from dogbench.arrays import Floats


@dataclass
class State:
    """Each field is (3, dogs), in the world frame and SI units; z is up."""

    position: Floats
    velocity: Floats
    angular_velocity: Floats
    forward: Floats
    up: Floats

    @classmethod
    def zeros(cls, count: int) -> Self:
        return cls(*np.zeros((5, 3, count)))

    @property
    def heading(self) -> Floats:
        """Radians anticlockwise from the x axis."""
        heading: Floats = np.arctan2(self.forward[1], self.forward[0])
        return heading
