"""Agents' runs side by side."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np

from dogbench.arrays import Floats
from dogbench.options import PROBLEM_KEYS
from dogbench.settings import InputError, flattened
from dogbench_harness.analysis import statistics
from dogbench_harness.analysis.statistics import Crossing
from dogbench_harness.store.folders import read_runs
from dogbench_harness.store.records import Point, Run
from dogbench_harness.studies import convergence, schedule
from dogbench_harness.studies.agents import UNUSED, Agent

Axis = Literal["step", "seconds"]
Prior = Literal["gait", "init"]
PRIORS: tuple[Prior, ...] = get_args(Prior)


@dataclass(frozen=True)
class Entry:
    """One agent's seeds in one run folder."""

    key: str
    label: str
    runs: list[Run]
    threshold: float

    @property
    def agent(self) -> Agent:
        return self.runs[0].config.agent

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

    def charged(self, prior: Prior) -> "Entry":
        """As if each seed had had to do that training first. With `init`, its gait's too."""
        costs = {"gait": self.agent.gait, "init": self.agent.init if prior == "init" else None}
        paid = {name: cost for name, cost in costs.items() if cost}
        steps, seconds = sum(c.steps for c in paid.values()), sum(c.seconds for c in paid.values())

        def later(point: Point) -> Point:
            cost = {"step": point.step + steps, "seconds": point.seconds + seconds}
            return point.model_copy(update=cost)

        runs = [replace(run, curve=list(map(later, run.curve))) for run in self.runs]
        return replace(self, label=" + ".join([self.label, *paid]), runs=runs)

    def priors(self) -> list[Prior]:
        """The trainings that it builds on."""
        return [prior for prior in PRIORS if getattr(self.agent, prior)]

    def band(self, axis: Axis, name: str) -> tuple[Floats, Floats, Floats, Floats]:
        """Places, and at each the finished seeds' mean of a column and its 95% interval."""
        places, curves = self.aligned(axis, name)
        if name == "eval_success":
            return places, *statistics.success_band(curves, self.aligned(axis, "eval_episodes")[1])
        return places, *statistics.mean_band(curves)

    def aligned(self, axis: Axis, name: str) -> tuple[Floats, Floats]:
        """Places on an axis, and a column of the finished seeds at each: (seeds, places)."""
        longest = max((run.column(axis) for run in self.finished), key=lambda xs: xs[-1])
        places = longest[longest <= horizon(self.finished, axis)]
        values = [np.interp(places, run.column(axis), run.column(name)) for run in self.finished]
        return places, np.array(values)

    def crossings(self, axis: Axis) -> list[Crossing]:
        """One for each seed, so that none can be left out."""
        return [self.crossing(run, axis) for run in self.runs]

    def crossing(self, run: Run, axis: Axis) -> Crossing:
        places = run.column(axis).tolist() or [0]
        index = convergence.first_crossing(run.successes, self.threshold)
        if index is None:
            soonest = places[convergence.earliest_possible(run.successes, self.threshold)]
            return Crossing(soonest, soonest, censored=True)
        return Crossing(places[max(index - 1, 0)], places[index])

    def ranked_steps(self) -> list[float] | None:
        """Each seed's steps, infinite for "never", given enough seeds, all of them finished."""
        if len(self.runs) < statistics.ROBUST_FROM_SEEDS or self.finished != self.runs:
            return None
        return [math.inf if c.censored else c.at for c in self.crossings("step")]


def stopped_early(run: Run) -> bool:
    return bool(run.result and run.result.steps < schedule.last_step(run.config.agent))


def horizon(runs: Sequence[Run], axis: Axis) -> float:
    """How far finished runs can be averaged. One that stopped on its plateau is held there."""
    ends = [(run.column(axis)[-1], stopped_early(run)) for run in runs]
    return float(min((end for end, held in ends if not held), default=max(ends)[0]))


def mean_success(run: Run, until: float) -> float:
    """The area under its success curve up to a step, as a share of the largest possible."""
    steps = run.column("step")
    places = np.append(steps[steps < until], until)
    return float(np.trapezoid(np.interp(places, steps, run.successes), places) / until)


def load_entries(folders: Sequence[Path], threshold: float | None = None) -> list[Entry]:
    """Where two folders have an agent of one name, its name says which it is from.

    The threshold is the first folder's own, unless one is given.
    """
    if len({folder.resolve() for folder in folders}) < len(folders):
        raise InputError("the same run folder is given twice")
    names = [folder.resolve().name for folder in folders]
    if len(set(names)) < len(names):
        names = list(map(str, folders))
    found = [(n, runs) for n, f in zip(names, folders, strict=True) for runs in read_runs(f)]
    if not found:
        raise InputError(f"there are no runs in {', '.join(map(str, folders))}")
    uses = Counter(runs[0].config.agent.spec for _, runs in found)
    labels = Counter(runs[0].config.agent.label for _, runs in found)
    entries = []
    for name, runs in found:
        first = runs[0].config
        threshold = threshold or first.evaluation.threshold
        for run in runs:
            agent = run.config.agent
            same_rate = agent.steps == first.agent.steps or not agent.recipe.anneal
            if agent.settings() != first.agent.settings() or not same_rate:
                raise InputError(f"{run.folder} has other settings than {runs[0].folder}")
        key = f"{name}/{first.agent.spec}" if uses[first.agent.spec] > 1 else first.agent.spec
        label = first.agent.label + f" ({name})" * (labels[first.agent.label] > 1)
        entries.append(Entry(key, label, runs, threshold))
    return entries


def differing_settings(entries: Sequence[Entry]) -> dict[str, list[Any]]:
    """Each agent's value of every setting that differs. A key that an algorithm lacks does not."""
    settings = [flattened(entry.settings()) for entry in entries]
    keys = dict.fromkeys(key for values in settings for key in values)
    columns = {key: [values.get(key, "none") for values in settings] for key in keys}
    return {
        key: column
        for key, column in columns.items()
        if len({repr(value) for value in column if value != UNUSED}) > 1
    }


def share_a_problem(entries: Sequence[Entry]) -> bool:
    return differing_settings(entries).keys().isdisjoint(PROBLEM_KEYS)


def unequal_priors(first: Entry, second: Entry) -> list[Prior]:
    ours, theirs = first.agent.settings(), second.agent.settings()
    return [prior for prior in PRIORS if ours[prior] != theirs[prior]]
