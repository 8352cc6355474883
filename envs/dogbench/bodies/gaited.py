"""`puppo-planner`'s body: a simulated quadruped that a frozen gait drives by DogBot's controls."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dogbench.arrays import Flags, Floats
from dogbench.bodies import Pose
from dogbench.bodies.commanded import CommandedBody
from dogbench.bodies.controls import Controls
from dogbench.bodies.gait import Gait
from dogbench.bodies.model import Model
from dogbench.state import State
from dogbench_urdf.anatomy import HOME_HEIGHT


class GaitedBody:
    def __init__(self, count: int, model: Model, gait: Gait, discrete: bool) -> None:
        self.model, self.gait = model, gait
        self.controls = Controls(2, discrete)
        self.action_space = self.controls.space
        self.rest = self.controls.action(0, 0, 0, 0)
        self._body = CommandedBody(count, model, gait.card.top_speed)
        self.state = self._body.state

    def reset(self, dog: int, heading: float) -> None:
        self._body.reset(dog, heading)

    def step(self, actions: NDArray[Any], active: Flags) -> None:
        self._body.command(self.controls.read(actions), active)
        self._body.step(self.gait.torques(self._body.gait_inputs()), active)

    def observed(self) -> State:
        """Level, steady and at DogBot's height: size and rocking are the gait's business."""
        ahead, left, turn_rate = self._body.motion
        cos, sin = np.cos(heading := self.state.heading), np.sin(heading)
        root = State.zeros(len(heading))
        root.position[:2], root.position[2] = self.state.position[:2], HOME_HEIGHT
        root.velocity[:2] = cos * ahead - sin * left, sin * ahead + cos * left
        root.angular_velocity[2] = turn_rate
        root.forward[:2] = cos, sin
        root.up[2] = 1
        return root

    def senses(self) -> Floats:
        return self._body.senses()[:0]

    def pose(self, dog: int) -> Pose:
        return self._body.pose(dog)

    def close(self) -> None:
        self._body.close()
