"""Every number of a suite's report: each task's own summary, and what they come to together."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

from dogbench.options import Options
from dogbench_harness.analysis import comparison, statistics
from dogbench_harness.analysis.cautions import TEST
from dogbench_harness.analysis.comparison import Entry
from dogbench_harness.analysis.statistics import Estimate
from dogbench_harness.analysis.summary import Summary, pairs_of
from dogbench_harness.store.folders import check_task_of_suite

ByTask = dict[str, Entry]
"""One agent's entry on each task that it has run."""
_SAME_ON_EVERY_TASK = {*Options.model_fields, *TEST} - {"task"}


@dataclass(frozen=True)
class AgentAggregate:
    label: str
    test_success: Estimate | None
    """The mean over the tasks; None until every seed has finished on every one."""


@dataclass(frozen=True)
class PairAggregate:
    """The second agent's steps to converge, divided by the first's."""

    first: str
    second: str
    by_task: dict[str, Estimate | None]
    steps_ratio: Estimate | None
    """The geometric mean over the tasks that have a ratio."""


@dataclass(frozen=True)
class SuiteSummary:
    tasks: dict[str, Summary]
    agents: dict[str, AgentAggregate]
    comparisons: list[PairAggregate]
    cautions: list[str]


def load_suite(studies: Mapping[str, Path], threshold: float | None) -> dict[str, list[Entry]]:
    """The agents in each task's run folder, with one threshold and one set of labels for all.

    By default that is the lowest of the tasks' thresholds, which no seed has stopped short of.
    """
    for study in studies.values():
        check_task_of_suite(study)
    loaded = {task: comparison.load_entries([study]) for task, study in studies.items()}
    everyone = [replace(e, label=e.agent.label) for entries in loaded.values() for e in entries]
    labels = comparison.distinct_labels(everyone)
    threshold = threshold or min(entry.threshold for entry in everyone)
    return {
        task: [replace(entry, label=labels[entry.key], threshold=threshold) for entry in entries]
        for task, entries in loaded.items()
    }


def aggregate(entries: Mapping[str, Sequence[Entry]], tasks: dict[str, Summary]) -> SuiteSummary:
    agents: dict[str, ByTask] = {}
    for task, found in entries.items():
        for entry in found:
            agents.setdefault(entry.key, {})[task] = entry
    pairs = [_pair(first, second, agents, list(tasks)) for first, second in pairs_of(list(agents))]
    cautions = [f"{task}: {line}" for task, summary in tasks.items() for line in summary.cautions]
    cautions += [line for own in agents.values() for line in _cautions(own, list(tasks))]
    run_under = {t: found[0].runs[0].config.evaluation.threshold for t, found in entries.items()}
    if len(set(run_under.values())) > 1:
        listed = ", ".join(f"{task}: {100 * share:g}%" for task, share in run_under.items())
        cautions.append(
            f"The tasks were run under different thresholds ({listed}). "
            f"This report uses {100 * next(iter(tasks.values())).threshold:g}% for all of them."
        )
    means = {key: _agent(list(own.values()), len(tasks)) for key, own in agents.items()}
    return SuiteSummary(tasks, means, pairs, cautions)


def _cautions(own: ByTask, tasks: Sequence[str]) -> Iterator[str]:
    entries = list(own.values())
    label = entries[0].label
    yield from (f"{task}: {label} has not been run." for task in tasks if task not in own)
    for key, values in comparison.differences_in(_SAME_ON_EVERY_TASK, entries).items():
        listed = ", ".join(f"{task}: {value}" for task, value in zip(own, values, strict=True))
        yield f"The {key} of {label} differs between tasks ({listed})."
    if any(entry.pretrainings for entry in entries):
        yield f"These figures leave out the earlier training that {label} builds on."


def _agent(entries: Sequence[Entry], tasks: int) -> AgentAggregate:
    complete = len(entries) == tasks and all(entry.finished == entry.runs for entry in entries)
    successes = [[run.result.test.success for run in e.runs if run.result] for e in entries]
    mean = Estimate(fmean(map(fmean, successes))) if complete else None
    return AgentAggregate(entries[0].label, mean)


def _pair(first: str, second: str, agents: Mapping[str, ByTask], tasks: list[str]) -> PairAggregate:
    crossings = {
        task: (agents[second][task].crossings("step"), agents[first][task].crossings("step"))
        for task in agents[first].keys() & agents[second].keys()
        if not (agents[first][task].is_offline or agents[second][task].is_offline)
    }
    ratios = {t: statistics.ratio(*crossings[t]) if t in crossings else None for t in tasks}
    counted = [crossings[task] for task, ratio in ratios.items() if ratio]
    overall = statistics.ratio_over_tasks(counted) if counted else None
    return PairAggregate(first, second, ratios, overall)
