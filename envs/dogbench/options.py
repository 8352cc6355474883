"""The options of an environment."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from dogbench.settings import InputError, Settings, unknown
from dogbench.tasks import TASKS

ACTIONS = {"dogbot": ("continuous", "discrete"), "puppo": ("torque", "drive")}
"""Each dog's action encodings, the default first."""
PROBLEM_KEYS = ("task", "reward", "boxes", "arena_size")
"""The settings that make two agents' returns and successes the same quantity."""


class Options(Settings):
    dog: Literal["dogbot", "puppo"]
    task: str = "reach"
    obs: Literal["egocentric", "world", "camera"] = "egocentric"
    reward: Literal["dense", "sparse"] = "dense"
    actions: str = ""
    boxes: int = Field(1, ge=1, le=256)
    arena_size: float = Field(110.0, ge=10, le=1000)
    body: Path | None = None
    """Puppo's `body.toml`; the corgi's if None."""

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

    @field_validator("body")
    @classmethod
    def _absolute(cls, body: Path | None) -> Path | None:
        return body and body.expanduser().resolve()

    @model_validator(mode="after")
    def _fits_the_dog(self) -> Self:
        if self.actions not in ACTIONS[self.dog]:
            raise unknown(f"{self.dog} actions", self.actions, ACTIONS[self.dog])
        if self.body and self.dog == "dogbot":
            raise InputError("body is an option of puppo only")
        return self
