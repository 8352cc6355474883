"""DogBot: the character controller of the paper's Table 3."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dogbench.arena import GRAVITY, STEP_SECONDS
from dogbench.arrays import Flags, Floats
from dogbench.bodies import animation
from dogbench.motion import controls
from dogbench.robots.model import corgi
from dogbench.state import Pose, Start, State
from dogbench_urdf.anatomy import HOME_HEIGHT

JUMP_SPEED = 5.0  # Table 3, in m/s

# Not published; see docs/environments.md.
CROUCH_SLOWDOWN = 0.5
TRIGGER = 0.5
"""§4.2's j0 and c0."""


class KinematicBody:
    def __init__(self, count: int, discrete: bool) -> None:
        self.controls = controls.Controls(4, discrete)
        self.action_space = self.controls.space
        self.rest = self.controls.action(0, 0, 0, 0)
        self.model = corgi()
        self.state = State.zeros(count)
        self._inputs = np.zeros((3, count))
        """Forward, steer and crouch, smoothed."""
        self._heading, self._altitude, self._strides = np.zeros((3, count))

    def _arrays(self) -> list[Floats]:
        """Everything that a step changes."""
        state = self.state
        vectors = [state.position, state.velocity, state.angular_velocity, state.forward]
        return [*vectors, self._inputs, self._heading, self._altitude, self._strides]

    def reset(self, dog: int, start: Start) -> None:
        for values in self._arrays():
            values[..., dog] = 0
        self._heading[dog] = start.heading
        self.state.position[:, dog] = start.x, start.y, HOME_HEIGHT
        self.state.forward[:2, dog] = math.cos(start.heading), math.sin(start.heading)
        self.state.up[2, dog] = 1

    def step(self, actions: NDArray[Any], active: Flags) -> None:
        commands = self.controls.read(actions)
        if active.all():
            self._move(commands)
        else:
            idle, before = ~active, [values.copy() for values in self._arrays()]
            self._move(commands)
            for values, kept in zip(self._arrays(), before, strict=True):
                np.copyto(values, kept, where=idle)

    def _move(self, commands: Floats) -> None:
        state = self.state
        grounded = self._altitude == 0
        crouching = commands[3] > TRIGGER
        jumping = (commands[2] > TRIGGER) & grounded & ~crouching
        commands[2] = crouching
        self._inputs[:] = controls.smoothed(self._inputs, commands[:3])
        forward, steer, crouch = self._inputs

        state.angular_velocity[2] = controls.turn_rate(forward, steer)
        self._heading += state.angular_velocity[2] * STEP_SECONDS
        np.cos(self._heading, out=state.forward[0])
        np.sin(self._heading, out=state.forward[1])

        speed = controls.speed(forward)
        speed *= 1 - CROUCH_SLOWDOWN * crouch
        np.copyto(state.velocity[:2], speed * state.forward[:2], where=grounded)
        state.position[:2] += state.velocity[:2] * STEP_SECONDS
        self._strides += animation.stride_rate(speed) * STEP_SECONDS

        climb = state.velocity[2]
        climb += JUMP_SPEED * jumping
        self._altitude += (climb - GRAVITY * STEP_SECONDS / 2) * STEP_SECONDS
        np.maximum(self._altitude, 0, out=self._altitude)
        climb -= GRAVITY * STEP_SECONDS
        climb *= self._altitude > 0
        np.add(self._altitude, HOME_HEIGHT, out=state.position[2])

    def observed(self) -> State:
        return self.state

    def orientations(self) -> Floats:
        quaternions, half = np.zeros((len(self._heading), 4)), self._heading / 2
        quaternions[:, 2], quaternions[:, 3] = np.sin(half), np.cos(half)
        return quaternions

    def pose(self, dog: int) -> Pose:
        state = self.state
        posture = animation.posture(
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
