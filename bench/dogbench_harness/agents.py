"""An agent: a dog, its environment and its recipe, from a spec like `dogbot:obs=world`."""

import hashlib
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import Field, field_validator

from dogbench.bodies.gait import GaitCard, gait_for
from dogbench.bodies.model import model_of
from dogbench.options import ACTIONS, PATH_KEYS, Options
from dogbench.settings import InputError, Settings, unknown
from dogbench_baselines.recipes import ALGORITHMS, Recipe, make_recipe, unused_keys
from dogbench_harness.counts import Steps

KEYS = (*Options.model_fields, *Recipe.model_fields, "label", "steps")
STEP_CAP = 3_000_000
"""Where a job that has no budget ends if it has not converged."""
_KWARGS = "algo_kwargs"
_MAX_BRACKETS = 100
_SETTING = re.compile(
    r"""\s*(?P<key>[\w.-]+)\s*=\s*
    (?: "(?P<quoted>(?:[^"]|"")*)" | (?P<plain>.*?) )
    \s* (?: ,(?=\s*[\w.-]+\s*=) | [,\s]*\Z )""",
    re.VERBOSE | re.DOTALL,
)
"""A comma that no `key=` follows belongs to the value, as in a path or a label."""
_SWALLOWED_KEY = re.compile(rf"[\s;:]({'|'.join(KEYS)}|{_KWARGS}\.\w+)\s*=")


class Agent(Settings):
    spec: str
    label: str = Field(min_length=1, max_length=200)
    options: Options
    recipe: Recipe
    steps: Steps
    stops_early: bool
    """Whether a job ends once it has converged, so that `steps` is only a cap."""
    body_fingerprint: str
    gait: GaitCard | None = None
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
        """Safe on every file system, and the same whatever the label or the order of the keys."""
        own = parse_spec(self.spec)
        own.pop("label", None)
        name = _joined(own.pop("dog"), dict(sorted(own.items())))
        if re.fullmatch(r"[a-z0-9_.:=,-]{1,80}", name):
            return re.sub(r"[:,]", "_", name).replace("=", "-")
        readable = re.sub(r"[^a-z0-9]+", "-", name.lower())[:40].strip("-")
        return f"{readable}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"

    @property
    def budget(self) -> str:
        return f"{'up to ' * self.stops_early}{self.steps}"

    def names(self, key: str) -> bool:
        """Whether its own spec sets the key, and not the study or a default."""
        settings = _SETTING.finditer(self.spec.partition(":")[2])
        return any(setting["key"].partition(".")[0] == key for setting in settings)

    def unused_keys(self) -> dict[str, str]:
        """The recipe's keys that change nothing for this agent, each with the reason."""
        reason = f"algo={self.recipe.algo} takes no such argument"
        return dict.fromkeys(self.keys_not_taken, reason) | unused_keys(self.options, self.recipe)

    def settings(self) -> dict[str, Any]:
        """What decides the curve, but for its length. Files count by contents, not by place."""
        values = self.options.model_dump() | self.recipe.model_dump()
        return values | {"body": self.body_fingerprint, "gait": self.gait and self.gait.fingerprint}


def parse_spec(spec: str) -> dict[str, Any]:
    dog, _, rest = spec.partition(":")
    values: dict[str, Any] = {"dog": dog.strip()}
    while rest.strip(", "):
        if not (setting := _SETTING.match(rest)):
            raise InputError(f"{spec}: a setting is written key=value, not {rest.strip()!r}")
        key, plain, rest = setting["key"], setting["plain"], rest[setting.end() :]
        if key in values:
            raise InputError(f"{spec}: {key} is set twice")
        if plain and (swallowed := _SWALLOWED_KEY.search(plain)):
            raise InputError(
                f"{spec}: put a comma before {swallowed[1]}, "
                f'or write {key}="{plain}" if all of that is the {key}'
            )
        values[key] = setting["quoted"].replace('""', '"') if plain is None else plain
    return values


def write_spec(values: Mapping[str, Any]) -> str:
    """Text that `parse_spec` reads back as these values."""
    flat = {key: value for key, value in values.items() if key not in ("dog", _KWARGS)}
    if isinstance(values.get(_KWARGS), Mapping):
        flat |= {f"{_KWARGS}.{key}": value for key, value in values[_KWARGS].items()}
    written = {}
    for key, value in flat.items():
        text = value if isinstance(value, str) else json.dumps(value, default=str)
        ambiguous = "=" in text or text.startswith('"')
        written[key] = '"' + text.replace('"', '""') + '"' if ambiguous else text
    return _joined(values.get("dog", ""), written)


def _joined(dog: str, settings: Mapping[str, str]) -> str:
    return f"{dog}:{','.join(f'{key}={value}' for key, value in settings.items())}".removesuffix(
        ":"
    )


def make_agent(given: str | Mapping[str, Any], shared: Mapping[str, Any], folder: Path) -> Agent:
    """`shared` holds the study's defaults; paths are relative to `folder`."""
    spec = given.strip() if isinstance(given, str) else write_spec(given)
    own = parse_spec(given) if isinstance(given, str) else given
    try:
        agent = _agent(spec, {**shared, **own}, folder)
        for key, reason in agent.unused_keys().items():
            if key in own:
                raise InputError(f"{key} would change nothing, because {reason}")
        return agent
    except InputError as error:
        raise InputError(f"agent {spec}: {error}") from None


def paths_from(folder: Path, values: Mapping[str, Any]) -> dict[str, Path]:
    given = {key: Path(str(values[key])).expanduser() for key in PATH_KEYS if key in values}
    return {key: (folder / path).resolve() for key, path in given.items()}


def _agent(spec: str, values: dict[str, Any], folder: Path) -> Agent:
    for key in [key for key in values if key.startswith(f"{_KWARGS}.")]:
        value = values.pop(key)
        if str(value).count("[") + str(value).count("{") > _MAX_BRACKETS:
            raise InputError(f"{key} holds more than {_MAX_BRACKETS} lists and tables")
        with suppress(ValueError, TypeError):
            value = json.loads(value.lower() if value in ("True", "False") else value)
        values[_KWARGS] = {**values.get(_KWARGS, {}), key.partition(".")[2]: value}
    for key in values:
        if key not in KEYS:
            raise unknown("key", key, KEYS)
    if str(values.get("dog")) not in ACTIONS:
        raise unknown("dog", values.get("dog"), ACTIONS)
    values |= paths_from(folder, values)

    options = Options.parse({k: v for k, v in values.items() if k in Options.model_fields})
    recipe = make_recipe(options, **{k: v for k, v in values.items() if k in Recipe.model_fields})
    model = model_of(options.body)
    gait = gait_for(model, options.gait).card if options.dog == "puppo-planner" else None
    not_taken = []
    if recipe.algo not in ALGORITHMS or recipe.algo_kwargs:
        from dogbench_baselines import algorithms  # loads torch

        algorithms.build_network(options, recipe)  # so that no job is the first to try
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
            "keys_not_taken": not_taken,
        }
    )
