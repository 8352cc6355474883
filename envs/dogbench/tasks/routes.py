"""The shortest free path to a goal among solid props, from their corners' visibility graph."""

import numpy as np

from dogbench.arrays import Flags, Floats, Ints
from dogbench.physics.solids import Solids, crossings, turned

PATH_CLEARANCE = 0.5
"""The distance, in metres, that a path keeps from every block that stands on the ground."""
_KERB = 0.1
"""The height, in metres, up to which a path goes over a block, such as the lowest hoop's sill."""
_MARGIN = 0.01
"""The metres by which corners are moved out, so that a path along a face does not graze it."""
_CORNERS = np.array([[1, 1, -1, -1], [1, -1, 1, -1]], np.float32)[:, :, None]
_NO_WAY = np.float32(1e4)
"""The length, in metres, that is charged for a path through a block."""


class Routes:
    """Each dog's shortest path, and its next waypoint, which is chosen anew as the dog moves."""

    def __init__(self, solids: Solids, count: int) -> None:
        self._solids, most = solids, 4 * len(solids.blocks) + 1
        self._nodes = np.zeros((2, count, most), np.float32)
        self._lengths = np.full((count, most), _NO_WAY)
        """The path length from each node to the goal. The nodes that lead there come first."""
        self._counts = np.ones(count, int)
        self._standing = np.zeros((count, len(solids.blocks)), bool)
        self._chosen_at, self._leeway = np.zeros((2, count)), np.zeros(count)
        self.waypoints = np.zeros((2, count))

    def plan(self, env_id: int, start: Floats, goal: Floats) -> float | None:
        """Plan a path among one dog's blocks, and return its length, or None if there is none."""
        solids = self._solids
        standing = (solids.bottoms[env_id] < _MARGIN) & (solids.tops[env_id] > _KERB)
        self._standing[env_id] = standing
        centres, axes = (
            part[:, env_id][:, None, standing] for part in (solids.centres, solids.axes)
        )
        halves = solids.halves[:, None, standing] + np.float32(PATH_CLEARANCE)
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
        self._counts[env_id] = count = np.count_nonzero(leading)
        self._lengths[env_id] = 2 * _NO_WAY
        self._nodes[:, env_id, :count] = nodes[:, leading]
        self._lengths[env_id, :count] = lengths[leading]
        (length,) = self._choose(np.array([env_id]), start[:, None])
        return float(length) if length < _NO_WAY else None

    def follow(self, places: Floats, active: Flags) -> None:
        """Update the waypoints from every dog's x and y. Call it once after each step."""
        x, y = places - self._chosen_at
        if len(due := ((x * x + y * y > self._leeway) & active).nonzero()[0]):
            self._choose(due, places[:, due])

    def _choose(self, env_ids: Ints, places: Floats) -> Floats:
        """Choose these dogs' waypoints, and return the lengths of their paths."""
        solids, count = self._solids, self._counts[env_ids].max()
        nodes, halves = self._nodes[:, env_ids, :count], solids.halves[:, None]
        origins = solids.local(places, env_ids)
        # A dog that is already nearer to a block than the clearance need only come no nearer.
        room = np.minimum((np.abs(origins) - halves).max(axis=0) - _MARGIN, PATH_CLEARANCE)
        halves = (halves + room) * self._standing[env_ids]
        offsets = nodes - places.astype(np.float32)[:, :, None]
        directions = turned(offsets[:, :, None], solids.axes[:, env_ids, :, None])
        blocked = _blocked(origins[..., None], directions, halves[..., None])
        distances = np.hypot(*offsets)
        totals = distances + self._lengths[env_ids, :count] + _NO_WAY * blocked
        best = np.arange(len(env_ids)), totals.argmin(axis=1)
        self.waypoints[:, env_ids], self._chosen_at[:, env_ids] = nodes[:, best[0], best[1]], places
        self._leeway[env_ids] = np.square(np.minimum(distances[best] / 3, PATH_CLEARANCE))
        lengths: Floats = totals[best]
        return lengths


def _blocked(origins: Floats, spans: Floats, halves: Floats) -> Flags:
    """Flag the segments that cross a block. Each is given in every block's frame, along axis 2."""
    entry, hit = crossings(origins, spans, halves)
    return np.asarray((hit & (entry < 1)).any(axis=1))
