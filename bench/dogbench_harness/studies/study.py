"""A study: agents, seeds and how they are judged, checked in full before any work starts."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from dogbench.settings import InputError, Settings, read_toml, unknown
from dogbench_baselines.counts import Steps
from dogbench_baselines.seeding import MAX_EPISODES, MAX_SEED
from dogbench_harness.studies import agents
from dogbench_harness.studies.agents import Agent, make_agent
from dogbench_harness.studies.convergence import THRESHOLD
from dogbench_harness.studies.specs import KEYS

MAX_AGENTS = 100


def _share(written: object) -> object:
    text = str(written).strip()
    with suppress(ValueError):
        share = float(text[:-1]) / 100 if text.endswith("%") else float(text)
        if 0 < share <= 1:
            return share
    raise ValueError(f"should be over 0 and at most 1, written like 0.9 or 90%, not {written!r}")


Threshold = Annotated[float, BeforeValidator(_share)]


class EvaluationSettings(Settings):
    eval_episodes: int = Field(40, ge=1, le=MAX_EPISODES)
    """Behind each point of a curve."""
    eval_cutoff: bool = True
    """Whether a simulated dog's evaluation ends once it has failed. Not if episodes are named."""
    test_episodes: int = Field(100, ge=1, le=MAX_EPISODES)
    """Fresh ones, for the finished policy."""
    threshold: Threshold = THRESHOLD
    keep_policies: bool = False
    """Whether the policy of each point is stored."""


class Seeds(Settings):
    seeds: int = Field(5, ge=1, le=1000)
    seed: int = Field(0, ge=0)

    @model_validator(mode="after")
    def _in_range(self) -> Self:
        if self.seed + self.seeds - 1 > MAX_SEED:
            raise ValueError(f"seed: seeds go up to {MAX_SEED}")
        return self


class Budget(Settings):
    steps: Steps | None


class SlurmSettings(Settings):
    """For each job."""

    partition: str | None = Field(None, pattern=r"^[\w.,+-]+$")
    account: str | None = Field(None, pattern=r"^[\w.,+-]+$")
    qos: str | None = Field(None, pattern=r"^[\w.,+-]+$")
    minutes: int = Field(60, ge=1)
    gpus: int = Field(0, ge=0)
    memory_gb: int = Field(4, ge=1)


@dataclass(frozen=True)
class Study:
    name: str
    agents: tuple[Agent, ...]
    seeds: range
    steps: int | None
    """The budget of each agent that has none of its own; None leaves it to the recipe."""
    evaluation: EvaluationSettings
    slurm: SlurmSettings
    named: frozenset[str]
    """The top-level keys that were given. In a folder that holds a study, the rest are its own."""


def make_study(
    specs: Sequence[str | Mapping[str, Any]] = (), config: str | Path | None = None, **given: Any
) -> Study:
    """A study file's agents and then `specs`. `given` replaces the file's top-level keys."""
    path = None if config is None else Path(config)
    values = read_toml(path) if path else {}
    try:
        return _study(specs, values, path, {k: v for k, v in given.items() if v is not None})
    except InputError as error:
        raise InputError(f"{path}: {error}" if path else str(error)) from None


def _study(
    specs: Sequence[str | Mapping[str, Any]],
    values: dict[str, Any],
    path: Path | None,
    given: dict[str, Any],
) -> Study:
    slurm = SlurmSettings.parse(values.pop("slurm", {}), "slurm")
    slurm = SlurmSettings.parse(slurm.model_dump() | given.pop("slurm", {}), "slurm")
    folder = path.parent if path else Path()
    values |= agents.paths_from(folder, values) | given
    keys = ("agents", "slurm", *Seeds.model_fields, *EvaluationSettings.model_fields, *KEYS)
    for key in values:
        if key not in keys:
            raise unknown("key", key, keys)
    named = frozenset(values)
    values.setdefault("eval_cutoff", "eval_episodes" not in values)
    seeds = Seeds.parse({key: values.pop(key) for key in Seeds.model_fields if key in values})
    evaluation = EvaluationSettings.parse(
        {key: values.pop(key) for key in EvaluationSettings.model_fields if key in values}
    )
    steps = Budget.parse({"steps": values.get("steps")}).steps

    listed = values.pop("agents", [])
    if not isinstance(listed, list) or not all(isinstance(a, str | dict) for a in listed):
        raise InputError('agents is a list: write [[agents]] tables, or agents = ["dogbot", ...]')
    for key in (key for table in listed if isinstance(table, dict) for key in table):
        if key in keys and key not in KEYS:
            raise InputError(f"{key} is for the whole study; move it to the top of the file")
    sources = [(agent, folder) for agent in listed] + [(spec, Path()) for spec in specs]
    if not sources:
        raise InputError("name an agent, for example --agent dogbot --agent puppo")
    if len(sources) > MAX_AGENTS:
        raise InputError(f"a study has at most {MAX_AGENTS} agents, not {len(sources)}")
    made = tuple(make_agent(agent, values, base) for agent, base in sources)
    for index, agent in enumerate(made):
        if any(agent.folder_name == a.folder_name or agent.label == a.label for a in made[:index]):
            raise InputError(f"agent {agent.label} is listed twice")
    for key, reason in made[0].unused_keys().items():
        if key in values and all(key in agent.unused_keys() for agent in made):
            raise InputError(f"{key} would change nothing, because {reason}")
    name = path.stem if path else "-vs-".join(agent.folder_name for agent in made)[:120]
    numbers = range(seeds.seed, seeds.seed + seeds.seeds)
    return Study(name, made, numbers, steps, evaluation, slurm, named)
