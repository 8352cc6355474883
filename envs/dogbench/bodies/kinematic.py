"""DogBot: the character controller of the paper's Table 3."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dogbench.arena import GRAVITY, STEP_SECONDS
from dogbench.arrays import Flags, Floats, maximum, negated, numbers, rows
from dogbench.bodies import animation, controls
from dogbench.physics.solids import Solids
from dogbench.robots.model import corgi
from dogbench.settings import InputError
from dogbench.state import Pose, Start, State
from dogbench_urdf.anatomy import HOME_HEIGHT

JUMP_SPEED = 5.0  # Table 3, in m/s

# Not published; see docs/environments.md.
CROUCH_SLOWDOWN = 0.5
TRIGGER = 0.5
"""§4.2's j0 and c0."""
RADIUS, HEIGHT = 0.4, 0.45
"""Of the upright cylinder round the corgi that props stop. A step covers 0.3 m at most."""


class KinematicBody:
    def __init__(self, count: int, discrete: bool) -> None:
        self.controls = controls.Controls(4, discrete)
        self.action_space = self.controls.space
        self.rest = self.controls.action(0, 0, 0, 0)
        self.model = corgi()
        self.state = State.zeros(count)
        self._inputs = np.zeros((3, count))
        """Forward, steer and crouch, smoothed."""
        self._inner = np.zeros((3, count))
        """Heading, altitude, and strides so far."""
        self._solids: Solids | None = None

    def _arrays(self) -> list[Floats]:
        """Everything that a step changes."""
        state = self.state
        vectors = [state.position, state.velocity, state.angular_velocity, state.forward]
        return [*vectors, self._inputs, self._inner]

    def reset(self, dog: int, start: Start) -> None:
        for values in self._arrays():
            values[:, dog] = 0
        self._inner[0, dog] = start.heading
        self.state.position[:, dog] = start.x, start.y, HOME_HEIGHT
        self.state.forward[:2, dog] = math.cos(start.heading), math.sin(start.heading)
        self.state.up[2, dog] = 1

    def set_obstacles(self, dog: int, solids: Solids) -> None:
        self._solids = solids

    def step(self, actions: NDArray[Any], active: Flags) -> None:
        commands = self.controls.read(actions).copy()
        if np.count_nonzero(active) == len(active):
            self._move(commands)
        else:
            idle, before = ~active, [values.copy() for values in self._arrays()]
            self._move(commands)
            for values, kept in zip(self._arrays(), before, strict=True):
                np.copyto(values, kept, where=idle)

    def _move(self, commands: Floats) -> None:
        state, inner = self.state, self._inner
        position, velocity, direction = state.position, state.velocity, state.forward
        heading, altitude, strides = rows(inner)
        _, _, to_jump, to_crouch = rows(commands)
        grounded, crouching = altitude == 0.0, to_crouch > TRIGGER
        jumping = (to_jump > TRIGGER) & grounded & negated(crouching)
        commands[2] = crouching
        self._inputs = controls.smoothed(self._inputs, commands[:3])
        forward, steer, crouch = rows(self._inputs)

        state.angular_velocity[2] = turn_rate = controls.turn_rate(forward, steer)
        inner[0] = heading + turn_rate * STEP_SECONDS
        np.cos(inner[0], out=direction[0])
        np.sin(inner[0], out=direction[1])

        speed = controls.speed(forward) * (1.0 - CROUCH_SLOWDOWN * crouch)
        np.multiply(speed, direction[:2], out=velocity[:2], where=grounded)
        position += velocity * STEP_SECONDS
        inner[2] = strides + animation.stride_rate(speed) * STEP_SECONDS

        climb = numbers(velocity[2]) + JUMP_SPEED * jumping
        rise = (climb - GRAVITY * STEP_SECONDS / 2) * STEP_SECONDS
        inner[1] = altitude = maximum(altitude + rise, 0.0)
        velocity[2] = (climb - GRAVITY * STEP_SECONDS) * (altitude > 0.0)
        position[2] = altitude + HOME_HEIGHT
        if self._solids:
            self._slide(self._solids)

    def _slide(self, solids: Solids) -> None:
        """A prop takes away the part of the velocity that went into it, in a jump too."""
        places, velocity, feet = self.state.position[:2], self.state.velocity[:2], self._inner[1]
        before = places - velocity * STEP_SECONDS
        met, ends = solids.keep_out(before, places, RADIUS, feet, feet + HEIGHT)
        if len(met):
            places[:, met], slid = ends, (ends - before[:, met]) / STEP_SECONDS
            # Coming down on a prop moves it off, which must not fling it.
            kept = np.hypot(*velocity[:, met]) / (np.hypot(*slid) + 1e-9)
            velocity[:, met] = slid * np.minimum(kept, 1)

    def push(self, dog: int, velocity: Sequence[float]) -> None:
        raise InputError("DogBot is kinematic, so nothing can push it")

    def observed(self) -> State:
        return self.state

    def orientations(self) -> Floats:
        half = self._inner[0] / 2.0
        quaternions = np.zeros((len(half), 4))
        np.sin(half, out=quaternions[:, 2])
        np.cos(half, out=quaternions[:, 3])
        return quaternions

    def pose(self, dog: int) -> Pose:
        state = self.state
        heading, altitude, strides = self._inner[:, dog].tolist()
        posture = animation.posture(
            speed=float(state.velocity[:, dog] @ state.forward[:, dog]),
            strides=strides,
            crouch=float(self._inputs[2, dog]),
            climb=float(state.velocity[2, dog]) / JUMP_SPEED if altitude else None,
        )
        x, y, z = state.position[:, dog]
        frame = self.model.place((x, y, z + posture.lift), heading, posture.pitch)
        return Pose(*frame, posture.angles)

    def close(self) -> None:
        """There is no simulator to release."""
