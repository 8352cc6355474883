"""Build a report from run folders: the summary, the figure and the page."""

import base64
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import jinja2

from dogbench.settings import InputError
from dogbench.storage import write_atomically, write_json
from dogbench_harness.analysis.comparison import UNUSED, Entry, load_entries
from dogbench_harness.analysis.reference import references_for
from dogbench_harness.analysis.summary import Summary, summarise
from dogbench_harness.report import plots, tables
from dogbench_harness.store.folders import MANIFEST, irregularities, make_output_folder


def default_output(folders: Sequence[Path]) -> Path:
    """One folder's report goes into it; a comparison goes beside the first."""
    if len(folders) == 1:
        return folders[0]
    names = "-vs-".join(folder.resolve().name for folder in folders)
    return folders[0].resolve().parent / f"report-{names[:120]}"


def write_report(
    folders: Sequence[Path], out: Path, reference: bool = False, threshold: float | None = None
) -> Summary:
    entries = load_entries(folders, threshold)
    if (out / MANIFEST).exists() and [out.resolve()] != [folder.resolve() for folder in folders]:
        raise InputError(f"{out} holds a study, whose own report this would replace")
    make_output_folder(out)
    references, notes = references_for(entries) if reference else ([], [])
    summary = summarise(entries, [*(n for f in folders for n in irregularities(f)), *notes])
    write_json(out / "summary.json", asdict(summary))
    pictures = plots.render(lambda: plots.convergence_figure(entries, references))
    for kind, content in pictures.items():
        write_atomically(out / f"convergence.{kind}", content)
    write_atomically(out / "report.html", _page(entries, summary, pictures["svg"]))
    return summary


def _page(entries: Sequence[Entry], summary: Summary, svg: bytes) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("dogbench_harness.report", "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    differing = summary.differing_settings
    used = [item for entry in entries for item in entry.settings().items() if item[1] != UNUSED]
    origins = [run.config.provenance for entry in entries for run in entry.runs]
    return templates.get_template("report.html").render(
        labels=[entry.label for entry in entries],
        headlines=tables.headlines(summary),
        cautions=summary.cautions,
        verdicts=summary.verdict.splitlines(),
        gaits=any(entry.agent.gait for entry in entries),
        figure=base64.b64encode(svg).decode(),
        tables=tables.all_tables(summary),
        shared={k: v for k, v in used if k not in differing},
        origins=[origin for index, origin in enumerate(origins) if origin not in origins[:index]],
    )
