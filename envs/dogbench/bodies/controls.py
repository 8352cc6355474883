"""The planner's controls (§4.2), and the speeds that they ask for (Table 3)."""

import math
from typing import Any

import numpy as np
from gymnasium import Space, spaces
from numpy.typing import NDArray

from dogbench.arena import STEP_SECONDS
from dogbench.arrays import Floats
from dogbench.mirror import Mirror

# Table 3, in m/s and rad/s.
FORWARD_SPEED = 9.0
BACKWARD_SPEED = 2.0
MOVING_TURN_RATE = math.radians(45)
STATIONARY_TURN_RATE = math.radians(30)

# The paper does not give these values; see docs/environments.md.
WALK_SPEED = 1.5
TROT_SPEED = 4.0
SMOOTHING_SECONDS = 0.1

_BLEND = 1 - math.exp(-STEP_SECONDS / SMOOTHING_SECONDS)
_CHOICES = (
    np.array([-1, 0, WALK_SPEED / FORWARD_SPEED, TROT_SPEED / FORWARD_SPEED, 1]),
    np.array([-1.0, 0.0, 1.0]),
    np.array([0.0, 1.0]),
    np.array([0.0, 1.0]),
)
"""For each control, the continuous value of each of its discrete choices."""
_STEER = 1
"""The index of the one control that a mirror changes."""


class Controls:
    """A planner's action space: the first `count` of forward, steer, jump and crouch."""

    def __init__(self, count: int, discrete: bool) -> None:
        self._choices, self._discrete = _CHOICES[:count], discrete
        self.space: Space[Any] = (
            spaces.MultiDiscrete([len(choices) for choices in self._choices])
            if discrete
            else spaces.Box(-1, 1, (count,), np.float32)
        )

    def read(self, actions: NDArray[Any]) -> Floats:
        """Convert a batch of actions to values from -1 to 1, with the shape (controls, dogs)."""
        if self._discrete:
            return np.array([m[a] for m, a in zip(self._choices, actions.T, strict=True)])
        return actions.T

    def action(self, forward: float, steer: float, jump: float, crouch: float) -> Floats:
        """Return the action that comes nearest to these continuous values."""
        action: Floats = self.nearest(np.array([[forward, steer, jump, crouch]], float))[0]
        return action

    def nearest(self, values: Floats) -> NDArray[Any]:
        """Return the actions that come nearest to rows of forward, steer, jump and crouch."""
        if not self._discrete:
            return values[:, : len(self._choices)]
        pairs = zip(self._choices, values.T, strict=False)
        return np.column_stack([np.abs(c - column[:, None]).argmin(axis=1) for c, column in pairs])


def mirror_of_controls(space: Space[Any]) -> Mirror:
    """Return the mirror of a planner's action, or of the scores of its discrete choices."""
    if not isinstance(space, spaces.MultiDiscrete):
        return Mirror.negating([index == _STEER for index in range(spaces.flatdim(space))])
    choices = np.split(np.arange(space.nvec.sum()), space.nvec.cumsum())
    choices[_STEER] = choices[_STEER][::-1]
    return Mirror.permuting(np.concatenate(choices).tolist())


def smoothed(value: Floats, toward: Floats) -> Floats:
    """Apply one step of an exponential moving average."""
    return value + _BLEND * (toward - value)


def speed(forward: Floats) -> Floats:
    """Return the speed along the heading that the control asks for, in m/s."""
    speeds: Floats = np.maximum(forward * FORWARD_SPEED, forward * BACKWARD_SPEED)
    return speeds


def turn_rate(forward: Floats, steer: Floats) -> Floats:
    """Return the turn rate in rad/s, anticlockwise. Positive steering turns to the right."""
    rate = STATIONARY_TURN_RATE + (MOVING_TURN_RATE - STATIONARY_TURN_RATE) * np.abs(forward)
    return -steer * rate
