"""The rules that every task and both bodies share: the paper's §4.3."""

import numpy as np

from dogbench.arena import STEPS_PER_SECOND, Arena
from dogbench.arrays import Flags, Floats, Ints
from dogbench.state import State

GOAL_REWARD = 1.0
PROGRESS_WEIGHT = 0.01
STEP_PENALTY = -0.0005
FAILURE_PENALTY = -1.0
DAWDLING_WEIGHT, BRISK_SPEED = 0.004, 1.0
"""Not the paper's: for each m/s by which a dog that faces away is slower than that, in m/s."""
MIN_UPRIGHTNESS = 0.5
"""The cosine of 60°: a dog tilted further has rolled over."""

Terms = dict[str, Floats]


def rolled_over(state: State) -> Flags:
    over: Flags = state.up[2] < MIN_UPRIGHTNESS
    return over


def left_arena(arena: Arena, state: State) -> Flags:
    outside = np.abs(state.position[:2]) >= arena.half
    left: Flags = outside[0] | outside[1]
    return left


def speed_toward(direction: Floats, moved: Floats) -> Floats:
    """v · d over the ground. v is the step's mean velocity, which a bouncing gait cannot game."""
    (x, y), (dx, dy) = direction, moved
    speed: Floats = (x * dx + y * dy) * STEPS_PER_SECOND / (np.sqrt(x * x + y * y) + 1e-9)
    return speed


def _paper_progress(to_target: Floats, moved: Floats, heading: Floats) -> Terms:
    return {"progress": PROGRESS_WEIGHT * speed_toward(to_target, moved)}


def _no_progress(to_target: Floats, moved: Floats, heading: Floats) -> Terms:
    return {"progress": np.zeros(moved.shape[1])}


def _head_first(to_target: Floats, moved: Floats, heading: Floats) -> Terms:
    """Ground gained pays in full head first, half sideways and nothing tail first.

    That alone lets a dog that faces away stand still, so it is also charged for not running on
    while it turns. Ground lost costs in full and the charge is never a gain, so neither circling
    nor rocking can earn anything.
    """
    remaining, (ahead_x, ahead_y) = to_target - moved, heading / (np.hypot(*heading) + 1e-9)
    distance = np.hypot(*remaining)
    facing = (1 + (remaining[0] * ahead_x + remaining[1] * ahead_y) / (distance + 1e-9)) / 2
    approach = (np.hypot(*to_target) - distance) * STEPS_PER_SECOND
    speed = (moved[0] * ahead_x + moved[1] * ahead_y) * STEPS_PER_SECOND
    return {
        "progress": PROGRESS_WEIGHT * np.minimum(approach, approach * facing),
        "dawdling": DAWDLING_WEIGHT * np.minimum(speed - BRISK_SPEED, 0) * (1 - facing),
    }


def _crabbing(to_target: Floats, moved: Floats, heading: Floats) -> Terms:
    """The paper's progress, and a charge on whatever part of the speed is not along the heading."""
    speed = np.hypot(*moved) * STEPS_PER_SECOND
    charge = PROGRESS_WEIGHT * (speed_toward(heading, moved) - speed)
    return _paper_progress(to_target, moved, heading) | {"crabbing": charge}


SHAPING = {
    "head-first": _head_first,
    "dense": _paper_progress,
    "sparse": _no_progress,
    "head-first-v1": _crabbing,
}
"""Each reward's own terms, from three vectors over the ground: from the dog to its target before
the step, the step's movement, and the dog's heading after it."""


def common_terms(scored: Ints, failure: Flags) -> Terms:
    return {
        "goal": GOAL_REWARD * scored,
        "time": np.full(len(scored), STEP_PENALTY),
        "failure": FAILURE_PENALTY * failure,
    }
