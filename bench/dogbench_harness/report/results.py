"""What the API returns for a study or a suite: its summary, with views of it for a notebook."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Any

from matplotlib.figure import Figure

from dogbench.settings import InputError
from dogbench_harness.analysis.aggregate import SuiteSummary
from dogbench_harness.analysis.comparison import Entry
from dogbench_harness.analysis.summary import Summary
from dogbench_harness.report import plots, publishing, style, suite, tables
from dogbench_harness.report.pages import TEMPLATES

if TYPE_CHECKING:
    import pandas


class Results(dict[str, Any]):
    """The contents of `summary.json` or `suite.json`, which print as the report's findings."""

    def __init__(
        self,
        summary: Summary | SuiteSummary,
        tasks: Mapping[str, Sequence[Entry]],
        references: Sequence[Entry] = (),
    ) -> None:
        """`tasks` holds the agents of each of a suite's tasks, or a study's under any one name."""
        super().__init__(asdict(summary))
        self._tasks, self._references = tasks, references
        if isinstance(summary, SuiteSummary):
            self._is_suite, self._findings = True, suite.findings(summary)
        else:
            self._is_suite, self._findings = False, tables.findings(summary)

    @property
    def curves(self) -> "pandas.DataFrame":
        """A row for each evaluation of each seed, with the columns of `curves.csv`."""
        return self._frame({task: publishing.curve_rows(e) for task, e in self._tasks.items()})

    @property
    def seeds(self) -> "pandas.DataFrame":
        """A row for each seed, with its steps to converge, its final test and its settings."""
        summaries = self["tasks"] if self._is_suite else dict.fromkeys(self._tasks, self)
        return self._frame(
            {task: _seed_rows(self._tasks[task], summaries[task]) for task in self._tasks}
        )

    def figure(
        self,
        panels: str | Sequence[str] | None = None,
        size: str | tuple[float, float] | None = None,
    ) -> Figure:
        """Draw the report's figure, or with `panels` or `size` the one for print, to be edited."""
        if isinstance(size, tuple | list):
            size = "x".join(map(str, size))
        if self._is_suite and panels:
            raise InputError("a suite's figure has its own panels, one for each task")
        names = list(self._tasks) if self._is_suite else publishing.parse_panels(panels)
        layout = publishing.parse_size(names, size) if panels or size else None
        if self._is_suite:
            draw = partial(plots.suite_figure, self._tasks, layout)
        else:
            (entries,) = self._tasks.values()
            draw = partial(plots.convergence_figure, entries, self._references, layout)
        with style.applied(for_print=bool(layout)):
            figure = draw()
            figure.draw_without_rendering()  # ticks take their style when they are first drawn
        return figure

    def __repr__(self) -> str:
        return self._findings.in_brief().as_text() + f"\n{self._hint}"

    def _repr_html_(self) -> str:
        template = TEMPLATES.get_template("results.html")
        return template.render(findings=self._findings.in_brief(), hint=self._hint)

    @property
    def _hint(self) -> str:
        return f"See .curves, .seeds and .figure(). As a dict, its keys are {', '.join(self)}."

    def _frame(self, rows: Mapping[str, list[dict[str, Any]]]) -> "pandas.DataFrame":
        import pandas  # which a command never needs

        frames = []
        for task, own in rows.items():
            frames.append(frame := pandas.DataFrame(own))
            if self._is_suite:
                frame.insert(0, "task", task)
        whole = pandas.concat(frames, ignore_index=True).infer_objects()
        empty = whole.columns[whole.isna().all()]  # which would hold None, and not NaN
        return whole.astype(dict.fromkeys(empty, float))


def _seed_rows(entries: Sequence[Entry], summary: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [
        {"agent": entry.label, "unit": entry.agent.unit}
        | {key: value for key, value in seed.items() if key != "test"}
        | {f"test_{key}": value for key, value in (seed["test"] or {}).items()}
        | settings
        for entry, settings in zip(entries, publishing.setting_columns(entries), strict=True)
        for seed in summary["agents"][entry.key]["seeds"]
    ]
