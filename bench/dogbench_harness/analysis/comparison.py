"""The agents that a report compares: their runs, their labels and how they differ."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np

from dogbench.arrays import Floats
from dogbench.options import PROBLEM_KEYS
from dogbench.settings import InputError, flattened
from dogbench.tasks.rewards import SIMULATED_ONLY
from dogbench_harness.analysis import statistics
from dogbench_harness.analysis.statistics import Estimate
from dogbench_harness.store.folders import read_runs
from dogbench_harness.store.records import Run
from dogbench_harness.studies.agents import UNUSED, Agent
from dogbench_harness.studies.convergence import Crossing

PROBLEM = (*PROBLEM_KEYS, "task_code", "reward_code")
"""The settings that define what an agent is asked to do."""
_OWNED = {"task": ("task_kwargs", "task_code"), "reward": ("reward_weights", "reward_code")}
Axis = Literal["step", "seconds"]
Pretraining = Literal["gait", "init"]
"""Earlier training that an agent builds on: of its gait, or of the policy that it starts from."""


@dataclass(frozen=True)
class Entry:
    """One agent's seeds in one run folder."""

    key: str
    """Its name in `summary.json`: its spec, after its folder's name if another has that spec."""
    label: str
    runs: list[Run]
    threshold: float
    pretraining_cost: Mapping[Axis, float] = field(default_factory=dict, kw_only=True)
    """The steps and seconds that `including` adds to every crossing."""

    @property
    def agent(self) -> Agent:
        return self.runs[0].config.agent

    @property
    def is_offline(self) -> bool:
        """Whether its curve counts updates, which cannot be set against another agent's steps."""
        return self.agent.unit == "updates"

    @property
    def finished(self) -> list[Run]:
        return [run for run in self.runs if run.result]

    def settings(self) -> dict[str, Any]:
        settings, body = self.agent.settings(), self.agent.options.body
        settings["body"] = f"{body.name} ({settings['body']})" if body else "corgi"
        settings["gait"] = settings["gait"] or "none"
        init = self.agent.init
        settings["init"] = (
            f"{'/'.join(Path(init.policy).parts[-3:])} ({init.fingerprint})" if init else "none"
        )
        budget = {"steps": self.agent.steps, "stops_early": self.agent.stops_early}
        code = {f"{key}_code": fingerprint for key, fingerprint in self.agent.code.items()}
        return settings | code | budget | self.runs[0].config.evaluation.model_dump()

    def including(self, pretraining: Pretraining) -> "Entry":
        """The entry with its pretraining added to every seed. `init` includes the gait's too."""
        costs = {
            "gait": self.agent.gait,
            "init": self.agent.init if pretraining == "init" else None,
        }
        paid = {name: cost for name, cost in costs.items() if cost}
        cost: dict[Axis, float] = {
            "step": sum(each.steps for each in paid.values()),
            "seconds": sum(each.seconds for each in paid.values()),
        }
        return replace(self, label=" + ".join([self.label, *paid]), pretraining_cost=cost)

    @property
    def pretrainings(self) -> list[Pretraining]:
        return [name for name in get_args(Pretraining) if getattr(self.agent, name)]

    def band(self, axis: Axis, name: str) -> tuple[Floats, Floats, Floats, Floats]:
        """The x values, and at each the finished seeds' mean of a column and their quartiles."""
        places, curves = self.aligned(axis, name)
        low, high = np.quantile(curves, (0.25, 0.75), axis=0)
        return places, curves.mean(axis=0), low, high

    def aligned(self, axis: Axis, name: str) -> tuple[Floats, Floats]:
        """The x values that every finished seed reached, and their columns there: (seeds, xs).

        It goes no further, since the seeds that are left are the slow ones.
        """
        places = min((run.column(axis) for run in self.finished), key=lambda xs: xs[-1])
        values = [np.interp(places, run.column(axis), run.column(name)) for run in self.finished]
        return places, np.array(values)

    def crossings(self, axis: Axis) -> list[Crossing]:
        """Every seed's crossing, including those that are unfinished or never converged."""
        return [self.crossing(run, axis) for run in self.runs]

    def crossing(self, run: Run, axis: Axis) -> Crossing:
        return run.crossing_of(self.threshold, axis).delayed(self.pretraining_cost.get(axis, 0))

    def geometric_mean(self, axis: Axis = "step") -> Estimate | None:
        """Its steps or seconds to converge. Pretraining is one draw, so it leaves no interval."""
        mean = statistics.geometric_mean(self.crossings(axis))
        return statistics.without_interval(mean) if self.pretraining_cost else mean

    def over(self, other: "Entry", axis: Axis = "step") -> Estimate | None:
        """The ratio of its `geometric_mean` to another agent's."""
        if axis == "step" and self.agent.unit != other.agent.unit:
            return None
        ratio = statistics.ratio(self.crossings(axis), other.crossings(axis))
        pretrained = self.pretraining_cost or other.pretraining_cost
        return statistics.without_interval(ratio) if pretrained else ratio

    def ranked_steps(self) -> list[float] | None:
        """Each seed's steps to converge, with infinity for "never". None if too few finished."""
        if len(self.runs) < statistics.ROBUST_FROM_SEEDS or self.finished != self.runs:
            return None
        return [math.inf if c.censored else c.at for c in self.crossings("step")]


def mean_success(run: Run, until: float) -> float:
    """The area under a run's success curve up to a step, as a share of the largest possible."""
    steps = run.column("step")
    places = np.append(steps[steps < until], until)
    return float(np.trapezoid(np.interp(places, steps, run.successes), places) / until)


def entry_of(runs: list[Run], threshold: float) -> Entry:
    """The entry for one agent's seeds, which must all have the same settings."""
    first = runs[0].config.agent
    for run in runs:
        agent = run.config.agent
        same_rate = agent.steps == first.steps or not agent.recipe.anneal
        if agent.settings() != first.settings() or not same_rate:
            raise InputError(f"{run.folder} has other settings than {runs[0].folder}")
    return Entry(first.spec, first.label, runs, threshold)


def load_entries(folders: Sequence[Path], threshold: float | None = None) -> list[Entry]:
    """The agents of some run folders, each with a key and a label of its own.

    The threshold is the first folder's, unless one is given.
    """
    if len({folder.resolve() for folder in folders}) < len(folders):
        raise InputError("the same run folder is given twice")
    names = [folder.resolve().name for folder in folders]
    if len(set(names)) < len(names):
        names = list(map(str, folders))
    found = [(n, runs) for n, f in zip(names, folders, strict=True) for runs in read_runs(f)]
    if not found:
        raise InputError(f"there are no runs in {', '.join(map(str, folders))}")
    threshold = threshold or found[0][1][0].config.evaluation.threshold
    entries = []
    for name, runs in found:
        entry = entry_of(runs, threshold)
        elsewhere = [theirs[0].config.agent for other, theirs in found if other != name]
        if any(agent.spec == entry.key for agent in elsewhere):
            entry = replace(entry, key=f"{name}/{entry.key}")
        if any(agent.label == entry.label for agent in elsewhere):
            entry = replace(entry, label=f"{entry.label} ({name})")
        entries.append(entry)
    labels = distinct_labels(entries)
    return [replace(entry, label=labels[entry.key]) for entry in entries]


def distinct_labels(entries: Sequence[Entry]) -> dict[str, str]:
    """A label for each key. Agents that share one get the parts of their specs that differ."""
    parts = {e.key: re.split(r"[:,]\s*(?=[\w.]+\s*=)", e.agent.spec) for e in entries}
    labels = {}
    for entry in entries:
        namesakes = [parts[other.key] for other in entries if other.label == entry.label]
        own = [part for part in parts[entry.key] if not all(part in spec for spec in namesakes)]
        labels[entry.key] = f"{entry.label} ({','.join(own)})" if own else entry.label
    return labels if len(set(labels.values())) == len(labels) else {key: key for key in labels}


def differing_settings(entries: Sequence[Entry]) -> dict[str, list[Any]]:
    """Each agent's value of every setting that differs. One that it cannot use does not."""
    idle = {f"reward_weights.{term}": UNUSED for term in SIMULATED_ONLY}
    settings = [
        flattened(entry.settings()) | ({} if entry.agent.options.kind.simulated else idle)
        for entry in entries
    ]
    keys = dict.fromkeys(key for values in settings for key in values)
    columns = {key: [values.get(key, "none") for values in settings] for key in keys}
    return {
        key: column
        for key, column in columns.items()
        if len({repr(value) for value in column if value != UNUSED}) > 1
    }


def differences_in(names: Collection[str], entries: Sequence[Entry]) -> dict[str, list[Any]]:
    """The differing settings with these names, where `task_kwargs.posts` counts as `task_kwargs`.

    The settings of a task or a reward are left out if the task or the reward itself differs.
    """
    differing = differing_settings(entries)
    implied = {name for owner in _OWNED if owner in differing for name in _OWNED[owner]}
    wanted = set(names) - implied
    return {key: values for key, values in differing.items() if key.partition(".")[0] in wanted}


def share_a_problem(entries: Sequence[Entry]) -> bool:
    return not differences_in(PROBLEM, entries)


def unequal_pretrainings(first: Entry, second: Entry) -> list[Pretraining]:
    ours, theirs = first.agent.settings(), second.agent.settings()
    return [name for name in get_args(Pretraining) if ours[name] != theirs[name]]


def tasks_to_repay_gait(first: Entry, second: Entry) -> int | None:
    """After how many tasks like this one a planner and its gait have cost no more than a Puppo.

    It is None unless the two are a planner and a Puppo, both converged, and the planner sooner.
    """
    planner, puppo = (first, second) if first.agent.gait else (second, first)
    gait, crossings = planner.agent.gait, [*first.crossings("step"), *second.crossings("step")]
    if not gait or puppo.agent.options.kind.plans or any(c.censored for c in crossings):
        return None
    if first.agent.init or second.agent.init or first.is_offline or second.is_offline:
        return None
    ours, theirs = planner.geometric_mean(), puppo.geometric_mean()
    saved = (theirs.value or 0) - (ours.value or 0) if ours and theirs else 0
    return math.ceil(gait.steps / saved) if saved > 0 else None
