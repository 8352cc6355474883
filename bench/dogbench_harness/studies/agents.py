"""An agent: a dog with every one of its settings resolved, as a job's `config.json` stores it."""

import re
from typing import Any

from pydantic import Field, JsonValue, field_validator

from dogbench.bodies.gait import GaitMetadata
from dogbench.options import StoredOptions
from dogbench.settings import Settings
from dogbench_baselines.counts import Steps
from dogbench_baselines.recipes import checks
from dogbench_baselines.recipes.schema import Recipe
from dogbench_harness.studies import specs
from dogbench_harness.studies.init import Init
from dogbench_harness.studies.study import Unit

STEP_CAP = 3_000_000
"""The step at which a job with no budget ends, if it has not converged."""
RECORDED_KEYS = ("algo", "algo_kwargs", "hold")
"""The only recipe keys that mean anything for a learner under a `Recorder`."""
UNUSED, OFF = "unused", "off"
"""Shown for a key that the algorithm lacks, and for one that another setting switches off."""


class Agent(Settings):
    spec: str
    label: str = Field(min_length=1, max_length=200)
    asked: dict[str, JsonValue]
    """The settings that the user gave when the agent began. All the others were defaults."""
    options: StoredOptions
    recipe: Recipe
    steps: Steps
    stops_early: bool
    """Whether a job ends once it has converged, so that `steps` is only a cap."""
    eval_randomize: bool = False
    """Whether its held-out episodes have randomised dynamics."""
    body_fingerprint: str
    code: dict[str, str] = Field(default_factory=dict)
    """A fingerprint of any task, reward or algo of the user's own, under that key."""
    gait: GaitMetadata | None = None
    init: Init | None = None
    off_policy: bool = False
    recorded: str | None = None
    """The name of a learner that trained itself, under a `Recorder`."""
    unit: Unit = "steps"
    """What `steps` and its curve count. A recorded learner that takes no steps counts updates."""
    keys_not_taken: list[str] = Field(default_factory=list)
    """The recipe keys that the user's own algorithm lacks. A report must not import it to ask."""

    @field_validator("label")
    @classmethod
    def _one_line(cls, label: str) -> str:
        if re.search(r"[\x00-\x1f\x7f-\x9f]", label):
            raise ValueError("a label is one line, with no control characters")
        return label

    @property
    def folder_name(self) -> str:
        return specs.folder_name(self.spec)

    @property
    def budget(self) -> str:
        return f"{'up to ' * self.stops_early}{self.steps}"

    def unused_keys(self) -> dict[str, str]:
        """The recipe keys that change nothing for this agent, each with the reason."""
        off = checks.keys_switched_off(self.options, self.recipe, self.off_policy)
        if self.init:
            off["forward_bias"] = "init replaces the weights that it would set"
        return off | self._lacked_keys()

    def settings(self) -> dict[str, Any]:
        """The settings that decide its curve, as they take effect. A file counts by contents."""
        values = self.options.model_dump() | self.recipe.model_dump()
        if not self.off_policy:
            values["batch"] = min(self.recipe.batch, self.recipe.envs * self.recipe.rollout)
        switched_off = {"mask": "", "decay_steps": 0, "forward_bias": 0.0}
        values |= {key: switched_off.get(key, OFF) for key in self.unused_keys()}
        values |= dict.fromkeys(self._lacked_keys(), UNUSED)
        return values | {
            "algo": self.recorded or self.recipe.algo,
            "body": self.body_fingerprint,
            "gait": self.gait and self.gait.fingerprint,
            "init": self.init and self.init.fingerprint,
            "eval_randomize": self.eval_randomize,
            "unit": self.unit,
        }

    def _lacked_keys(self) -> dict[str, str]:
        if self.recorded:
            others = (key for key in Recipe.model_fields if key not in RECORDED_KEYS)
            return dict.fromkeys(others, "a recorded learner has no recipe")
        algo = self.recipe.algo
        lacked = *checks.keys_lacked_by(algo, self.off_policy), *self.keys_not_taken
        return dict.fromkeys(lacked, f"algo={algo} takes no such argument")
