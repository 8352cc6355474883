"""A curriculum: training episodes that start easy, and grow into the full task."""

import inspect
import math

from dogbench.tasks import Task

_NEAREST = 5.0
"""The `max_distance` of the easiest level, in metres."""


def parameters_at(task: Task, level: float) -> dict[str, float]:
    """Return the `difficulty` and `max_distance` of a level from 0 to 1, if the task takes them."""
    taken, parameters = inspect.signature(task.reset).parameters, {}
    if "difficulty" in taken:
        parameters["difficulty"] = level * getattr(task, "difficulty", 1.0)
    if "max_distance" in taken:
        corner = task.context.arena.half * math.sqrt(2)
        parameters["max_distance"] = _NEAREST + level * (corner - _NEAREST)
    return parameters
