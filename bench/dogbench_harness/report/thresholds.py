"""A panel that shows how far a ratio of steps depends on the threshold."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter, PercentFormatter

from dogbench_harness.analysis.comparison import Entry
from dogbench_harness.analysis.statistics import Bound, Estimate
from dogbench_harness.analysis.summary import THRESHOLDS, ratios_by_threshold
from dogbench_harness.analysis.verdicts import times
from dogbench_harness.report import style

_BOUNDS: dict[str, dict[str, Any]] = {
    "at least": {"marker": "^", "markersize": 5, "linestyle": "", "fillstyle": "none"},
    "at most": {"marker": "v", "markersize": 5, "linestyle": "", "fillstyle": "none"},
}
_LABEL_CHARACTERS = 22


def draw(panel: Axes, first: Entry, others: Sequence[tuple[Entry, dict[str, Any]]]) -> style.Keys:
    """Draw each of the other agents' steps over those of the first. Returns the legend's keys."""
    keys: style.Keys = {}
    panel.set_yscale("log")
    panel.axhline(1, color="0.35", linewidth=0.8)
    for entry, look in others:
        keys |= _draw_ratios(panel, ratios_by_threshold(first, entry), look)
    if len(panel.lines) == 1:
        panel.text(0.5, 0.7, "no threshold gives a ratio", ha="center", transform=panel.transAxes)
    low, high = panel.get_ylim()
    panel.set(xlim=(THRESHOLDS[0] - 0.02, THRESHOLDS[-1] + 0.02), ylim=(low / 1.2, high * 1.2))
    panel.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    panel.yaxis.set_major_locator(LogLocator(subs=(1,) if high > 300 * low else (1, 2, 5)))
    panel.yaxis.set_major_formatter(FuncFormatter(lambda ratio, _: times(ratio)))
    panel.yaxis.set_minor_formatter(NullFormatter())
    label = style.label_of(first)
    whose = label if len(label) <= _LABEL_CHARACTERS else "the first agent"
    panel.set(
        xlabel="success that counts as converged", ylabel=f"steps to converge\nover {whose}'s"
    )
    return keys


def _draw_ratios(
    panel: Axes, ratios: Mapping[float, Estimate | None], look: dict[str, Any]
) -> style.Keys:
    """Draw a bar for each interval, and join the ratios that are not bounds with a line."""
    keys, colour = {}, look["color"]
    for threshold, ratio in ratios.items():
        if not ratio:
            continue
        ends = [ratio.low or ratio.value, ratio.high or ratio.value]
        panel.plot([threshold] * 2, np.array(ends), color=colour, linewidth=1.2, alpha=0.6)
        if isinstance(ratio, Bound):
            marker = _BOUNDS[ratio.bound]
            panel.plot(threshold, np.array(ratio.value), color=colour, **marker)
            keys[f"a ratio is {ratio.bound} this"] = Line2D([], [], color="0.35", **marker)
    joined = [None if not r or isinstance(r, Bound) else r.value for r in ratios.values()]
    if any(joined):
        panel.plot(list(ratios), np.array(joined, float), **look, marker="o", markersize=3.5)
    return keys
