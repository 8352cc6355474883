"""Write and print the report of a study, of several studies side by side, or of a suite."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from rich.console import Console

from dogbench.settings import InputError
from dogbench.storage import write_atomically, write_json
from dogbench_harness.analysis.aggregate import SuiteSummary, aggregate, load_suite
from dogbench_harness.analysis.comparison import Entry, load_entries
from dogbench_harness.analysis.reference import references_for
from dogbench_harness.analysis.summary import Summary, summarise
from dogbench_harness.report import clips, diagnostics, plots, publishing, style, suite, tables
from dogbench_harness.report.pages import TEMPLATES
from dogbench_harness.report.results import Results
from dogbench_harness.store import folders as store
from dogbench_harness.store.records import Row, Run, read_diagnostics
from dogbench_harness.studies.agents import UNUSED
from dogbench_harness.studies.study import EvaluationSettings


def report(
    folders: Sequence[str | Path],
    out: str | Path | None,
    *,
    reference: bool = False,
    threshold: float | str | None = None,
    figure: str | Path | None = None,
    panels: str | Sequence[str] | None = None,
    size: str | None = None,
    force: bool = False,
    console: Console,
) -> Results:
    """Write a report into `out`, print it, and return its summary. A refusal writes no file.

    With no `out`, one folder's report goes into that folder, and a comparison beside the first.
    """
    if not (paths := [Path(folder).expanduser() for folder in folders]):
        raise InputError("name at least one run folder")
    if figure is None and (panels or size):
        raise InputError("--panels and --size are for --figure FILE")
    studies = store.suite_folders(paths[0])
    if studies and (paths[1:] or panels):
        raise InputError(f"{paths[0]} is a suite, which is reported alone and with its own panels")
    layout = publishing.parse_size(list(studies) or publishing.parse_panels(panels), size)
    if threshold is not None:
        threshold = EvaluationSettings.parse({"threshold": threshold}).threshold
    out = _default_output(paths) if out is None else Path(out).expanduser()

    if studies:
        tasks = load_suite(studies, threshold)
        printed = _draw_for_print(partial(plots.suite_figure, tasks, layout), figure, force)
        of_suite = _write_suite(studies, tasks, out, reference)
        suite.findings(of_suite).show(out / "suite.html", console)
        results = Results(of_suite, tasks)
    else:
        entries = load_entries(paths, threshold)
        references, notes = references_for(entries) if reference else ([], [])
        draw = partial(plots.convergence_figure, entries, references, layout)
        printed = _draw_for_print(draw, figure, force)
        _make_folder(out, paths)
        summary = _write_study(paths, entries, out, references, notes)
        tables.findings(summary).show(out / "report.html", console)
        results = Results(summary, {"": entries}, references)
    for file, content in printed.items():
        write_atomically(file, content)
        console.print(f"Wrote {file}", soft_wrap=True)
    return results


def write_figure(stem: Path, draw: Callable[[], Figure]) -> bytes:
    """Write a figure as `stem.png` and `stem.svg`, and return the SVG."""
    pictures = style.render(draw)
    for kind, content in pictures.items():
        write_atomically(stem.with_suffix(f".{kind}"), content)
    return pictures["svg"]


def _default_output(paths: Sequence[Path]) -> Path:
    if len(paths) == 1:
        return paths[0]
    names = "-vs-".join(path.resolve().name for path in paths)
    return paths[0].resolve().parent / f"report-{names[:120]}"


def _draw_for_print(
    draw: Callable[[], Figure], figure: str | Path | None, force: bool
) -> dict[Path, bytes]:
    """The file that `--figure` asks for, if any. Only drawing it shows if its legend fits."""
    if figure is None:
        return {}
    file = store.output_file(Path(figure), publishing.FIGURES, force)
    kind = file.suffix.lower()[1:]
    return {file: style.render(draw, [kind], for_print=True)[kind]}


def _make_folder(out: Path, paths: Sequence[Path]) -> None:
    if (out / store.MANIFEST).exists() and [out.resolve()] != [path.resolve() for path in paths]:
        raise InputError(f"{out} holds a study, whose own report this would replace")
    store.check_study_folder(out)
    store.make_folder(out)


def _write_study(
    paths: Sequence[Path],
    entries: Sequence[Entry],
    out: Path,
    references: Sequence[Entry],
    notes: list[str],
) -> Summary:
    logs = [[_log_of(run, notes) for run in entry.runs] for entry in entries]
    summary = summarise(entries, [*(n for p in paths for n in store.irregularities(p)), *notes])
    write_json(out / "summary.json", asdict(summary))
    svg = write_figure(out / "convergence", partial(plots.convergence_figure, entries, references))
    training = b""
    if names := diagnostics.metrics_shown(logs):
        draw = partial(diagnostics.diagnostics_figure, entries, logs, names)
        training = style.render(draw, ["png"])["png"]
    used = [item for entry in entries for item in entry.settings().items() if item[1] != UNUSED]
    origins = [run.config.provenance for entry in entries for run in entry.runs]
    _write_page(
        out / "report.html",
        tables.findings(summary),
        svg,
        pretrained=any(entry.pretrainings for entry in entries),
        training=training,
        clips=clips.clips_of(entries, out),
        shared={key: value for key, value in used if key not in summary.differing_settings},
        origins=[origin for index, origin in enumerate(origins) if origin not in origins[:index]],
    )
    table = tables.for_latex(summary)
    write_atomically(out / "convergence.tex", publishing.latex(table, summary.cautions))
    publishing.write_curves(out / "curves.csv", entries)
    return summary


def _write_suite(
    studies: Mapping[str, Path], tasks: Mapping[str, Sequence[Entry]], out: Path, reference: bool
) -> SuiteSummary:
    """Write the suite's report, and each task's own in a folder of its name under `out`."""
    store.check_suite_folder(out)
    for task, study in studies.items():
        _make_folder(out / task, [study])
    summaries = {}
    for task, entries in tasks.items():
        references, notes = references_for(entries) if reference else ([], [])
        summaries[task] = _write_study([studies[task]], entries, out / task, references, notes)
    summary = aggregate(tasks, summaries)
    write_json(out / "suite.json", asdict(summary))
    svg = write_figure(out / "suite", partial(plots.suite_figure, tasks))
    findings = suite.findings(summary)
    _write_page(out / "suite.html", findings, svg, tasks=list(tasks))
    latex = (publishing.latex(table, summary.cautions) for table in findings.tables)
    write_atomically(out / "suite.tex", "\n".join(latex))
    return summary


def _write_page(path: Path, findings: tables.Findings, svg: bytes, **values: Any) -> None:
    """Fill in the template that has the page's name."""
    template = TEMPLATES.get_template(path.name)
    write_atomically(path, template.render(findings=findings, figure=svg, **values))


def _log_of(run: Run, notes: list[str]) -> list[Row]:
    """A run's `train.csv`. A damaged one gives no rows, and adds a caution to `notes`."""
    try:
        return read_diagnostics(run.folder)
    except InputError as error:
        notes.append(f"{error}; so it is not plotted.")
        return []
