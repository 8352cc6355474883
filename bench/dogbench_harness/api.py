"""What the command line does, from Python.

Bad input raises `InputError`, a `ValueError` whose message names the cause.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dogbench.arrays import Observation
from dogbench.settings import InputError, unknown
from dogbench.storage import write_atomically
from dogbench_baselines.evaluation import controllers
from dogbench_baselines.evaluation.controllers import AnyPolicy
from dogbench_harness.console import make_console
from dogbench_harness.jobs import runner
from dogbench_harness.jobs.dry_run import preview
from dogbench_harness.jobs.runner import Execution, JobsFailedError
from dogbench_harness.jobs.tracking import launch
from dogbench_harness.jobs.tracking.launch import Destination
from dogbench_harness.recorder import Recorder
from dogbench_harness.store import folders
from dogbench_harness.studies.resolution import resolve
from dogbench_harness.studies.study import Specs, make_study
from dogbench_harness.studies.suite import make_suite

if TYPE_CHECKING:
    from dogbench_harness.datasets.student import Student
    from dogbench_harness.report.results import Results

__all__ = [
    "InputError",
    "JobsFailedError",
    "Recorder",
    "dataset",
    "evaluate",
    "export",
    "gait",
    "new_policy",
    "paper",
    "play",
    "publish",
    "report",
    "run",
    "suite",
    "tune",
]


def run(
    agents: Specs = (),
    *,
    config: str | Path | None = None,
    out: str | Path | None = None,
    reference: bool = False,
    dry_run: bool = False,
    quiet: bool = False,
    **settings: Any,
) -> dict[str, Any]:
    """Train or resume a study, write its report, and return its summary.

    `settings` are a study file's top-level keys, such as `seeds`, `steps` or `sweep`, and `jobs`,
    `wandb`, `wandb_project` and `wandb_entity`. `slurm` is True, or the keys of a `[slurm]` table.
    If jobs fail, the others finish and the report is written; then `JobsFailedError` is raised.
    With `dry_run`, nothing is written, and each agent's settings and their sources are returned.
    """
    execution, console = _take_execution(settings), make_console(quiet)
    study = make_study(agents, config, **settings)
    folder = _folder(out, study.name)
    if dry_run:
        return preview({folder: study}, None, execution, console)[0]
    with runner.running({folder: study}, folder, execution, console):
        return report(folder, reference=reference, quiet=quiet)


def suite(
    agents: Specs = (),
    *,
    tasks: Sequence[str] | str = (),
    config: str | Path | None = None,
    out: str | Path | None = None,
    dry_run: bool = False,
    quiet: bool = False,
    **settings: Any,
) -> dict[str, Any]:
    """Do what `run` does on each of the suite's `tasks`, which are all four by default."""
    execution, console = _take_execution(settings), make_console(quiet)
    studies = make_suite(agents, config, [tasks] if isinstance(tasks, str) else tasks, **settings)
    home = _folder(out, f"suite-{next(iter(studies.values())).name}")
    folders.check_suite_folder(home)
    placed = {home / task: study for task, study in studies.items()}
    if dry_run:
        return dict(zip(studies, preview(placed, home, execution, console), strict=True))
    with runner.running(placed, home, execution, console, is_suite=True):
        return report(home, quiet=quiet)


def tune(
    agents: Specs = (),
    *,
    out: str | Path,
    config: str | Path | None = None,
    jobs: int | None = None,
    quiet: bool = False,
    **settings: Any,
) -> dict[str, list[dict[str, Any]]]:
    """Search for each agent's recipe, or resume the search. Returns its trials, best first.

    `settings` are `trials`, `finalists`, `seeds`, `seed` and `steps`, and a study's other keys.
    """
    from dogbench_harness.tuning.command import SearchSettings, Tuning  # loads Optuna

    search = _given({key: settings.pop(key, None) for key in SearchSettings.model_fields})
    study = make_study(agents, config, **settings)
    for key in SearchSettings.own_keys(study.asked):
        raise InputError(f"{config}: a search has its own {key}; set it with --{key}")
    execution = Execution.parse({"jobs": jobs})
    return Tuning(study, search, Path(out).expanduser(), execution, make_console(quiet)).run()


def report(
    *run_folders: str | Path,
    out: str | Path | None = None,
    reference: bool = False,
    threshold: float | str | None = None,
    figure: str | Path | None = None,
    panels: str | Sequence[str] | None = None,
    size: str | None = None,
    force: bool = False,
    quiet: bool = False,
) -> "Results":
    """Rebuild the report of a run folder or a suite, or compare folders. Returns the summary."""
    from dogbench_harness.report import writing  # loads matplotlib

    return writing.report(
        run_folders,
        out,
        reference=reference,
        threshold=threshold,
        figure=figure,
        panels=panels,
        size=size,
        force=force,
        console=make_console(quiet),
    )


def evaluate(
    policy: AnyPolicy,
    *,
    episodes: int = 100,
    seed: int = 0,
    algo: str | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Score a policy on fresh episodes. `options` replace its task, dog, body and so on.

    A function or a model that does not say what it is for needs `dog`, and takes `obs`, `actions`
    and `hold`. With `task="routine"`, `tricks` maps commands to policies of your own.
    """
    return controllers.score(policy, episodes, seed, algo, _given(options))


def play(
    *policies: AnyPolicy,
    video: str | Path | None = None,
    motion: str | Path | None = None,
    rounds: int = 1,
    distance: float | None = None,
    view: str = "chase",
    size: str | tuple[int, int] | None = None,
    overlay: bool = True,
    seed: int = 0,
    algo: str | None = None,
    force: bool = False,
    quiet: bool = False,
    **options: Any,
) -> dict[str, int]:
    """Play fetch, or a `task`, in a window or into files. Returns each policy's rounds won."""
    from dogbench.rendering.video import ENCODERS
    from dogbench_harness.play import command

    picture = {"view": view, "size": size, "overlay": overlay}
    session = command.Session.parse(
        _given({"rounds": rounds, "distance": distance, "seed": seed} | picture)
    )
    if video is None and motion is None and rounds != 1:
        raise InputError(
            "--rounds needs --video or --motion; in a window, you throw as often as you like"
        )
    file = None if video is None else folders.output_file(Path(video), ENCODERS, force)
    moves = None if motion is None else folders.output_file(Path(motion), (".glb", ".csv"), force)
    return command.play(policies, file, moves, session, algo, _given(options), make_console(quiet))


def export(
    policy: AnyPolicy,
    onnx: str | Path,
    *,
    gait_onnx: str | Path | None = None,
    algo: str | None = None,
    force: bool = False,
    quiet: bool = False,
    **options: Any,
) -> None:
    """Write a policy as ONNX, and with `gait_onnx` the gait beneath a `puppo-planner` too.

    A live Stable-Baselines3 model takes the `options` of `evaluate`. A stored policy takes `body`.
    """
    name = controllers.name_of(policy)
    files = [folders.output_file(Path(f), [".onnx"], force) for f in (onnx, gait_onnx) if f]
    if len({file.resolve() for file in files}) < len(files):
        raise InputError("--onnx and --gait-onnx name the same file")
    from dogbench_baselines.evaluation.export import onnx_files  # loads torch

    contents = onnx_files(policy, algo, _given(options), with_gait=bool(gait_onnx))
    for file, content in zip(files, contents, strict=True):
        write_atomically(file, content)
        make_console(quiet).print(f"Wrote {file}, from {name}", soft_wrap=True)


def dataset(
    policy: AnyPolicy,
    *,
    out: str | Path,
    episodes: int = 100,
    noise: float = 0.0,
    seed: int = 0,
    algo: str | None = None,
    quiet: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """Write a policy's episodes as a Minari dataset. Returns what made it, and how well it did.

    `options` are those of `evaluate`.
    """
    from dogbench_harness.datasets.command import DatasetSettings, write_dataset

    settings = DatasetSettings.parse({"episodes": episodes, "noise": noise, "seed": seed})
    folder, console = Path(out).expanduser(), make_console(quiet)
    return write_dataset(policy, folder, settings, algo, _given(options), console)


def new_policy(observations: Observation, /, **settings: Any) -> "Student":
    """An untrained policy to fit to data, which is normalised by a batch of `observations`.

    `settings` are `dog`, and any keys of its environment or network that are not the defaults.
    """
    from dogbench_harness.datasets.student import KEYS, Student  # loads torch

    for key in settings:
        if key.partition(".")[0] not in KEYS:
            raise unknown("key of an untrained policy", key, KEYS)
    if "dog" not in settings:
        raise InputError('name the policy\'s dog, as in dog="dogbot"')
    (request,) = make_study([settings]).agents
    return Student(resolve(request, {}).agent, observations)


def gait(out: str | Path, *, quiet: bool = False, **settings: Any) -> dict[str, float]:
    """Train or resume a gait in the folder `out`. Returns how closely it follows commands.

    `settings` are `body`, `steps`, `seed` and `top_speed`.
    """
    from dogbench_harness import gait_training

    return gait_training.train(_given(settings), Path(out).expanduser(), make_console(quiet))


def publish(
    run_folder: str | Path,
    *,
    wandb_project: str | None = None,
    wandb_entity: str | None = None,
    quiet: bool = False,
) -> None:
    """Upload to W&B whatever it lacks of a finished study."""
    destination = Destination(wandb_project, wandb_entity)
    launch.publish(Path(run_folder).expanduser(), destination, make_console(quiet))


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

    folder, execution = _folder(out, f"paper-{recipe}"), Execution.parse({"jobs": jobs})
    return reproduce(experiments, recipe, folder, execution, make_console(quiet), **settings)


def _given(options: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in options.items() if value is not None}


def _folder(out: str | Path | None, usual_name: str) -> Path:
    return Path("runs", usual_name) if out is None else Path(out).expanduser()


def _take_execution(settings: dict[str, Any]) -> Execution:
    """Remove the keys that say where jobs run. A `slurm` table stays, as part of the study."""
    taken = _given({key: settings.pop(key, None) for key in Execution.model_fields})
    if isinstance(taken.get("slurm"), Mapping):
        settings["slurm"], taken["slurm"] = taken["slurm"], True
    return Execution.parse(taken)
