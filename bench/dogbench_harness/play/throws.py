"""Rounds for a video, where nobody is at the keys."""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from dogbench.arena import STEPS_PER_SECOND
from dogbench.tasks.boxes import CLEARANCE
from dogbench.tasks.fetch import Fetch
from dogbench_harness.play.fetch_game import FetchGame
from dogbench_harness.play.game import Game

SHORTEST_THROW = CLEARANCE
_PAUSE_STEPS = STEPS_PER_SECOND * 2 // 3
_SLOWEST = 0.5
"""The speed, in m/s, of the slowest dog that a round waits for."""


def play_rounds(
    games: Sequence[FetchGame], rounds: int, distance: float, seed: int
) -> Iterator[None]:
    """Play fetch, and yield after each step. Every dog gets the same throws."""
    rng = np.random.default_rng(seed)
    patience = min(round((30 + 2 * distance / _SLOWEST) * STEPS_PER_SECOND), Fetch.max_steps)
    for _ in range(rounds):
        turn = rng.uniform(-math.pi / 4, math.pi / 4)
        for game in games:
            game.aim += turn
            if not game.ready:
                game.restart()
        yield from _steps(games, _PAUSE_STEPS)
        for game in games:
            game.throw(distance)
        for _ in _steps(games, patience):
            yield
            if all(game.ready for game in games):
                break
    while any(game.is_slowing and not game.ending for game in games):
        yield from _steps(games, 1)
    yield from _steps(games, _PAUSE_STEPS)


def play_episodes(games: Sequence[Game], rounds: int) -> Iterator[None]:
    """Play whole episodes, and yield after each step. A dog that is done waits for the others."""
    while playing := [game for game in games if game.rounds < rounds]:
        yield from _steps(playing, 1)
    yield from itertools.repeat(None, _PAUSE_STEPS)


def _steps(games: Sequence[Game], count: int) -> Iterator[None]:
    for _ in range(count):
        for game in games:
            game.step()
        yield
