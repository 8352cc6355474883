"""The two ways in which any dog can fail an episode."""

import numpy as np

from dogbench.arena import Arena
from dogbench.arrays import Flags
from dogbench.state import State

MIN_UPRIGHTNESS = 0.5
"""The cosine of 60°. A dog that is tilted further has rolled over."""


def rolled_over(state: State) -> Flags:
    fallen: Flags = state.up[2] < MIN_UPRIGHTNESS
    return fallen


def left_arena(arena: Arena, state: State) -> Flags:
    distances = np.abs(state.position[:2])
    outside: Flags = np.maximum(distances[0], distances[1]) >= arena.half
    return outside
