"""Find a policy by the name that a user gives, and score it."""

from pathlib import Path
from typing import Any

from pydantic import Field

from dogbench.options import PATH_KEYS, PROBLEM_KEYS, Options
from dogbench.settings import InputError, Settings, unknown
from dogbench.storage import CARD, WEIGHTS
from dogbench_baselines.evaluation import Controller, Scores, evaluate, evaluation_world
from dogbench_baselines.scripted import Scripted
from dogbench_baselines.seeding import MAX_EPISODES, MAX_SEED, Stream, episode_seeds
from dogbench_baselines.shipped import shipped_policies
from dogbench_baselines.transfer import Transferred

SCRIPTED, _SHIPPED = "scripted", "shipped:"
_CHANGEABLE = (*PROBLEM_KEYS, "dog", *PATH_KEYS)


class _Trial(Settings):
    episodes: int = Field(ge=1, le=MAX_EPISODES)
    seed: int = Field(ge=0, le=MAX_SEED)


def identify(policy: str | Path) -> str:
    """`scripted`, `shipped:NAME`, or a seed's folder in full. A `Path` is always a folder."""
    shipped, name = shipped_policies(), str(policy)
    built_in = [] if isinstance(policy, Path) else [SCRIPTED, *shipped]
    if (bare := name.removeprefix(_SHIPPED)) in built_in:
        if name == bare and (Path(name, CARD).exists() or any(Path(name).glob("seed-*"))):
            raise InputError(
                f"{name} is both a folder here and a policy that comes with dogbench; "
                f"write ./{name} or {_SHIPPED}{name}"
            )
        return SCRIPTED if bare == SCRIPTED else _SHIPPED + bare
    path = Path(policy).expanduser()
    folder = path.parent if path.is_file() and path.name in (CARD, WEIGHTS) else path
    if (folder / CARD).exists():
        return str(folder.resolve())
    if not path.exists():
        raise unknown("policy", name, [SCRIPTED, *shipped, "or a seed's folder"])
    inside = sorted([*folder.glob(f"*/{CARD}"), *folder.glob(f"*/*/{CARD}")])
    hint = f"try {inside[0].parent}" if inside else "a job writes it when it finishes"
    raise InputError(f"{folder} has no {CARD}; {hint}")


def find_policy(policy: str | Path) -> Path:
    name = identify(policy)
    if name == SCRIPTED:
        raise InputError("the scripted controller has no network")
    return shipped_policies().get(name.removeprefix(_SHIPPED), Path(name))


def find_controller(
    name: str | Path, algo: str | None, changes: dict[str, Any]
) -> tuple[Controller, Options]:
    """A policy, and the environment that it was trained in with `changes` on top."""
    for key in changes:
        if key not in _CHANGEABLE:
            raise unknown("option", key, _CHANGEABLE)
    controller: Controller
    if identify(name) == SCRIPTED:
        controller, trained = Scripted(), Scripted.options
    else:
        folder = find_policy(name)
        from dogbench_baselines.learner import configure_torch  # loads torch
        from dogbench_baselines.policy import load_policy

        configure_torch()
        # With another dog or gait, a body is theirs, and not the policy's own that has moved.
        moved = None if changes.keys() & {"dog", "gait"} else changes.get("body")
        controller = policy = load_policy(folder, algo, moved and Path(moved))
        trained = policy.options
    dog = changes.get("dog", trained.dog)
    if dog != trained.dog:
        if (trained.dog, dog) != ("dogbot", "puppo-planner"):
            raise InputError(
                f"{name} is for {trained.dog} and cannot drive {dog}; "
                "only a dogbot policy can change dogs, to puppo-planner"
            )
        controller = Transferred(controller)
    one_stick = {"boxes": 1} if changes.get("task") == "fetch" else {}
    return controller, Options.parse(trained.model_dump() | one_stick | changes)


def score(
    name: str | Path, episodes: int, seed: int, algo: str | None, changes: dict[str, Any]
) -> Scores:
    trial = _Trial.parse({"episodes": episodes, "seed": seed})
    controller, options = find_controller(name, algo, changes)
    world = evaluation_world(options, trial.episodes)
    try:
        return evaluate(controller, world, episode_seeds(trial.seed, Stream.TEST, trial.episodes))
    finally:
        world.close()
