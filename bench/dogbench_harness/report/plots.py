"""The convergence figures of a study and of a suite, for a screen or for print."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from dogbench.settings import InputError
from dogbench_harness.analysis import cautions, comparison
from dogbench_harness.analysis.comparison import Axis, Entry
from dogbench_harness.analysis.statistics import Bound
from dogbench_harness.analysis.sweep import find_sweep
from dogbench_harness.report import ladder, sweep, thresholds
from dogbench_harness.report import style as styles
from dogbench_harness.report.labels import wrapped

_CURVES: dict[str, tuple[Axis, str, str]] = {
    "return": ("step", "eval_return", "Return against steps"),
    "success": ("step", "eval_success", "Success against steps"),
    "updates": ("step", "eval_success", "Success against updates"),
    "seconds": ("seconds", "eval_success", "Success against seconds"),
}
_TITLES = {
    "thresholds": "Ratio against the threshold (95% interval)",
    "sweep": "Steps to converge against the value (95% interval)",
}
PANELS = (*_CURVES, "ladder", "thresholds", "sweep")
Styled = tuple[Entry, dict[str, Any]]
_MAX_SEED_LINES = 5
"""The most seeds of one agent that are drawn as lines of their own."""
_MAX_AGENTS_IN_DETAIL = 4
"""The most agents in a panel whose seeds and bands are drawn beside their means."""
_PUBLISHED = "reference: "
_SCRIPTED: dict[str, Any] = {"color": "0.35", "linestyle": "--", "linewidth": 1}
_THRESHOLD: dict[str, Any] = {"color": "0.35", "linestyle": ":", "linewidth": 1}
_BEHIND: dict[str, Any] = {"linewidth": 6, "alpha": 0.25, "zorder": 1.6}
_CROSSING: dict[str, Any] = {"markersize": 8, "linestyle": "", "mec": "white", "zorder": 4}
_CROSSING_MARKS = {
    None: ("o", "converges (geometric mean)"),
    "at least": (">", "converges here or later"),
    "at most": ("<", "converges here or sooner"),
}
"""The marker and the legend's words for a mean crossing, by the kind of bound that it is."""


@dataclass(frozen=True)
class Print:
    """The layout of a figure for a paper, which has no caption. Its size is in inches."""

    panels: Sequence[str]
    size: tuple[float, float]
    with_legend: bool = True
    """Whether the size includes the legend, or the legend adds to it."""


def convergence_figure(
    entries: Sequence[Entry], references: Sequence[Entry] = (), printed: Print | None = None
) -> Figure:
    """A study's figure: each agent's curves, in front of any published `references`."""
    drawn = list(zip(entries, styles.agent_styles(entries), strict=True))
    behind: list[Styled] = [
        (e, _BEHIND | {"color": styles.DOG_COLOURS[e.agent.options.dog]}) for e in references
    ]
    online = [(entry, style) for entry, style in drawn if not entry.is_offline]
    names = printed.panels if printed else _usual_panels(entries)
    if not online:
        names = ["updates" if name == "success" else name for name in names]
    if "updates" in names and len(online) == len(drawn):
        raise InputError("the updates panel needs an offline learner")
    width, height = printed.size if printed else (12.5, 7.6 if len(names) == 4 else 4)
    if printed or len(names) < 4:
        figure, panels = _grid(width, height, len(names))
    else:
        figure = styles.InlineFigure((width, height), layout="constrained")
        panels = list(figure.subplots(2, 2).flat)
    keys = {_legend(entry): Line2D([], [], **style) for entry, style in drawn}
    keys |= {_legend(entry, _PUBLISHED): Line2D([], [], **style) for entry, style in behind}
    for panel, name in zip(panels, names, strict=True):
        if name == "ladder":
            keys |= ladder.draw(panel, _ladder_rows(online) | _ladder_rows(behind, _PUBLISHED))
        elif name == "thresholds":
            if not online[1:]:
                raise InputError("the thresholds panel draws a ratio, so it needs two agents")
            keys |= thresholds.draw(panel, online[0][0], online[1:])
        elif name == "sweep":
            if not (found := find_sweep(entries, min_variants=2)):
                raise InputError("the sweep panel needs agents that differ in one key's value")
            keys |= sweep.draw(panel, found, {entry.key: style["color"] for entry, style in online})
        else:
            keys |= _draw_curves(panel, name, drawn, behind, roomy=not printed, thin=bool(printed))
        if not printed and name in _TITLES:
            panel.set_title(_TITLES[name], loc="left", fontweight="bold")
    _fit_legend(figure, keys, printed)
    caption = [*([] if printed else [_caption(entries)]), *_warning(entries, round(14 * width))]
    if caption:
        figure.suptitle("\n".join(caption), fontsize=7 if printed else 9.5, color="0.3")
    return figure


def _usual_panels(entries: Sequence[Entry]) -> list[str]:
    if all(entry.is_offline for entry in entries):
        return ["updates", "seconds"]
    if any(entry.is_offline for entry in entries):
        return ["success", "updates", "return", "seconds"]
    comparing = ["sweep" if find_sweep(entries) else "thresholds"] * (len(entries) > 1)
    return ["success", *comparing, "return", "seconds"]


def suite_figure(tasks: Mapping[str, Sequence[Entry]], printed: Print | None = None) -> Figure:
    """A suite's figure: success against steps, in a panel for each task."""
    agents = list({entry.key: entry for found in tasks.values() for entry in found}.values())
    style_of = dict(zip((e.key for e in agents), styles.agent_styles(agents), strict=True))
    width, height = printed.size if printed else (max(3.4 * len(tasks), 7), 3.6)
    figure, panels = _grid(width, height, len(tasks), sharey=True)
    keys: styles.Keys = {}
    marks: styles.Keys = {}
    for panel, (task, entries) in zip(panels, tasks.items(), strict=True):
        drawn = [(entry, style_of[entry.key]) for entry in entries]
        for entry, style in drawn:
            label = wrapped(styles.label_of(entry))
            keys[label] = Line2D([], [], **style)
        marks |= _draw_curves(panel, "success", drawn, [], roomy=False, thin=bool(printed))
        unlike = " (NOT LIKE FOR LIKE)" * bool(cautions.unlike(entries))
        panel.set_title(task + unlike, loc="left", fontweight="bold")
        if not panel.get_subplotspec().is_first_col():
            panel.set_ylabel("")
    _fit_legend(figure, keys | marks, printed)
    if not printed:
        everyone = [entry for entries in tasks.values() for entry in entries]
        figure.suptitle(f"{_lines(everyone)}.", fontsize=9.5, color="0.3", wrap=True)
    return figure


def _grid(
    width: float, height: float, count: int, sharey: bool = False
) -> tuple[Figure, list[Any]]:
    """A figure and its panels, in a row if it is wider than it is high, or else in a column."""
    figure = styles.InlineFigure((width, height), layout="constrained")
    columns = count if width > height else 1
    axes = figure.subplots(count // columns, columns, squeeze=False, sharey=sharey)
    return figure, list(axes.flat)


def _ladder_rows(agents: Sequence[Styled], prefix: str = "") -> dict[str, tuple[str, Entry]]:
    """A row for each agent, and another for each pretrained one that includes its pretraining."""
    pretrained = [(e.including(e.pretrainings[-1]), s) for e, s in agents if e.pretrainings]
    rows = [*agents, *([] if prefix else pretrained)]
    return {prefix + styles.label_of(entry): (style["color"], entry) for entry, style in rows}


def _fit_legend(figure: Figure, keys: styles.Keys, printed: Print | None) -> None:
    height, legend_height = figure.get_figheight(), styles.add_legend(figure, keys)
    if not (printed and printed.with_legend):
        figure.set_figheight(height + legend_height)
    elif legend_height > height / 2:
        raise InputError(f"the legend alone is {legend_height:.1f} inches high; raise the --size")


def _draw_curves(
    panel: Axes,
    name: str,
    drawn: Sequence[Styled],
    behind: Sequence[Styled],
    roomy: bool,
    thin: bool,
) -> styles.Keys:
    """Fill a panel with the curves called `name`. Returns the legend's keys for its marks."""
    x, y, title = _CURVES[name]
    unit = "updates" if name == "updates" else "steps"
    if x == "step" and not (drawn := [pair for pair in drawn if pair[0].agent.unit == unit]):
        panel.text(0.5, 0.5, f"no agent counts {unit}", ha="center", transform=panel.transAxes)
        return {}
    shown = behind if (x, unit) == ("step", "steps") else []  # others' seconds do not compare
    everyone = [entry for entry, _ in (*drawn, *shown)]
    points = (point for entry in everyone for run in entry.runs for point in run.curve)
    if y == "eval_return" and all(point.normalised_return is not None for point in points):
        y = "normalised_return"
    in_detail = len(drawn) <= _MAX_AGENTS_IN_DETAIL
    for entry, style in shown:
        xs, curves = entry.aligned(x, y)
        panel.plot(xs[1:], curves.mean(axis=0)[1:], **style)
    for entry, style in drawn:
        _draw_agent(panel, entry, x, y, style, 0.6 if thin else 1, in_detail)
    keys = {}
    if (level := _scripted_level([entry for entry, _ in drawn], y)) is not None:
        keys["scripted DogBot"] = panel.axhline(level, **_SCRIPTED)
    if y == "eval_success":
        threshold = everyone[0].threshold
        keys[f"{100 * threshold:g}% success"] = panel.axhline(threshold, **_THRESHOLD)
        for entry, style in shown:
            _mark_crossing(panel, entry, x, color=style["color"], alpha=0.4)
        for entry, style in drawn:
            keys |= _mark_crossing(panel, entry, x, color=style["color"])
    _set_axes(panel, everyone, x, y, roomy)
    if roomy:
        panel.set_title(title, loc="left", fontweight="bold")
    return keys


def _draw_agent(
    panel: Axes,
    entry: Entry,
    x: Axis,
    y: str,
    style: dict[str, Any],
    weight: float,
    in_detail: bool,
) -> None:
    for run in entry.runs[:_MAX_SEED_LINES] if in_detail or not entry.finished else ():
        xs, ys = run.column(x), run.column(y)
        panel.plot(xs[1:], ys[1:], **style, linewidth=0.6 * weight, alpha=0.4, zorder=1.8)
    if entry.finished:
        xs, mean, low, high = (values[1:] for values in entry.band(x, y))
        if in_detail:
            panel.fill_between(xs, low, high, color=style["color"], alpha=0.14, linewidth=0)
        panel.plot(xs, mean, **style, linewidth=2 * weight, marker="." if len(xs) == 1 else "")


def _mark_crossing(panel: Axes, entry: Entry, x: Axis, **look: Any) -> styles.Keys:
    """Mark an agent's mean crossing on the threshold. Returns the legend's key for the mark."""
    mean = entry.geometric_mean(x)
    if not (mean and mean.value and any(not each.censored for each in entry.crossings(x))):
        return {}
    marker, words = _CROSSING_MARKS[mean.bound if isinstance(mean, Bound) else None]
    panel.plot(mean.value, entry.threshold, marker=marker, **look, **_CROSSING)
    return {words: Line2D([], [], color="0.35", marker=marker, **_CROSSING)}


def _set_axes(panel: Axes, entries: Sequence[Entry], x: Axis, y: str, roomy: bool) -> None:
    runs = [run for entry in entries for run in entry.runs]
    styles.log_axis(panel, [place for run in runs for place in run.column(x)[1:]], roomy)
    counted = "updates on a dataset" if entries[0].is_offline else "steps of 1/30 s"
    unit = counted if x == "step" else "seconds of training"
    panel.set_xlabel(f"{unit} (log scale)")
    if y != "eval_return":
        panel.yaxis.set_major_formatter(PercentFormatter(1))
    if y == "eval_success":
        panel.set(ylim=(-0.03, 1.04), ylabel="held-out success")
        return
    shares = y == "normalised_return"
    scale = (" " if roomy else "\n") + "(0: idle, 100%: scripted)"
    panel.set_ylabel("held-out return" + scale * shares)
    if ys := [value for line in panel.lines for value in np.asarray(line.get_ydata())]:
        ys += [0, 1] if shares else []
        room = 0.1 * (max(ys) - min(ys)) + 0.01
        panel.set_ylim(min(ys) - room, max(ys) + room)


def _scripted_level(entries: Sequence[Entry], y: str) -> float | None:
    """The scripted DogBot's level on the y axis, if the agents have one problem and it has one."""
    results = (run.result for entry in entries for run in entry.runs if run.result)
    tests = [result.scripted_test for result in results if result.scripted_test]
    if not tests or not comparison.share_a_problem(entries):
        return None
    if y == "normalised_return":
        return 1
    return fmean(test.success if y == "eval_success" else test.mean_return for test in tests)


def _legend(entry: Entry, prefix: str = "") -> str:
    total, finished = len(entry.runs), len(entry.finished)
    notes = [f"{total} seed{'s' * (total != 1)}"]
    if never := sum(entry.crossing(run, "step").censored for run in entry.finished):
        notes.append(f"{never} not converged")
    if finished < total:
        notes.append(f"{total - finished} not finished")
    return wrapped(f"{prefix}{styles.label_of(entry)} ({', '.join(notes)})")


def _caption(entries: Sequence[Entry]) -> str:
    settings, differing = entries[0].settings(), comparison.differing_settings(entries)
    shared = [f"{key}={settings[key]}" for key in ("task", "reward", "obs") if key not in differing]
    return ". ".join(filter(None, (", ".join(shared), _lines(entries)))) + "."


def _lines(entries: Sequence[Entry]) -> str:
    if len({entry.key for entry in entries}) > _MAX_AGENTS_IN_DETAIL:
        return "Lines: the mean of finished seeds, until one stops"
    many = any(len(entry.runs) > _MAX_SEED_LINES for entry in entries)
    seeds = f"the first {_MAX_SEED_LINES} seeds" if many else "seeds"
    return (
        f"Thin lines: {seeds}. Thick lines and bands: the mean and the middle half "
        "of finished seeds, until one stops"
    )


def _warning(entries: Sequence[Entry], characters: int) -> list[str]:
    if not (unequal := ", ".join(what for what, _ in cautions.unlike(entries))):
        return []
    return textwrap.wrap(f"NOT LIKE FOR LIKE: the agents differ in {unequal}.", characters)
