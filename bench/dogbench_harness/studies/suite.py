"""The suite: one study for each of its tasks, with the same agents."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from dogbench.settings import InputError, unknown
from dogbench.tasks.catalogue import COURSES
from dogbench_harness.studies.study import Study, make_study

TASKS = ("reach", *COURSES)


def make_suite(
    specs: Sequence[str | Mapping[str, Any]],
    config: str | Path | None,
    tasks: Sequence[str],
    **given: Any,
) -> dict[str, Study]:
    """By task, in the suite's order; all of them if none is named."""
    for task in tasks:
        if task not in TASKS:
            raise unknown("task of the suite", task, TASKS)
    plain = make_study(specs, config, **given)
    for key in ("task", "task_kwargs"):
        if key in plain.named or any(agent.names(key) for agent in plain.agents):
            raise InputError(f"the suite sets {key}; choose among its tasks with --task")
    chosen = [task for task in TASKS if task in tasks or not tasks]
    return {task: make_study(specs, config, task=task, **given) for task in chosen}
