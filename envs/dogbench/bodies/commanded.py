"""A torque-driven body under speed and turn commands: what a gait senses, and what it achieves."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dogbench import observations
from dogbench.arena import STEP_SECONDS
from dogbench.arrays import Flags, Floats
from dogbench.bodies import controls
from dogbench.bodies.articulated import ArticulatedBody
from dogbench.bodies.model import Model

BEAT_STEPS = 6
"""The period of the clock that a gait keeps time by: five strides a second."""
_HALT_BELOW = 0.05
"""Of the speed and the turn rate that are asked for, added up."""


class CommandedBody(ArticulatedBody):
    """Its actions are still torques. `command` says what they should bring about."""

    def __init__(self, count: int, model: Model, top_speed: float) -> None:
        super().__init__(count, model, drive=False)
        self._speed_scale = top_speed / controls.FORWARD_SPEED
        self._inputs = np.zeros((2, count))
        self._steps = np.zeros(count)
        self.asked = np.zeros((2, count))
        """DogBot's speed, scaled to this body's top speed, and DogBot's turn rate."""
        self.motion = np.zeros((3, count))
        """Speed ahead, speed to the left and turn rate, with the strides smoothed out."""
        self.torques = np.zeros((len(model.joints), count))
        """The last ones."""

    def reset(self, dog: int, heading: float) -> None:
        super().reset(dog, heading)
        for values in (self._inputs, self._steps, self.asked, self.motion, self.torques):
            values[..., dog] = 0

    def command(self, forward_and_steer: Floats, active: Flags) -> None:
        """Once before each step."""
        controls.smooth(self._inputs, np.where(active, forward_and_steer, self._inputs))
        forward, steer = self._inputs
        self.asked[0] = self._speed_scale * controls.speed(forward)
        self.asked[1] = controls.turn_rate(forward, steer)

    @property
    def halted(self) -> Flags:
        halted: Flags = np.abs(self.asked).sum(axis=0) < _HALT_BELOW
        return halted

    @property
    def clock(self) -> Floats:
        """The sine and cosine of the stride's phase, or zeros at a halt."""
        phase = math.tau * (self._steps % BEAT_STEPS + 0.5) / BEAT_STEPS
        clock: Floats = np.array([np.sin(phase), np.cos(phase)]) * ~self.halted
        return clock

    def gait_inputs(self) -> Floats:
        """(dogs, values). docs/hierarchy.md lists them."""
        felt = *observations.balance(self.state), self.senses()
        return np.concatenate([self.asked, self.clock, *felt, self.torques]).T

    def step(self, actions: NDArray[Any], active: Flags) -> None:
        state = self.state
        start, heading = state.position.copy(), state.heading
        super().step(actions, active)
        (moved,) = observations.facing(state, state.position - start)
        moved[2] = (state.heading - heading + math.pi) % math.tau - math.pi
        controls.smooth(self.motion, np.where(active, moved / STEP_SECONDS, self.motion))
        np.copyto(self.torques, actions.T, where=active)
        self._steps += active
