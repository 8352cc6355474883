"""The rules that tasks share: when a dog has reached its target, and when it has failed."""

import numpy as np

from dogbench.arena import Arena
from dogbench.arrays import Flags, Floats
from dogbench.state import State

REACH_DISTANCE = 1.0
"""The distance over the ground, in metres, within which a dog has reached its target."""
MIN_UPRIGHTNESS = 0.5
"""The cosine of the largest tilt, 60°. A dog that is tilted further has rolled over."""


def reached(target: Floats, state: State) -> Flags:
    squares = np.square(target[:2] - state.position[:2])
    near: Flags = squares[0] + squares[1] < REACH_DISTANCE**2
    return near


def rolled_over(state: State) -> Flags:
    fallen: Flags = state.up[2] < MIN_UPRIGHTNESS
    return fallen


def left_arena(arena: Arena, state: State) -> Flags:
    distances = np.abs(state.position[:2])
    outside: Flags = np.maximum(distances[0], distances[1]) >= arena.half
    return outside
