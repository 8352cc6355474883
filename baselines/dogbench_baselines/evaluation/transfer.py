"""A DogBot planner on the physical body, with no retraining."""

from typing import Any

from numpy.typing import NDArray

from dogbench.arrays import Flags, Observation
from dogbench_baselines.evaluation.episodes import ControllerWrapper


class Transferred(ControllerWrapper):
    """The observations are the same. A gait takes forward and steer, and cannot jump or crouch."""

    def act(self, observation: Observation, fresh: Flags) -> NDArray[Any]:
        return self.controller.act(observation, fresh)[:, :2]
