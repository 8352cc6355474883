"""The shortest free path to a goal among solid props, from their corners' visibility graph."""

import numpy as np

from dogbench.arrays import Flags, Floats, Ints
from dogbench.physics.solids import Solids, crossings, turned

CLEARANCE = 0.5
"""Metres that a path keeps from every block that stands on the ground."""
_KERB = 0.1
"""A path goes over a block that is no higher than this, such as the lowest hoop's sill."""
_MARGIN = 0.01
"""Corners are this much further out, so that a path along a face does not graze it."""
_CORNERS = np.array([[1, 1, -1, -1], [1, -1, 1, -1]], np.float32)[:, :, None]
_NO_WAY = np.float32(1e4)
"""Metres: the cost of going through a block."""


class Routes:
    """Each dog's next waypoint. It is chosen anew before the dog has moved by the clearance."""

    def __init__(self, solids: Solids, dogs: int) -> None:
        self._solids, most = solids, 4 * len(solids.blocks) + 1
        self._nodes = np.zeros((2, dogs, most), np.float32)
        self._lengths = np.full((dogs, most), _NO_WAY)
        """From each node to the goal. The nodes that lead there come first."""
        self._counts = np.ones(dogs, int)
        self._standing = np.zeros((dogs, len(solids.blocks)), bool)
        self._chosen_at, self._leeway = np.zeros((2, dogs)), np.zeros(dogs)
        self.waypoints = np.zeros((2, dogs))

    def plan(self, dog: int, start: Floats, goal: Floats) -> float | None:
        """After the dog's blocks are placed. Returns the path's length; None if there is none."""
        solids = self._solids
        self._standing[dog] = standing = (solids.bottoms[dog] < _MARGIN) & (
            solids.tops[dog] > _KERB
        )
        centres, axes = (part[:, dog][:, None, standing] for part in (solids.centres, solids.axes))
        halves = solids.halves[:, None, standing] + np.float32(CLEARANCE)
        corners = centres + turned(_CORNERS * (halves + np.float32(_MARGIN)), (axes[0], -axes[1]))
        nodes = np.column_stack([goal.astype(np.float32), corners.reshape(2, -1)])
        local = turned(nodes[:, :, None] - centres, axes)
        free = ((np.abs(local) - halves).max(axis=0) >= 0).all(axis=1)
        free[0] = True
        nodes, local = nodes[:, free], local[:, free]

        first, second = np.triu_indices(nodes.shape[1], 1)
        origins = local.take(first, axis=1)
        blocked = _blocked(origins, local.take(second, axis=1) - origins, halves)
        edges = np.zeros((nodes.shape[1],) * 2, np.float32)
        spans = np.hypot(*(nodes[:, first] - nodes[:, second])) + _NO_WAY * blocked
        edges[first, second] = edges[second, first] = spans
        lengths = edges[0]
        while ((shorter := (edges + lengths).min(axis=1)) < lengths).any():  # Bellman and Ford
            lengths = shorter

        leading = lengths < _NO_WAY
        self._counts[dog] = count = np.count_nonzero(leading)
        self._lengths[dog] = 2 * _NO_WAY
        self._nodes[:, dog, :count], self._lengths[dog, :count] = (
            nodes[:, leading],
            lengths[leading],
        )
        (length,) = self._choose(np.array([dog]), start[:, None])
        return float(length) if length < _NO_WAY else None

    def follow(self, places: Floats, active: Flags) -> None:
        """Once after each step, with every dog's x and y."""
        x, y = places - self._chosen_at
        if len(due := ((x * x + y * y > self._leeway) & active).nonzero()[0]):
            self._choose(due, places[:, due])

    def _choose(self, dogs: Ints, places: Floats) -> Floats:
        solids, count = self._solids, self._counts[dogs].max()
        nodes, halves = self._nodes[:, dogs, :count], solids.halves[:, None]
        origins = solids.local(places, dogs)
        # A dog that is already nearer to a block than the clearance need only come no nearer.
        room = np.minimum((np.abs(origins) - halves).max(axis=0) - _MARGIN, CLEARANCE)
        halves = (halves + room) * self._standing[dogs]
        offsets = nodes - places.astype(np.float32)[:, :, None]
        directions = turned(offsets[:, :, None], solids.axes[:, dogs, :, None])
        blocked = _blocked(origins[..., None], directions, halves[..., None])
        distances = np.hypot(*offsets)
        totals = distances + self._lengths[dogs, :count] + _NO_WAY * blocked
        best = np.arange(len(dogs)), totals.argmin(axis=1)
        self.waypoints[:, dogs], self._chosen_at[:, dogs] = nodes[:, best[0], best[1]], places
        self._leeway[dogs] = np.square(np.minimum(distances[best] / 3, CLEARANCE))
        lengths: Floats = totals[best]
        return lengths


def _blocked(origins: Floats, spans: Floats, halves: Floats) -> Flags:
    """Of segments in each block's frame. After x and y, the second axis is that of the blocks."""
    entry, hit = crossings(origins, spans, halves)
    return np.asarray((hit & (entry < 1)).any(axis=1))
