"""The rules that every task and both bodies share: the paper's §4.3."""

import numpy as np

from dogbench.arena import STEPS_PER_SECOND, Arena
from dogbench.arrays import (
    Flags,
    Floats,
    Ints,
    Numbers,
    hypot,
    maximum,
    minimum,
    numbers,
    per_dog,
    rows,
    sqrt,
)
from dogbench.state import State

GOAL_REWARD = 1.0
PROGRESS_WEIGHT = 0.01
STEP_PENALTY = -0.0005
FAILURE_PENALTY = -1.0
DAWDLING_WEIGHT, BRISK_SPEED = 0.004, 1.0
"""Not the paper's: for each m/s by which a dog that faces away is slower than that, in m/s."""
EASY_SPEED = 1.5
"""m/s. Under `reward=smooth`, going any faster costs more than it earns."""
MIN_UPRIGHTNESS = 0.5
"""The cosine of 60°: a dog tilted further has rolled over."""

Terms = dict[str, Floats]


def rolled_over(state: State) -> Numbers:
    return numbers(state.up[2]) < MIN_UPRIGHTNESS


def left_arena(arena: Arena, state: State) -> Numbers:
    x, y, _ = rows(state.position)
    return maximum(abs(x), abs(y)) >= arena.half


def _speed_toward(direction: Floats, moved: Floats) -> Numbers:
    """v · d over the ground. v is the step's mean velocity, which a bouncing gait cannot game."""
    (x, y), (dx, dy) = rows(direction), rows(moved)
    return (x * dx + y * dy) * STEPS_PER_SECOND / (sqrt(x * x + y * y) + 1e-9)


def _paper_progress(to_target: Floats, moved: Floats, heading: Floats) -> Terms:
    return {"progress": per_dog(PROGRESS_WEIGHT * _speed_toward(to_target, moved))}


def _no_progress(to_target: Floats, moved: Floats, heading: Floats) -> Terms:
    return {"progress": np.zeros(moved.shape[1])}


def _head_first(to_target: Floats, moved: Floats, heading: Floats) -> Terms:
    """Ground gained pays in full head first, half sideways and nothing tail first.

    That alone lets a dog that faces away stand still, so it is also charged for not running on
    while it turns. Ground lost costs in full and the charge is never a gain, so neither circling
    nor rocking can earn anything.
    """
    (x, y), (dx, dy), (cos, sin) = rows(to_target), rows(moved), rows(heading)
    before, length = hypot(x, y), hypot(cos, sin) + 1e-9
    x, y, cos, sin = x - dx, y - dy, cos / length, sin / length
    after = hypot(x, y)
    facing = (1 + (x * cos + y * sin) / (after + 1e-9)) / 2
    approach, speed = (before - after) * STEPS_PER_SECOND, (dx * cos + dy * sin) * STEPS_PER_SECOND
    return {
        "progress": per_dog(PROGRESS_WEIGHT * minimum(approach, approach * facing)),
        "dawdling": per_dog(DAWDLING_WEIGHT * minimum(speed - BRISK_SPEED, 0.0) * (1 - facing)),
    }


def _crabbing(to_target: Floats, moved: Floats, heading: Floats) -> Terms:
    """The paper's progress, and a charge on whatever part of the speed is not along the heading."""
    speed = hypot(*rows(moved)) * STEPS_PER_SECOND
    charge = PROGRESS_WEIGHT * (_speed_toward(heading, moved) - speed)
    return _paper_progress(to_target, moved, heading) | {"crabbing": per_dog(charge)}


SHAPING = {
    "head-first": _head_first,
    "dense": _paper_progress,
    "sparse": _no_progress,
    "head-first-v1": _crabbing,
    "smooth": _head_first,
}
"""Each reward's own terms, from three vectors over the ground: from the dog to its target before
the step, the step's movement, and the dog's heading after it."""


def smoothness(step_speed: Floats, state: State) -> Terms:
    """What `reward=smooth` adds: charges for haste, a restless trunk and hard-worked motors."""
    joints, count = state.joints, max(len(state.joints.efforts), 1)
    return {
        "haste": -1.5 * PROGRESS_WEIGHT * np.maximum(step_speed - EASY_SPEED, 0),
        "tilt": -0.04 * np.square(state.up[:2]).sum(axis=0),
        "rocking": -1e-4 * np.square(state.angular_velocity[:2]).sum(axis=0),
        "bounce": -0.004 * np.square(state.velocity[2]),
        "effort": -0.006 * (joints.efforts**4).sum(axis=0) / count,
        "jerk": -0.001 * np.square(joints.efforts - joints.earlier_efforts).sum(axis=0) / count,
    }


def common_terms(scored: Ints | Flags, failure: Flags) -> Terms:
    goal = GOAL_REWARD * numbers(scored)
    return {
        "goal": per_dog(goal),
        "time": per_dog(0.0 * goal + STEP_PENALTY),
        "failure": per_dog(FAILURE_PENALTY * numbers(failure)),
    }
