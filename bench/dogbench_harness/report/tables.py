"""A study's summary in words and tables, which the terminal, the page and W&B all show."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from dogbench_baselines.counts import format_steps
from dogbench_harness.analysis.statistics import Estimate
from dogbench_harness.analysis.summary import AgentSummary, SeedSummary, Summary
from dogbench_harness.analysis.verdicts import in_words, times

NOTHING = "–"
_BREAK = r"(?<=[:,+])(?=\S)"
"""Where an agent's spec may go on to the next line: after a colon, a comma or a plus."""


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def without_last_column(self) -> "Table":
        return Table(self.title, self.header[:-1], [row[:-1] for row in self.rows])

    def show(self, console: Console) -> None:
        title = Text(self.title, style="bold")
        table = RichTable(title=title, title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False)
        table.padding = (0, 1, 0, 0)  # so that seven columns fit in 80
        table.min_width = min(len(self.title), console.width)
        widths = self._widths(console.width - 2 * len(self.header) - 1)
        for name, width in zip(self.header, widths, strict=True):
            table.add_column(_breakable(name, width), width=width, overflow="fold")
        for row in self.rows:
            table.add_row(*map(_breakable, row, widths))
        console.print(table)

    def _widths(self, room: int) -> list[int]:
        """Narrow the widest columns until all fit, and split a word only as a last resort."""
        columns = list(zip(self.header, *self.rows, strict=True))
        widths = [max(map(cell_len, column)) for column in columns]
        words = [max(map(cell_len, re.split(f" |{_BREAK}", " ".join(c)))) for c in columns]
        for _ in range(sum(widths) - max(room, len(widths))):
            widths[max(range(len(widths)), key=lambda i: (widths[i] > words[i], widths[i]))] -= 1
        return widths


def _breakable(cell: str, width: int) -> Text:
    return Text(cell if cell_len(cell) <= width else re.sub(_BREAK, " ", cell))


@dataclass(frozen=True)
class Findings:
    """Everything that a study's or a suite's report says in words and tables."""

    labels: Sequence[str]
    tables: Sequence[Table]
    headlines: Sequence[str]
    cautions: Sequence[str]
    verdicts: Sequence[str]

    def show(self, page: Path, console: Console) -> None:
        for table in self.tables:
            table.show(console)
        for lines, style in (
            (self.headlines, ""),
            (self.cautions, "yellow"),
            ([f"Report: {page}"], ""),
            (self.verdicts, "bold"),
        ):
            for line in lines:
                console.print(Text(line, style=style), soft_wrap=True)


def findings(summary: Summary) -> Findings:
    labels = [agent.label for agent in summary.agents.values()]
    makers = (convergence, _final_policies, _interquartile_means, _differences)
    tables = [table for make in makers if (table := make(summary)).rows]
    verdicts = summary.verdict.splitlines()
    return Findings(labels, tables, _headlines(summary), summary.cautions, verdicts)


def _seconds(value: float) -> str:
    return f"{value:.1f}" if value < 100 else f"{value:.0f}"


def maybe(value: float | Estimate | None, show: Callable[[float], str]) -> str:
    if value is None:
        return NOTHING
    return in_words(value, show) if isinstance(value, Estimate) else show(value)


def _headlines(summary: Summary) -> list[str]:
    lines = []
    for pair in summary.comparisons:
        first, second = summary.agents[pair.first], summary.agents[pair.second]
        if not pair.steps_ratio:
            counts = (f"{a.label} {a.converged} of {len(a.seeds)}" for a in (first, second))
            lines.append(f"No ratio is given. Seeds that converged: {', '.join(counts)}.")
            continue
        line = f"{second.label} needs {in_words(pair.steps_ratio, times)} the steps of "
        line += f"{first.label}, and {maybe(pair.seconds_ratio, times)} the seconds."
        if pair.probability_of_improvement:
            chance = in_words(pair.probability_of_improvement, "{:.2f}".format)
            line += f" The probability that {first.label} converges sooner is {chance}."
        for what, total in (("the gait's", pair.with_gait), ("all", pair.with_init)):
            if total and total.steps_ratio and total.seconds_ratio:
                steps, seconds = (  # no interval: every seed shares that one training
                    in_words(ratio, times, interval=False)
                    for ratio in (total.steps_ratio, total.seconds_ratio)
                )
                line += f" Including {what} pretraining: {steps} and {seconds}."
        lines.append(line)
    return lines


def convergence(summary: Summary) -> Table:
    def steps_of(seed: SeedSummary) -> str:
        if seed.steps_to_threshold is not None:
            return format_steps(seed.steps_to_threshold)
        return {"finished": "never", "unfinished": "not yet"}.get(seed.status, seed.status)

    rows = [
        [
            agent.label,
            f"{agent.converged} of {len(agent.seeds)}",
            maybe(agent.steps_to_threshold, format_steps),
            maybe(agent.seconds_to_threshold, _seconds),
            maybe(agent.success_auc, "{:.2f}".format),
            ", ".join(map(steps_of, agent.seeds)),
        ]
        for plain in summary.agents.values()
        for agent in (plain, plain.with_gait, plain.with_init)
        if agent
    ]
    title = f"Until held-out success is {100 * summary.threshold:g}% twice in a row (95% interval)"
    area = f"area to {format_steps(summary.auc_steps)}" if summary.auc_steps else "area"
    return Table(title, ("agent", "seeds", "steps", "seconds", area, "steps by seed"), rows)


def successes(agent: AgentSummary) -> str:
    """Each seed's success in its final test."""
    return ", ".join(f"{seed.test.success:.0%}" if seed.test else NOTHING for seed in agent.seeds)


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
    rows = [
        [
            label,
            success,
            f"{test.mean_return:.1f}",
            f"{test.score:.0f} ({test.resets:.3g})",
            maybe(test.time_to_target, "{:.1f} s".format),
            maybe(test.path_efficiency, "{:.2f}".format),
            maybe(test.head_first, "{:.0%}".format),
        ]
        for label, test, success in tests
    ]
    scores = ("success", "return", "Score (Reset)", "time to target", "path efficiency")
    title = f"Final policies, on {episodes} fresh episodes a seed"
    return Table(title, ("agent", *scores, "head first"), rows)


def _interquartile_means(summary: Summary) -> Table:
    formats: dict[str, Callable[[float], str]] = {
        "steps_to_threshold": format_steps,
        "test_success": "{:.0%}".format,
        "test_return": "{:.1f}".format,
    }
    rows = [
        [agent.label, *(in_words(means[key], show) for key, show in formats.items())]
        for agent in summary.agents.values()
        if (means := agent.interquartile_mean)
    ]
    header = ("agent", "steps to converge", "test success", "test return")
    return Table("Interquartile means (95% bootstrap interval)", header, rows)


def _differences(summary: Summary) -> Table:
    """A table of the settings that differ, turned whichever way has fewer columns."""
    labels = [agent.label for agent in summary.agents.values()]
    rows = [[key, *map(str, values)] for key, values in summary.differing_settings.items()]
    header: Sequence[str] = ["setting", *labels]
    if rows and len(rows) < len(labels):
        header, *rows = map(list, zip(["agent", *labels], *rows, strict=True))
    return Table("Every setting that differs", header, rows)
