"""Puppo: a batch of simulated quadrupeds, moved by their joints alone."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import Space, spaces
from numpy.typing import NDArray

from dogbench.arrays import Flags, Floats, which
from dogbench.bodies import Pose
from dogbench.bodies.model import Model
from dogbench.bodies.quadruped import Quadruped
from dogbench.settings import InputError
from dogbench.state import State

MAX_DOGS = 512
"""PyBullet allows 1024 clients, of about 36 MB each."""


class ArticulatedBody:
    def __init__(
        self,
        count: int,
        model: Model,
        drive: bool,
        simulator: Callable[[Model], Quadruped] = Quadruped,
    ) -> None:
        if count > MAX_DOGS:
            raise InputError(f"a batch holds at most {MAX_DOGS} Puppos, not {count}")
        self.model = model
        self._drive = drive
        joints = len(model.joints)
        self.action_space: Space[Any] = spaces.Box(-1, 1, (joints * (1 + drive),), np.float32)
        self.rest: Floats = np.repeat([0.0, -1.0][: 1 + drive], joints)  # a limp drive is off
        self.dogs = [simulator(model) for _ in range(count)]
        self._readings = np.array([dog.read() for dog in self.dogs]).T.copy()
        self.state = State.zeros(count)
        self._weights = model.principal_axes[::2].T[:, :, None, None] * np.ones((3, count))
        self._torque_limits = np.array([joint.torque_limit for joint in model.joints])
        self._home = np.array(model.home)
        # A joint without limits is driven up to a quarter turn either way.
        spans = np.array([(j.home - j.lower, j.upper - j.home) for j in model.joints]).T
        self._below, self._above = np.where(np.isinf(spans), math.pi / 2, spans)
        self._update_state()

    def reset(self, dog: int, heading: float) -> None:
        self.dogs[dog].reset(heading)
        self._readings[:, dog] = self.dogs[dog].read()
        self._readings[-len(self.model.description.feet) :, dog] = 0  # no foot bears weight yet
        self._update_state()

    def step(self, actions: NDArray[Any], active: Flags) -> None:
        moving = which(active)
        if self._drive:
            aims, strengths = np.hsplit(actions, 2)
            targets = self._home + aims * np.where(aims > 0, self._above, self._below)
            max_torques = (strengths + 1) / 2 * self._torque_limits
            for dog in moving:
                self.dogs[dog].set_drives(targets[dog].tolist(), max_torques[dog].tolist())
            torques = np.zeros_like(targets).tolist()
        else:
            torques = (actions * self._torque_limits).tolist()
        for dog in moving:
            self.dogs[dog].step(torques[dog])
            self._readings[:, dog] = self.dogs[dog].read()
        self._update_state()

    def _update_state(self) -> None:
        state, readings = self.state, self._readings
        state.position, state.velocity, state.angular_velocity = (
            readings[:9].reshape(3, 3, -1).copy()
        )
        # Forward and up, from the columns of the rotation matrix. Written out, because a matrix
        # product's rounding may depend on the batch size.
        x, y, z = readings[9:18].reshape(3, 3, -1).swapaxes(0, 1)[:, None] * self._weights
        state.forward, state.up = x + y + z

    def observed(self) -> State:
        return self.state

    def senses(self) -> Floats:
        """Joint angles, joint speeds, and 1 for each foot that bears weight."""
        return self._readings[18:]

    def pose(self, dog: int) -> Pose:
        return self.dogs[dog].pose()

    def close(self) -> None:
        for dog in self.dogs:
            dog.client.close()
