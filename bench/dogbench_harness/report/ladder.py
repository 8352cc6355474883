"""A panel that ranks agents by their steps to converge, with a row for each."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from dogbench_baselines.counts import format_steps
from dogbench_harness.analysis.comparison import Entry
from dogbench_harness.analysis.statistics import Bound, Estimate
from dogbench_harness.report import style
from dogbench_harness.report.labels import wrapped
from dogbench_harness.studies.convergence import Crossing

_LABEL_CHARACTERS = 22
_SEED: dict[str, Any] = {"linestyle": "", "marker": "o", "markersize": 3, "markeredgewidth": 0}
_NEVER: dict[str, Any] = {"linestyle": "", "marker": ">", "markersize": 4, "fillstyle": "none"}
_UNTRAINED: dict[str, Any] = _NEVER | {"marker": "<"}
_MEAN: dict[str, Any] = {"marker": "|", "markersize": 8, "linewidth": 2, "solid_capstyle": "butt"}
_TIE_SPACING = 0.08
"""The height between seeds that converged at about the same step, in rows."""
_TIE_ROOM = 0.3
"""The most height that such seeds take together, in rows."""


def draw(panel: Axes, agents: Mapping[str, tuple[str, Entry]]) -> style.Keys:
    """Draw each label's agent in its colour, quickest at the top. Returns the legend's keys."""
    means = {label: entry.geometric_mean() for label, (_, entry) in agents.items()}
    known = {label: mean for label, mean in means.items() if mean}
    labels = sorted(known, key=lambda label: known[label].value or 0)
    labels += [label for label in agents if label not in known]
    crossings = [crossing for _, entry in agents.values() for crossing in entry.crossings("step")]
    ends = [end for mean in known.values() for end in (mean.low, mean.high) if end]
    style.log_axis(panel, [*(crossing.counted for crossing in crossings), *ends], roomy=False)
    for row, label in enumerate(labels):
        colour, entry = agents[label]
        _draw_seeds(panel, row, colour, entry.crossings("step"))
        if label in known:
            _draw_mean(panel, row, colour, known[label])
    panel.set_yticks(range(len(labels)), [wrapped(x, _LABEL_CHARACTERS) for x in labels])
    panel.set_ylim(len(labels) - 0.4, -0.6)
    panel.grid(visible=False, axis="y")
    panel.set_xlabel("steps to converge (log scale)")
    keys = {"geometric mean and 95% interval": Line2D([], [], color="0.35", **_MEAN)}
    if any(crossing.censored for crossing in crossings):
        keys["a seed had not converged yet"] = Line2D([], [], color="0.35", **_NEVER)
    if any(crossing.untrained for crossing in crossings):
        keys["a seed passed untrained"] = Line2D([], [], color="0.35", **_UNTRAINED)
    return keys


def _draw_seeds(panel: Axes, row: int, colour: str, seeds: Sequence[Crossing]) -> None:
    """Mark each seed under the mean. Step 0 is off a logarithmic axis, so it goes at the edge."""
    edge, _ = panel.get_xlim()
    in_order = sorted(seeds, key=lambda crossing: crossing.at)
    for _, group in groupby(in_order, key=lambda crossing: f"{crossing.at:.2g}"):
        ties = list(group)
        spacing = min(_TIE_SPACING, _TIE_ROOM / len(ties))
        for index, crossing in enumerate(ties):
            look = _SEED if crossing.at else _UNTRAINED
            place = max(crossing.at, edge), row + 0.2 + spacing * index
            panel.plot(*place, color=colour, clip_on=False, **_NEVER if crossing.censored else look)


def _draw_mean(panel: Axes, row: int, colour: str, mean: Estimate) -> None:
    """Draw the mean and its interval, which for a bound runs on to the panel's edge."""
    left, right = panel.get_xlim()
    value = mean.value or left
    low, high, sign = mean.low or value, mean.high or value, ""
    if isinstance(mean, Bound):
        low, high, sign = (low, right, "≥ ") if mean.bound == "at least" else (left, high, "≤ ")
    panel.plot([low, value, high], [row] * 3, color=colour, markevery=[1], **_MEAN)
    words, align = (sign + format_steps(value), "center") if mean.value else (" untrained", "left")
    panel.annotate(words, (value, row), (0, 5), textcoords="offset points", ha=align, size="small")
