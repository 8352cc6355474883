"""Boxes to run to: what `reach` and `collect` are made of."""

import math

import numpy as np

from dogbench.arena import BOX, Arena, Prop
from dogbench.arrays import Flags, Floats, Ints, numbers, per_dog, rows, which
from dogbench.settings import InputError
from dogbench.state import State
from dogbench.tasks.task import Task, TaskContext

REACH_DISTANCE = 1.0
"""Metres over the ground, from the dog to a box's centre."""
CLEARANCE = 2 * REACH_DISTANCE
"""No box appears nearer to the dog than this, so no point comes for free."""


def floor_extent(arena: Arena) -> float:
    """How far along x or y a target may lie."""
    return arena.inner_half - BOX.size[0] / 2


class Boxes(Task):
    """Each dog's own boxes, uniform over the grey floor. The nearest is its target."""

    category = "boxes"
    ignores = ()
    is_static = True

    def __init__(self, context: TaskContext) -> None:
        super().__init__(context)
        dogs, self._extent = context.dogs, floor_extent(context.arena)
        self._places = np.zeros((2, dogs, context.boxes))
        self._rngs: dict[int, np.random.Generator] = {}
        self._dogs = np.arange(dogs)
        self._max_distance = np.full(dogs, math.inf)

    def reset(
        self, dog: int, rng: np.random.Generator, state: State, max_distance: float = math.inf
    ) -> None:
        """`max_distance`, in metres, keeps each box that near to the dog as it appears."""
        if not max_distance >= CLEARANCE + 1:
            raise InputError(f"max_distance is at least {CLEARANCE + 1:g}, not {max_distance}")
        self._rngs[dog], self._max_distance[dog] = rng, max_distance
        for box in range(self._places.shape[2]):
            self._spawn(dog, box, state)
        self._aim(state)

    def shortest_path(self, dog: int) -> float:
        return math.hypot(*self.target[:2, dog]) - REACH_DISTANCE  # dogs start at the centre

    def props(self, dog: int, cues: bool) -> list[Prop]:
        return [Prop(BOX, (x, y, BOX.size[2] / 2)) for x, y in self._places[:, dog].T.tolist()]

    def touch(self, state: State, active: Flags, respawn: bool) -> Ints:
        """Count the boxes within each dog's reach; only the first, unless they `respawn`."""
        self._aim(state)
        (x, y, _), (box_x, box_y, _) = rows(state.position), rows(self.target)
        x, y = box_x - x, box_y - y
        scored = np.zeros(len(active), np.int64)
        for dog in (
            arrived := which(per_dog((x * x + y * y < REACH_DISTANCE**2) & numbers(active)))
        ):
            for box in which(
                self._squared_distances(state, slice(dog, dog + 1))[0] < REACH_DISTANCE**2
            ):
                scored[dog] += 1
                if not respawn:
                    break
                self._spawn(dog, box, state)
        if arrived:
            self._aim(state)
        return scored

    def _spawn(self, dog: int, box: int, state: State) -> None:
        here, most = state.position[:2, dog], self._max_distance[dog]
        low, high = np.maximum(here - most, -self._extent), np.minimum(here + most, self._extent)
        while True:
            place = self._rngs[dog].uniform(low, high)
            if CLEARANCE <= math.dist(place, here) <= most:
                self._places[:, dog, box] = self.target[:2, dog] = place
                return

    def _squared_distances(self, state: State, dogs: slice = slice(None)) -> Floats:
        x, y = np.square(self._places[:, dogs] - state.position[:2, dogs, None])
        squared: Floats = x + y
        return squared

    def _aim(self, state: State) -> None:
        if self.context.boxes > 1:  # a single box is the target from the moment that it appears
            nearest = self._squared_distances(state).argmin(axis=1)
            self.target[:2] = self._places[:, self._dogs, nearest]
