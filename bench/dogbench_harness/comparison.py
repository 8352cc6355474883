"""Agents' runs side by side, and whether it is fair to compare them."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from dogbench.arrays import Floats
from dogbench.options import PROBLEM_KEYS
from dogbench.settings import InputError
from dogbench_harness import statistics
from dogbench_harness.agents import Agent
from dogbench_harness.folders import read_runs
from dogbench_harness.records import Point, Run
from dogbench_harness.statistics import Crossing

Axis = Literal["step", "seconds"]


@dataclass(frozen=True)
class Entry:
    """One agent's seeds in one run folder."""

    key: str
    label: str
    runs: list[Run]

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
        return settings | self.runs[0].config.judging.model_dump()

    def with_gait(self) -> "Entry":
        """A planner, as if each seed had had to train its gait first. Any other agent as it is."""
        if not (gait := self.agent.gait):
            return self

        def charged(point: Point) -> Point:
            cost = {"step": point.step + gait.steps, "seconds": point.seconds + gait.seconds}
            return point.model_copy(update=cost)

        runs = [replace(run, curve=list(map(charged, run.curve))) for run in self.runs]
        return Entry(self.key, f"{self.label} + gait", runs)

    def column(self, name: str) -> Floats:
        """One column of the finished seeds' curves: (seeds, points)."""
        return np.array([run.column(name) for run in self.finished])

    def crossings(self, axis: Axis) -> list[Crossing] | None:
        """One for each seed; None unless every seed converged, so that none can be left out."""
        found = [c for run in self.runs if (c := crossing(run, axis))]
        return found if len(found) == len(self.runs) else None

    def ranked_steps(self) -> list[float] | None:
        """Each seed's steps, infinite for "never", given enough seeds, all of them finished."""
        if len(self.runs) < statistics.ROBUST_FROM_SEEDS or self.finished != self.runs:
            return None
        return [c.at if (c := crossing(run, "step")) else math.inf for run in self.runs]


def crossing(run: Run, axis: Axis) -> Crossing | None:
    """Only a finished run can be said to have stayed over the threshold."""
    index = statistics.lasting_from([point.eval_success for point in run.curve])
    if index is None or not run.result:
        return None
    return Crossing(getattr(run.curve[max(index - 1, 0)], axis), getattr(run.curve[index], axis))


def load_entries(folders: Sequence[Path]) -> list[Entry]:
    """With several folders, an agent's name says which it is from."""
    if len({folder.resolve() for folder in folders}) < len(folders):
        raise InputError("the same run folder is given twice")
    names = [folder.resolve().name for folder in folders]
    if len(set(names)) < len(names):
        names = list(map(str, folders))
    found = [(n, runs) for n, f in zip(names, folders, strict=True) for runs in read_runs(f)]
    if not found:
        raise InputError(f"there are no runs in {', '.join(map(str, folders))}")
    uses = Counter(runs[0].config.agent.spec for _, runs in found)
    entries = []
    for name, runs in found:
        agent = runs[0].config.agent
        for run in runs:
            if run.config.agent.settings() != agent.settings():
                raise InputError(f"{run.folder} has other settings than {runs[0].folder}")
        key = f"{name}/{agent.spec}" if uses[agent.spec] > 1 else agent.spec
        label = f"{agent.label} ({name})" if len(folders) > 1 else agent.label
        entries.append(Entry(key, label, runs))
    return entries


def differing_settings(entries: Sequence[Entry]) -> dict[str, list[Any]]:
    settings = [entry.settings() for entry in entries]
    columns = {key: [values[key] for values in settings] for key in settings[0]}
    return {key: column for key, column in columns.items() if any(v != column[0] for v in column)}


def share_a_problem(entries: Sequence[Entry]) -> bool:
    return differing_settings(entries).keys().isdisjoint(PROBLEM_KEYS)


def cautions(entries: Sequence[Entry]) -> list[str]:
    """What a reader must know before trusting the comparison."""
    notes = []
    differing = differing_settings(entries)
    for key in (*PROBLEM_KEYS, "steps", "eval_episodes"):
        if key in differing:
            pairs = ", ".join(
                f"{e.label}: {v}" for e, v in zip(entries, differing[key], strict=True)
            )
            what = "budget" if key == "steps" else key
            notes.append(f"Not like for like: the {what} differs ({pairs}).")
    if len({run.config.provenance.machine for e in entries for run in e.runs}) > 1:
        notes.append("The runs were begun on different machines, so their seconds do not compare.")
    for entry in entries:
        for run in entry.runs:
            name = f"{entry.label} seed {run.config.seed}"
            if run.status == "failed":
                notes.append(f"{name} failed: {run.error}")
            elif run.status == "unfinished":
                notes.append(f"{name} is unfinished.")
            elif (found := crossing(run, "step")) and found.at == run.curve[-1].step:
                notes.append(f"{name} got there only at its last evaluation, and may not stay.")
    return notes
