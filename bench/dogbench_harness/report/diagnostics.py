"""The figure of `train.csv`: a small panel for each metric, and a line for each seed."""

import math
from collections.abc import Sequence

from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, NullLocator

from dogbench_harness.analysis.comparison import Entry
from dogbench_harness.report import style
from dogbench_harness.report.labels import wrapped
from dogbench_harness.store.records import Row

_COLUMNS, _ROW_INCHES, _MAX_PANELS = 5, 1.75, 60
_SECTIONS = ("episodes", "ended", "reward", "train")


def metrics_shown(logs: Sequence[Sequence[Sequence[Row]]]) -> list[str]:
    """The names of the metrics to plot: those that vary for some agent, sorted by section."""
    names = set()
    for seeds in logs:
        rows = [row for log in seeds for row in log]
        for name in {name for row in rows for name in row}:
            values = [row[name] for row in rows if name in row]
            if not math.isclose(min(values), max(values), rel_tol=1e-4):  # means are rounded
                names.add(name)

    def place(name: str) -> tuple[int, str]:
        section = name.partition("/")[0]
        return _SECTIONS.index(section) if section in _SECTIONS else len(_SECTIONS), name

    return sorted(names - {"step", "episodes/count"}, key=place)[:_MAX_PANELS]


def diagnostics_figure(
    entries: Sequence[Entry], logs: Sequence[Sequence[Sequence[Row]]], names: Sequence[str]
) -> Figure:
    """Plot the named metrics. `logs` holds the rows of each seed of each agent."""
    rows, styles = math.ceil(len(names) / _COLUMNS), style.agent_styles(entries)
    figure = Figure((12.5, rows * _ROW_INCHES))  # a constrained layout would be far slower
    legend = {
        wrapped(style.label_of(entry), 36): Line2D([], [], **look)
        for entry, look in zip(entries, styles, strict=True)
    }
    below = style.add_legend(figure, legend) + 0.7
    figure.set_figheight(height := rows * _ROW_INCHES + below)
    figure.subplots_adjust(0.06, below / height, 0.99, 1 - 0.3 / height, wspace=0.42, hspace=0.55)
    units = " or ".join(sorted({entry.agent.unit for entry in entries}))
    steps = [row["step"] for seeds in logs for log in seeds for row in log]
    for index, name in enumerate(names):
        panel = figure.add_subplot(rows, _COLUMNS, index + 1)
        for seeds, look in zip(logs, styles, strict=True):
            for log in seeds:
                if points := [(row["step"], row[name]) for row in log if name in row]:
                    dot = "." if len(points) == 1 else ""
                    panel.plot(*zip(*points, strict=True), **look, lw=0.8, alpha=0.7, marker=dot)
        style.log_axis(panel, steps, roomy=False)
        panel.xaxis.set_minor_locator(NullLocator())
        panel.yaxis.set_major_locator(MaxNLocator(3))
        panel.tick_params(labelsize=8)
        panel.set_title(style.drawable(name[:30]), loc="left", fontsize=9, y=1)
        if index >= len(names) - _COLUMNS:
            panel.set_xlabel(f"{units} (log scale)", fontsize=8)
    return figure
