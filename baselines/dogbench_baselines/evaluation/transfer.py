"""A DogBot planner on the physical body, with no retraining."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from dogbench.arrays import Flags, Observation
from dogbench_baselines.evaluation.episodes import Controller


@dataclass(frozen=True)
class Transferred:
    """The observations are the same. A gait takes forward and steer, and cannot jump or crouch."""

    planner: Controller

    @property
    def hold(self) -> int:
        return self.planner.hold

    @property
    def has_memory(self) -> bool:
        return self.planner.has_memory

    def act(self, observation: Observation, fresh: Flags) -> NDArray[Any]:
        return self.planner.act(observation, fresh)[:, :2]
