"""A study's summary in words and tables, which the terminal, the page and W&B all show."""

import io
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from dogbench_baselines.counts import format_steps
from dogbench_harness.analysis.statistics import Estimate
from dogbench_harness.analysis.summary import AgentSummary, Convergence, MeanScores, Summary
from dogbench_harness.analysis.verdicts import in_words, times
from dogbench_harness.report.labels import words_of, wrapped

NOTHING = "–"
_MAX_LISTED_STEPS = 10
"""The most seeds whose own steps to converge a cell lists."""
_MAX_LISTED_TESTS = 5
"""The most seeds whose own final success a cell lists."""
_MAX_BRIEF_CAUTIONS = 5


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def without_empty_columns(self) -> "Table":
        columns = zip(self.header, *self.rows, strict=True)
        kept = [column for column in columns if set(column[1:]) != {NOTHING}]
        header, *rows = zip(*kept, strict=True)
        return Table(self.title, header, rows)

    def show(self, console: Console) -> None:
        title = Text(self.title, style="bold")
        table = RichTable(title=title, title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False)
        table.padding = (0, 1, 0, 0)  # so that seven columns fit in 80
        table.min_width = min(len(self.title), console.width)
        widths = self._widths(console.width - 2 * len(self.header) - 1)
        for name, width in zip(self.header, widths, strict=True):
            table.add_column(Text(wrapped(name, width)), width=width, overflow="fold")
        for row in self.rows:
            table.add_row(*map(Text, map(wrapped, row, widths)))
        console.print(table)

    def _widths(self, room: int) -> list[int]:
        """Narrow the widest columns until all fit, and split a word only as a last resort."""
        columns = list(zip(self.header, *self.rows, strict=True))
        widths = [max(1, *map(cell_len, column)) for column in columns]
        words = [max(map(cell_len, words_of(" ".join(c)))) for c in columns]
        for _ in range(sum(widths) - max(room, len(widths))):
            widths[max(range(len(widths)), key=lambda i: (widths[i] > words[i], widths[i]))] -= 1
        return widths


@dataclass(frozen=True)
class Findings:
    """Everything that a study's or a suite's report says in words and tables."""

    labels: Sequence[str]
    tables: Sequence[Table]
    cautions: Sequence[str]
    verdicts: Sequence[str]

    def in_brief(self) -> "Findings":
        """The findings with only the first table, and the first few cautions."""
        cautions = list(self.cautions[:_MAX_BRIEF_CAUTIONS])
        if further := len(self.cautions) - len(cautions):
            cautions.append(f"The key cautions has {further} more.")
        return replace(self, tables=self.tables[:1], cautions=cautions)

    def as_text(self) -> str:
        console = Console(file=io.StringIO(), width=100, force_jupyter=False)
        with console.capture() as captured:
            for table in self.tables:
                table.show(console)
        lines = (line.rstrip() for line in captured.get().splitlines())
        return "\n".join([*filter(None, lines), *self.cautions, *self.verdicts])

    def show(self, page: Path, console: Console) -> None:
        for table in self.tables:
            table.show(console)
        for lines, style in (
            (self.cautions, "yellow"),
            ([f"Report: {page}"], ""),
            (self.verdicts, "bold"),
        ):
            for line in lines:
                console.print(Text(line, style=style), soft_wrap=not console.is_jupyter)


def findings(summary: Summary) -> Findings:
    labels = [agent.label for agent in summary.agents.values()]
    first = (_ranking, convergence) if summary.sweep else (convergence, _ratios)
    makers = (*first, _final_policies, _locomotion, _differences)
    tables = [table for make in makers if (table := make(summary)).rows]
    verdicts = summary.verdict.splitlines()
    return Findings(labels, tables, summary.cautions, verdicts)


def _seconds(value: float) -> str:
    return f"{value:.2f}" if value < 1 else f"{value:.1f}" if value < 100 else f"{value:.0f}"


def maybe(value: float | Estimate | None, show: Callable[[float], str]) -> str:
    if value is None:
        return NOTHING
    return in_words(value, show) if isinstance(value, Estimate) else show(value)


def _ratios(summary: Summary) -> Table:
    rows = []
    for pair in summary.comparisons:
        name = f"{summary.agents[pair.second].label} over {summary.agents[pair.first].label}"
        for label, ratios, chance in (
            (name, pair, pair.probability_of_improvement),
            (f"{name}, including the gait's pretraining", pair.with_gait, None),
            (f"{name}, including all pretraining", pair.with_init, None),
        ):
            if ratios and (ratios.steps_ratio or ratios.seconds_ratio):
                cells = (maybe(each, times) for each in (ratios.steps_ratio, ratios.seconds_ratio))
                rows.append([label, *cells, maybe(chance, "{:.2f}".format)])
    header = ("agents", "steps", "seconds", "chance of being slower")
    return Table("Ratios (95% interval)", header, rows).without_empty_columns()


def _ranking(summary: Summary) -> Table:
    assert summary.sweep
    rows = [
        [
            str(rank),
            name if len(summary.sweep) > 1 else NOTHING,
            *(str(value) or "none" for value in variant.values.values()),
            f"{agent.converged} of {len(agent.seeds)}",
            steps_to_converge(agent),
            maybe(variant.steps_ratio, times),
            f"{agent.test.success:.0%}" if agent.test else NOTHING,
        ]
        for name, variants in summary.sweep.items()
        for rank, variant in enumerate(variants, 1)
        for agent in [summary.agents[variant.agent]]
    ]
    keys = next(iter(summary.sweep.values()))[0].values
    header = ["rank", "agent", *keys, "seeds", "steps", "over rank 1", "test success"]
    title = "The variants by seeds converged, then steps (95% interval), then success"
    return Table(title, header, rows).without_empty_columns()


def for_latex(summary: Summary) -> Table:
    """The table of convergence, with the ratio to the first agent and the final test's success."""
    table = convergence(summary)
    first = next(iter(summary.agents))
    ratios = {pair.second: pair for pair in summary.comparisons if pair.first == first}
    further = [
        [
            maybe(ratio.steps_ratio if ratio else None, times),
            f"{agent.test.success:.1%}" if agent.test and row is agent else NOTHING,
        ]
        for key, agent in summary.agents.items()
        for pair in [ratios.get(key)]
        for row, ratio in (
            (agent, pair),
            (agent.with_gait, pair and pair.with_gait),
            (agent.with_init, pair and pair.with_init),
        )
        if row
    ]
    # The last column, each seed's steps, is too wide for a paper.
    header = [*table.header[:-1], "steps over the first", "final success"]
    rows = [[*row[:-1], *cells] for row, cells in zip(table.rows, further, strict=True)]
    return Table(table.title, header, rows)


def _steps_by_seed(agent: AgentSummary) -> str:
    """Each seed's steps to converge, or their range if they are too many to list."""
    steps = [seed.steps_to_threshold for seed in agent.seeds]
    reached = [each for each in steps if each is not None]
    if len(steps) > _MAX_LISTED_STEPS:
        return (
            f"{format_steps(min(reached))} to {format_steps(max(reached))}" if reached else NOTHING
        )
    words = {"finished": "never", "unfinished": "not yet"}
    return ", ".join(
        words.get(seed.status, seed.status) if each is None else format_steps(each)
        for seed, each in zip(agent.seeds, steps, strict=True)
    )


def steps_to_converge(agent: Convergence) -> str:
    words = maybe(agent.steps_to_threshold, format_steps)
    return words if agent.unit == "steps" or words == NOTHING else f"{words} {agent.unit}"


def convergence(summary: Summary) -> Table:
    rows = [
        [
            agent.label,
            f"{agent.converged} of {len(agent.seeds)}",
            steps_to_converge(agent),
            maybe(agent.seconds_to_threshold, _seconds),
            maybe(agent.success_auc, "{:.2f}".format),
            _steps_by_seed(plain) if agent is plain and agent.unit == "steps" else NOTHING,
        ]
        for plain in summary.agents.values()
        for agent in (plain, plain.with_gait, plain.with_init)
        if agent
    ]
    title = f"Until held-out success is {100 * summary.threshold:g}% (95% interval)"
    area = f"area to {format_steps(summary.auc_steps)}" if summary.auc_steps else "area"
    return Table(title, ("agent", "seeds", "steps", "seconds", area, "steps by seed"), rows)


def successes(agent: AgentSummary) -> str:
    """Each seed's success in its final test, or their mean and the worst if there are many."""
    if len(agent.seeds) > _MAX_LISTED_TESTS and agent.test:
        worst = min(seed.test.success for seed in agent.seeds if seed.test)
        return f"{agent.test.success:.1%} (worst {worst:.0%})"
    return ", ".join(f"{seed.test.success:.0%}" if seed.test else NOTHING for seed in agent.seeds)


def _score_is_success(test: MeanScores) -> bool:
    """Whether the paper's Score only counts the episodes that were won, as it does on `reach`."""
    return math.isclose(test.score, test.success * test.episodes)


def _final_policies(summary: Summary) -> Table:
    tests = [(a.label, a.test, successes(a)) for a in summary.agents.values() if a.test]
    episodes = " or ".join(dict.fromkeys(f"{test.episodes:.0f}" for _, test, _ in tests))
    # One reference row for each distinct set of test episodes.
    references = {
        a.scripted_test: a.label for a in reversed(summary.agents.values()) if a.scripted_test
    }
    for test, label in reversed(references.items()):
        name = "scripted DogBot" if len(references) == 1 else f"scripted DogBot, as {label}"
        tests.append((name, test, f"{test.success:.0%}"))
    scored = not all(_score_is_success(test) for _, test, _ in tests)
    rows = [
        [
            label,
            success,
            f"{test.mean_return:.1f}",
            f"{test.score:.0f} ({test.resets:.3g})" if scored else f"{test.resets:.3g}",
            maybe(test.time_to_target, "{:.1f} s".format),
            maybe(test.path_efficiency, "{:.2f}".format),
            maybe(test.head_first, "{:.0%}".format),
        ]
        for label, test, success in tests
    ]
    header = ["agent", "success", "return", "Score (Reset)" if scored else "Reset"]
    header += ["time to target", "path efficiency", "head first"]
    title = f"Final policies, on {episodes} fresh episodes a seed"
    return Table(title, header, rows).without_empty_columns()


def _locomotion(summary: Summary) -> Table:
    rows = [
        [
            agent.label,
            maybe(test.falls_per_minute, "{:.2f}".format),
            maybe(test.mean_tilt, "{:.1f}°".format),
            maybe(test.body_contact, "{:.1%}".format),
            maybe(test.foot_slip, "{:.2f} m/s".format),
            maybe(test.cost_of_transport, "{:.2f}".format),
        ]
        for agent in summary.agents.values()
        if (test := agent.test) and test.mean_tilt is not None
    ]
    header = ["agent", "falls a minute", "mean tilt", "body contact", "foot slip"]
    return Table("How the simulated dogs move", [*header, "cost of transport"], rows)


def _differences(summary: Summary) -> Table:
    """A table of the settings that differ, turned whichever way has fewer columns."""
    labels = [agent.label for agent in summary.agents.values()]
    rows = [[key, *map(str, values)] for key, values in summary.differing_settings.items()]
    header: Sequence[str] = ["setting", *labels]
    if rows and len(rows) < len(labels):
        header, *rows = map(list, zip(["agent", *labels], *rows, strict=True))
    return Table("Every setting that differs", header, rows)
