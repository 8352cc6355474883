"""The convergence figure."""

import io
import textwrap
import warnings
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter, PercentFormatter

from dogbench.options import PROBLEM_KEYS
from dogbench_harness import comparison, statistics
from dogbench_harness.comparison import Axis, Entry
from dogbench_harness.counts import format_steps

# Okabe and Ito's colours, which most colour-blind readers can tell apart.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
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
    with matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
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


def convergence_figure(entries: Sequence[Entry], references: Sequence[Entry] = ()) -> Figure:
    drawn = [(entry, line_style(index)) for index, entry in enumerate(entries)]
    drawn += [(e.with_gait(), style | _CHARGED) for e, style in drawn if e.agent.gait]
    behind = _reference_styles(entries, references)
    legend_rows = (len(drawn) + len(behind) + 6) // 4
    figure = Figure((12.5, 3.9 + 0.3 * legend_rows), layout="constrained")
    panels: tuple[tuple[Axis, str, str], ...] = (
        ("step", "eval_return", "Return against steps"),
        ("step", "eval_success", "Success against steps"),
        ("seconds", "eval_success", "Success against wall-clock"),
    )
    axes = figure.subplots(1, len(panels))
    for panel, (x, y, title) in zip(axes, panels, strict=True):
        shown = behind if x == "step" else []  # another machine's seconds do not compare
        for entry, style in shown:
            panel.plot(entry.column(x)[0, 1:], entry.column(y).mean(axis=0)[1:], **style)
        for entry, style in drawn:
            _draw_agent(panel, entry, x, y, style)
        _dress(panel, [entry for entry, _ in (*drawn, *shown)], x, y)
        panel.set_title(title, loc="left", fontweight="bold")

    legend = [(Line2D([], [], **style), _legend(entry)) for entry, style in drawn]
    legend += [(Line2D([], [], **style), _legend(e, "reference: ")) for e, style in behind]
    scripted = [run.result.scripted_curve for e in entries for run in e.runs if run.result]
    if scripted and comparison.share_a_problem(entries):
        axes[0].axhline(fmean(scores.mean_return for scores in scripted), **_REFERENCE)
        for panel in axes[1:]:
            panel.axhline(fmean(scores.success for scores in scripted), **_REFERENCE)
        legend.append((Line2D([], [], **_REFERENCE), "scripted DogBot"))
    legend.append((Line2D([], [], **_THRESHOLD), f"{statistics.THRESHOLD:.0%} success"))
    legend.append((Line2D([], [], color="0.35", **_CROSSING), "a seed gets there and stays"))
    handles, labels = zip(*legend, strict=True)
    figure.legend(handles, labels, loc="outside lower center", ncols=5, frameon=False)
    figure.suptitle(_caption(entries), fontsize=9.5, color="0.3")
    return figure


def _reference_styles(
    entries: Sequence[Entry], references: Sequence[Entry]
) -> list[tuple[Entry, dict[str, Any]]]:
    """Each in the colour of the user's agent with the same dog and frame, or in one of its own."""
    kinds = [(e.agent.options.dog, e.agent.options.obs) for e in (*entries, *references)]
    colours = kinds[: len(entries)] + [k for k in kinds[len(entries) :] if kinds.count(k) == 1]
    return [
        (entry, line_style(colours.index(kind)) | _BEHIND)
        for entry, kind in zip(references, kinds[len(entries) :], strict=True)
    ]


def _draw_agent(panel: Axes, entry: Entry, x: Axis, y: str, style: dict[str, Any]) -> None:
    for run in entry.runs:
        xs, ys = run.column(x), run.column(y)
        panel.plot(xs[1:], ys[1:], **style, linewidth=0.7, alpha=0.55)
        if y == "eval_success" and (found := comparison.crossing(run, x)) and found.at:
            panel.plot(found.at, ys[xs == found.at][0], color=style["color"], zorder=4, **_CROSSING)
    if entry.finished:
        xs = entry.column(x).mean(axis=0)[1:]
        mean, margin = statistics.mean_band(entry.column(y)[:, 1:])
        limits = (0, 1) if y == "eval_success" else (-np.inf, np.inf)
        band = np.clip([mean - margin, mean + margin], *limits)
        panel.fill_between(xs, *band, color=style["color"], alpha=0.14, linewidth=0)
        panel.plot(xs, mean, **style, linewidth=2, marker="." if len(xs) == 1 else "")


def _dress(panel: Axes, entries: Sequence[Entry], x: Axis, y: str) -> None:
    runs = [run for entry in entries for run in entry.runs]
    xs = [getattr(point, x) for run in runs for point in run.curve[1:]] or [1]
    low, high = min(xs) / 1.15, max(xs) * 1.15
    panel.set_xscale("log")
    panel.set_xlim(low, high)
    panel.xaxis.set_major_locator(LogLocator(subs=(1, 3) if high / low > 30 else (1, 2, 5)))
    panel.xaxis.set_major_formatter(FuncFormatter(lambda value, _: format_steps(value)))
    panel.xaxis.set_minor_formatter(NullFormatter())
    unit = "steps of 1/30 s" if x == "step" else "seconds of training"
    panel.set_xlabel(f"{unit} (log scale)")
    if y == "eval_success":
        panel.axhline(statistics.THRESHOLD, **_THRESHOLD)
        panel.set(ylim=(-0.03, 1.04), ylabel="held-out success")
        panel.yaxis.set_major_formatter(PercentFormatter(1))
    else:
        panel.set_ylabel("held-out return")
        # Two or three seeds make a band so wide that fitting all of it would flatten the curves.
        if ys := [point.eval_return for run in runs for point in run.curve]:
            room = 0.15 * (max(ys) - min(ys)) + 0.1
            scripted = [run.result.scripted_curve.mean_return for run in runs if run.result]
            panel.set_ylim(min(ys) - room, max(ys + scripted) + room)


def _legend(entry: Entry, prefix: str = "") -> str:
    total, finished = len(entry.runs), len(entry.finished)
    notes = [f"{total} seed{'s' * (total != 1)}"]
    if never := sum(comparison.crossing(run, "step") is None for run in entry.finished):
        notes.append(f"{never} never there")
    if finished < total:
        notes.append(f"{total - finished} not finished")
    return textwrap.fill(f"{prefix}{entry.label} ({', '.join(notes)})", 34)


def _caption(entries: Sequence[Entry]) -> str:
    settings, differing = entries[0].settings(), comparison.differing_settings(entries)
    shared = [f"{key}={settings[key]}" for key in ("task", "reward", "obs") if key not in differing]
    unequal = [key for key in (*PROBLEM_KEYS, "steps") if key in differing]
    parts = [", ".join(shared), "Thin lines: seeds. Thick lines and bands: mean and 95% interval"]
    if unequal:
        parts.append(f"NOT LIKE FOR LIKE: the agents differ in {', '.join(unequal)}")
    return ". ".join(filter(None, parts)) + "."
