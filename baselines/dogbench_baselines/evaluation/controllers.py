"""A named policy in a world to act in, and its score there."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from pydantic import Field

from dogbench.options import PATH_KEYS, PROBLEM_KEYS, Options
from dogbench.settings import InputError, Settings, unknown
from dogbench.tasks.catalogue import find_task
from dogbench.world import World
from dogbench_baselines.evaluation.episodes import Controller, Scores, evaluate, evaluation_world
from dogbench_baselines.evaluation.scripted import Scripted
from dogbench_baselines.evaluation.transfer import Transferred
from dogbench_baselines.policy_names import SCRIPTED, identify
from dogbench_baselines.seeding import MAX_EPISODES, MAX_SEED, Stream, episode_seeds

_CHANGEABLE = (*PROBLEM_KEYS, "dog", *PATH_KEYS)


class _Test(Settings):
    episodes: int = Field(ge=1, le=MAX_EPISODES)
    seed: int = Field(ge=0, le=MAX_SEED)


def open_controller(
    name: str | Path, algo: str | None, changes: Mapping[str, Any], episodes: int = 1
) -> tuple[Controller, World]:
    """A policy, and a world like the one that it was trained in, with `changes` on top."""
    for key in changes:
        if key not in _CHANGEABLE:
            raise unknown("option", key, _CHANGEABLE)
    controller: Controller
    if identify(name) == SCRIPTED:
        trained = Scripted.options
        world = evaluation_world(_changed(name, trained, changes), episodes)
        controller = Scripted(world)
    else:
        from dogbench_baselines.networks.torch_settings import configure_torch  # loads torch
        from dogbench_baselines.policy import load_policy

        configure_torch()
        # With another dog or gait, a body is theirs, and not the policy's own that has moved.
        moved = None if changes.keys() & {"dog", "gait"} else changes.get("body")
        controller = policy = load_policy(name, algo, moved and Path(moved))
        trained = policy.options
        world = evaluation_world(_changed(name, trained, changes), episodes)
        if policy.observation_names != list(world.observation_names):
            raise InputError(
                f"{name} observes other values than task={world.options.task} gives; "
                f"it was trained on task={trained.task}"
            )
    return controller if world.options.dog == trained.dog else Transferred(controller), world


def _changed(name: str | Path, trained: Options, changes: Mapping[str, Any]) -> Options:
    if (dog := changes.get("dog", trained.dog)) != trained.dog and (trained.dog, dog) != (
        "dogbot",
        "puppo-planner",
    ):
        raise InputError(
            f"{name} is for {trained.dog} and cannot drive {dog}; "
            "only a dogbot policy can change dogs, to puppo-planner"
        )
    for key, code in trained.own_code.items():
        if key not in changes:  # nothing is imported on a file's word
            raise InputError(
                f"{name} was trained with {key}={code}; if you trust that code, pass "
                f"--{key} {code}, or else choose another --{key}"
            )
    values = trained.model_dump()
    if (task := Options.parse(values | dict(changes)).task) != trained.task:
        for key in ("task_kwargs", *find_task(task).ignores):
            del values[key]
    return Options.parse(values | dict(changes))


def score(
    name: str | Path, episodes: int, seed: int, algo: str | None, changes: Mapping[str, Any]
) -> Scores:
    test = _Test.parse({"episodes": episodes, "seed": seed})
    controller, world = open_controller(name, algo, changes, test.episodes)
    with closing(world):
        return evaluate(controller, world, episode_seeds(test.seed, Stream.TEST, test.episodes))
