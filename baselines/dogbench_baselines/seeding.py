"""Episode seeds. No two runs, dogs or purposes share one, as they would under `seed + i`."""

from enum import IntEnum

import numpy as np

MAX_SEED = 2**32 - 1
MAX_EPISODES = 10_000
"""The most episodes that one evaluation may have."""


class Stream(IntEnum):
    """The purpose of an episode. Each purpose has a stream of seeds of its own."""

    TRAINING = 0
    CURVE = 1
    """The held-out episodes of the evaluations during training."""
    TEST = 2
    """The episodes of a finished policy's test."""
    RESTART = 3
    """The new start of a dog that has failed, and is put back within a held-out episode."""
    DATASET = 4


def episode_seed(seed: int, stream: Stream, *index: int) -> int:
    sequence = np.random.SeedSequence(seed, spawn_key=(int(stream), *map(int, index)))
    return int(sequence.generate_state(1, np.uint64)[0])


def episode_seeds(seed: int, stream: Stream, count: int) -> list[int]:
    return [episode_seed(seed, stream, index) for index in range(count)]


def curve_seeds(seed: int, step: int, count: int) -> list[int]:
    """Return the seeds of the evaluation at `step`. They are new each time, so luck cannot last."""
    return [episode_seed(seed, Stream.CURVE, step * MAX_EPISODES + index) for index in range(count)]
