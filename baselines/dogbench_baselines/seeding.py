"""Episode seeds. No two runs, dogs or purposes share one, as they would under `seed + i`."""

from enum import IntEnum

import numpy as np

MAX_SEED = 2**32 - 1
MAX_EPISODES = 10_000
"""In one evaluation."""


class Stream(IntEnum):
    TRAINING = 0
    CURVE = 1
    """The held-out episodes behind the points of a run's curve."""
    TEST = 2
    """Fresh episodes for a finished policy."""
    RESTART = 3
    """What follows a Reset within a held-out episode."""


def episode_seed(seed: int, stream: Stream, *index: int) -> int:
    sequence = np.random.SeedSequence(seed, spawn_key=(int(stream), *map(int, index)))
    return int(sequence.generate_state(1, np.uint64)[0])


def episode_seeds(seed: int, stream: Stream, count: int) -> list[int]:
    return [episode_seed(seed, stream, index) for index in range(count)]


def curve_seeds(seed: int, step: int, count: int) -> list[int]:
    """Fresh ones at each step of a curve, so that one point can confirm another."""
    return [episode_seed(seed, Stream.CURVE, step * MAX_EPISODES + index) for index in range(count)]
