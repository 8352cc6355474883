"""DogBot: the character controller of the paper's Table 3."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dogbench.arena import GRAVITY, STEP_SECONDS
from dogbench.arrays import Flags, Floats
from dogbench.bodies import animation, controls
from dogbench.bodies.body import Body
from dogbench.physics.solids import Solids
from dogbench.robots.model import Model
from dogbench.settings import InputError
from dogbench.state import Pose, Start, State
from dogbench_urdf.anatomy import HOME_HEIGHT

JUMP_SPEED = 5.0  # Table 3, in m/s

# The paper does not give these values; see docs/environments.md.
CROUCH_SLOWDOWN = 0.5
TRIGGER = 0.5
"""The action value over which a dog jumps or crouches: j0 and c0 in the paper's §4.2."""
# Solid props stop DogBot as an upright cylinder, in metres. A step covers less than its radius.
RADIUS = 0.4
HEIGHT = 0.45


class KinematicBody(Body):
    """DogBot's body, which moves by formulas. The model serves only to draw it."""

    def __init__(self, count: int, model: Model, discrete: bool) -> None:
        self.controls = controls.Controls(4, discrete)
        self.action_space = self.controls.space
        self.rest = self.controls.action(0, 0, 0, 0)
        self.model = model
        self.state = State.zeros(count)
        self._inputs: Floats = np.zeros((3, count))
        """The smoothed forward, steer and crouch controls."""
        self._inner = np.zeros((3, count))
        """What `state` does not hold: the heading, the feet's altitude and the strides taken."""
        self._solids: Solids | None = None

    def _arrays(self) -> list[Floats]:
        """Return every array that a step changes."""
        state = self.state
        vectors = [state.position, state.velocity, state.angular_velocity, state.forward]
        return [*vectors, self._inputs, self._inner]

    def reset(self, env_id: int, start: Start) -> None:
        for values in self._arrays():
            values[:, env_id] = 0
        self._inner[0, env_id] = start.heading
        self.state.position[:, env_id] = start.x, start.y, HOME_HEIGHT
        self.state.forward[:2, env_id] = math.cos(start.heading), math.sin(start.heading)
        self.state.up[2, env_id] = 1

    def set_obstacles(self, env_id: int, solids: Solids) -> None:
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
        state = self.state
        position, velocity, direction = state.position, state.velocity, state.forward
        heading, altitude, strides = self._inner[0], self._inner[1], self._inner[2]
        grounded, crouching = altitude == 0.0, commands[3] > TRIGGER
        jumping = (commands[2] > TRIGGER) & grounded & ~crouching
        commands[2] = crouching
        self._inputs = inputs = controls.smoothed(self._inputs, commands[:3])
        forward, steer, crouch = inputs[0], inputs[1], inputs[2]

        state.angular_velocity[2] = turn_rate = controls.turn_rate(forward, steer)
        heading += turn_rate * STEP_SECONDS
        np.cos(heading, out=direction[0])
        np.sin(heading, out=direction[1])

        speed = controls.speed(forward) * (1.0 - CROUCH_SLOWDOWN * crouch)
        np.multiply(speed, direction[:2], out=velocity[:2], where=grounded)
        position += velocity * STEP_SECONDS
        strides += animation.stride_rate(speed) * STEP_SECONDS

        climb = velocity[2] + JUMP_SPEED * jumping
        rise = (climb - GRAVITY * STEP_SECONDS / 2) * STEP_SECONDS
        np.maximum(altitude + rise, 0.0, out=altitude)
        velocity[2] = (climb - GRAVITY * STEP_SECONDS) * (altitude > 0.0)
        position[2] = altitude + HOME_HEIGHT
        if self._solids:
            self._slide(self._solids)

    def _slide(self, solids: Solids) -> None:
        """Move the dogs out of any prop, and remove the part of their velocity that enters it."""
        places, velocity, feet = self.state.position[:2], self.state.velocity[:2], self._inner[1]
        before = places - velocity * STEP_SECONDS
        met, ends = solids.keep_out(before, places, RADIUS, feet, feet + HEIGHT)
        if len(met):
            places[:, met], slid = ends, (ends - before[:, met]) / STEP_SECONDS
            # Coming down on a prop moves it off, which must not fling it.
            kept = np.hypot(*velocity[:, met]) / (np.hypot(*slid) + 1e-9)
            velocity[:, met] = slid * np.minimum(kept, 1)

    def push(self, env_id: int, velocity: Sequence[float]) -> None:
        raise InputError("DogBot is kinematic, so nothing can push it")

    def orientations(self) -> Floats:
        half = self._inner[0] / 2.0
        quaternions = np.zeros((len(half), 4))
        np.sin(half, out=quaternions[:, 2])
        np.cos(half, out=quaternions[:, 3])
        return quaternions

    def pose(self, env_id: int) -> Pose:
        state = self.state
        heading, altitude, strides = self._inner[:, env_id].tolist()
        posture = animation.posture(
            speed=float(state.velocity[:, env_id] @ state.forward[:, env_id]),
            strides=strides,
            crouch=float(self._inputs[2, env_id]),
            climb=float(state.velocity[2, env_id]) / JUMP_SPEED if altitude else None,
        )
        x, y, z = state.position[:, env_id]
        frame = self.model.place((x, y, z + posture.lift), heading, posture.pitch)
        return Pose(*frame, posture.angles)

    def close(self) -> None:
        """Do nothing, since there is no simulator to release."""
