"""The base class of tasks with solid props, and the walls that they are built of."""

from collections.abc import Mapping, Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from dogbench.arena import Block, Colour
from dogbench.arrays import Flags, Floats
from dogbench.physics.solids import Solids
from dogbench.state import State
from dogbench.tasks import pursuit
from dogbench.tasks.routes import Routes
from dogbench.tasks.rules import REACH_DISTANCE, reached
from dogbench.tasks.task import Task, TaskContext

Difficulty = Annotated[float, Field(ge=0, le=1)]
Place = tuple[float, float, float, float]
"""A block's x, y and z, in metres, and its heading in radians."""

WALL_HEIGHT = 1.4
"""The height of a wall, in metres. A jumping DogBot's feet reach only 1.27 m."""
WALL_THICKNESS = 0.2
_WALL_COLOUR: Colour = (0.25, 0.5, 0.85, 1.0)
_FENCE_COLOUR: Colour = (0.3, 0.6, 0.35, 1.0)


def wall(length: float, colour: Colour = _WALL_COLOUR) -> Block:
    return Block((length, WALL_THICKNESS, WALL_HEIGHT), colour)


def standing(x: float, y: float, heading: float = 0.0) -> Place:
    """Return the place of a block of a wall's height that stands on the ground."""
    return x, y, WALL_HEIGHT / 2, heading


def fence(west: float, east: float, half_width: float) -> tuple[list[Block], list[Place]]:
    """Return the blocks and places of four walls round a yard that lies along the x axis."""
    sides, ends = (
        wall(span + WALL_THICKNESS, _FENCE_COLOUR) for span in (east - west, 2 * half_width)
    )
    places = [standing((west + east) / 2, y) for y in (half_width, -half_width)]
    return [sides, sides, ends, ends], places + [standing(x, 0, np.pi / 2) for x in (west, east)]


class Course(Task):
    """A task with a target among solid props. Progress is measured along the shortest free path."""

    category = "course"
    ignores = ("boxes", "arena_size")
    solids: Solids

    def __init__(self, context: TaskContext, blocks: Sequence[Block]) -> None:
        super().__init__(context)
        self.solids = Solids(blocks, context.dogs)
        self.routes = Routes(self.solids, context.dogs)
        self.lengths = np.zeros(context.dogs)
        """The length of each dog's shortest free path from its start to its last target.

        It is 0 or NaN where that is not known.
        """

    def aim(self, env_id: int, state: State, x: float, y: float) -> float | None:
        """Set a dog's target, and return the length of the path there, or None if none is free."""
        self.target[:2, env_id] = x, y
        self._state = state
        return self.routes.plan(env_id, state.position[:2, env_id], self.target[:2, env_id])

    def arrived(self, state: State, active: Flags) -> Flags:
        """Update the routes, and flag the `active` dogs that have arrived. Call it once a step."""
        self.routes.follow(state.position[:2], active)
        return reached(self.target, state) & active

    def reroute(self, env_id: int, state: State) -> None:
        self.aim(env_id, state, *self.target[:2, env_id])
        self.lengths[env_id] = np.nan  # among moving props, the shortest path depends on timing

    def way_ahead(self, state: State) -> Floats:
        return self.routes.waypoints - state.position[:2]

    def shortest_path(self, env_id: int) -> float | None:
        length = float(self.lengths[env_id]) - REACH_DISTANCE
        return length if length > 0 else None

    def expert(self, seen: Mapping[str, Floats]) -> Floats:
        """Follow the planned route, which no learner can observe."""
        return pursuit.follow_waypoint(*self._state.ahead_and_left(*self.way_ahead(self._state)))
