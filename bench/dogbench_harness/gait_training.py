"""`bench gait`: train a gait in a folder, from its checkpoint if it has one."""

import shlex
from contextlib import closing
from pathlib import Path
from statistics import fmean
from typing import Any

from pydantic import Field, field_validator
from rich.console import Console

from dogbench.bodies.gait import GAIT_FILE, read_gait
from dogbench.options import Options
from dogbench.robots.model import model_of
from dogbench.settings import InputError, Settings
from dogbench.storage import read_json, write_json
from dogbench.tasks.velocity import TOP_SPEED
from dogbench_baselines import older_formats
from dogbench_baselines.counts import Steps, format_steps
from dogbench_baselines.evaluation import velocity_tracking
from dogbench_baselines.recipes.schema import Recipe
from dogbench_baselines.recipes.symmetry import why_no_symmetry
from dogbench_baselines.seeding import MAX_SEED
from dogbench_harness.jobs.progress import duration
from dogbench_harness.store import folders, records

_SETTINGS_FILE = "gait.json"
_TEST_EPISODES = 100


class GaitSettings(Settings):
    """The settings of `bench gait`."""

    body: Path | None = None
    steps: Steps = 500_000
    seed: int = Field(0, ge=0, le=MAX_SEED)
    top_speed: float = Field(TOP_SPEED, gt=0, le=20)


class _Plan(GaitSettings):
    """What a gait's folder was begun with, which no later change of a default alters."""

    recipe: Recipe = velocity_tracking.RECIPE
    strictness: float = velocity_tracking.STRICTNESS

    @field_validator("recipe")
    @classmethod
    def _names_no_code(cls, recipe: Recipe) -> Recipe:
        if recipe.algo != "ppo" or recipe.algo_kwargs:
            raise ValueError("a gait is trained by plain PPO")
        return recipe

    @property
    def options(self) -> Options:
        return velocity_tracking.options_for(self.body, self.top_speed, self.strictness)


def train(given: dict[str, Any], folder: Path, console: Console) -> dict[str, float]:
    """Train or resume a gait, and return how closely it follows commands."""
    settings_file = folder / _SETTINGS_FILE
    stored = read_json(settings_file, older_formats.gait_training) if settings_file.exists() else {}
    named = GaitSettings.parse(given).model_dump(include={"body", *given})
    settings = _Plan.parse(stored | named, settings_file)
    if not stored and why_no_symmetry(settings.options, settings.recipe):
        recipe = settings.recipe.model_copy(update={"symmetry": False})
        settings = settings.model_copy(update={"recipe": recipe})
    named_before = GaitSettings.own_keys(stored)
    asked = settings.model_dump() | {"body": model_of(settings.body).fingerprint()}
    taken = [name for name in (GAIT_FILE, records.CHECKPOINT) if (folder / name).exists()]
    if taken and not settings_file.exists():
        raise InputError(f"{folder} has a {taken[0]} of its own; choose another --out")
    folders.make_folder(folder)
    with folders.claimed(folder):
        folders.refuse(folder, folders.differences("", asked | named_before, asked))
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


def _learn(settings: _Plan, folder: Path, console: Console) -> None:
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
    learner = Learner(settings.options, settings.recipe, settings.seed, settings.steps)
    with closing(learner):
        loop = Loop(learner, folder / records.CHECKPOINT, on_save=report)
        steps = format_steps(settings.steps)
        console.print(f"Training a gait for {steps} steps in {folder}.", soft_wrap=True)
        loop.train_to(settings.steps)
        loop.save()
        cost = {"seed": settings.seed, "steps": learner.steps, "seconds": round(loop.seconds, 1)}
        learner.policy().as_gait(top_speed=settings.top_speed, **cost).save(folder / GAIT_FILE)
