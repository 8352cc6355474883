"""Train, test and tabulate the paper's experiments."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from rich.console import Console

from dogbench.storage import write_json
from dogbench_harness.analysis.comparison import load_entries
from dogbench_harness.jobs import local, runner
from dogbench_harness.jobs.progress import duration
from dogbench_harness.paper import experiments, results
from dogbench_harness.paper.trials import Trial, play_all
from dogbench_harness.report.writing import write_figure
from dogbench_harness.store import folders
from dogbench_harness.studies import schedule

_TRIAL_SECONDS = 500
"""Of a camera policy's test, if it acts at every step."""


def reproduce(
    numbers: Collection[int],
    recipe: str,
    out: Path,
    jobs: int | None,
    console: Console,
    **given: Any,
) -> list[dict[str, Any]]:
    """Returns the table's rows."""
    chosen = experiments.select(numbers)
    studies = dict(experiments.studies(chosen, recipe, **given))
    cores = local.cores_to_use(jobs)

    seconds = 0.0
    for study in studies.values():
        costs = [
            schedule.seconds_left(a, study.evaluation) for a in study.agents for _ in study.seeds
        ]
        seconds += max(*costs, sum(costs) / cores)
        for agent in study.agents:
            extra = sum(e.training == agent.label for e in chosen) - 1
            seconds += extra * len(study.seeds) * _TRIAL_SECONDS / agent.recipe.hold / cores
    console.print(f"From the start, {cores} at a time, all this takes roughly {duration(seconds)}.")

    entries = []
    for name, study in studies.items():
        runner.run_study(
            study, out / name, cores=jobs, on_slurm=False, destination=None, console=console
        )
        entries += load_entries([out / name])
    entries = [entry for entry in entries if entry.label in {e.training for e in chosen}]
    trials = [
        Trial(experiment, run)
        for experiment in chosen
        for entry in entries
        if entry.label == experiment.training
        for run in entry.finished
    ]
    with folders.claimed(out):
        with console.status("Testing in the other scenes"):
            play_all(trials, cores)
        rows = results.rows(trials)
        write_json(out / "paper.json", {"recipe": recipe, "experiments": rows})
        write_figure(out / "figure-6", lambda: results.figure_6(entries))
    results.table(rows).show(console)
    console.print(f"Figure 6: {out / 'figure-6.png'}", soft_wrap=True)
    return rows
