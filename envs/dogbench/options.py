"""The options of an environment."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from dogbench.settings import InputError, Settings, unknown
from dogbench.tasks import TASKS

ACTIONS = {
    "dogbot": ("continuous", "discrete"),
    "puppo": ("torque", "drive"),
    "puppo-planner": ("continuous", "discrete"),
}
"""Each dog's action encodings, the default first."""
PROBLEM_KEYS = ("task", "reward", "boxes", "arena_size")
"""The settings that make two agents' returns and successes the same quantity."""
PATH_KEYS = ("body", "gait")
FORMAT_1_REWARDS = {"head-first": "head-first-v1"}
"""Today's names for the rewards whose name meant something else in format 1."""


class Options(Settings):
    dog: Literal["dogbot", "puppo", "puppo-planner"]
    task: str = "reach"
    obs: Literal["egocentric", "world", "camera"] = "egocentric"
    reward: Literal["head-first", "dense", "sparse", "head-first-v1"] = "head-first"
    actions: str = ""
    boxes: int = Field(1, ge=1, le=256)
    arena_size: float = Field(110.0, ge=10, le=1000)
    body: Path | None = None
    """A simulated dog's `body.toml`; the corgi's if None."""
    gait: Path | None = None
    """What `bench gait` wrote for that body; the corgi's if None."""

    @model_validator(mode="before")
    @classmethod
    def _default_actions(cls, values: Any) -> Any:
        if isinstance(values, dict) and str(values.get("dog")) in ACTIONS:
            return {"actions": ACTIONS[values["dog"]][0], **values}
        return values

    @field_validator("task")
    @classmethod
    def _known_task(cls, task: str) -> str:
        if task not in TASKS:
            raise unknown("task", task, TASKS)
        return task

    @field_validator(*PATH_KEYS)
    @classmethod
    def _absolute(cls, path: Path | None) -> Path | None:
        return path and path.expanduser().resolve()

    @model_validator(mode="after")
    def _fits_the_dog(self) -> Self:
        if self.actions not in ACTIONS[self.dog]:
            raise unknown(f"{self.dog} actions", self.actions, ACTIONS[self.dog])
        if self.body and self.dog == "dogbot":
            raise InputError("body is an option of puppo and puppo-planner only")
        if self.task == "fetch" and self.boxes != 1:
            raise InputError(f"fetch has one stick, so boxes must be 1, not {self.boxes}")
        if self.gait and self.dog != "puppo-planner":
            raise InputError("gait is an option of puppo-planner only")
        return self


def options_from_format_1(options: dict[str, Any]) -> None:
    """A stored run keeps the meaning that its reward had."""
    options["reward"] = FORMAT_1_REWARDS.get(options["reward"], options["reward"])
