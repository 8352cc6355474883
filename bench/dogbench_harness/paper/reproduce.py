"""Train, test and tabulate the paper's experiments."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from rich.console import Console

from dogbench.storage import write_json
from dogbench_harness.analysis.comparison import load_entries
from dogbench_harness.jobs import runner
from dogbench_harness.jobs.runner import Execution
from dogbench_harness.paper import experiments, results
from dogbench_harness.report import writing
from dogbench_harness.store import folders


def reproduce(
    numbers: Collection[int],
    recipe: str,
    out: Path,
    execution: Execution,
    console: Console,
    **given: Any,
) -> list[dict[str, Any]]:
    """Run whatever the experiments still need in the folder `out`, and return the table's rows."""
    chosen = experiments.select(numbers)
    studies = {out / name: study for name, study in experiments.studies(chosen, recipe, **given)}
    with runner.running(studies, out, execution, console):
        for folder in studies:
            writing.report([folder], folder, console=console)
    trainings = {experiment.training for experiment in chosen}
    entries = [e for folder in studies for e in load_entries([folder]) if e.label in trainings]
    runs = {entry.label: entry.finished for entry in entries}
    tests = {each: [each.test_of(run) for run in runs[each.training]] for each in chosen}
    with folders.claimed(out):
        waiting = [job for jobs in tests.values() for job in jobs if not job.finished]
        if waiting:
            console.print(f"{len(waiting)} tests in other scenes.")
        runner.raise_failures(waiting, runner.run_here(waiting, execution.jobs, console))
        rows = results.rows(tests)
        write_json(out / "paper.json", {"recipe": recipe, "experiments": rows})
        writing.write_figure(out / "figure-6", lambda: results.figure_6(entries))
    results.table(rows).show(console)
    console.print(f"Figure 6: {out / 'figure-6.png'}", soft_wrap=True)
    return rows
