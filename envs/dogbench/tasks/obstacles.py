"""Reach a box at the far end of a fenced yard, through a random field of posts and walls."""

import math

import numpy as np

from dogbench.arena import Block
from dogbench.arrays import Flags
from dogbench.physics.solids import UNUSED
from dogbench.settings import InputError
from dogbench.state import Start, State
from dogbench.tasks.course import WALL_HEIGHT, Course, Difficulty, Place, fence, standing, wall
from dogbench.tasks.task import TaskContext

_HALF_WIDTH = 5.0
_BOX_X = 10.0
"""The box's x, in metres. The dog starts as far from the centre on the other side."""
_FIELD_END = 6.5
"""How far from the centre a pen or a post may lie along x, in metres."""
_FENCE, _FENCE_PLACES = fence(-_BOX_X - 3, _BOX_X + 3, _HALF_WIDTH)
_POST = Block((0.6, 0.6, WALL_HEIGHT), (0.95, 0.75, 0.2, 1.0))
_PEN_WIDTH, _PEN_DEPTH = 2.4, 1.8
_PEN = [wall(_PEN_WIDTH + 0.2), wall(_PEN_DEPTH), wall(_PEN_DEPTH)]
"""The three walls of a pen, which is open toward the start. A dog cannot slide past it."""
_PEN_RADIUS, _POST_RADIUS = 1.6, 0.4
_MOST_TURN = math.radians(25)
_MOST_PENS, _MOST_POSTS = 8, 6
_GAP = 1.4
"""The least gap between any two props, in metres."""
_TRIES = 400


class Obstacles(Course):
    max_steps = 750
    is_symmetric = True
    is_static = True

    def __init__(self, context: TaskContext, difficulty: Difficulty = 0.5) -> None:
        """`difficulty` sets the number of pens and posts, from none at 0 to the most at 1."""
        self.difficulty = difficulty
        pens, posts = _counts(difficulty)
        super().__init__(context, [*_FENCE, *_PEN * pens, *[_POST] * posts])

    def start(self, rng: np.random.Generator) -> Start:
        return Start(rng.uniform(-1, 1), -_BOX_X, _across(rng))

    def reset(
        self,
        env_id: int,
        rng: np.random.Generator,
        state: State,
        difficulty: Difficulty | None = None,
    ) -> None:
        """Scatter the props. `difficulty` may lower the task's own for this episode."""
        if (difficulty or 0) > self.difficulty:
            raise InputError(
                f"an episode's difficulty is at most the task's own, {self.difficulty}"
            )
        pens, posts = _counts(self.difficulty if difficulty is None else difficulty)
        length = None
        while length is None:
            spots = _scatter(rng, [_PEN_RADIUS] * pens + [_POST_RADIUS] * posts)
            turns = rng.uniform(-_MOST_TURN, _MOST_TURN, len(spots)).tolist()
            places = np.tile(UNUSED, (len(self.solids.blocks), 1))
            places[: len(_FENCE)], walls = _FENCE_PLACES, places[len(_FENCE) :]
            for index, (spot, turn) in enumerate(zip(spots, turns, strict=True)):
                if spot and index < pens:
                    walls[3 * index : 3 * index + 3] = _pen(*spot, turn)
                elif spot:
                    places[pens - index - 1] = standing(*spot, turn)  # the posts come last
            self.solids.place(env_id, places)
            length = self.aim(env_id, state, _BOX_X, _across(rng))
        self.lengths[env_id] = length

    def advance(self, state: State, active: Flags) -> Flags:
        return self.arrived(state, active)


def _counts(difficulty: float) -> tuple[int, int]:
    return round(difficulty * _MOST_PENS), round(difficulty * _MOST_POSTS)


def _across(rng: np.random.Generator) -> float:
    return rng.uniform(2 - _HALF_WIDTH, _HALF_WIDTH - 2)


def _scatter(rng: np.random.Generator, radii: list[float]) -> list[tuple[float, float] | None]:
    """Return a random centre for each circle in turn, or None if the yard is too full for it."""
    candidates = rng.uniform(-1, 1, (_TRIES, 2)) @ np.diag([_FIELD_END, _HALF_WIDTH - 1]) @ [1, 1j]
    room = np.full(_TRIES, np.inf)
    spots: list[tuple[float, float] | None] = []
    for radius in radii:
        fitting = candidates[room >= radius + _GAP]
        spots.append((fitting[0].real, fitting[0].imag) if len(fitting) else None)
        if len(fitting):
            room = np.minimum(room, np.abs(candidates - fitting[0]) - radius)
    return spots


def _pen(x: float, y: float, turn: float) -> list[Place]:
    cos, sin, back, side = math.cos(turn), math.sin(turn), _PEN_DEPTH / 2, _PEN_WIDTH / 2
    return [
        standing(x + back * cos, y + back * sin, turn + math.pi / 2),
        standing(x - side * sin, y + side * cos, turn),
        standing(x + side * sin, y - side * cos, turn),
    ]
