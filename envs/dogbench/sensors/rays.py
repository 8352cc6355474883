"""A fan of horizontal range rays, with which a dog that has no camera senses solid props."""

from functools import partial

import numpy as np

from dogbench.arrays import Floats
from dogbench.physics.solids import Solids, crossings, turned
from dogbench.sensors.sensor import Sensor
from dogbench.state import State

RANGE = 6.0
"""The length of a ray, in metres. A ray that meets nothing reads this."""
BEARINGS = np.radians(np.linspace(90, -90, 16))
"""Each ray's angle from the heading, in radians, from the dog's left to its right."""
_FAN = np.array([np.cos(BEARINGS), np.sin(BEARINGS)], np.float32)[:, :, None]


def fan(solids: Solids) -> Sensor:
    names = tuple(f"ray_{ray}" for ray in range(len(BEARINGS)))
    return Sensor(names, partial(ranges, solids), mirrored=names[::-1])


def ranges(solids: Solids, state: State) -> Floats:
    """Return the distances from each dog's centre to the props, with the shape (rays, dogs)."""
    east, north = state.forward[0], state.forward[1]
    heading = (state.forward[:2] / (np.hypot(east, north) + 1e-12)).astype(np.float32)
    origins, halves = solids.local(state.position[:2]), solids.halves[:, None]
    headings = turned(heading[:, :, None], solids.axes)
    # Only the blocks that are in range and not wholly behind the dog are worth a fan's arithmetic.
    gaps = np.square(np.maximum(np.abs(origins) - halves, 0))
    ahead = np.abs(headings) * halves - headings * origins
    height = state.position[2]
    seen = (gaps[0] + gaps[1] < RANGE**2) & (ahead[0] + ahead[1] > -1e-3)
    seen &= (level := solids.between(height, height))
    seen[:, 0] = True  # so that every dog has a run of pairs
    pairs = seen.ravel().nonzero()[0]
    blocks = pairs % len(solids.blocks)
    firsts = (blocks == 0).nonzero()[0]

    cos, sin = headings.reshape(2, -1).take(pairs, axis=1)
    entry, hit = crossings(
        origins.reshape(2, -1).take(pairs, axis=1)[:, None],
        turned(_FAN, (cos, -sin)),
        solids.halves.take(blocks, axis=1)[:, None],
    )
    hit[:, firsts] &= level[:, 0]
    nearest: Floats = np.minimum.reduceat(entry + np.float32(RANGE) * ~hit, firsts, axis=1)
    return np.minimum(nearest, RANGE)
