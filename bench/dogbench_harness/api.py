"""What the command line does, from Python.

Bad input raises `InputError`, a `ValueError` whose message names the cause.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from rich.console import Console

from dogbench.settings import InputError
from dogbench_harness import folders, mirroring, runner, scoring, tables
from dogbench_harness.mirroring import Destination
from dogbench_harness.runner import JobsFailedError
from dogbench_harness.study import make_study

__all__ = ["InputError", "JobsFailedError", "evaluate", "paper", "publish", "report", "run"]


def run(
    agents: Sequence[str | Mapping[str, Any]] | str = (),
    *,
    config: str | Path | None = None,
    out: str | Path | None = None,
    jobs: int | None = None,
    slurm: bool | Mapping[str, Any] = False,
    wandb: bool = False,
    wandb_project: str | None = None,
    wandb_entity: str | None = None,
    quiet: bool = False,
    **settings: Any,
) -> dict[str, Any]:
    """Train or resume a study, write its report, and return its summary.

    `settings` are a study file's top-level keys, such as `seeds`, `steps` or `task`; `slurm` is
    True, or the keys of its `[slurm]` table. If jobs fail, the others still finish and the
    report is written; then `JobsFailedError` is raised.
    """
    if isinstance(slurm, Mapping):
        settings["slurm"] = dict(slurm)
    study = make_study([agents] if isinstance(agents, str) else agents, config, **settings)
    if (wandb_project or wandb_entity) and not wandb:
        raise InputError("a W&B project or entity needs --wandb")
    return runner.run_study(
        study,
        Path("runs", study.name) if out is None else Path(out).expanduser(),
        cores=jobs,
        on_slurm=slurm is not False,
        destination=Destination(wandb_project, wandb_entity) if wandb else None,
        console=_console(quiet),
    )


def report(
    *run_folders: str | Path, out: str | Path | None = None, quiet: bool = False
) -> dict[str, Any]:
    """Rebuild the report of one run folder, or compare several. Returns the summary."""
    paths = [Path(folder).expanduser() for folder in run_folders]
    if not paths:
        raise InputError("name at least one run folder")
    for path in paths:
        folders.read_manifest(path)
    from dogbench_harness.report import default_output, write_report  # loads matplotlib

    target = default_output(paths) if out is None else Path(out).expanduser()
    summary = write_report(paths, target)
    tables.show(summary, target, _console(quiet))
    return summary


def evaluate(
    policy: str | Path,
    *,
    episodes: int = 100,
    seed: int = 0,
    algo: str | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Score a policy on fresh episodes. `options` replace its task, boxes, arena_size or body."""
    given = {key: value for key, value in options.items() if value is not None}
    return asdict(scoring.score(str(policy), episodes, seed, algo, given))


def publish(
    run_folder: str | Path,
    *,
    wandb_project: str | None = None,
    wandb_entity: str | None = None,
    quiet: bool = False,
) -> None:
    """Upload to W&B whatever it lacks of a finished study."""
    destination = Destination(wandb_project, wandb_entity)
    mirroring.publish(Path(run_folder).expanduser(), destination, _console(quiet))


def paper(
    experiments: Sequence[int] = (),
    *,
    recipe: str = "default",
    out: str | Path | None = None,
    jobs: int | None = None,
    quiet: bool = False,
    **settings: Any,
) -> list[dict[str, Any]]:
    """Reproduce the paper's experiments, all by default. Returns a row for each."""
    from dogbench_harness.paper.reproduce import reproduce  # loads matplotlib

    folder = Path("runs", f"paper-{recipe}") if out is None else Path(out).expanduser()
    return reproduce(experiments, recipe, folder, jobs, _console(quiet), **settings)


def _console(quiet: bool) -> Console:
    return Console(quiet=quiet, markup=False, emoji=False, highlight=False)
