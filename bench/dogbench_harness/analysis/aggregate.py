"""Every number of a suite's report: each task's own summary, and what they come to together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from dogbench_harness.analysis import statistics
from dogbench_harness.analysis.comparison import Entry
from dogbench_harness.analysis.statistics import Crossing, Estimate
from dogbench_harness.analysis.summary import Summary, pairs_of

ByTask = dict[str, Entry]


@dataclass(frozen=True)
class AgentAggregate:
    label: str
    test_success: Estimate | None
    """The mean over the tasks; None until every seed has finished on every one."""


@dataclass(frozen=True)
class PairAggregate:
    """The second agent's steps to converge, over the first's."""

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


def aggregate(entries: Mapping[str, Sequence[Entry]], tasks: dict[str, Summary]) -> SuiteSummary:
    agents: dict[str, ByTask] = {}
    for task, found in entries.items():
        for entry in found:
            agents.setdefault(entry.key, {})[task] = entry
    pairs = [_pair(first, second, agents, list(tasks)) for first, second in pairs_of(list(agents))]
    cautions = [f"{task}: {line}" for task, summary in tasks.items() for line in summary.cautions]
    cautions += [
        f"{task}: {key} has not been run."
        for key in agents
        for task in tasks
        if task not in agents[key]
    ]
    cautions += [
        f"These figures leave out the earlier training that {key} builds on."
        for key, own in agents.items()
        if any(entry.priors() for entry in own.values())
    ]
    means = {key: _agent(own, len(tasks)) for key, own in agents.items()}
    return SuiteSummary(tasks, means, pairs, cautions)


def _agent(own: ByTask, tasks: int) -> AgentAggregate:
    entries = list(own.values())
    complete = len(entries) == tasks and all(entry.finished == entry.runs for entry in entries)
    successes = [[run.result.test.success for run in e.runs if run.result] for e in entries]
    return AgentAggregate(
        entries[0].label, statistics.mean_over_tasks(successes) if complete else None
    )


def _pair(first: str, second: str, agents: Mapping[str, ByTask], tasks: list[str]) -> PairAggregate:
    crossings: dict[str, tuple[list[Crossing], list[Crossing]]] = {
        task: (agents[second][task].crossings("step"), agents[first][task].crossings("step"))
        for task in tasks
        if task in agents[first] and task in agents[second]
    }
    ratios = {
        task: statistics.ratio(*crossings[task]) if task in crossings else None for task in tasks
    }
    counted = [crossings[task] for task, ratio in ratios.items() if ratio]
    return PairAggregate(
        first, second, ratios, statistics.ratio_over_tasks(counted) if counted else None
    )
