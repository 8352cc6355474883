"""A summary in words and tables, once, for the terminal, the page and W&B."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from dogbench_harness.counts import format_steps

Summary = Mapping[str, Any]
NOTHING = "–"


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def show(self, console: Console) -> None:
        title = Text(self.title, style="bold")
        table = RichTable(title=title, title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False)
        table.padding = (0, 1, 0, 0)  # so that seven columns fit in 80
        table.min_width = min(len(self.title), console.width)
        for name in self.header:
            table.add_column(Text(name), overflow="fold")
        for row in self.rows:
            table.add_row(*map(Text, row))
        console.print(table)


def _seconds(value: float) -> str:
    return f"{value:.1f}" if value < 100 else f"{value:.0f}"


def _interval(estimate: Mapping[str, Any], show: Callable[[float], str]) -> str:
    value, low, high = (
        "never" if estimate[key] is None else show(estimate[key])
        for key in ("value", "low", "high")
    )
    return value if estimate["low"] is None else f"{value} ({low} to {high})"


def _maybe(value: float | None, show: Callable[[float], str]) -> str:
    return NOTHING if value is None else show(value)


def headlines(summary: Summary) -> list[str]:
    lines = []
    for pair in summary["comparisons"]:
        first, second = (summary["agents"][pair[side]] for side in ("first", "second"))
        if not pair["steps_ratio"]:
            counts = (
                f"{a['label']} {a['converged']} of {len(a['seeds'])}" for a in (first, second)
            )
            lines.append(f"No ratio is given. Seeds that converged: {', '.join(counts)}.")
            continue
        steps, seconds = (
            _interval(pair[key], "{:.3g}×".format) for key in ("steps_ratio", "seconds_ratio")
        )
        line = f"{second['label']} needs {steps} the steps of {first['label']}, "
        line += f"and {seconds} the seconds."
        if improvement := pair["probability_of_improvement"]:
            chance = _interval(improvement, "{:.2f}".format)
            line += f" The probability that {first['label']} converges sooner is {chance}."
        if charged := pair["with_gait"]:  # no interval: every seed shares one gait
            steps, seconds = (charged[key]["value"] for key in ("steps_ratio", "seconds_ratio"))
            line += f" With the gait's training charged: {steps:.3g}× and {seconds:.3g}×."
        lines.append(line)
    return lines


def convergence(summary: Summary) -> Table:
    rows = []
    for agent in filter(None, (a for x in summary["agents"].values() for a in (x, x["with_gait"]))):
        seeds = agent["seeds"]
        each = [
            format_steps(seed["steps_to_threshold"])
            if seed["steps_to_threshold"] is not None
            else seed["status"].replace("unfinished", "not yet").replace("finished", "never")
            for seed in seeds
        ]
        steps, seconds = agent["steps_to_threshold"], agent["seconds_to_threshold"]
        rows.append(
            [
                agent["label"],
                f"{agent['converged']} of {len(seeds)}",
                _interval(steps, format_steps) if steps else NOTHING,
                _interval(seconds, _seconds) if seconds else NOTHING,
                ", ".join(each),
            ]
        )
    title = f"Until held-out success reaches {summary['threshold']:.0%} and stays (95% interval)"
    return Table(title, ("agent", "seeds", "steps", "seconds", "steps by seed"), rows)


def final_policies(summary: Summary) -> Table:
    agents = [agent for agent in summary["agents"].values() if agent["test"]]
    tests = [
        (a["label"], a["test"], ", ".join(_maybe(_success(s), "{:.0%}".format) for s in a["seeds"]))
        for a in agents
    ]
    # One reference row for each distinct set of test episodes.
    references = [a["scripted_test"] for a in agents]
    for index, (agent, test) in enumerate(zip(agents, references, strict=True)):
        if test not in references[:index]:
            alone = references.count(test) == len(references)
            name = "scripted DogBot" if alone else f"scripted DogBot, as {agent['label']}"
            tests.append((name, test, f"{test['success']:.0%}"))
    rows = [
        [
            label,
            success,
            f"{test['mean_return']:.1f}",
            f"{test['score']:.0f} ({test['resets']:.3g})",
            _maybe(test["time_to_target"], "{:.1f} s".format),
            _maybe(test["path_efficiency"], "{:.2f}".format),
            _maybe(test["head_first"], "{:.0%}".format),
        ]
        for label, test, success in tests
    ]
    episodes = " or ".join(dict.fromkeys(f"{a['test']['episodes']:.0f}" for a in agents))
    header = (
        "agent",
        "success",
        "return",
        "Score (Reset)",
        "time to target",
        "path efficiency",
        "head first",
    )
    return Table(f"Final policies, on {episodes} fresh episodes a seed", header, rows)


def _success(seed: Mapping[str, Any]) -> float | None:
    return seed["test"]["success"] if seed["test"] else None


def interquartile_means(summary: Summary) -> Table:
    formats = {
        "steps_to_threshold": format_steps,
        "test_success": "{:.0%}".format,
        "test_return": "{:.1f}".format,
    }
    rows = [
        [agent["label"], *(_interval(means[key], show) for key, show in formats.items())]
        for agent in summary["agents"].values()
        if (means := agent["interquartile_mean"])
    ]
    header = ("agent", "steps to converge", "test success", "test return")
    return Table("Interquartile means (95% bootstrap interval)", header, rows)


def differences(summary: Summary) -> Table:
    labels = [agent["label"] for agent in summary["agents"].values()]
    differing = summary["differing_settings"]
    rows = [[label, *(str(v[i]) for v in differing.values())] for i, label in enumerate(labels)]
    return Table("Every setting that differs", ("agent", *differing), rows if differing else [])


def all_tables(summary: Summary) -> list[Table]:
    makers = (convergence, final_policies, interquartile_means, differences)
    return [table for make in makers if (table := make(summary)).rows]


def show(summary: Summary, folder: Path, console: Console) -> None:
    for table in all_tables(summary):
        table.show(console)
    for line in headlines(summary):
        console.print(Text(line, style="bold"), soft_wrap=True)
    for line in summary["cautions"]:
        console.print(Text(line, style="yellow"), soft_wrap=True)
    console.print(f"Report: {folder / 'report.html'}", soft_wrap=True)
