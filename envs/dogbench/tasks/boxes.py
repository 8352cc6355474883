"""Boxes to run to: what `reach` and `collect` are made of."""

import math

import numpy as np

from dogbench.arena import BOX, Arena, Prop
from dogbench.arrays import Flags, Floats, Ints
from dogbench.state import State
from dogbench.tasks.rules import Venue

REACH_DISTANCE = 1.0
"""Metres over the ground, from the dog to a box's centre."""
CLEARANCE = 2 * REACH_DISTANCE
"""No box appears nearer to the dog than this, so no point comes for free."""


def floor_extent(arena: Arena) -> float:
    """How far along x or y a target may lie."""
    return arena.inner_half - BOX.size[0] / 2


class Boxes:
    """Each dog's own boxes, uniform over the grey floor. The nearest is its target."""

    resting: Flags | None = None

    def __init__(self, venue: Venue) -> None:
        dogs, self._extent = venue.dogs, floor_extent(venue.arena)
        self._places = np.zeros((2, dogs, venue.boxes))
        self._rngs: dict[int, np.random.Generator] = {}
        self._dogs = np.arange(dogs)
        self.target: Floats = np.full((3, dogs), BOX.size[2] / 2)

    def reset(self, dog: int, rng: np.random.Generator, state: State) -> None:
        self._rngs[dog] = rng
        for box in range(self._places.shape[2]):
            self._spawn(dog, box, state)
        self._aim(self._squared_distances(state))

    def shortest_path(self, dog: int) -> float:
        return math.hypot(*self.target[:2, dog]) - REACH_DISTANCE  # dogs start at the centre

    def props(self, dog: int, cues: bool) -> list[Prop]:
        return [Prop(BOX, (x, y, BOX.size[2] / 2)) for x, y in self._places[:, dog].T.tolist()]

    def touch(self, state: State, active: Flags, respawn: bool) -> Ints:
        """Count the boxes within each dog's reach."""
        squared = self._squared_distances(state)
        scored = np.zeros(len(active), np.int64)
        if squared.min() < REACH_DISTANCE**2:
            for dog, box in np.argwhere((squared < REACH_DISTANCE**2) & active[:, None]):
                scored[dog] += 1
                if respawn:
                    self._spawn(dog, box, state)
            squared = self._squared_distances(state)
        self._aim(squared)
        return scored

    def _spawn(self, dog: int, box: int, state: State) -> None:
        while True:
            place = self._rngs[dog].uniform(-self._extent, self._extent, 2)
            if math.dist(place, state.position[:2, dog]) >= CLEARANCE:
                self._places[:, dog, box] = place
                return

    def _squared_distances(self, state: State) -> Floats:
        x, y = np.square(self._places - state.position[:2, :, None])
        squared: Floats = x + y
        return squared

    def _aim(self, squared: Floats) -> None:
        if squared.shape[1] == 1:
            self.target[:2] = self._places[:, :, 0]
        else:
            self.target[:2] = self._places[:, self._dogs, squared.argmin(axis=1)]
