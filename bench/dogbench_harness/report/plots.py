"""The convergence figure."""

import io
import itertools
import re
import textwrap
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter, PercentFormatter

from dogbench_baselines.evaluation.episodes import Scores
from dogbench_harness.analysis import cautions, comparison, statistics
from dogbench_harness.analysis.comparison import Axis, Entry
from dogbench_harness.store.records import Run
from dogbench_harness.studies.counts import format_steps

# Okabe and Ito's colours, which most colour-blind readers can tell apart.
_DOG_COLOURS = {"dogbot": "#0072B2", "puppo": "#D55E00", "puppo-planner": "#009E73"}
_SPARE_COLOURS = ("#CC79A7", "#E69F00", "#56B4E9", "#000000")
_COLOURS = (*_DOG_COLOURS.values(), *_SPARE_COLOURS)
_LEGEND_COLUMNS, _LEGEND_CHARACTERS = 6, 36
_DASHES = ("-", "--", "-.", ":")
_STYLE: dict[Any, Any] = {
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "0.92",
    "text.parse_math": False,  # a label is text, even with dollar signs in it
    "svg.hashsalt": "dogbench",
}
_REFERENCE: dict[str, Any] = {"color": "0.35", "linestyle": "--", "linewidth": 1}
_THRESHOLD: dict[str, Any] = {"color": "0.35", "linestyle": ":", "linewidth": 1}
_CHARGED: dict[str, Any] = {"linestyle": (0, (2, 1))}
_BEHIND: dict[str, Any] = {"linewidth": 6, "alpha": 0.25, "zorder": 1.6}
_CROSSING: dict[str, Any] = {"marker": "o", "markersize": 4.5, "linestyle": "", "mec": "white"}


def render(draw: Callable[[], Figure]) -> dict[str, bytes]:
    """The figure as "png" and "svg", in the same style whatever the user's matplotlibrc says."""
    files = {}
    with matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        figure = draw()
        for kind, metadata in (("png", {}), ("svg", {"Date": None})):
            figure.savefig(buffer := io.BytesIO(), format=kind, dpi=160, metadata=metadata)
            files[kind] = buffer.getvalue()
    return files


def line_style(index: int) -> dict[str, Any]:
    round_, colour = divmod(index, len(_COLOURS))
    return {"color": _COLOURS[colour], "linestyle": _DASHES[round_ % len(_DASHES)]}


def agent_styles(entries: Sequence[Entry]) -> list[dict[str, Any]]:
    """A dog's first agent has that dog's colour in every figure. Further ones take the others."""
    dogs = [entry.agent.options.dog for entry in entries]
    taken = [_DOG_COLOURS[dog] for dog in dogs]
    styles = map(line_style, itertools.cycle(range(len(_COLOURS) * len(_DASHES))))
    spare = (s for s in styles if s["color"] in _SPARE_COLOURS or s["linestyle"] != _DASHES[0])
    return [
        {"color": colour, "linestyle": _DASHES[0]} if taken.index(colour) == index else next(spare)
        for index, colour in enumerate(taken)
    ]


def convergence_figure(entries: Sequence[Entry], references: Sequence[Entry] = ()) -> Figure:
    drawn = list(zip(entries, agent_styles(entries), strict=True))
    drawn += [(e.with_gait(), style | _CHARGED) for e, style in drawn if e.agent.gait]
    behind: list[tuple[Entry, dict[str, Any]]] = [
        (e, _BEHIND | {"color": _DOG_COLOURS[e.agent.options.dog]}) for e in references
    ]
    points = [p for e in (*entries, *references) for run in e.runs for p in run.curve]
    returns = (
        "normalised_return"
        if all(p.normalised_return is not None for p in points)
        else "eval_return"
    )
    figure = Figure((12.5, 4), layout="constrained")
    panels: tuple[tuple[Axis, str, str], ...] = (
        ("step", returns, "Return against steps"),
        ("step", "eval_success", "Success against steps"),
        ("seconds", "eval_success", "Success against seconds"),
    )
    axes = figure.subplots(1, len(panels))
    for panel, (x, y, title) in zip(axes, panels, strict=True):
        shown = behind if x == "step" else []  # another machine's seconds do not compare
        for entry, style in shown:
            xs, curves = entry.aligned(x, y)
            panel.plot(xs[1:], curves.mean(axis=0)[1:], **style)
        for entry, style in drawn:
            _draw_agent(panel, entry, x, y, style)
        _dress(panel, [entry for entry, _ in (*drawn, *shown)], x, y)
        panel.set_title(title, loc="left", fontweight="bold")

    legend = [(Line2D([], [], **style), _legend(entry)) for entry, style in drawn]
    legend += [(Line2D([], [], **style), _legend(e, "reference: ")) for e, style in behind]
    scripted = _scripted([run for entry in entries for run in entry.runs])
    if scripted and comparison.share_a_problem(entries):
        level = 1 if returns == "normalised_return" else fmean(s.mean_return for s in scripted)
        axes[0].axhline(level, **_REFERENCE)
        for panel in axes[1:]:
            panel.axhline(fmean(scores.success for scores in scripted), **_REFERENCE)
        legend.append((Line2D([], [], **_REFERENCE), "scripted DogBot"))
    legend.append((Line2D([], [], **_THRESHOLD), f"{100 * entries[0].threshold:g}% success"))
    legend.append((Line2D([], [], color="0.35", **_CROSSING), "a seed converges"))
    _add_legend(figure, legend)
    figure.suptitle(_caption(entries), fontsize=9.5, color="0.3")
    return figure


def _add_legend(figure: Figure, items: Sequence[tuple[Line2D, str]]) -> None:
    """Below the panels, which keep their size, in as many columns as fit."""
    handles, labels = zip(*items, strict=True)
    for columns in range(min(len(items), _LEGEND_COLUMNS), 0, -1):
        legend = figure.legend(
            handles, labels, loc="outside lower center", ncols=columns, frameon=False
        )
        width, height = np.divide(legend.get_window_extent().size, figure.dpi)
        if width <= figure.get_figwidth() or columns == 1:
            figure.set_figheight(figure.get_figheight() + height)
            return
        legend.remove()


def _draw_agent(panel: Axes, entry: Entry, x: Axis, y: str, style: dict[str, Any]) -> None:
    for run in entry.runs:
        xs, ys = run.column(x), run.column(y)
        panel.plot(xs[1:], ys[1:], **style, linewidth=0.6, alpha=0.4)
        if y == "eval_success" and not (found := entry.crossing(run, x)).censored and found.at:
            panel.plot(found.at, ys[xs == found.at][0], color=style["color"], zorder=4, **_CROSSING)
    if entry.finished:
        xs, curves = entry.aligned(x, y)
        if y == "eval_success":
            mean, *band = statistics.success_band(curves, entry.aligned(x, "eval_episodes")[1])
        else:
            mean, *band = statistics.mean_band(curves)
        colour, low, high = style["color"], band[0][1:], band[1][1:]
        panel.fill_between(xs[1:], low, high, color=colour, alpha=0.14, linewidth=0)
        panel.plot(xs[1:], mean[1:], **style, linewidth=2, marker="." if len(xs) == 2 else "")


def _dress(panel: Axes, entries: Sequence[Entry], x: Axis, y: str) -> None:
    runs = [run for entry in entries for run in entry.runs]
    xs = [place for run in runs for place in run.column(x)[1:] if place > 0] or [1]
    low, high = min(xs) / 1.15, max(xs) * 1.15
    panel.set_xscale("log")
    panel.set_xlim(low, high)
    marks = (1,) if high / low > 3000 else (1, 3) if high / low > 30 else (1, 2, 5)
    panel.xaxis.set_major_locator(LogLocator(subs=marks))
    panel.xaxis.set_major_formatter(FuncFormatter(lambda value, _: format_steps(value)))
    panel.xaxis.set_minor_formatter(NullFormatter())
    unit = "steps of 1/30 s" if x == "step" else "seconds of training"
    panel.set_xlabel(f"{unit} (log scale)")
    if y != "eval_return":
        panel.yaxis.set_major_formatter(PercentFormatter(1))
    if y == "eval_success":
        panel.axhline(entries[0].threshold, **_THRESHOLD)
        panel.set(ylim=(-0.03, 1.04), ylabel="held-out success")
        return
    shares = y == "normalised_return"
    panel.set_ylabel("held-out return" + " (0: idle, 100%: scripted)" * shares)
    # Two or three seeds make a band so wide that fitting all of it would flatten the curves.
    if ys := [value for run in runs for value in run.column(y)]:
        ys += [1 if shares else scores.mean_return for scores in _scripted(runs)]
        room = 0.1 * (max(ys) - min(ys)) + 0.01
        panel.set_ylim(min(ys) - room, max(ys) + room)


def _scripted(runs: Sequence[Run]) -> list[Scores]:
    return [scores for run in runs if run.result and (scores := run.result.scripted_test)]


def _legend(entry: Entry, prefix: str = "") -> str:
    total, finished = len(entry.runs), len(entry.finished)
    notes = [f"{total} seed{'s' * (total != 1)}"]
    if never := sum(entry.crossing(run, "step").censored for run in entry.finished):
        notes.append(f"{never} never there")
    if finished < total:
        notes.append(f"{total - finished} not finished")
    return textwrap.fill(f"{prefix}{_drawable(entry)} ({', '.join(notes)})", _LEGEND_CHARACTERS)


def _drawable(entry: Entry) -> str:
    """The label, or for a script that matplotlib's own font lacks, also the agent's folder."""
    font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    drawn = "".join(c if font.get_char_index(ord(c)) else "…" for c in entry.label)
    if drawn == entry.label:
        return drawn
    *_, study, agent, _ = entry.runs[0].folder.resolve().parts
    where = agent if entry.key == entry.agent.spec else f"{study}/{agent}"
    return f"{re.sub('…+', '…', drawn)} [{where.encode('ascii', 'backslashreplace').decode()}]"


def _caption(entries: Sequence[Entry]) -> str:
    settings, differing = entries[0].settings(), comparison.differing_settings(entries)
    shared = [f"{key}={settings[key]}" for key in ("task", "reward", "obs") if key not in differing]
    lines = "Thin lines: seeds. Thick lines and bands: mean and 95% interval"
    if any(comparison.stopped_early(run) for entry in entries for run in entry.runs):
        lines += ", with a seed that has stopped held at its last value"
    caption = ". ".join(filter(None, (", ".join(shared), lines))) + "."
    if unequal := [what for what, _ in cautions.unlike(entries)]:
        caption += f"\nNOT LIKE FOR LIKE: the agents differ in {', '.join(unequal)}."
    return caption
