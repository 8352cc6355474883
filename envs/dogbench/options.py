"""The options of an environment. Checking them imports nothing that they name."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, JsonValue, ValidationInfo, field_validator, model_validator

from dogbench.bodies.dogs import DOGS, Dog
from dogbench.robots.model import Model, model_of
from dogbench.settings import InputError, Settings, is_import_path, unknown
from dogbench.tasks.catalogue import TASKS
from dogbench.tasks.rules import SHAPING

PROBLEM_KEYS = ("task", "task_kwargs", "reward", "boxes", "arena_size")
"""The settings that make two agents' returns and successes the same quantity."""
PATH_KEYS = ("body", "gait")
PHYSICS_KEYS = ("randomize", "engine")
DEFAULT_REWARD = "head-first"
FORMAT_1_REWARDS = {"head-first": "head-first-v1"}
"""Today's names for the rewards whose name meant something else in format 1."""
_BUILT_IN = {"task": list(TASKS), "reward": list(SHAPING)}


class Options(Settings):
    dog: Literal["dogbot", "puppo", "puppo-planner"]
    task: str = "reach"
    task_kwargs: dict[str, JsonValue] = Field(default_factory=dict)
    """The task's own settings."""
    obs: Literal["egocentric", "world", "camera"] = "egocentric"
    reward: str = DEFAULT_REWARD
    actions: str = ""
    boxes: int = Field(1, ge=1, le=256)
    arena_size: float = Field(110.0, ge=10, le=1000)
    body: Path | None = None
    """A simulated dog's `body.toml`; the corgi's if None."""
    springs: bool = True
    """Whether Puppo's joints have their passive springs."""
    gait: Path | None = None
    """What `bench gait` wrote for that body; the corgi's if None."""
    randomize: bool = False
    """Whether each episode has its own friction, masses, motor strength and pushes."""
    engine: Literal["pybullet", "mujoco"] = "pybullet"

    @property
    def kind(self) -> Dog:
        return DOGS[self.dog]

    @property
    def rung(self) -> str:
        """Its place on the ladder of ways to move: the dog, or else "drive" or "springless"."""
        if self.actions == "drive":
            return "drive"
        return self.dog if self.springs else "springless"

    def make_model(self) -> Model:
        return model_of(self.body, self.springs)

    @property
    def own_code(self) -> dict[str, str]:
        """The options that name code of the user's own, which a world imports."""
        values = {"task": self.task, "reward": self.reward}
        return {key: name for key, name in values.items() if name not in _BUILT_IN[key]}

    @model_validator(mode="before")
    @classmethod
    def _default_actions(cls, values: Any) -> Any:
        if isinstance(values, dict) and str(values.get("dog")) in DOGS:
            return {"actions": DOGS[values["dog"]].actions[0], **values}
        return values

    @field_validator("task", "reward")
    @classmethod
    def _known(cls, name: str, field: ValidationInfo) -> str:
        key = str(field.field_name)
        if name not in _BUILT_IN[key] and not is_import_path(name):
            raise unknown(key, name, [*_BUILT_IN[key], "or an import path, module:name"])
        return name

    @field_validator(*PATH_KEYS)
    @classmethod
    def _absolute(cls, path: Path | None) -> Path | None:
        return path and path.expanduser().resolve()

    @model_validator(mode="after")
    def _fits_the_dog(self) -> Self:
        if self.actions not in self.kind.actions:
            raise unknown(f"{self.dog} actions", self.actions, self.kind.actions)
        for key in ("body", *PHYSICS_KEYS):
            if getattr(self, key) != Options.model_fields[key].default and not self.kind.simulated:
                raise InputError(f"{key} is an option of puppo and puppo-planner only")
        if not self.springs and self.kind.plans:
            raise InputError("springs is an option of puppo only")
        if self.engine == "mujoco" and (self.body or self.actions == "drive" or not self.springs):
            raise InputError("engine=mujoco has only the corgi with springs, and no actions=drive")
        if self.gait and not self.kind.has_gait:
            raise InputError("gait is an option of puppo-planner only")
        return self


def options_from_format_1(options: dict[str, Any]) -> None:
    """A stored run keeps the meaning that its reward had."""
    options["reward"] = FORMAT_1_REWARDS.get(options["reward"], options["reward"])
