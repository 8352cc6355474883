"""`puppo-planner`'s body: a simulated quadruped that a frozen gait drives by DogBot's controls."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dogbench.arrays import Flags
from dogbench.bodies.articulated import ArticulatedBody
from dogbench.bodies.controls import Controls
from dogbench.bodies.gait import Gait
from dogbench.bodies.velocity_commands import VelocityCommands
from dogbench.physics.simulator import Simulator
from dogbench.robots.model import Model
from dogbench.sensors.sensor import SensorArray
from dogbench.state import Start, State
from dogbench_urdf.anatomy import HOME_HEIGHT


class PlannerBody(ArticulatedBody):
    """Puppo's body, whose actions are forward and steer. The gait turns them into torques."""

    def __init__(
        self,
        count: int,
        model: Model,
        gait: Gait,
        discrete: bool,
        simulator: Callable[[Model], Simulator],
    ) -> None:
        super().__init__(count, model, drive=False, simulator=simulator)
        self.gait = gait
        self.controls = Controls(2, discrete)
        self.action_space = self.controls.space
        self.rest = self.controls.action(0, 0, 0, 0)
        self._commands = VelocityCommands(count, gait.metadata.top_speed)
        sensors = self._commands.gait_sensors(model.joint_names, model.description.feet)
        self._gait_sensors = SensorArray(sensors)

    def reset(self, env_id: int, start: Start) -> None:
        super().reset(env_id, start)
        self._commands.reset(env_id, self.state)

    def step(self, actions: NDArray[Any], active: Flags) -> None:
        self._commands.update(self.controls.read(actions), active)
        super().step(self.gait.torques(self._gait_sensors.read(self.state).T), active)
        self._commands.measure(self.state, active)

    def observed(self) -> State:
        """Return the state as DogBot would have it: level, at its height and free of rocking."""
        ahead, left, turn_rate = self._commands.achieved
        cos, sin = np.cos(heading := self.state.heading), np.sin(heading)
        position, velocity, angular_velocity, forward, up = np.zeros((5, 3, len(heading)))
        position[:2], position[2] = self.state.position[:2], HOME_HEIGHT
        velocity[:2] = cos * ahead - sin * left, sin * ahead + cos * left
        angular_velocity[2] = turn_rate
        forward[:2] = cos, sin
        up[2] = 1
        trunk = position, velocity, angular_velocity, forward, up
        return State(*trunk, self.state.joints, self.state.body_contact)
