"""What every figure shares: its look, its colours, its legend and its axis of steps."""

import io
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from dogbench_baselines.counts import format_steps
from dogbench_harness.analysis.comparison import Entry

# Okabe and Ito's colours, which most colour-blind readers can tell apart.
DOG_COLOURS = {"dogbot": "#0072B2", "puppo": "#D55E00", "puppo-planner": "#009E73"}
_SPARE_COLOURS = ("#CC79A7", "#E69F00", "#56B4E9", "#000000")
_COLOURS = (*DOG_COLOURS.values(), *_SPARE_COLOURS)
_LEGEND_COLUMNS = 6
_DASHES = ("-", "--", "-.", ":")
_STYLE: dict[Any, Any] = {
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "0.92",
    "text.parse_math": False,  # a label is text, even with dollar signs in it
    "svg.hashsalt": "dogbench",
    "pdf.fonttype": 42,  # which a reader can select and a publisher accepts
}
_PRINT: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8,
    "legend.fontsize": 7,
    "legend.columnspacing": 1,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "svg.fonttype": "none",
}
_UNDATED: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


class InlineFigure(Figure):
    """A figure that a notebook shows by itself, although pyplot knows nothing of it."""

    def _repr_png_(self) -> bytes:
        self.savefig(buffer := io.BytesIO(), format="png", dpi=120)
        return buffer.getvalue()


@contextmanager
def applied(for_print: bool) -> Iterator[None]:
    """Draw in the reports' style, whatever the user's matplotlibrc says."""
    with matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE | (_PRINT if for_print else {}))
        yield


def render(
    draw: Callable[[], Figure], kinds: Sequence[str] = ("png", "svg"), for_print: bool = False
) -> dict[str, bytes]:
    """Draw a figure and encode it as each kind of file."""
    files = {}
    with applied(for_print):
        figure, dpi = draw(), 300 if for_print else 160
        for kind in kinds:
            figure.savefig(
                buffer := io.BytesIO(), format=kind, dpi=dpi, metadata=_UNDATED.get(kind)
            )
            files[kind] = buffer.getvalue()
            figure.set_layout_engine(None)  # the next kind keeps this layout, which is slow to find
    return files


def line_style(index: int) -> dict[str, Any]:
    round_, colour = divmod(index, len(_COLOURS))
    return {"color": _COLOURS[colour], "linestyle": _DASHES[round_ % len(_DASHES)]}


def agent_styles(entries: Sequence[Entry]) -> list[dict[str, Any]]:
    """Each agent's line style. A dog's first agent has that dog's colour in every figure."""
    dogs = [entry.agent.options.dog for entry in entries]
    taken = [DOG_COLOURS[dog] for dog in dogs]
    styles = map(line_style, itertools.cycle(range(len(_COLOURS) * len(_DASHES))))
    spare = (s for s in styles if s["color"] in _SPARE_COLOURS or s["linestyle"] != _DASHES[0])
    return [
        {"color": colour, "linestyle": _DASHES[0]} if taken.index(colour) == index else next(spare)
        for index, colour in enumerate(taken)
    ]


Keys = dict[str, Line2D]
"""What a legend shows, by label."""


def add_legend(figure: Figure, keys: Keys) -> float:
    """Add a legend below the panels, in as many columns as fit. Returns its height in inches."""
    place: Any = "outside lower center" if figure.get_layout_engine() else "lower center"
    for columns in range(min(len(keys), _LEGEND_COLUMNS), 0, -1):
        legend = figure.legend(keys.values(), keys, loc=place, ncols=columns, frameon=False)
        width, height = np.divide(legend.get_window_extent().size, figure.dpi)
        if width <= figure.get_figwidth() or columns == 1:
            break
        legend.remove()
    return float(height)


def log_axis(
    panel: Axes, places: Sequence[float], roomy: bool = True, axis: Literal["x", "y"] = "x"
) -> None:
    """Give a panel a logarithmic axis that spans `places`, with more ticks if it is `roomy`."""
    shown = [place for place in places if place > 0] or [1]
    low, high = min(shown) / 1.15, max(shown) * 1.15
    panel.set(**{f"{axis}scale": "log", f"{axis}lim": (low, high)})
    span = high / low * (1 if roomy else 10)
    marks = (1,) if span > 3000 else (1, 3) if span > 30 else (1, 2, 5)
    ticks = panel.xaxis if axis == "x" else panel.yaxis
    ticks.set_major_locator(LogLocator(subs=marks, numticks=12))
    ticks.set_major_formatter(FuncFormatter(lambda value, _: format_steps(value)))
    ticks.set_minor_formatter(NullFormatter())


def drawable(text: str) -> str:
    """The text, with an ellipsis in place of any characters that matplotlib's font lacks."""
    font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    return re.sub("\0+", "…", "".join(c if font.get_char_index(ord(c)) else "\0" for c in text))


def label_of(entry: Entry) -> str:
    """An agent's label in a figure, followed by its folder if the label cannot all be drawn."""
    if (drawn := drawable(entry.label)) == entry.label:
        return drawn
    *_, study, agent, _ = entry.runs[0].folder.resolve().parts
    where = agent if entry.key == entry.agent.spec else f"{study}/{agent}"
    return f"{drawn} [{where.encode('ascii', 'backslashreplace').decode()}]"
