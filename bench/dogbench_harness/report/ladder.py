"""A panel that ranks agents by their steps to converge, one on each rung."""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from dogbench_baselines.counts import format_steps
from dogbench_harness.analysis import statistics
from dogbench_harness.analysis.statistics import Bound, Crossing, Estimate
from dogbench_harness.report import style

_LABEL_CHARACTERS = 22
_SEED: dict[str, Any] = {"linestyle": "", "marker": "o", "markersize": 3, "markeredgewidth": 0}
_NEVER: dict[str, Any] = {"linestyle": "", "marker": ">", "markersize": 4, "fillstyle": "none"}
_MEAN: dict[str, Any] = {"marker": "|", "markersize": 8, "linewidth": 2, "solid_capstyle": "butt"}
_TIE_SPACING, _TIE_ROOM = 0.08, 0.3
"""In rungs: between seeds that converged at about the same step, and for all of them together."""


@dataclass(frozen=True)
class Rung:
    label: str
    colour: str
    crossings: Sequence[Crossing]

    @cached_property
    def mean(self) -> Estimate:
        return statistics.geometric_mean(self.crossings) or Estimate(None)


def draw(panel: Axes, rungs: Sequence[Rung]) -> style.Keys:
    """The quickest is at the top. Returns the panel's keys, for the legend."""
    rungs = sorted(rungs, key=lambda rung: math.inf if rung.mean.value is None else rung.mean.value)
    places = [crossing.at for rung in rungs for crossing in rung.crossings]
    places += [end for rung in rungs for end in (rung.mean.low, rung.mean.high) if end]
    style.log_axis(panel, places, roomy=False)
    for row, rung in enumerate(rungs):
        _draw_seeds(panel, row, rung)
        _draw_mean(panel, row, rung)
    labels = [textwrap.fill(rung.label, _LABEL_CHARACTERS) for rung in rungs]
    panel.set_yticks(range(len(rungs)), labels)
    panel.set_ylim(len(rungs) - 0.4, -0.6)
    panel.grid(visible=False, axis="y")
    panel.set_xlabel("steps to converge (log scale)")
    keys = {"geometric mean and 95% interval": Line2D([], [], color="0.35", **_MEAN)}
    if any(crossing.censored for rung in rungs for crossing in rung.crossings):
        keys["a seed had not converged yet"] = Line2D([], [], color="0.35", **_NEVER)
    return keys


def _draw_seeds(panel: Axes, row: int, rung: Rung) -> None:
    """Under the mean. A seed that won untrained has no place on the axis, and sits at its edge."""
    edge, _ = panel.get_xlim()
    in_order = sorted(rung.crossings, key=lambda crossing: crossing.at)
    for _, group in groupby(in_order, key=lambda crossing: f"{crossing.at:.2g}"):
        ties = list(group)
        spacing = min(_TIE_SPACING, _TIE_ROOM / len(ties))
        for index, crossing in enumerate(ties):
            look = _NEVER if crossing.censored else _SEED
            place = max(crossing.at, edge), row + 0.2 + spacing * index
            panel.plot(*place, color=rung.colour, clip_on=False, **look)


def _draw_mean(panel: Axes, row: int, rung: Rung) -> None:
    mean = rung.mean
    if not mean.value:
        return
    is_bound = isinstance(mean, Bound)
    _, edge = panel.get_xlim()
    places = [mean.low or mean.value, mean.value, edge if is_bound else mean.high or mean.value]
    panel.plot(places, [row] * 3, color=rung.colour, markevery=[1], **_MEAN)
    words = "≥ " * is_bound + format_steps(mean.value)
    panel.annotate(
        words, (mean.value, row), (0, 5), textcoords="offset points", ha="center", fontsize="small"
    )
