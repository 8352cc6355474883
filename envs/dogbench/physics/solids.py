"""Solid props as data, and the geometry that bodies, rays and routes all read from it."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from dogbench.arena import OUT_OF_SIGHT, Block, Prop
from dogbench.arrays import Flags, Floats, Ints

UNUSED = (*OUT_OF_SIGHT, 0.0)
"""The place of a block that an episode does not use."""
_PUSHES = 3
"""How many times in a step a cylinder is pushed out of blocks before it counts as wedged."""
_TOUCHING = 1e-3
"""The depth of overlap, in metres, that is too small to count as a collision."""
_TINY = np.float32(1e-12)


class Solids:
    """The solid props of a batch. Every dog has the same upright blocks, in places of its own.

    Arrays have the shape (dogs, blocks), after any axis for x and y. They are float32 for speed.
    """

    def __init__(self, blocks: Sequence[Block], count: int) -> None:
        self.blocks = tuple(blocks)
        halves = np.array([block.size for block in blocks], np.float32).T / 2
        self.halves, self._half_heights = halves[:2], halves[2]
        """Half of each block's length and width, with the shape (2, blocks), and of its height."""
        self._places = np.zeros((count, len(blocks), 4))
        self.centres, self.axes = np.zeros((2, 2, count, len(blocks)), np.float32)
        """An axis is the cosine and the sine of the direction in which a block's length lies."""
        self.bottoms, self.tops = np.zeros((2, count, len(blocks)), np.float32)
        self.moved: set[int] = set()
        """The dogs whose blocks have moved since the world last passed them on to the body."""
        for env_id in range(count):
            self.place(env_id, UNUSED)

    def place(self, env_id: int, places: ArrayLike) -> None:
        """Place one dog's blocks. Each row is a centre's x, y and z, and a heading in radians."""
        before = self._places[env_id].tobytes()
        self._places[env_id] = places
        if self._places[env_id].tobytes() != before:
            self.moved.add(env_id)
        x, y, z, heading = self._places[env_id].T
        self.centres[:, env_id], self.axes[:, env_id] = (x, y), (np.cos(heading), np.sin(heading))
        self.bottoms[env_id], self.tops[env_id] = z - self._half_heights, z + self._half_heights

    def props(self, env_id: int) -> list[Prop]:
        """Return one dog's blocks as props, for a camera or a physics engine."""
        return [
            Prop(block, (x, y, z), (0.0, 0.0, math.sin(heading / 2), math.cos(heading / 2)))
            for block, (x, y, z, heading) in zip(
                self.blocks, self._places[env_id].tolist(), strict=True
            )
        ]

    def local(self, points: Floats, env_ids: Ints | slice = slice(None)) -> Floats:
        """Convert a point for each dog, (2, dogs), to the frame of each of its blocks."""
        offsets = points.astype(np.float32)[:, :, None] - self.centres[:, env_ids]
        return turned(offsets, self.axes[:, env_ids])

    def between(self, low: Floats, high: Floats, env_ids: Ints | slice = slice(None)) -> Flags:
        """Flag the blocks that take up any of the space between each dog's two heights."""
        below, above = (height.astype(np.float32)[:, None] for height in (low, high))
        return (self.tops[env_ids] > below) & (self.bottoms[env_ids] < above)

    def keep_out(
        self, before: Floats, after: Floats, radius: float, low: Floats, high: Floats
    ) -> tuple[Ints, Floats]:
        """Return which upright cylinders meet a block as they move, and where those end up.

        A cylinder is pushed straight out, so it slides along a face. Nothing is jumped over as long
        as no move is longer than the radius. One that is wedged stays where it was.
        """
        met, depths, pushes = self._overlaps(after, radius, low, high, slice(None))
        ends, still = after[:, met], np.arange(len(met))
        for _ in range(_PUSHES):
            if not len(still):
                break
            ends[:, still] += depths * pushes
            env_ids = met[still]
            again, depths, pushes = self._overlaps(ends[:, still], radius, low, high, env_ids)
            still = still[again]
        ends[:, still] = before[:, met[still]]
        return met, ends

    def _overlaps(
        self, points: Floats, radius: float, low: Floats, high: Floats, env_ids: Ints | slice
    ) -> tuple[Ints, Floats, Floats]:
        """Return which cylinders are in a block, with each one's depth and direction out."""
        local = self.local(points, env_ids)
        beyond = np.abs(local) - self.halves[:, None]
        outside = np.maximum(beyond, 0)
        squares = np.square(outside[0]) + np.square(outside[1])
        overlapping = squares < (radius - _TOUCHING) ** 2
        if np.count_nonzero(overlapping):
            overlapping &= self.between(low[env_ids], high[env_ids], env_ids)
        met = overlapping.any(axis=1).nonzero()[0]
        if not len(met):
            return met, np.zeros(0), np.zeros((2, 0))
        block = np.where(overlapping[met], squares[met], np.inf).argmin(axis=1)
        beyond, outside = beyond[:, met, block], outside[:, met, block]
        gaps, nearest_face = np.sqrt(squares[met, block]), beyond.max(axis=0)
        # A cylinder that has come down on a block has its axis inside, and leaves by a face.
        way = np.where(gaps > 0, outside / (gaps + _TINY), beyond == nearest_face)
        way = np.copysign(way, local[:, met, block])
        cos, sin = self.axes[:, env_ids][:, met, block]
        return met, radius - gaps - np.minimum(nearest_face, 0), turned(way, (cos, -sin))


def turned(vectors: Floats, axes: Floats | tuple[Floats, Floats]) -> Floats:
    """Return the parts of vectors (2, ...) along and across axes, given as cosine and sine."""
    x, y, cos, sin = vectors[0], vectors[1], axes[0], axes[1]
    along = cos * x
    result = np.empty((2, *along.shape), along.dtype)
    np.add(along, sin * y, out=result[0])
    np.subtract(cos * y, sin * x, out=result[1])
    return result


def crossings(origins: Floats, directions: Floats, halves: Floats) -> tuple[Floats, Flags]:
    """Return where rays enter rectangles, in lengths of their directions, and whether they do.

    Each argument is (2, ...), in its rectangle's frame. A ray that starts inside enters at 0.
    `directions` has the full shape, and is overwritten.
    """
    directions += _TINY
    scales = np.reciprocal(directions, out=directions)
    middles = scales * -origins
    spans = np.multiply(np.abs(scales, out=scales), halves, out=scales)
    entries = middles - spans
    exits = np.add(middles, spans, out=middles)
    entry = np.maximum(entries[0], entries[1])
    np.maximum(entry, 0, out=entry)
    return entry, entry < np.minimum(exits[0], exits[1])
