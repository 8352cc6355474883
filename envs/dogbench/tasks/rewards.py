"""The built-in rewards. Each is a table of named terms and their weights.

A term measures something about one step, for every dog of a batch. The reward is the sum of each
term times its weight. `dense` is the paper's §4.3; docs/environments.md explains the others.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dogbench.arena import STEPS_PER_SECOND
from dogbench.arrays import Floats
from dogbench.tasks.step import Step, Terms

BRISK_SPEED = 1.0
"""The speed, in m/s, under which a dog that faces away from its target counts as dawdling."""
EASY_SPEED = 1.5
"""The speed, in m/s, over which a dog counts as hasty."""


def _speed_along(direction: Floats, step: Step) -> Floats:
    """The step's mean velocity along a direction, in m/s. A bouncing gait cannot game a mean."""
    x, y, dx, dy = direction[0], direction[1], step.moved[0], step.moved[1]
    speed: Floats = (x * dx + y * dy) * STEPS_PER_SECOND / (np.sqrt(x * x + y * y) + 1e-9)
    return speed


def _speed(step: Step) -> Floats:
    """The step's mean speed over the ground, in m/s."""
    speed: Floats = np.hypot(step.moved[0], step.moved[1]) * STEPS_PER_SECOND
    return speed


def _head_first_progress(step: Step) -> Floats:
    """The speed toward the target: all of it head first, half sideways and none tail first.

    Ground that is lost counts in full, so neither circling nor rocking can earn anything.
    """
    approach, facing, _ = step.approach_facing_and_speed
    return np.minimum(approach, approach * facing)


def _dawdling(step: Step) -> Floats:
    """The m/s by which a dog is slow while it faces away. Without this term, it stands still."""
    _, facing, speed_ahead = step.approach_facing_and_speed
    slowness: Floats = np.maximum(BRISK_SPEED - speed_ahead, 0.0)
    return slowness * (1 - facing)


def _crawling(step: Step) -> Floats:
    """The head-first progress of a dog that has more than its feet on the ground."""
    if not np.count_nonzero(step.state.body_contact):  # which is usual, and quicker
        return step.state.body_contact
    gained: Floats = np.maximum(_head_first_progress(step), 0.0)
    return gained * step.state.body_contact


def _sum_of_squares(rows: Floats) -> Floats:
    total: Floats = np.square(rows).sum(axis=0)
    return total


def _mean_over_joints(values: Floats) -> Floats:
    """The mean over each dog's joints, which is 0 for DogBot, who has none."""
    # NumPy's own sum would round differently for a single dog than for a batch.
    total: Floats = sum(values, np.zeros(values.shape[1]))
    return total / max(len(values), 1)


TERMS: dict[str, Callable[[Step], NDArray[Any]]] = {
    "progress": lambda step: _speed_along(step.to_target, step),
    "dawdling": _dawdling,
    "crabbing": lambda step: _speed(step) - _speed_along(step.state.forward[:2], step),
    "haste": lambda step: np.maximum(_speed(step) - EASY_SPEED, 0),
    "tilt": lambda step: _sum_of_squares(step.state.up[:2]),
    "rocking": lambda step: _sum_of_squares(step.state.angular_velocity[:2]),
    "bounce": lambda step: np.square(step.state.velocity[2]),
    "effort": lambda step: _mean_over_joints(step.state.joints.efforts**4),
    "jerk": lambda step: _mean_over_joints(
        np.square(step.state.joints.efforts - step.state.joints.earlier_efforts)
    ),
    "body_contact": lambda step: step.state.body_contact,
    "crawling": _crawling,
    "goal": lambda step: step.scored,
    "time": lambda step: np.ones(len(step.failed)),
    "failure": lambda step: step.failed,
}
"""Every built-in term. Stored runs name them, so a term never changes its meaning."""
SIMULATED_ONLY = ("tilt", "rocking", "effort", "jerk", "body_contact", "crawling")
"""The terms that are always 0 for DogBot."""
_HEAD_FIRST_TERMS = TERMS | {"progress": _head_first_progress}


@dataclass(frozen=True)
class Reward:
    """A table of weights, by the name of their term."""

    weights: Mapping[str, float]
    head_first: bool
    """Whether `progress` pays only as far as the dog faces its target."""

    def terms(self, step: Step) -> Terms:
        """Return each term of one step times its weight, in the order of the weights."""
        measures = _HEAD_FIRST_TERMS if self.head_first else TERMS
        return {
            name: weight * measures[name](step) if weight else np.zeros(len(step.failed))
            for name, weight in self.weights.items()
        }


_DENSE = {"progress": 0.01, "goal": 1.0, "time": -0.0005, "failure": -1.0}
_HEAD_FIRST = _DENSE | {"dawdling": -0.004, "tilt": -0.1, "body_contact": -0.008, "crawling": -0.01}
_SMOOTH = _HEAD_FIRST | {
    "haste": -0.015,
    "rocking": -0.0001,
    "bounce": -0.004,
    "effort": -0.006,
    "jerk": -0.001,
}

REWARDS = {
    "head-first": Reward(_HEAD_FIRST, head_first=True),
    "dense": Reward(_DENSE, head_first=False),
    "sparse": Reward(_DENSE | {"progress": 0.0}, head_first=False),
    "smooth": Reward(_SMOOTH, head_first=True),
}
DEFAULT_REWARD = "head-first"


def table_of(reward: object) -> Reward:
    """The built-in reward of this name. A function of the user's own builds on the default one."""
    return REWARDS.get(str(reward), REWARDS[DEFAULT_REWARD])
