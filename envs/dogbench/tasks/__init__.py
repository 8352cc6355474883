"""Tasks: goals, rewards and endings, over arrays of dogs. A new task is one file, listed here."""

from collections.abc import Callable

from dogbench.arena import Arena
from dogbench.tasks.collect import Collect
from dogbench.tasks.reach import Reach
from dogbench.tasks.rules import Task

TASKS: dict[str, Callable[[Arena, int, int], Task]] = {"reach": Reach, "collect": Collect}
"""Each is called with the arena, the number of dogs and the number of boxes per dog."""
