"""A hand-written pursuit controller for DogBot: the reference line of reports and tables."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dogbench.arrays import Flags, Observation
from dogbench.bodies.kinematic import FORWARD_SPEED, MOVING_TURN_RATE
from dogbench.options import Options

_STEERING_GAIN = 8.0
_REVERSE_BEYOND = np.radians(60)


class Scripted:
    """Steer at the nearest target, as fast as the turning circle allows."""

    hold = 1
    options = Options(dog="dogbot")

    @classmethod
    def options_like(cls, options: Options) -> Options:
        """The same task, arena and reward, with the body and senses that the script needs."""
        shared = options.model_dump(include={"task", "reward", "boxes", "arena_size"})
        return cls.options.model_copy(update=shared)

    def act(self, observation: Observation, fresh: Flags) -> NDArray[Any]:
        ahead, left, _, log_distance = observation[:, :4].T
        bearing = np.arctan2(left, ahead)
        radius = np.expm1(log_distance) / (2 * np.abs(np.sin(bearing)) + 1e-6)
        forward = np.minimum(0.8 * MOVING_TURN_RATE * radius / FORWARD_SPEED, 1)
        # Backing up turns as fast as running does, and stays clear of the border.
        forward[np.abs(bearing) > _REVERSE_BEYOND] = -1
        steer = np.clip(-_STEERING_GAIN * bearing, -1, 1)
        return np.column_stack([forward, steer, np.zeros((len(steer), 2))])
