"""Puppo: a batch of simulated quadrupeds, moved by their joints alone."""

import functools
import itertools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from gymnasium import Space, spaces
from numpy.typing import NDArray

from dogbench.arrays import Flags, Floats, which
from dogbench.bodies.body import Body
from dogbench.bullet import pybullet
from dogbench.physics.quadruped import Quadruped
from dogbench.physics.simulator import Reading, Simulator
from dogbench.physics.solids import Solids
from dogbench.robots.model import Model
from dogbench.settings import InputError
from dogbench.state import Pose, Start, State

MAX_SIMULATORS = 512
"""The largest batch of simulated dogs. PyBullet allows 1024 clients, of about 36 MB each."""


class ArticulatedBody(Body):
    """Puppo's body. Actions are joint torques, or with `drive` target angles and strengths."""

    def __init__(
        self,
        count: int,
        model: Model,
        drive: bool,
        simulator: Callable[[Model], Simulator] = Quadruped,
    ) -> None:
        if count > MAX_SIMULATORS:
            raise InputError(f"a batch holds at most {MAX_SIMULATORS} Puppos, not {count}")
        self.model = model
        self._drive = drive
        joints = len(model.joints)
        self.action_space: Space[Any] = spaces.Box(-1, 1, (joints * (1 + drive),), np.float32)
        self.rest = np.repeat([0.0, -1.0][: 1 + drive], joints)  # a limp drive is off
        self.simulators = [simulator(model) for _ in range(count)]
        self._torque_limits = np.array([joint.torque_limit for joint in model.joints])
        self._home = np.array(model.home)
        # A joint without limits is driven up to a quarter turn either way.
        spans = np.array([(j.home - j.lower, j.upper - j.home) for j in model.joints]).T
        self._below, self._above = np.where(np.isinf(spans), math.pi / 2, spans)

        self.state = State.zeros(count, joints, len(model.description.feet))
        self.state.joints.torque_limits[:] = self._torque_limits[:, None]
        readings = [each.read() for each in self.simulators]
        ends = itertools.accumulate(map(len, readings[0]), initial=0)
        self._fields = list(itertools.starmap(slice, itertools.pairwise(ends)))
        self._readings = np.array(list(map(_flat, readings)))
        """A row for each dog, with the fields of its `Reading` one after another."""
        self._update_state()

    def reset(self, env_id: int, start: Start) -> None:
        self.simulators[env_id].reset(start)
        reading = self.simulators[env_id].read()
        weightless = [0.0] * len(reading.foot_contacts)  # no foot bears weight yet
        self._readings[env_id] = _flat(
            reading._replace(foot_contacts=weightless, body_contact=[0.0])
        )
        self._update_state()
        joints = self.state.joints
        joints.efforts[:, env_id] = joints.earlier_efforts[:, env_id] = 0
        joints.torque_limits[:, env_id] = start.dynamics.strength * self._torque_limits

    def set_obstacles(self, env_id: int, solids: Solids) -> None:
        self.simulators[env_id].place_solids(solids.props(env_id))

    def push(self, env_id: int, velocity: Sequence[float]) -> None:
        self.simulators[env_id].push(velocity)

    def step(self, actions: NDArray[Any], active: Flags) -> None:
        moving, joints = which(active), self.state.joints
        if self._drive:
            aims, strengths = actions.reshape(len(actions), 2, -1).swapaxes(0, 1)
            targets = self._home + aims * np.where(aims > 0, self._above, self._below)
            max_torques = (strengths + 1) / 2 * joints.torque_limits.T
            for env_id in moving:
                self.simulators[env_id].set_drives(
                    targets[env_id].tolist(), max_torques[env_id].tolist()
                )
            torques = np.zeros_like(targets).tolist()
        else:
            torques = (actions * joints.torque_limits.T).tolist()
        for env_id in moving:
            self.simulators[env_id].step(torques[env_id])
            self._readings[env_id] = _flat(self.simulators[env_id].read())
        drive_torques = self._update_state()
        efforts = drive_torques / joints.torque_limits if self._drive else actions.T
        np.copyto(joints.earlier_efforts, joints.efforts, where=active)
        np.copyto(joints.efforts, efforts, where=active)

    def _update_state(self) -> Floats:
        """Copy the simulators' readings into `state`, and return the drives' torques."""
        state, joints, columns = self.state, self.state.joints, self._readings.T.copy()
        all_dogs: Any = Reading._make([columns[field] for field in self._fields])
        state.position, state.velocity = all_dogs.position, all_dogs.velocity
        state.angular_velocity = all_dogs.angular_velocity
        state.forward, state.up = all_dogs.forward, all_dogs.up
        joints.angles, joints.speeds = all_dogs.joint_angles, all_dogs.joint_speeds
        joints.foot_contacts = all_dogs.foot_contacts
        state.body_contact = all_dogs.body_contact[0]
        return np.asarray(all_dogs.drive_torques)

    def orientations(self) -> Floats:
        axes = zip(self.state.forward.T.tolist(), self.state.up.T.tolist(), strict=True)
        return np.array([_quaternion(forward, up) for forward, up in axes])

    def pose(self, env_id: int) -> Pose:
        return self.simulators[env_id].pose()

    def close(self) -> None:
        for simulator in self.simulators:
            simulator.close()


def _flat(reading: Reading) -> list[float]:
    return functools.reduce(operator.iadd, reading, [])


def _quaternion(forward: Sequence[float], up: Sequence[float]) -> Sequence[float]:
    x, y, z = forward
    roll = math.atan2(up[0] * y - up[1] * x, up[2])
    angles = roll, math.atan2(-z, math.hypot(x, y)), math.atan2(y, x)
    quaternion: Sequence[float] = pybullet.getQuaternionFromEuler(angles)
    return quaternion
