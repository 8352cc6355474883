"""`bench gait`: train a gait in a folder, from its checkpoint if it has one."""

import shlex
import time
from pathlib import Path
from statistics import fmean

from pydantic import Field
from rich.console import Console

from dogbench.bodies.gait import GAIT_FILE, read_gait
from dogbench.bodies.model import model_of
from dogbench.options import Options
from dogbench.settings import InputError, Settings
from dogbench.storage import read_json, write_json
from dogbench_baselines import drill
from dogbench_baselines.seeding import MAX_SEED
from dogbench_harness import folders, records
from dogbench_harness.counts import Steps, format_steps
from dogbench_harness.progress import duration

PLAN_FILE = "gait.json"
_TEST_EPISODES = 100


class Plan(Settings):
    body: Path | None = None
    steps: Steps = 2_000_000
    seed: int = Field(0, ge=0, le=MAX_SEED)
    top_speed: float = Field(1.5, gt=0, le=20)


def train(plan: Plan, folder: Path, console: Console) -> dict[str, float]:
    options = Options(dog="puppo", body=plan.body)
    asked = plan.model_dump() | {"body": model_of(options.body).fingerprint()}
    taken = [name for name in (GAIT_FILE, records.CHECKPOINT) if (folder / name).exists()]
    if taken and not (folder / PLAN_FILE).exists():
        raise InputError(f"{folder} has a {taken[0]} of its own; choose another --out")
    folders.make_folder(folder)
    with folders.claimed(folder):
        if (folder / PLAN_FILE).exists():
            folders.refuse(folder, folders.differences("", read_json(folder / PLAN_FILE), asked))
        write_json(folder / PLAN_FILE, asked)
        if not (folder / GAIT_FILE).exists():
            _learn(plan, options, folder, console)
    errors = drill.examine(read_gait(folder / GAIT_FILE), options, plan.seed, _TEST_EPISODES)
    body = f"body={plan.body}," if plan.body else ""
    spec = shlex.quote(f"puppo-planner:{body}gait={folder / GAIT_FILE}")
    console.print(
        f"On {_TEST_EPISODES} fresh drills it is off by {errors['speed_error']:.2f} m/s and "
        f"{errors['turn_error']:.2f} rad/s on average, and falls in {errors['falls']:.0%}.\n"
        f"Next: bench run --agent {spec}",
        soft_wrap=True,
    )
    return errors


def _learn(plan: Plan, options: Options, folder: Path, console: Console) -> None:
    from dogbench_baselines import snapshots  # loads torch
    from dogbench_baselines.learner import Learner, configure_torch
    from dogbench_harness.training import CHECKPOINT_SECONDS

    configure_torch()
    world = drill.Drill(options, drill.RECIPE.envs, plan.top_speed)
    learner = Learner(options, drill.RECIPE, plan.seed, plan.steps, world)
    checkpoint, seconds = folder / records.CHECKPOINT, 0.0
    if checkpoint.exists():
        saved = snapshots.load(checkpoint)
        learner.restore(saved["learner"])
        seconds = saved["seconds"]
    console.print(
        f"Training a gait for {format_steps(plan.steps)} steps in {folder}.", soft_wrap=True
    )
    while learner.steps < plan.steps:
        started = time.perf_counter()
        while learner.steps < plan.steps and time.perf_counter() - started < CHECKPOINT_SECONDS:
            learner.update()
        seconds += time.perf_counter() - started
        returns = learner.env.finished_returns
        note = f", return {fmean(returns):.0f}" if returns else ""
        returns.clear()
        snapshots.save(checkpoint, {"learner": learner.snapshot(), "seconds": seconds})
        if learner.steps < plan.steps:
            note += f", {duration(seconds * (plan.steps / learner.steps - 1))} to go"
        console.print(f"{format_steps(learner.steps)} steps{note}")
    cost = {"seed": plan.seed, "steps": learner.steps, "seconds": round(seconds, 1)}
    learner.policy().as_gait(top_speed=plan.top_speed, **cost).save(folder / GAIT_FILE)
    learner.close()
