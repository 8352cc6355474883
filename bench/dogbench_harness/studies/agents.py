"""An agent: a dog, its environment and its recipe, from a spec like `dogbot:obs=world`."""

import fnmatch
import re
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from pydantic import Field, field_validator

from dogbench.bodies.dogs import DOGS
from dogbench.bodies.gait import GaitMetadata, gait_for
from dogbench.options import PATH_KEYS, Options, StoredOptions
from dogbench.settings import InputError, Settings, unknown
from dogbench.world import World
from dogbench_baselines.counts import Steps
from dogbench_baselines.evaluation.scripted import evaluate_script
from dogbench_baselines.recipes.presets import usual_algorithm
from dogbench_baselines.recipes.schema import (
    ALGORITHMS,
    OFF_POLICY,
    Recipe,
    make_recipe,
    unused_keys,
)
from dogbench_baselines.training import curriculum
from dogbench_harness.studies import specs
from dogbench_harness.studies.init import Init, inherited, make_init, resolved
from dogbench_harness.studies.specs import KEYS, parse_spec, write_spec

STEP_CAP = 3_000_000
"""Where a job that has no budget ends if it has not converged."""
_RECORDED_KEYS = ("algo", "algo_kwargs", "hold")


class Agent(Settings):
    spec: str
    label: str = Field(min_length=1, max_length=200)
    asked: dict[str, Any] = Field(default_factory=dict)
    eval_randomize: bool = False
    options: StoredOptions
    recipe: Recipe
    steps: Steps
    stops_early: bool
    """Whether a job ends once it has converged, so that `steps` is only a cap."""
    body_fingerprint: str
    gait: GaitMetadata | None = None
    init: Init | None = None
    off_policy: bool = False
    recorded: str | None = None
    """The name of a learner that trained itself, under a `Recorder`."""
    keys_not_taken: list[str] = Field(default_factory=list)
    """By an algorithm of the user's own, which a report must not import to find out."""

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

    @property
    def family(self) -> str | None:
        """For an algorithm of the user's own, a built-in one whose presets suit it."""
        return ("sac" if self.off_policy else "ppo") if "algo" in self.own_code else None

    def names(self, key: str) -> bool:
        """Whether its own spec sets the key, and not the study or a default."""
        return key in specs.named_keys(self.spec)

    @property
    def own_code(self) -> dict[str, str]:
        """The keys that name code of the user's own, which a job imports."""
        algo = {} if self.recipe.algo in ALGORITHMS else {"algo": self.recipe.algo}
        return self.options.own_code | algo

    def unused_keys(self) -> dict[str, str]:
        """The recipe's keys that change nothing for this agent, each with the reason."""
        if self.recorded:
            others = (key for key in Recipe.model_fields if key not in _RECORDED_KEYS)
            return dict.fromkeys(others, "a recorded learner has no recipe")
        reason = f"algo={self.recipe.algo} takes no such argument"
        unused = unused_keys(self.options, self.recipe, self.off_policy)
        return dict.fromkeys(self.keys_not_taken, reason) | unused

    def settings(self) -> dict[str, Any]:
        """What decides the curve, but for its length. Files count by contents, not by place."""
        values = self.options.model_dump() | self.recipe.model_dump()
        return values | {
            "algo": self.recorded or self.recipe.algo,
            "body": self.body_fingerprint,
            "gait": self.gait and self.gait.fingerprint,
            "init": self.init and self.init.fingerprint,
        }


def make_agent(given: str | Mapping[str, Any], shared: Mapping[str, Any], folder: Path) -> Agent:
    """`shared` holds the study's defaults; paths are relative to `folder`."""
    spec = given.strip() if isinstance(given, str) else write_spec(given)
    own = parse_spec(given) if isinstance(given, str) else given
    try:
        agent = _agent(spec, specs.gather_tables({**shared, **own}), folder)
        for key, reason in agent.unused_keys().items():
            if key in own:
                raise InputError(f"{key} would change nothing, because {reason}")
        return agent
    except InputError as error:
        raise InputError(f"agent {spec}: {error}") from None


def paths_from(folder: Path, values: Mapping[str, Any]) -> dict[str, Any]:
    given = {key: Path(str(values[key])).expanduser() for key in PATH_KEYS if key in values}
    paths: dict[str, Any] = {key: (folder / path).resolve() for key, path in given.items()}
    return paths | ({"init": resolved(str(values["init"]), folder)} if "init" in values else {})


def _agent(spec: str, values: dict[str, Any], folder: Path) -> Agent:
    for key in values:
        if key not in KEYS:
            raise unknown("key", key, KEYS)
    if str(values.get("dog")) not in DOGS:
        raise unknown("dog", values.get("dog"), DOGS)
    values |= paths_from(folder, values)

    options = Options.parse({k: v for k, v in values.items() if k in Options.model_fields})
    settings = {key: value for key, value in values.items() if key in Recipe.model_fields}
    if "init" in values:
        settings = inherited(values["init"]) | settings
    base = Recipe.parse({"algo": values.get("algo", usual_algorithm(options))}).algo
    if needs_trying := base not in ALGORITHMS or bool(settings.get("algo_kwargs")):
        from dogbench_baselines.sb3 import algorithms  # loads torch

        base = algorithms.base_of(base)
    recipe = make_recipe(options, base, **settings)
    with closing(World(options, 1)) as world:  # so that no job is the first to try
        model = world.body.model
    for pattern in recipe.mask_patterns:
        if not fnmatch.filter(world.observation_names, pattern):
            raise unknown("value to mask", pattern, world.observation_names)
    if recipe.curriculum and not curriculum.parameters_at(world.task, 0):
        raise InputError(
            f"curriculum needs a task with a difficulty or a distance, not {options.task}"
        )
    if options.own_code:
        evaluate_script(options, [0])
    gait = gait_for(model, options.gait).metadata if options.kind.has_gait else None
    not_taken = []
    if needs_trying:
        algorithms.build_network(recipe, world.observation_space, world.action_space)
        not_taken = algorithms.keys_not_taken(recipe)
    steps = values.get("steps", recipe.default_steps)
    return Agent.parse(
        {
            "spec": spec,
            "label": values.get("label", spec[:200]),
            "options": options,
            "recipe": recipe,
            "steps": STEP_CAP if steps is None else steps,
            "stops_early": steps is None,
            "body_fingerprint": model.fingerprint(),
            "gait": gait,
            "init": make_init(values["init"], world, recipe, gait) if "init" in values else None,
            "off_policy": base in OFF_POLICY,
            "keys_not_taken": not_taken,
        }
    )
