"""A panel that draws a sweep's steps to converge against the value that was swept."""

import itertools
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator
from matplotlib.transforms import Transform, offset_copy

from dogbench_baselines.counts import format_steps
from dogbench_harness.analysis.comparison import Entry
from dogbench_harness.analysis.statistics import Bound
from dogbench_harness.analysis.sweep import Sweep
from dogbench_harness.report import style
from dogbench_harness.report.labels import wrapped

_MARKERS = "osDPX*"
_DASHES = ("-", "--", ":", "-.")
_LOG_FROM = 8
"""The ratio of the largest value to the smallest from which their axis is logarithmic."""
_DODGE_POINTS = 5
"""How far apart the marks of different lines are drawn at one value, so that none is hidden."""
_SEED: dict[str, Any] = {"linestyle": "", "marker": "_", "markersize": 8}
_BOUND: dict[str, Any] = {"linestyle": "", "markersize": 7, "markerfacecolor": "white"}
_BOUND_MARKS = {
    "at least": ("^", "needs these steps or more"),
    "at most": ("v", "needs these steps or fewer"),
}


def draw(panel: Axes, sweep: Sweep, colours: Mapping[str, str]) -> style.Keys:
    """Draw the key with the most values along x, and a line for each combination of the others.

    `colours` holds the colour of each agent to draw. Returns the legend's keys.
    """
    values = {e.key: sweep.values_of(e) for family in sweep.families.values() for e in family}
    values = {agent: values[agent] for agent in colours}
    along = max(sweep.keys, key=lambda key: len({str(each[key]) for each in values.values()}))
    in_order = [values[agent][along] for agent in colours]
    places = dict(zip(colours, _set_x_axis(panel, along, in_order), strict=True))
    lines = defaultdict(list)
    for name, family in sweep.families.items():
        for entry in (each for each in family if each.key in colours):
            rest = [f"{key}={value}" for key, value in values[entry.key].items() if key != along]
            lines[", ".join([name] * (len(sweep.families) > 1) + rest)].append(entry)
    keys: style.Keys = {}
    panel.set_yscale("log")
    looks = zip(itertools.cycle(_MARKERS), itertools.cycle(_DASHES))
    for index, (name, (marker, dashes)) in enumerate(zip(sorted(lines), looks, strict=False)):
        shift = _DODGE_POINTS * (index - (len(lines) - 1) / 2)
        dodged = offset_copy(panel.transData, panel.get_figure(root=True), shift, units="points")
        means = []
        for entry in sorted(lines[name], key=lambda entry: places[entry.key]):
            keys |= _draw_variant(
                panel, entry, places[entry.key], colours[entry.key], marker, dodged
            )
            mean = entry.geometric_mean()
            means += (
                [(places[entry.key], mean.value)]
                if mean and mean.value and not isinstance(mean, Bound)
                else []
            )
        line: dict[str, Any] = {"color": "0.45", "linestyle": dashes, "linewidth": 1}
        panel.plot(*zip(*means, strict=True), **line, transform=dodged, zorder=1.5)
        if name:
            keys[wrapped(style.drawable(name))] = Line2D([], [], **line, marker=marker)
    drawn = [y for line in panel.lines for y in np.asarray(line.get_ydata())]
    style.log_axis(panel, drawn, axis="y")
    panel.set_ylabel("steps to converge (log scale)")
    return keys


def _set_x_axis(panel: Axes, key: str, values: Sequence[Any]) -> list[float]:
    """Give the axis a tick for each value, and return their places. Words are evenly spaced."""
    names = [_shown(value) for value in values]
    places = [float(list(dict.fromkeys(names)).index(name)) for name in names]
    is_log = False
    if all(type(value) in (int, float) for value in values):
        places = list(map(float, values))
        is_log = 0 < _LOG_FROM * min(places) <= max(places)
    low, high = min(places), max(places)
    if is_log:
        panel.set_xscale("log")
        panel.xaxis.set_minor_locator(NullLocator())
        room = (high / low) ** 0.12
        panel.set_xlim(low / room, high * room)
    else:
        room = 0.12 * (high - low) or 1
        panel.set_xlim(low - room, high + room)
    ticks = dict(zip(places, names, strict=True))
    panel.set_xticks(list(ticks), list(ticks.values()))
    panel.set_xlabel(style.drawable(key) + " (log scale)" * is_log)
    return places


def _shown(value: object) -> str:
    if type(value) is int and value >= 1000:
        return format_steps(value)
    return wrapped(style.drawable(str(value)), 14) or "none"


def _draw_variant(
    panel: Axes, entry: Entry, x: float, colour: str, marker: str, dodged: Transform
) -> style.Keys:
    """Draw one variant's seeds, and their geometric mean with its interval."""
    look: dict[str, Any] = {"color": colour, "transform": dodged}
    seeds = [c.at for c in entry.crossings("step") if c.at and not c.censored]
    panel.plot([x] * len(seeds), seeds, **look, **_SEED, alpha=0.7)
    if not ((mean := entry.geometric_mean()) and mean.value):
        return {}
    panel.plot([x, x], [mean.low or mean.value, mean.high or mean.value], **look, linewidth=1.5)
    if not isinstance(mean, Bound):
        panel.plot(x, mean.value, **look, marker=marker, markersize=7, markeredgecolor="white")
        return {}
    marker, words = _BOUND_MARKS[mean.bound]
    panel.plot(x, mean.value, **look, marker=marker, **_BOUND)
    return {words: Line2D([], [], color="0.35", marker=marker, **_BOUND)}
