"""Tasks by name: the built-in ones, and the user's own with their checks."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from pydantic import TypeAdapter, ValidationError

from dogbench.settings import InputError, import_named, unknown
from dogbench.tasks.collect import Collect
from dogbench.tasks.fetch import Fetch
from dogbench.tasks.hoop import Hoop
from dogbench.tasks.maze import Maze
from dogbench.tasks.obstacles import Obstacles
from dogbench.tasks.reach import Reach
from dogbench.tasks.routine import Routine
from dogbench.tasks.task import Task
from dogbench.tasks.velocity import VelocityTracking
from dogbench.tasks.whistle import Whistle

COURSES: dict[str, type[Task]] = {"obstacles": Obstacles, "hoop": Hoop, "maze": Maze}
TASKS: dict[str, type[Task]] = {
    "reach": Reach,
    "collect": Collect,
    "fetch": Fetch,
    **COURSES,
    "whistle": Whistle,
    "routine": Routine,
    "velocity": VelocityTracking,
}


def find_task(name: str) -> type[Task]:
    """Return a task's class. This may import code, so pass only a name that the user gave."""
    found = TASKS.get(name) or import_named("task", name)
    if not isinstance(found, type):
        raise InputError(f"task {name} should be a class")
    members = [member for member in vars(Task) if not member.startswith("_")]
    missing = [
        m for m in ("reset", "advance") if getattr(found, m, None) in (None, getattr(Task, m))
    ]
    missing += [
        member for member in members if not hasattr(found, member) and member not in missing
    ]
    if missing:
        raise InputError(
            f"task {name} lacks {', '.join(missing)}; "
            "subclass dogbench.tasks.Task, and define reset and advance"
        )
    return found


def keywords(
    function: Callable[..., Any], skip: int, given: Mapping[str, Any], kind: str
) -> dict[str, Any]:
    """Check `given` against a function's annotated parameters, apart from the first `skip`."""
    if not given:
        return {}
    taken = dict(list(inspect.signature(function, eval_str=True).parameters.items())[skip:])
    checked = {}
    for key, value in given.items():
        if not taken:
            raise InputError(f"unknown {kind} {key!r}; this task has none")
        if key not in taken:
            raise unknown(kind, key, taken)
        wanted = Any if taken[key].annotation is inspect.Parameter.empty else taken[key].annotation
        try:
            checked[key] = TypeAdapter(wanted).validate_python(value)
        except ValidationError as error:
            raise InputError(f"{kind} {key}: {error.errors()[0]['msg']}, not {value!r}") from None
    return checked
