"""A suite's report: a panel for each task, the ratio on each, and the aggregate."""

import base64
from dataclasses import asdict
from pathlib import Path

from rich.console import Console

from dogbench.storage import write_atomically, write_json
from dogbench_baselines.counts import format_steps
from dogbench_harness.analysis.aggregate import SuiteSummary, aggregate
from dogbench_harness.analysis.comparison import load_entries
from dogbench_harness.analysis.summary import AgentSummary
from dogbench_harness.analysis.verdicts import in_words, times
from dogbench_harness.report import page, plots, publishing, style
from dogbench_harness.report.tables import NOTHING, Table, conclude, maybe
from dogbench_harness.store import folders

_ALL = "all tasks"
_percent = "{:.0%}".format


def write_report(
    folder: Path,
    out: Path,
    reference: bool = False,
    threshold: float | None = None,
    figure: tuple[Path, plots.Print] | None = None,
) -> SuiteSummary:
    """Each task's own report too, in a folder of its name under `out`."""
    studies = folders.suite_folders(folder)
    entries = {task: load_entries([study], threshold) for task, study in studies.items()}
    folders.check_suite_folder(out)
    folders.make_folder(out)
    summaries = {
        task: page.write_report([study], out / task, reference, threshold)
        for task, study in studies.items()
    }
    summary = aggregate(entries, summaries)
    write_json(out / "suite.json", asdict(summary))
    pictures = style.render(lambda: plots.suite_figure(entries))
    for kind, content in pictures.items():
        write_atomically(out / f"suite.{kind}", content)
    shown = _tables(summary)
    latex = (publishing.latex(table, summary.cautions) for table in shown)
    write_atomically(out / "suite.tex", "\n".join(latex))
    html = page.TEMPLATES.get_template("suite.html").render(
        labels=[agent.label for agent in summary.agents.values()],
        verdicts=_headlines(summary),
        headlines=[],
        cautions=summary.cautions,
        figure=base64.b64encode(pictures["svg"]).decode(),
        tables=shown,
        links={task: f"{task}/report.html" for task in studies},
    )
    write_atomically(out / "suite.html", html)
    if figure:
        file, printed = figure
        publishing.write_figure(file, lambda: plots.suite_figure(entries, printed))
    return summary


def show(summary: SuiteSummary, out: Path, console: Console) -> None:
    for table in _tables(summary):
        table.show(console)
    conclude(summary.cautions, out / "suite.html", _headlines(summary), console)


def _tables(summary: SuiteSummary) -> list[Table]:
    """Each has a row for each task."""
    agents, pairs = summary.agents, summary.comparisons
    header = ["task", *(agent.label for agent in agents.values())]
    by_task = {task: list(map(own.agents.get, agents)) for task, own in summary.tasks.items()}
    steps = [[task, *map(_steps, row)] for task, row in by_task.items()]
    success = [[task, *map(_successes, row)] for task, row in by_task.items()]
    success.append([_ALL, *(maybe(agent.test_success, _percent) for agent in agents.values())])
    ratios = [[task, *(maybe(pair.by_task[task], times) for pair in pairs)] for task in by_task]
    ratios.append([_ALL, *(maybe(pair.steps_ratio, times) for pair in pairs)])
    names = [f"{agents[pair.second].label} over {agents[pair.first].label}" for pair in pairs]
    return [
        Table("Steps to converge (95% interval), and the seeds that did", header, steps),
        *[Table("Ratios of steps to converge", ["task", *names], ratios)] * bool(pairs),
        Table("Each final policy's success on fresh episodes", header, success),
    ]


def _steps(agent: AgentSummary | None) -> str:
    if not agent:
        return NOTHING
    return (
        f"{maybe(agent.steps_to_threshold, format_steps)}; {agent.converged} of {len(agent.seeds)}"
    )


def _successes(agent: AgentSummary | None) -> str:
    if not agent:
        return NOTHING
    return ", ".join(_percent(seed.test.success) if seed.test else NOTHING for seed in agent.seeds)


def _headlines(summary: SuiteSummary) -> list[str]:
    lines = []
    for pair in summary.comparisons:
        first, second = (summary.agents[key].label for key in (pair.first, pair.second))
        counted = ", ".join(task for task, ratio in pair.by_task.items() if ratio)
        if pair.steps_ratio:
            ratio = in_words(pair.steps_ratio, times)
            lines.append(f"Over {counted}, {second} needs {ratio} the steps of {first}.")
        else:
            reason = "each has seeds that did not converge"
            lines.append(f"{first} and {second} have no ratio over the tasks: {reason}.")
    return lines
