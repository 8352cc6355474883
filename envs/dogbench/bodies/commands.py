"""Speed and turn commands to a walking body: what a gait senses, and what it achieves."""

import math
from collections.abc import Sequence

import numpy as np

from dogbench.arena import STEP_SECONDS
from dogbench.arrays import Flags, Floats
from dogbench.bodies import controls
from dogbench.sensors.sensor import BALANCE, Sensor, of_joints, proprioception
from dogbench.state import State

BEAT_STEPS = 6
"""The period of the clock that a gait keeps time by: five strides a second."""
_HALT_BELOW = 0.05
"""Of the speed and the turn rate that are asked for, added up."""


class Commands:
    def __init__(self, count: int, top_speed: float) -> None:
        self._speed_scale = top_speed / controls.FORWARD_SPEED
        self._inputs = np.zeros((2, count))
        self.steps = np.zeros(count, np.int64)
        self.asked = np.zeros((2, count))
        """DogBot's speed, scaled to this body's top speed, and DogBot's turn rate."""
        self.achieved = np.zeros((3, count))
        """Speed ahead, speed to the left and turn rate, with the strides smoothed out."""
        self._last_place: Floats = np.zeros((2, count))
        self._last_heading: Floats = np.zeros(count)

    def reset(self, dog: int, state: State) -> None:
        for values in (self._inputs, self.steps, self.asked, self.achieved):
            values[..., dog] = 0
        self._last_place[:, dog], self._last_heading[dog] = (
            state.position[:2, dog],
            state.heading[dog],
        )

    def give(self, forward_and_steer: Floats, active: Flags) -> None:
        """Once before each step."""
        self._inputs = np.where(
            active, controls.smoothed(self._inputs, forward_and_steer), self._inputs
        )
        forward, steer = self._inputs
        self.asked[0] = self._speed_scale * controls.speed(forward)
        self.asked[1] = controls.turn_rate(forward, steer)

    def follow(self, state: State, active: Flags) -> None:
        """Once after each step."""
        place, heading = state.position[:2].copy(), state.heading
        turned = (heading - self._last_heading + math.pi) % math.tau - math.pi
        ((ahead, left),) = state.ahead_and_left([tuple(place - self._last_place)])
        moved = np.array([ahead, left, turned])
        self.achieved = np.where(
            active, controls.smoothed(self.achieved, moved / STEP_SECONDS), self.achieved
        )
        self._last_place, self._last_heading = place, heading
        self.steps += active

    @property
    def halted(self) -> Flags:
        halted: Flags = np.abs(self.asked).sum(axis=0) < _HALT_BELOW
        return halted

    @property
    def clock(self) -> Floats:
        """The sine and cosine of the stride's phase, or zeros at a halt."""
        phase = math.tau * (self.steps % BEAT_STEPS + 0.5) / BEAT_STEPS
        clock: Floats = np.array([np.sin(phase), np.cos(phase)]) * ~self.halted
        return clock

    def gait_sensors(self, joints: Sequence[str], feet: Sequence[str]) -> list[Sensor]:
        """A gait's inputs. docs/hierarchy.md lists them."""
        return [
            Sensor(("asked_speed", "asked_turn_rate"), lambda _: self.asked),
            Sensor(("clock_sin", "clock_cos"), lambda _: self.clock),
            *BALANCE,
            *proprioception(joints, feet),
            of_joints("efforts", joints, "effort"),
        ]
