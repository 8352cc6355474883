"""`bench gait`: train a gait in a folder, from its checkpoint if it has one."""

import shlex
from contextlib import closing
from pathlib import Path
from statistics import fmean

from pydantic import Field
from rich.console import Console

from dogbench.bodies.gait import GAIT_FILE, read_gait
from dogbench.robots.model import model_of
from dogbench.settings import InputError, Settings
from dogbench.storage import read_json, write_json
from dogbench.tasks.velocity import TOP_SPEED
from dogbench_baselines.counts import Steps, format_steps
from dogbench_baselines.evaluation import velocity_tracking
from dogbench_baselines.seeding import MAX_SEED
from dogbench_harness.jobs.progress import duration
from dogbench_harness.store import folders, records

_SETTINGS_FILE = "gait.json"
_TEST_EPISODES = 100


class GaitSettings(Settings):
    """The settings of `bench gait`."""

    body: Path | None = None
    steps: Steps = 2_000_000
    seed: int = Field(0, ge=0, le=MAX_SEED)
    top_speed: float = Field(TOP_SPEED, gt=0, le=20)


def train(settings: GaitSettings, folder: Path, console: Console) -> dict[str, float]:
    """Train or resume a gait, and return how closely it follows commands."""
    options = velocity_tracking.options_for(settings.body, settings.top_speed)
    asked = settings.model_dump() | {"body": model_of(options.body).fingerprint()}
    taken = [name for name in (GAIT_FILE, records.CHECKPOINT) if (folder / name).exists()]
    settings_file = folder / _SETTINGS_FILE
    if taken and not settings_file.exists():
        raise InputError(f"{folder} has a {taken[0]} of its own; choose another --out")
    folders.make_folder(folder)
    with folders.claimed(folder):
        if settings_file.exists():
            folders.refuse(folder, folders.differences("", read_json(settings_file), asked))
        write_json(settings_file, asked)
        if not (folder / GAIT_FILE).exists():
            _learn(settings, folder, console)
    errors = velocity_tracking.evaluate_gait(
        read_gait(folder / GAIT_FILE), settings.body, settings.seed, _TEST_EPISODES
    )
    body = f"body={settings.body}," if settings.body else ""
    spec = shlex.quote(f"puppo-planner:{body}gait={folder / GAIT_FILE}")
    console.print(
        f"On {_TEST_EPISODES} fresh episodes it is off by {errors['speed_error']:.2f} m/s and "
        f"{errors['turn_error']:.2f} rad/s on average, and falls in {errors['falls']:.0%}.\n"
        f"Next: bench run --agent {spec}",
        soft_wrap=True,
    )
    return errors


def _learn(settings: GaitSettings, folder: Path, console: Console) -> None:
    from dogbench_baselines.sb3.learner import Learner  # loads torch
    from dogbench_baselines.sb3.loop import Loop
    from dogbench_baselines.sb3.torch_settings import configure_torch

    def report() -> None:
        returns = learner.episode_stats.finished_returns
        note = f", return {fmean(returns):.0f}" if returns else ""
        returns.clear()
        if learner.steps < settings.steps:
            note += f", {duration(loop.wall_seconds * (settings.steps / learner.steps - 1))} to go"
        console.print(f"{format_steps(learner.steps)} steps{note}")

    configure_torch()
    options = velocity_tracking.options_for(settings.body, settings.top_speed)
    learner = Learner(options, velocity_tracking.RECIPE, settings.seed, settings.steps)
    with closing(learner):
        loop = Loop(learner, folder / records.CHECKPOINT, on_save=report)
        steps = format_steps(settings.steps)
        console.print(f"Training a gait for {steps} steps in {folder}.", soft_wrap=True)
        loop.train_to(settings.steps)
        loop.save()
        cost = {"seed": settings.seed, "steps": learner.steps, "seconds": round(loop.seconds, 1)}
        learner.policy().as_gait(top_speed=settings.top_speed, **cost).save(folder / GAIT_FILE)
