"""A suite's summary in words and tables, with a row for each task."""

from dogbench_harness.analysis.aggregate import SuiteSummary
from dogbench_harness.analysis.summary import AgentSummary
from dogbench_harness.analysis.verdicts import in_words, times
from dogbench_harness.report.tables import (
    NOTHING,
    Findings,
    Table,
    maybe,
    steps_to_converge,
    successes,
)

_ALL = "all tasks"


def findings(summary: SuiteSummary) -> Findings:
    labels = [agent.label for agent in summary.agents.values()]
    return Findings(labels, _tables(summary), summary.cautions, _verdicts(summary))


def _tables(summary: SuiteSummary) -> list[Table]:
    agents, pairs = summary.agents, summary.comparisons
    header = ["task", *(agent.label for agent in agents.values())]
    steps, success = [], []
    for task, own in summary.tasks.items():
        row = [own.agents.get(key) for key in agents]
        steps.append([task, *(_steps(agent) if agent else NOTHING for agent in row)])
        success.append([task, *(successes(agent) if agent else NOTHING for agent in row)])
    success.append([_ALL, *(maybe(a.test_success, "{:.0%}".format) for a in agents.values())])
    ratios = [[task, *(maybe(p.by_task[task], times) for p in pairs)] for task in summary.tasks]
    ratios.append([_ALL, *(maybe(pair.steps_ratio, times) for pair in pairs)])
    names = [f"{agents[pair.second].label} over {agents[pair.first].label}" for pair in pairs]
    return [
        Table("Steps to converge (95% interval), and the seeds that did", header, steps),
        *[Table("Ratios of steps to converge", ["task", *names], ratios)] * bool(pairs),
        Table("Each final policy's success on fresh episodes", header, success),
    ]


def _steps(agent: AgentSummary) -> str:
    return f"{steps_to_converge(agent)}; {agent.converged} of {len(agent.seeds)}"


def _verdicts(summary: SuiteSummary) -> list[str]:
    lines = []
    for pair in summary.comparisons:
        first, second = (summary.agents[key].label for key in (pair.first, pair.second))
        counted = ", ".join(task for task, ratio in pair.by_task.items() if ratio)
        if pair.steps_ratio:
            ratio = in_words(pair.steps_ratio, times)
            lines.append(f"Over {counted}, {second} needs {ratio} the steps of {first}.")
        else:
            lines.append(f"The seeds of {first} and {second} give no ratio over the tasks.")
    return lines
