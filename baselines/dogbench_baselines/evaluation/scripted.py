"""The reference controllers of reports: a task's scripted expert, and a dog that stands still."""

from collections.abc import Sequence
from contextlib import closing
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from dogbench.arrays import Flags, Observation
from dogbench.expert import Expert
from dogbench.options import PROBLEM_KEYS, Options
from dogbench.tasks.catalogue import find_task
from dogbench.world import World
from dogbench_baselines.evaluation.episodes import Scores, evaluate, evaluation_world


class Scripted:
    """The task's hand-written expert, as a controller."""

    has_memory = False
    options = Options(dog="dogbot")
    settings: ClassVar[dict[str, Any]] = {"dog": options.dog}

    def __init__(self, world: World, hold: int = 1) -> None:
        self._expert, self.hold = Expert(world), hold

    def act(self, observation: Observation, fresh: Flags) -> NDArray[Any]:
        return self._expert.actions(observation)


class Idle(Scripted):
    """A dog that stands still. Its normalised return is 0, and that of `Scripted` is 1."""

    def act(self, observation: Observation, fresh: Flags) -> NDArray[Any]:
        return np.zeros((len(observation), 4))


def evaluate_script(
    options: Options, seeds: Sequence[int], script: type[Scripted] = Scripted
) -> Scores | None:
    """Score a script on DogBot, in the task, arena and reward of `options`, if it has an expert."""
    if not find_task(options.task).has_expert:
        return None
    shared = options.model_dump(include=set(PROBLEM_KEYS))
    with closing(evaluation_world(Scripted.options.model_copy(update=shared), len(seeds))) as world:
        return evaluate(script(world), world, seeds)
