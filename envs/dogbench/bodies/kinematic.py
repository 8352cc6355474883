"""DogBot: the character controller of the paper's Table 3."""

import math
from typing import Any

import numpy as np
from gymnasium import Space, spaces
from numpy.typing import NDArray

from dogbench.arena import GRAVITY, STEP_SECONDS
from dogbench.arrays import Flags, Floats
from dogbench.bodies import Pose, gaits
from dogbench.bodies.model import corgi
from dogbench.state import State
from dogbench_urdf.anatomy import HOME_HEIGHT

# Table 3, in m/s and rad/s.
FORWARD_SPEED = 9.0
BACKWARD_SPEED = 2.0
MOVING_TURN_RATE = math.radians(45)
STATIONARY_TURN_RATE = math.radians(30)
JUMP_SPEED = 5.0

# Not published; see docs/environments.md.
WALK_SPEED = 1.5
TROT_SPEED = 4.0
CROUCH_SLOWDOWN = 0.5
TRIGGER = 0.5
"""§4.2's j0 and c0."""
SMOOTHING_SECONDS = 0.1

_BLEND = 1 - math.exp(-STEP_SECONDS / SMOOTHING_SECONDS)
_DISCRETE = (
    np.array([-1, 0, WALK_SPEED / FORWARD_SPEED, TROT_SPEED / FORWARD_SPEED, 1]),
    np.array([-1.0, 0.0, 1.0]),
    np.array([0.0, 1.0]),
    np.array([0.0, 1.0]),
)
"""What each choice of forward, steer, jump and crouch means as a continuous action."""


class KinematicBody:
    def __init__(self, count: int, discrete: bool) -> None:
        self._discrete = discrete
        self.action_space: Space[Any] = (
            spaces.MultiDiscrete([len(choices) for choices in _DISCRETE])
            if discrete
            else spaces.Box(-1, 1, (4,), np.float32)
        )
        self.model = corgi()
        # One block holds everything that changes, so that one copy saves an idle dog.
        self._memory = np.zeros((21, count))
        self.state = State(*self._memory[:15].reshape(5, 3, count))
        self._inputs = self._memory[15:18]
        """Forward, steer and crouch, smoothed."""
        self._heading, self._altitude, self._strides = self._memory[18:]

    def reset(self, dog: int, heading: float) -> None:
        self._memory[:, dog] = 0
        self._heading[dog] = heading
        self.state.position[2, dog] = HOME_HEIGHT
        self.state.forward[:2, dog] = math.cos(heading), math.sin(heading)
        self.state.up[2, dog] = 1

    def step(self, actions: NDArray[Any], active: Flags) -> None:
        if self._discrete:
            commands = np.array([m[a] for m, a in zip(_DISCRETE, actions.T, strict=True)])
        else:
            commands = np.array(actions.T, np.float64, order="C")
        if active.all():
            self._move(commands)
        else:
            before = self._memory.copy()
            self._move(commands)
            np.copyto(self._memory, before, where=~active)

    def _move(self, commands: Floats) -> None:
        state = self.state
        grounded = self._altitude == 0
        crouching = commands[3] > TRIGGER
        jumping = (commands[2] > TRIGGER) & grounded & ~crouching
        commands[2] = crouching
        self._inputs += _BLEND * (commands[:3] - self._inputs)
        forward, steer, crouch = self._inputs

        # Positive steering is to the right, which is clockwise.
        rate = STATIONARY_TURN_RATE + (MOVING_TURN_RATE - STATIONARY_TURN_RATE) * np.abs(forward)
        state.angular_velocity[2] = -steer * rate
        self._heading += state.angular_velocity[2] * STEP_SECONDS
        np.cos(self._heading, out=state.forward[0])
        np.sin(self._heading, out=state.forward[1])

        speed = np.maximum(forward * FORWARD_SPEED, forward * BACKWARD_SPEED)
        speed *= 1 - CROUCH_SLOWDOWN * crouch
        np.copyto(state.velocity[:2], speed * state.forward[:2], where=grounded)
        state.position[:2] += state.velocity[:2] * STEP_SECONDS
        self._strides += gaits.stride_rate(speed) * STEP_SECONDS

        climb = state.velocity[2]
        climb += JUMP_SPEED * jumping
        self._altitude += (climb - GRAVITY * STEP_SECONDS / 2) * STEP_SECONDS
        np.maximum(self._altitude, 0, out=self._altitude)
        climb -= GRAVITY * STEP_SECONDS
        climb *= self._altitude > 0
        np.add(self._altitude, HOME_HEIGHT, out=state.position[2])

    def senses(self) -> Floats:
        return self._memory[:0]

    def pose(self, dog: int) -> Pose:
        state = self.state
        posture = gaits.posture(
            speed=float(state.velocity[:, dog] @ state.forward[:, dog]),
            strides=float(self._strides[dog]),
            crouch=float(self._inputs[2, dog]),
            climb=float(state.velocity[2, dog]) / JUMP_SPEED if self._altitude[dog] else None,
        )
        x, y, z = state.position[:, dog]
        frame = self.model.place((x, y, z + posture.lift), self._heading[dog], posture.pitch)
        return Pose(*frame, posture.angles)

    def close(self) -> None:
        """There is no simulator to release."""
