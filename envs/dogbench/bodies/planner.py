"""`puppo-planner`'s body: a simulated quadruped that a frozen gait drives by DogBot's controls."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dogbench.arrays import Flags, Floats
from dogbench.bodies.articulated import ArticulatedBody
from dogbench.bodies.commands import Commands
from dogbench.bodies.controls import Controls
from dogbench.bodies.gait import Gait
from dogbench.physics.solids import Solids
from dogbench.sensors.sensor import SensorArray
from dogbench.state import Pose, Start, State
from dogbench_urdf.anatomy import HOME_HEIGHT


class PlannerBody:
    def __init__(self, legs: ArticulatedBody, gait: Gait, discrete: bool) -> None:
        self._legs, self.gait = legs, gait
        self.model, self.state = legs.model, legs.state
        self.controls = Controls(2, discrete)
        self.action_space = self.controls.space
        self.rest = self.controls.action(0, 0, 0, 0)
        self._commands = Commands(len(legs.dogs), gait.metadata.top_speed)

    @cached_property
    def _gait_sensors(self) -> SensorArray:
        joints, feet = self.model.joint_names, self.model.description.feet
        return SensorArray(self._commands.gait_sensors(joints, feet))

    def __getstate__(self) -> dict[str, Any]:
        """A copy's sensors must read the copy."""
        return {name: value for name, value in vars(self).items() if name != "_gait_sensors"}

    def reset(self, dog: int, start: Start) -> None:
        self._legs.reset(dog, start)
        self._commands.reset(dog, self.state)

    def set_obstacles(self, dog: int, solids: Solids) -> None:
        self._legs.set_obstacles(dog, solids)

    def step(self, actions: NDArray[Any], active: Flags) -> None:
        self._commands.give(self.controls.read(actions), active)
        self._legs.step(self.gait.torques(self._gait_sensors.read(self.state).T), active)
        self._commands.follow(self.state, active)

    def push(self, dog: int, velocity: Sequence[float]) -> None:
        self._legs.push(dog, velocity)

    def observed(self) -> State:
        """Level, steady and at DogBot's height: size and rocking are the gait's business."""
        ahead, left, turn_rate = self._commands.achieved
        cos, sin = np.cos(heading := self.state.heading), np.sin(heading)
        position, velocity, angular_velocity, forward, up = np.zeros((5, 3, len(heading)))
        position[:2], position[2] = self.state.position[:2], HOME_HEIGHT
        velocity[:2] = cos * ahead - sin * left, sin * ahead + cos * left
        angular_velocity[2] = turn_rate
        forward[:2] = cos, sin
        up[2] = 1
        return State(position, velocity, angular_velocity, forward, up, self.state.joints)

    def orientations(self) -> Floats:
        return self._legs.orientations()

    def pose(self, dog: int) -> Pose:
        return self._legs.pose(dog)

    def close(self) -> None:
        self._legs.close()
