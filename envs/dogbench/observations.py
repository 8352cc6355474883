"""Vector observations, as (values, dogs) arrays. docs/environments.md lists every value."""

import numpy as np

from dogbench.arena import Arena
from dogbench.arrays import Floats
from dogbench.state import State


def world(arena: Arena, state: State, target: Floats) -> list[Floats]:
    """The 20 values of the paper's §4.2, in its order."""
    direction, _ = _direction(state, target)
    return [
        direction,
        state.position[:2] / arena.half,
        state.velocity,
        state.angular_velocity,
        state.forward,
        state.up,
        state.position,
    ]


def egocentric(arena: Arena, state: State, target: Floats) -> list[Floats]:
    """The same scene as the dog faces it: x ahead, y to its left, z up."""
    direction, distance = _direction(state, target)
    to_centre = state.position / -arena.half
    direction, to_centre, *motion = facing(state, direction, to_centre, *_motion(state))
    return [direction, np.log1p(distance)[None], to_centre[:2], *motion, state.position[2:]]


def balance(state: State) -> list[Floats]:
    """What a dog feels of its own motion. It says nothing of where the dog or its target is."""
    return list(facing(state, *_motion(state)))


def _motion(state: State) -> tuple[Floats, ...]:
    return state.velocity, state.angular_velocity, state.up


def _direction(state: State, target: Floats) -> tuple[Floats, Floats]:
    offset = target - state.position
    x, y, z = offset * offset
    distance = np.sqrt(x + y + z) + 1e-9
    return offset / distance, distance


def facing(state: State, *vectors: Floats) -> Floats:
    """Turn world vectors about z into the frame of the heading: (vectors, 3, dogs)."""
    x, y, _ = state.forward
    cos, sin = state.forward[:2] / (np.sqrt(x * x + y * y) + 1e-12)
    turned = np.array(vectors)
    x, y = turned[:, 0], turned[:, 1]
    turned[:, 0], turned[:, 1] = cos * x + sin * y, cos * y - sin * x
    return turned
