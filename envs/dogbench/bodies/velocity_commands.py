"""The velocity commands that a gait follows, and the inputs that it is given."""

import math
from collections.abc import Sequence

import numpy as np

from dogbench.arena import STEP_SECONDS
from dogbench.arrays import Flags, Floats
from dogbench.bodies import controls
from dogbench.sensors.sensor import BALANCE, Sensor, of_joints, proprioception
from dogbench.state import State

BEAT_STEPS = 6
"""The period of a gait's clock, in steps. It makes five strides a second."""
_HALT_BELOW = 0.05
"""A dog should halt when its commanded m/s and rad/s add up to less than this."""


class VelocityCommands:
    """The speed and turn rate that each dog is asked for, and those that it achieves."""

    def __init__(self, count: int, top_speed: float) -> None:
        self._speed_scale = top_speed / controls.FORWARD_SPEED
        self._inputs = np.zeros((2, count))
        self.steps = np.zeros(count, np.int64)
        self.asked = np.zeros((2, count))
        """The commanded speed and turn rate. They are DogBot's, but for this body's top speed."""
        self.achieved = np.zeros((3, count))
        """The measured speed ahead, speed to the left and turn rate, smoothed over strides."""
        self._last_place: Floats = np.zeros((2, count))
        self._last_heading: Floats = np.zeros(count)

    def reset(self, env_id: int, state: State) -> None:
        for values in (self._inputs, self.steps, self.asked, self.achieved):
            values[..., env_id] = 0
        self._last_place[:, env_id] = state.position[:2, env_id]
        self._last_heading[env_id] = state.heading[env_id]

    def update(self, forward_and_steer: Floats, active: Flags) -> None:
        """Move the commands toward what the controls ask for. Call it once before each step."""
        self._inputs = np.where(
            active, controls.smoothed(self._inputs, forward_and_steer), self._inputs
        )
        forward, steer = self._inputs
        self.asked[0] = self._speed_scale * controls.speed(forward)
        self.asked[1] = controls.turn_rate(forward, steer)

    def measure(self, state: State, active: Flags) -> None:
        """Update `achieved` from the dogs' movement. Call it once after each step."""
        place, heading = state.position[:2].copy(), state.heading
        turned = (heading - self._last_heading + math.pi) % math.tau - math.pi
        ahead, left = state.ahead_and_left(*(place - self._last_place))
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
        """Return the sensors of a gait's inputs, which docs/hierarchy.md lists."""
        names = ("asked_speed", "asked_turn_rate", "clock_sin", "clock_cos")
        # A trot's mirror image is the same trot half a stride later, which negates the clock.
        mirrored = ("asked_speed", "-asked_turn_rate", "-clock_sin", "-clock_cos")
        return [
            Sensor(names, self._read, mirrored=mirrored),
            *BALANCE,
            *proprioception(joints, feet),
            of_joints("efforts", joints, "effort"),
        ]

    def _read(self, state: State) -> Floats:
        return np.concatenate([self.asked, self.clock])
