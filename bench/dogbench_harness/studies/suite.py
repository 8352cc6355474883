"""The suite: one study for each of its tasks, with the same agents."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from dogbench.settings import InputError, unknown
from dogbench.tasks.catalogue import COURSES
from dogbench_harness.studies.study import Specs, Study, make_study

TASKS = ("reach", *COURSES)


def make_suite(
    agents: Specs, config: str | Path | None, tasks: Sequence[str], **given: Any
) -> dict[str, Study]:
    """A study for each of `tasks` in the suite's order, or for all four if none is named."""
    for task in tasks:
        if task not in TASKS:
            raise unknown("task of the suite", task, TASKS)
    for request in make_study(agents, config, **given).agents:
        for key in request.asked.keys() & {"task", "task_kwargs"}:
            raise InputError(f"the suite sets {key}; choose among its tasks with --task")
    chosen = [task for task in TASKS if task in tasks or not tasks]
    return {task: make_study(agents, config, task=task, **given) for task in chosen}
