"""A study as it was asked for: its agents, its seeds and how they are evaluated.

Nothing here applies a default to an agent. `resolution` does that, once the folder is known.
"""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator
from pydantic_core import to_jsonable_python

from dogbench.options import PATH_KEYS
from dogbench.settings import InputError, Layer, Settings, flattened, merged, read_toml, unknown
from dogbench_baselines.counts import Steps
from dogbench_baselines.seeding import MAX_EPISODES, MAX_SEED
from dogbench_harness.studies import specs, sweeps
from dogbench_harness.studies.convergence import THRESHOLD
from dogbench_harness.studies.init import identify_init

MAX_AGENTS = 100

Unit = Literal["steps", "updates"]
Specs = Sequence[str | Mapping[str, Any]] | str
"""Agents as a user lists them: each is a spec or a table of settings."""


def _share(written: object) -> object:
    text = str(written).strip()
    with suppress(ValueError):
        share = float(text[:-1]) / 100 if text.endswith("%") else float(text)
        if 0 < share <= 1:
            return share
    raise ValueError(f"should be over 0 and at most 1, written like 0.9 or 90%, not {written!r}")


Threshold = Annotated[float, BeforeValidator(_share)]


class EvaluationSettings(Settings):
    """How every agent of a study is evaluated."""

    eval_episodes: int = Field(24, ge=1, le=MAX_EPISODES)
    """The held-out episodes in each evaluation during training."""
    eval_cutoff: bool = True
    """Whether a simulated dog's evaluation ends once it can no longer pass."""
    test_episodes: int = Field(40, ge=1, le=MAX_EPISODES)
    """The fresh episodes in the finished policy's test."""
    threshold: Threshold = THRESHOLD
    keep_policies: bool = False
    """Whether the policy of each evaluation is stored."""


class Extent(Settings):
    """How many seeds a study has, from which seed on, and each job's budget."""

    seeds: int = Field(10, ge=1, le=1000)
    seed: int = Field(0, ge=0)
    steps: Steps | None = None

    @model_validator(mode="after")
    def _in_range(self) -> Self:
        if self.seed + self.seeds - 1 > MAX_SEED:
            raise ValueError(f"seed: seeds go up to {MAX_SEED}")
        return self


class SlurmSettings(Settings):
    """What each job asks of the cluster."""

    partition: str | None = Field(None, pattern=r"^[\w.,+-]+$")
    account: str | None = Field(None, pattern=r"^[\w.,+-]+$")
    qos: str | None = Field(None, pattern=r"^[\w.,+-]+$")
    minutes: int = Field(60, ge=1)
    gpus: int = Field(0, ge=0)
    memory_gb: int = Field(4, ge=1)


@dataclass(frozen=True)
class AgentRequest:
    """The settings that were given for one agent."""

    spec: str
    default_label: str
    own: Mapping[str, Any]
    """Those in its own spec or table."""
    shared: tuple[Layer, ...] = ()
    """Those for every agent: from the top of the study file, and then from the command."""
    recorded: str | None = None
    """The name of a learner that trains itself, under a `Recorder`."""
    unit: Unit = "steps"
    held: Mapping[str, Any] = field(default_factory=dict)
    """What was asked for this agent on another task of its suite."""

    @property
    def layers(self) -> tuple[Layer, ...]:
        return *self.shared, Layer("the agent", self.own)

    @property
    def asked(self) -> dict[str, Any]:
        return merged(*(layer.values for layer in self.layers))

    @property
    def folder_name(self) -> str:
        return specs.folder_name(self.spec)


@dataclass(frozen=True)
class Study:
    name: str
    agents: tuple[AgentRequest, ...]
    asked: Mapping[str, Any]
    """The top-level keys that were given. In a folder that holds a study, the rest are its own."""
    slurm: SlurmSettings


_STUDY_KEYS = ("agents", "slurm", "sweep", "seed", "seeds", *EvaluationSettings.model_fields)


def make_study(agents: Specs = (), config: str | Path | None = None, **given: Any) -> Study:
    """A study file's agents, and then `agents`. `given` replaces the file's top-level keys."""
    command = Layer("the command", _settings(given, Path(), _STUDY_KEYS))
    file, of_file = _read_file(Path(config)) if config else (Layer("", {}), [])
    named = [_entry(each, Path()) for each in ([agents] if isinstance(agents, str) else agents)]
    if not (of_file or named):
        raise InputError("name an agent, for example --agent dogbot --agent puppo")
    swept_by_command = sweeps.parse_grid(command.values.get("sweep", {}))
    swept_by_file = {
        key: values
        for key, values in sweeps.parse_grid(file.values.get("sweep", {})).items()
        if key not in swept_by_command
    }
    grid = swept_by_file | swept_by_command
    # The command may replace what the file says. Otherwise one of the two would have no effect.
    _check_not_set(swept_by_file, [file.values, *(own for _, own in of_file)])
    _check_not_set(grid, [command.values, *(own for _, own in named)])
    count = len(of_file + named) * math.prod(map(len, grid.values()))
    if count > MAX_AGENTS:
        variants = ", counting each variant of the sweep" * bool(grid)
        raise InputError(f"a study has at most {MAX_AGENTS} agents{variants}, not {count}")
    folders = dict.fromkeys(swept_by_file, Path(config or "").parent)
    entries = [
        _variant(*entry, point, folders) if point else entry
        for entry in of_file + named
        for point in sweeps.points_of(grid)
    ]
    shared = tuple(
        Layer(source, {key: value for key, value in values.items() if key in specs.KEYS})
        for source, values in (file, command)
    )
    requests = tuple(AgentRequest(spec, spec[:200], own, shared) for spec, own in entries)
    labels = [request.asked.get("label", request.default_label) for request in requests]
    names = [request.folder_name for request in requests]
    for label, name in zip(labels, names, strict=True):
        if labels.count(label) > 1 or names.count(name) > 1:
            raise InputError(f"agent {label} is listed twice")
    asked = merged(file.values, command.values)
    slurm = SlurmSettings.parse(asked.pop("slurm", {}), "slurm")
    asked.pop("sweep", None)
    # A sweep's values are no part of the name, so that more of them extend the same folder.
    name = "-vs-".join(specs.folder_name(spec) for spec, _ in named)
    name += "".join(f"-by-{re.sub(r'[^a-z0-9_]', '-', key.lower())}" for key in sorted(grid))
    return Study(Path(config).stem if config else name[:120], requests, asked, slurm)


def _check_not_set(grid: sweeps.Grid, settings: Sequence[Mapping[str, Any]]) -> None:
    for key in grid:
        if any(key in flattened(each) for each in settings):
            raise InputError(f"{key} is both set and swept; leave one of the two out")


def _variant(
    spec: str, own: Mapping[str, Any], point: Mapping[str, Any], folders: Mapping[str, Path]
) -> tuple[str, dict[str, Any]]:
    """An agent at one point of a sweep. `folders` says what some keys' paths are relative to."""
    spec = sweeps.variant_spec(spec, point)
    label = {"label": specs.parse_spec(spec)["label"]} if "label" in own else {}
    swept = (_settings({key: value}, folders.get(key, Path())) for key, value in point.items())
    return spec, merged(own, *swept, label)


def _read_file(path: Path) -> tuple[Layer, list[tuple[str, dict[str, Any]]]]:
    """A study file's top-level keys, and each of its agents' spec and settings."""
    values = read_toml(path)
    listed = values.pop("agents", [])
    try:
        if not isinstance(listed, list) or not all(isinstance(a, str | dict) for a in listed):
            raise InputError('agents is a list: write [[agents]] tables, or agents = ["dogbot"]')
        SlurmSettings.parse(values.get("slurm", {}), "slurm")
        sweeps.parse_grid(values.get("sweep", {}))
        top = Layer(path.name, _settings(values, path.parent, _STUDY_KEYS))
        return top, [_entry(each, path.parent) for each in listed]
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _entry(given: str | Mapping[str, Any], folder: Path) -> tuple[str, dict[str, Any]]:
    """An agent's spec and its settings, from either."""
    spec = given.strip() if isinstance(given, str) else specs.write_spec(given)
    values = specs.parse_spec(given) if isinstance(given, str) else given
    try:
        for key in values.keys() & _STUDY_KEYS:
            raise InputError(f"{key} is for the whole study; move it to the top of the file")
        return spec, _settings(values, folder)
    except InputError as error:
        raise InputError(f"agent {spec}: {error}") from None


def _settings(
    given: Mapping[str, Any], folder: Path, further_keys: Sequence[str] = ()
) -> dict[str, Any]:
    """Settings as plain data, with their keys checked and their paths taken from `folder`."""
    plain = to_jsonable_python(dict(given), fallback=_from_numpy)
    values = specs.gather_tables({key: value for key, value in plain.items() if value is not None})
    for key in values:
        if key not in (keys := (*further_keys, *specs.KEYS)):
            raise unknown("key", key, keys)
    for key in values.keys() & PATH_KEYS:
        values[key] = str((folder / Path(str(values[key])).expanduser()).resolve())
    if "init" in values:
        name = str(values["init"])
        values["init"] = "" if name.lower() == "none" else identify_init(name, folder)
    return values


def _from_numpy(value: Any) -> Any:
    if isinstance(value, range):
        return list(value)
    if isinstance(value, type) or not hasattr(value, "tolist"):
        raise InputError(
            f"a setting is a number, text, or a list or table of those, not {value!r:.80}; "
            'name a class or a function by its import path, as "module:name"'
        )
    return value.tolist()
