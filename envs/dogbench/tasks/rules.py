"""The rules that every task and both bodies share: the paper's §4.3."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from dogbench.arena import STEPS_PER_SECOND, Arena, Launch, Prop
from dogbench.arrays import Flags, Floats, Ints
from dogbench.state import State

GOAL_REWARD = 1.0
PROGRESS_WEIGHT = 0.01
STEP_PENALTY = -0.0005
FAILURE_PENALTY = -1.0
MIN_UPRIGHTNESS = 0.5
"""The cosine of 60°: a dog tilted further has rolled over."""


@dataclass(frozen=True)
class Venue:
    """What a task is given to work with."""

    arena: Arena
    dogs: int
    boxes: int
    fly: Callable[[Launch], Floats]
    """The stick's position and orientation at each step, until it lies still."""


class Task(Protocol):
    max_steps: int
    winning_score: int | None
    """The score that ends an episode; None if only the clock or a failure does."""
    target: Floats
    """Where each dog should go now: (3, dogs)."""

    def __init__(self, venue: Venue) -> None: ...

    @property
    def resting(self) -> Flags | None:
        """The dogs that stand still, whatever their planners say."""

    def reset(self, dog: int, rng: np.random.Generator, state: State) -> None:
        """Lay out a new episode, drawing from `rng` alone until the next reset."""

    def advance(self, state: State, active: Flags) -> Ints:
        """Update `target` after the dogs have moved; return the points that each scored."""

    def shortest_path(self, dog: int) -> float:
        """The least distance in which the dog could have done what it has just won, in metres."""

    def props(self, dog: int, cues: bool) -> list[Prop]:
        """What to draw: always the same blocks in the same order. `cues` are for the dog's eyes."""


def rolled_over(state: State) -> Flags:
    over: Flags = state.up[2] < MIN_UPRIGHTNESS
    return over


def failed(arena: Arena, state: State) -> Flags:
    """Whether each dog has left the arena or rolled over."""
    x, y = np.abs(state.position[:2])
    failure: Flags = (np.maximum(x, y) >= arena.half) | rolled_over(state)
    return failure


def speed_toward(direction: Floats, moved: Floats) -> Floats:
    """v · d over the ground. v is the step's mean velocity, which a bouncing gait cannot game."""
    (x, y), (dx, dy) = direction, moved
    speed: Floats = (x * dx + y * dy) * STEPS_PER_SECOND / (np.sqrt(x * x + y * y) + 1e-9)
    return speed


def crabbing(state: State, moved: Floats) -> Floats:
    """Not the paper's: a charge on whatever part of the speed is not along the heading."""
    speed = np.hypot(*moved) * STEPS_PER_SECOND
    charge: Floats = PROGRESS_WEIGHT * (speed_toward(state.forward[:2], moved) - speed)
    return charge


def reward_terms(dense: bool, approach: Floats, scored: Ints, failure: Flags) -> dict[str, Floats]:
    return {
        "progress": (PROGRESS_WEIGHT if dense else 0.0) * approach,
        "goal": GOAL_REWARD * scored,
        "time": np.full(len(scored), STEP_PENALTY),
        "failure": FAILURE_PENALTY * failure,
    }
