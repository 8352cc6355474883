"""A report's parts for a paper: every curve in one table, LaTeX, and a figure of a given size."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from dogbench.settings import InputError, unknown
from dogbench_harness.analysis.comparison import Entry, differing_settings
from dogbench_harness.report import latex_text, plots
from dogbench_harness.report.tables import Table
from dogbench_harness.store.records import Point
from dogbench_harness.store.spreadsheets import write_csv
from dogbench_harness.studies.agents import UNUSED

FIGURES = (".pdf", ".svg", ".png")
_COLUMN_INCHES, _PANEL_INCHES = 3.3, 2.0
_LEAST_INCHES, _MOST_INCHES = 1.5, 20
_NUMBER = r"(\d+(?:\.\d+)?)"
_CURVE_COLUMNS = ("agent", "seed", *Point.model_fields, "normalised_return")


def setting_columns(entries: Sequence[Entry]) -> list[dict[str, Any]]:
    """For each agent, its value of each setting that differs, or None if it has no such setting."""
    columns = {
        f"{key}_setting" if key in (*_CURVE_COLUMNS, "steps") else key: values
        for key, values in differing_settings(entries).items()
    }
    return [
        {key: None if values[index] == UNUSED else values[index] for key, values in columns.items()}
        for index in range(len(entries))
    ]


def curve_rows(entries: Sequence[Entry]) -> list[dict[str, Any]]:
    """A row for each evaluation of each seed."""
    return [
        {"agent": entry.label, "seed": run.config.seed, **vars(point)}
        | {"normalised_return": point.normalised_return, **settings}
        | ({"step": None, "updates": point.step} if entry.is_offline else {})
        for entry, settings in zip(entries, setting_columns(entries), strict=True)
        for run in entry.runs
        for point in run.curve
    ]


def write_curves(path: Path, entries: Sequence[Entry]) -> None:
    updates = ["updates"] * any(entry.is_offline for entry in entries)
    write_csv(path, [*_CURVE_COLUMNS, *setting_columns(entries)[0], *updates], curve_rows(entries))


def latex(table: Table, cautions: Sequence[str]) -> str:
    """A table as a LaTeX `tabular`, with its title and the cautions as comments."""
    cells = [cell for row in (table.header, *table.rows) for cell in row]
    needs = r"% It needs \usepackage{booktabs}"
    if others := latex_text.left_as_they_are("".join(cells)):
        needs += f", and a font or a package for these characters: {' '.join(others)}"

    def line(cells: Sequence[str]) -> str:
        # Braces, or a leading [ or * would be read as an argument of the line break before it.
        return " & ".join(f"{{{latex_text.escape(cell)}}}" for cell in cells) + r" \\"

    return "\n".join(
        [
            f"% {table.title}",
            *(f"% {' '.join(caution.split())}" for caution in cautions),
            f"{needs}.",
            rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}",
            r"\toprule",
            line(table.header),
            r"\midrule",
            *map(line, table.rows),
            r"\bottomrule",
            "\\end{tabular}\n",
        ]
    )


def parse_panels(panels: str | Sequence[str] | None) -> list[str]:
    """The names in `--panels`. The default is success against steps."""
    written = ",".join([panels] if isinstance(panels, str) else panels or ["success"])
    names = list(dict.fromkeys(written.replace(",", " ").split())) or [written]
    for name in names:
        if name not in plots.PANELS:
            raise unknown("panel", name, plots.PANELS)
    return names


def parse_size(names: Sequence[str], size: str | None) -> plots.Print:
    """The layout of these panels at `--size`. The default is the width of one column."""
    if size is None:
        return plots.Print(names, (_COLUMN_INCHES, _PANEL_INCHES * len(names)), with_legend=False)
    if not (given := re.fullmatch(rf"{_NUMBER} ?[x×] ?{_NUMBER} ?(in|cm)?", size.strip().lower())):
        raise InputError(f"a size is written like 3.3x2.5, in inches, or 8.4x6cm; not {size!r}")
    width, height = (float(side) / (2.54 if given[3] == "cm" else 1) for side in given.group(1, 2))
    longest, shortest = max(width, height), min(width, height)
    if min(shortest, longest / len(names)) < _LEAST_INCHES or longest > _MOST_INCHES:
        raise InputError(
            f"a panel needs {_LEAST_INCHES} inches each way, and a figure has at most "
            f"{_MOST_INCHES}; {size} does not allow that"
        )
    return plots.Print(names, (width, height))
