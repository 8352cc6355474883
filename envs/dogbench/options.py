"""The options of an environment. Checking them imports nothing that they name."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    JsonValue,
    ValidationInfo,
    field_validator,
    model_validator,
)

from dogbench.bodies.dogs import DOGS, Dog
from dogbench.robots.model import Model, model_of
from dogbench.settings import InputError, Settings, is_import_path, merged, unknown
from dogbench.tasks.catalogue import TASKS
from dogbench.tasks.rewards import DEFAULT_REWARD, REWARDS, TERMS, Reward, table_of

PROBLEM_KEYS = ("task", "task_kwargs", "reward", "reward_weights", "boxes", "arena_size")
"""The settings that must agree for two agents' returns and successes to be comparable."""
PATH_KEYS = ("body", "gait")
PHYSICS_KEYS = ("randomize", "engine")
_TABLE_OF = {"task": "task_kwargs", "reward": "reward_weights"}
"""For each of these keys, the table of further settings that belongs to its value."""

_BUILT_IN = {"task": list(TASKS), "reward": list(REWARDS)}


class Options(Settings):
    """The options of an environment. docs/environments.md explains each."""

    dog: Literal["dogbot", "puppo", "puppo-planner"]
    task: str = "reach"
    task_kwargs: dict[str, JsonValue] = Field(default_factory=dict)
    """The task's own settings."""
    obs: Literal["egocentric", "world", "camera"] = "egocentric"
    reward: str = DEFAULT_REWARD
    reward_weights: dict[str, float] = Field(default_factory=dict)
    """The weight of each term. Those that are not given are filled in from the reward's table."""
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
    def weighted_reward(self) -> Reward:
        return replace(table_of(self.reward), weights=self.reward_weights)

    @property
    def changed_weights(self) -> dict[str, float]:
        """The weights, other than 0, that differ from those in the reward's table."""
        usual = table_of(self.reward).weights
        return {term: w for term, w in self.reward_weights.items() if w and w != usual.get(term)}

    def is_default(self, key: str) -> bool:
        if key == "reward_weights":
            return not self.changed_weights
        return bool(getattr(self, key) == Options.model_fields[key].default)

    def changed(self, changes: Mapping[str, Any]) -> "Options":
        """A copy with some options changed, and checked again."""
        return Options.parse(merged(still_applying(self.model_dump(), changes), changes))

    def make_model(self) -> Model:
        return model_of(self.body, self.springs)

    @property
    def own_code(self) -> dict[str, str]:
        """The options that name code of the user's own, which a world imports."""
        values = {"task": self.task, "reward": self.reward}
        return {key: name for key, name in values.items() if name not in _BUILT_IN[key]}

    @model_validator(mode="before")
    @classmethod
    def _fill_in_defaults(cls, values: Any) -> Any:
        if not isinstance(values, dict) or str(values.get("dog")) not in DOGS:
            return values
        weights = dict(table_of(values.get("reward")).weights)
        defaults = {"actions": DOGS[values["dog"]].actions[0], "reward_weights": weights}
        return merged(defaults, values)

    @field_validator("reward_weights")
    @classmethod
    def _known_terms(cls, weights: dict[str, float]) -> dict[str, float]:
        for term in weights.keys() - TERMS.keys():
            raise unknown("reward term", term, TERMS)
        return {term: weights[term] for term in TERMS if term in weights}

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
            if not self.is_default(key) and not self.kind.simulated:
                raise InputError(f"{key} is an option of puppo and puppo-planner only")
        if not self.springs and self.kind.plans:
            raise InputError("springs is an option of puppo only")
        if self.engine == "mujoco" and (self.body or self.actions == "drive" or not self.springs):
            raise InputError("engine=mujoco has only the corgi with springs, and no actions=drive")
        if self.gait and not self.kind.has_gait:
            raise InputError("gait is an option of puppo-planner only")
        return self


def still_applying(stored: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Stored options, less the settings of any task or reward that `changes` replaces."""
    replaced = [key for key in _TABLE_OF if changes.get(key, stored.get(key)) != stored.get(key)]
    return {k: v for k, v in stored.items() if k not in map(_TABLE_OF.get, replaced)}


def with_stored_weights_only(stored: Any) -> Any:
    """Give a weight of 0 to any term that has joined the reward's table since this was stored."""
    if not isinstance(stored, dict) or "reward_weights" not in stored:
        return stored
    zeros = dict.fromkeys(table_of(stored.get("reward")).weights, 0.0)
    return merged({"reward_weights": zeros}, stored)


StoredOptions = Annotated[Options, BeforeValidator(with_stored_weights_only)]
"""The options in a run folder or a policy, whose reward no change of a default can alter."""
