"""The commands that train and compare."""

from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from dogbench_harness.cli.app import app
from dogbench_harness.cli.options import Agents, Steps, Training, Wandb, given


def _keywords(training: Training | None) -> dict[str, Any]:
    """The keywords of `api.run` and `api.suite`, in which Slurm's options are one table."""
    from dogbench.settings import InputError

    values = given(training)
    cluster = {
        key.removeprefix("slurm_"): values.pop(key) for key in list(values) if "slurm_" in key
    }
    if cluster and not values["slurm"]:
        raise InputError(f"--slurm-{next(iter(cluster))} needs --slurm")
    return values | ({"slurm": cluster} if cluster else {})


@app.command
def run(*, training: Training | None = None, reference: bool = False) -> None:
    """Train agents and compare how fast they converge. Repeating a command resumes it.

    Parameters
    ----------
    reference
        Draw the project's reference curves behind yours.
    """
    from dogbench_harness import api

    api.run(**_keywords(training), reference=reference)


@app.command
def suite(*, training: Training | None = None, task: list[str] | None = None) -> None:
    """Compare agents on reach, obstacles, hoop and maze. Repeating a command resumes it.

    Parameters
    ----------
    task
        Only this one of the four. Repeat for more.
    """
    from dogbench_harness import api

    api.suite(**_keywords(training), tasks=task or ())


@app.command
def tune(
    *,
    out: Path,
    study: Agents | None = None,
    trials: int | None = None,
    finalists: int | None = None,
    seeds: int | None = None,
    seed: int | None = None,
    steps: Steps = None,
    eval_episodes: int | None = None,
) -> None:
    """Search for each agent's best recipe, with equal effort. A key that you set is left alone.

    Parameters
    ----------
    out
        The folder for the trials, and for best.toml, a study file of the winners.
    trials
        How many trials each agent gets. Default: 30.
    finalists
        How many of the best trials are run again before the choice. Default: 4.
    seeds
        How many new seeds each finalist gets. Default: 4.
    seed
        The first trial's seed. Default: 1000000, far from those that results are reported on.
    steps
        How long each trial trains, which should be several times what converging takes.
        Default: 200k.
    eval_episodes
        Held-out episodes in each evaluation. Default: up to 16.
    """
    from dogbench_harness import api

    api.tune(
        out=out,
        trials=trials,
        finalists=finalists,
        seeds=seeds,
        seed=seed,
        steps=steps,
        eval_episodes=eval_episodes,
        **given(study),
    )


@app.command
def report(
    *folders: Path,
    out: Path | None = None,
    reference: bool = False,
    threshold: str | None = None,
    figure: Path | None = None,
    panels: str | None = None,
    size: str | None = None,
    force: bool = False,
) -> None:
    """Rebuild the report of a run folder or a suite, or compare several run folders.

    Parameters
    ----------
    folders
        Run folders, or one suite's folder.
    out
        Where to write. Default: the folder itself; for several, a new one beside the first.
    reference
        Draw the project's reference curves behind yours.
    threshold
        The held-out success at which a seed has converged. Default: the study's own.
    figure
        Also write a figure for print to this .pdf, .svg or .png file.
    panels
        The figure's panels, between commas: success, return, seconds, ladder, thresholds, sweep,
        updates. Default: success.
    size
        The figure's size, like 7x2.6 in inches or 8.4x6cm. Default: one column wide, 3.3 inches.
    force
        Replace the figure if it exists.
    """
    from dogbench_harness import api

    api.report(
        *folders,
        out=out,
        reference=reference,
        threshold=threshold,
        figure=figure,
        panels=panels,
        size=size,
        force=force,
    )


@app.command
def publish(folder: Path, /, *, destination: Wandb | None = None) -> None:
    """Upload a finished study to Weights & Biases. Safe to repeat.

    Parameters
    ----------
    folder
        A run folder.
    """
    from dogbench_harness import api

    api.publish(folder, **given(destination))


@app.command
def paper(
    *,
    exp: Annotated[list[int] | None, Parameter(consume_multiple=True)] = None,
    recipe: Literal["default", "paper"] = "default",
    seeds: int | None = None,
    seed: int | None = None,
    steps: Steps = None,
    jobs: int | None = None,
    out: Path | None = None,
) -> None:
    """Reproduce the paper's Tables 1 and 2 and Figure 6. Repeating a command resumes it.

    Parameters
    ----------
    exp
        Experiment numbers, 1 to 11. Default: all.
    recipe
        `default` is tuned for a laptop; `paper` is Table 4 and Appendix B.
    seeds
        How many seeds. Default: 3.
    seed
        The first seed. Default: 0.
    steps
        Each training's budget. Default: 3M, or 10M with the paper's recipe.
    jobs
        How many jobs run at once. Default: one for each core, up to 8, as memory allows.
    out
        Default: runs/paper-RECIPE.
    """
    from dogbench_harness import api

    api.paper(exp or (), recipe=recipe, out=out, jobs=jobs, seeds=seeds, seed=seed, steps=steps)


@app.command(name="gait")
def train_gait(
    *,
    body: Path | None = None,
    out: Path = Path("runs/gait"),
    steps: Steps = None,
    seed: int | None = None,
    top_speed: float | None = None,
) -> None:
    """Train the gait that puppo-planner plans on. Repeating a command resumes it.

    Parameters
    ----------
    body
        A body.toml. Default: the corgi's.
    out
        The folder to write.
    steps
        The budget. Default: 500k.
    seed
        Default: 0.
    top_speed
        The m/s that full forward input asks for. Default: 1.5.
    """
    from dogbench_harness import api

    api.gait(out, body=body, steps=steps, seed=seed, top_speed=top_speed)


@app.command
def speed(*parts: Literal["ratios", "steps", "frames", "commands"], baseline: bool = False) -> None:
    """Measure speed, which takes about seven minutes. Leave the machine idle.

    Parameters
    ----------
    parts
        Only these tables.
    baseline
        Among the ratios, race Stable-Baselines3's default PPO to 90% success. That takes ten
        minutes more.
    """
    from dogbench_harness.speed.command import measure

    measure(parts, baseline)
