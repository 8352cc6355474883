"""What the tasks with solid props share."""

from collections.abc import Mapping, Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from dogbench.arena import Block, Colour
from dogbench.arrays import Flags, Floats
from dogbench.physics.solids import Solids
from dogbench.state import State
from dogbench.tasks import pursuit
from dogbench.tasks.boxes import REACH_DISTANCE
from dogbench.tasks.routes import Routes
from dogbench.tasks.task import Task, TaskContext

Difficulty = Annotated[float, Field(ge=0, le=1)]
Place = tuple[float, float, float, float]

WALL_HEIGHT = 1.4
"""DogBot's feet reach 1.27 m."""
WALL_THICKNESS = 0.2
_WALL_COLOUR: Colour = (0.25, 0.5, 0.85, 1.0)
_FENCE_COLOUR: Colour = (0.3, 0.6, 0.35, 1.0)


def wall(length: float, colour: Colour = _WALL_COLOUR) -> Block:
    return Block((length, WALL_THICKNESS, WALL_HEIGHT), colour)


def standing(x: float, y: float, heading: float = 0.0) -> Place:
    """The place of a block that is as high as a wall."""
    return x, y, WALL_HEIGHT / 2, heading


def fence(west: float, east: float, half_width: float) -> tuple[list[Block], list[Place]]:
    """Four walls round a yard that lies along the x axis."""
    sides, ends = (
        wall(span + WALL_THICKNESS, _FENCE_COLOUR) for span in (east - west, 2 * half_width)
    )
    places = [standing((west + east) / 2, y) for y in (half_width, -half_width)]
    return [sides, sides, ends, ends], places + [standing(x, 0, np.pi / 2) for x in (west, east)]


class Course(Task):
    """A target among solid props. Progress is measured along the shortest free path to it."""

    category = "course"
    ignores = ("boxes", "arena_size")
    is_static = True
    solids: Solids

    def __init__(self, context: TaskContext, blocks: Sequence[Block]) -> None:
        super().__init__(context)
        self.solids = Solids(blocks, context.dogs)
        self.routes = Routes(self.solids, context.dogs)
        self.lengths = np.zeros(context.dogs)
        """Of each dog's shortest free path from its start to its last target."""

    def aim(self, dog: int, state: State, x: float, y: float) -> float | None:
        """Set a dog's target. Returns the length of the path there; None if there is none."""
        self.target[:2, dog] = x, y
        self._state = state
        return self.routes.plan(dog, state.position[:2, dog], self.target[:2, dog])

    def arrived(self, state: State, active: Flags) -> Flags:
        """Once after each step: which of the `active` dogs are within reach of their targets."""
        self.routes.follow(state.position[:2], active)
        x, y = self.target[:2] - state.position[:2]
        near: Flags = x * x + y * y < REACH_DISTANCE**2
        return near & active

    def way_ahead(self, state: State) -> Floats:
        return self.routes.waypoints - state.position[:2]

    def shortest_path(self, dog: int) -> float:
        return float(self.lengths[dog]) - REACH_DISTANCE

    def expert(self, seen: Mapping[str, Floats]) -> Floats:
        """It knows the route, which no learner is told."""
        ((ahead, left),) = self._state.ahead_and_left([tuple(self.way_ahead(self._state))])
        return pursuit.thread(ahead, left)
