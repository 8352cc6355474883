"""Build a report from run folders: the summary, the figure and the page."""

import base64
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import jinja2

from dogbench.settings import InputError
from dogbench.storage import write_atomically, write_json
from dogbench_harness.analysis.comparison import Entry, load_entries
from dogbench_harness.analysis.reference import references_for
from dogbench_harness.analysis.summary import Summary, summarise
from dogbench_harness.report import diagnostics, plots, publishing, style, tables
from dogbench_harness.store.folders import MANIFEST, check_study_folder, irregularities, make_folder
from dogbench_harness.store.records import Row, Run, read_diagnostics
from dogbench_harness.studies.agents import UNUSED

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("dogbench_harness.report", "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
)


def default_output(folders: Sequence[Path]) -> Path:
    """One folder's report goes into it; a comparison goes beside the first."""
    if len(folders) == 1:
        return folders[0]
    names = "-vs-".join(folder.resolve().name for folder in folders)
    return folders[0].resolve().parent / f"report-{names[:120]}"


def write_report(
    folders: Sequence[Path],
    out: Path,
    reference: bool = False,
    threshold: float | None = None,
    figure: tuple[Path, plots.Print] | None = None,
) -> Summary:
    entries = load_entries(folders, threshold)
    if (out / MANIFEST).exists() and [out.resolve()] != [folder.resolve() for folder in folders]:
        raise InputError(f"{out} holds a study, whose own report this would replace")
    check_study_folder(out)
    make_folder(out)
    references, notes = references_for(entries) if reference else ([], [])
    logs = [[_log_of(run, notes) for run in entry.runs] for entry in entries]
    summary = summarise(entries, [*(n for f in folders for n in irregularities(f)), *notes])
    write_json(out / "summary.json", asdict(summary))
    pictures = style.render(lambda: plots.convergence_figure(entries, references))
    for kind, content in pictures.items():
        write_atomically(out / f"convergence.{kind}", content)
    training = None
    if names := diagnostics.metrics_shown(logs):
        (training,) = style.render(
            lambda: diagnostics.diagnostics_figure(entries, logs, names), ["png"]
        ).values()
    write_atomically(out / "report.html", _page(entries, summary, pictures["svg"], training))
    table = tables.convergence(summary).without_last_column()  # each seed's steps are too wide
    write_atomically(out / "convergence.tex", publishing.latex(table, summary.cautions))
    publishing.write_curves(out / "curves.csv", entries)
    if figure:
        file, printed = figure
        publishing.write_figure(
            file, lambda: plots.convergence_figure(entries, references, printed)
        )
    return summary


def _log_of(run: Run, notes: list[str]) -> list[Row]:
    try:
        return read_diagnostics(run.folder)
    except InputError as error:
        notes.append(f"{error}; so it is not plotted.")
        return []


def _page(entries: Sequence[Entry], summary: Summary, svg: bytes, training: bytes | None) -> str:
    differing = summary.differing_settings
    used = [item for entry in entries for item in entry.settings().items() if item[1] != UNUSED]
    origins = [run.config.provenance for entry in entries for run in entry.runs]
    return TEMPLATES.get_template("report.html").render(
        labels=[entry.label for entry in entries],
        headlines=tables.headlines(summary),
        cautions=summary.cautions,
        verdicts=summary.verdict.splitlines(),
        priors=any(entry.priors() for entry in entries),
        training=training and base64.b64encode(training).decode(),
        figure=base64.b64encode(svg).decode(),
        tables=tables.all_tables(summary),
        shared={k: v for k, v in used if k not in differing},
        origins=[origin for index, origin in enumerate(origins) if origin not in origins[:index]],
    )
