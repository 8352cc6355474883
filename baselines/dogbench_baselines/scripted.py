"""A scripted pursuit controller for DogBot: the reference line of reports and tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dogbench.arrays import Flags, Observation
from dogbench.bodies.controls import FORWARD_SPEED, MOVING_TURN_RATE
from dogbench.options import PROBLEM_KEYS, Options
from dogbench_baselines.evaluation import Scores, evaluate, evaluation_world

_STEERING_GAIN = 8.0
_REVERSE_BEYOND = np.radians(60)


class Scripted:
    """Steer at the nearest target, as fast as the turning circle allows."""

    hold = 1
    has_memory = False
    options = Options(dog="dogbot")

    def act(self, observation: Observation, fresh: Flags) -> NDArray[Any]:
        ahead, left, _, log_distance = observation[:, :4].T
        bearing = np.arctan2(left, ahead)
        radius = np.expm1(log_distance) / (2 * np.abs(np.sin(bearing)) + 1e-6)
        forward = np.minimum(0.8 * MOVING_TURN_RATE * radius / FORWARD_SPEED, 1)
        # Backing up turns as fast as running does, and stays clear of the border.
        forward[np.abs(bearing) > _REVERSE_BEYOND] = -1
        steer = np.clip(-_STEERING_GAIN * bearing, -1, 1)
        return np.column_stack([forward, steer, np.zeros((len(steer), 2))])


class Idle(Scripted):
    """Stands still: the zero of a normalised return, as `Scripted` is its one."""

    def act(self, observation: Observation, fresh: Flags) -> NDArray[Any]:
        return np.zeros((len(observation), 4))


def evaluate_script(
    options: Options, seeds: Sequence[int], script: type[Scripted] = Scripted
) -> Scores:
    """In the same task, arena and reward, with the body and senses that the script needs."""
    shared = options.model_dump(include=set(PROBLEM_KEYS))
    world = evaluation_world(Scripted.options.model_copy(update=shared), len(seeds))
    return evaluate(script(), world, seeds)
