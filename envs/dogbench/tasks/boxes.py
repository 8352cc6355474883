"""The base class of `reach` and `collect`, whose dogs run to boxes on an open floor."""

import math

import numpy as np

from dogbench.arena import BOX, Arena, Prop
from dogbench.arrays import Flags, Floats, Ints, which
from dogbench.settings import InputError
from dogbench.state import State
from dogbench.tasks.rules import REACH_DISTANCE, reached
from dogbench.tasks.task import Task, TaskContext

CLEARANCE = 2 * REACH_DISTANCE
"""The least distance, in metres, at which a box appears from the dog, so that no point is free."""


def floor_extent(arena: Arena) -> float:
    """Return how far from the centre a target may lie, along x or y."""
    return arena.inner_half - BOX.size[0] / 2


class Boxes(Task):
    """A task whose boxes are spread uniformly over the grey floor. The nearest is the target."""

    category = "boxes"
    ignores = ()
    respawns: bool
    """Whether a box that is reached reappears elsewhere. If not, one box at most scores."""

    def __init__(self, context: TaskContext) -> None:
        super().__init__(context)
        self._extent = floor_extent(context.arena)
        self._places = np.zeros((2, context.dogs, context.boxes))
        self._rngs: dict[int, np.random.Generator] = {}
        self._env_ids = np.arange(context.dogs)
        self._max_distance = np.full(context.dogs, math.inf)

    def reset(
        self, env_id: int, rng: np.random.Generator, state: State, max_distance: float = math.inf
    ) -> None:
        """Scatter the boxes. Each appears within `max_distance` metres of the dog."""
        if not max_distance >= CLEARANCE + 1:
            raise InputError(f"max_distance is at least {CLEARANCE + 1:g}, not {max_distance}")
        self._rngs[env_id], self._max_distance[env_id] = rng, max_distance
        for box in range(self._places.shape[2]):
            self._spawn(env_id, box, state)
        self._aim(state)

    def shortest_path(self, env_id: int) -> float:
        return math.hypot(*self.target[:2, env_id]) - REACH_DISTANCE  # dogs start at the centre

    def props(self, env_id: int, cues: bool) -> list[Prop]:
        return [Prop(BOX, (x, y, BOX.size[2] / 2)) for x, y in self._places[:, env_id].T.tolist()]

    def advance(self, state: State, active: Flags) -> Ints:
        self._aim(state)
        scored = np.zeros(len(active), np.int64)
        arrived = which(reached(self.target, state) & active)
        for env_id in arrived:
            for box in which(self._squared_distances(state, env_id) < REACH_DISTANCE**2):
                scored[env_id] += 1
                if not self.respawns:
                    break
                self._spawn(env_id, box, state)
        if arrived:
            self._aim(state)
        return scored

    def _spawn(self, env_id: int, box: int, state: State) -> None:
        here, most = state.position[:2, env_id], self._max_distance[env_id]
        low, high = np.maximum(here - most, -self._extent), np.minimum(here + most, self._extent)
        while True:
            place = self._rngs[env_id].uniform(low, high)
            if CLEARANCE <= math.dist(place, here) <= most:
                self._places[:, env_id, box] = self.target[:2, env_id] = place
                return

    def _squared_distances(self, state: State, env_ids: int | slice = slice(None)) -> Floats:
        x, y = np.square(self._places[:, env_ids] - state.position[:2, env_ids, None])
        squared: Floats = x + y
        return squared

    def _aim(self, state: State) -> None:
        if self.context.boxes > 1:  # a single box is the target from the moment that it appears
            nearest = self._squared_distances(state).argmin(axis=1)
            self.target[:2] = self._places[:, self._env_ids, nearest]
