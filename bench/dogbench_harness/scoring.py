"""`bench eval`: find a policy and score it."""

from pathlib import Path
from typing import Any

from pydantic import Field

from dogbench.options import PROBLEM_KEYS, Options
from dogbench.settings import InputError, Settings, unknown
from dogbench_baselines.evaluation import Controller, Scores, evaluate, evaluation_world
from dogbench_baselines.scripted import Scripted
from dogbench_baselines.seeding import MAX_SEED, Stream, episode_seeds
from dogbench_baselines.shipped import shipped_policies
from dogbench_baselines.storage import CARD
from dogbench_harness.study import MAX_EPISODES

_CHANGEABLE = (*PROBLEM_KEYS, "body")


class _Trial(Settings):
    episodes: int = Field(ge=1, le=MAX_EPISODES)
    seed: int = Field(ge=0, le=MAX_SEED)


def find_policy(name: str) -> Path:
    path, shipped = Path(name).expanduser(), shipped_policies()
    folder = path.parent if path.is_file() else path
    if (folder / CARD).exists():
        return folder
    if name in shipped:
        return shipped[name]
    if not path.exists():
        raise unknown("policy", name, ["scripted", *shipped, "or a seed's folder"])
    inside = sorted([*folder.glob(f"*/{CARD}"), *folder.glob(f"*/*/{CARD}")])
    hint = f"try {inside[0].parent}" if inside else "a job writes it when it finishes"
    raise InputError(f"{folder} has no {CARD}; {hint}")


def score(name: str, episodes: int, seed: int, algo: str | None, changes: dict[str, Any]) -> Scores:
    trial = _Trial.parse({"episodes": episodes, "seed": seed})
    for key in changes:
        if key not in _CHANGEABLE:
            raise unknown("option", key, _CHANGEABLE)
    body = Options.parse({"dog": "puppo", **changes}).body
    controller: Controller
    if name == "scripted":
        controller, options = Scripted(), Scripted.options
    else:
        folder = find_policy(name)
        from dogbench_baselines.learner import configure_torch  # loads torch
        from dogbench_baselines.policy import load_policy

        configure_torch()
        controller = policy = load_policy(folder, algo, body)
        options = policy.options
    world = evaluation_world(Options.parse(options.model_dump() | changes), trial.episodes)
    try:
        return evaluate(controller, world, episode_seeds(trial.seed, Stream.TEST, trial.episodes))
    finally:
        world.close()
