"""Tasks: goals, rewards and endings, over arrays of dogs. A new task is one file, listed here."""

from dogbench.tasks.collect import Collect
from dogbench.tasks.fetch import Fetch
from dogbench.tasks.reach import Reach
from dogbench.tasks.rules import Task

TASKS: dict[str, type[Task]] = {"reach": Reach, "collect": Collect, "fetch": Fetch}
