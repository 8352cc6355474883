"""Opening any kind of policy together with a world for it to act in, and scoring it there."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

from numpy.typing import NDArray
from pydantic import Field

from dogbench.arrays import Flags, Observation
from dogbench.bodies.dogs import DOGS
from dogbench.options import (
    PATH_KEYS,
    PHYSICS_KEYS,
    PROBLEM_KEYS,
    Options,
    with_stored_weights_only,
)
from dogbench.settings import InputError, Settings, unknown
from dogbench.tasks.catalogue import find_task
from dogbench.world import World
from dogbench_baselines.evaluation.episodes import (
    Controller,
    ControllerWrapper,
    evaluate,
    evaluation_world,
)
from dogbench_baselines.evaluation.scripted import Scripted
from dogbench_baselines.evaluation.selector import TaskSelector, Trick, tricks_for
from dogbench_baselines.policies.files import StoredPolicy, read_metadata, read_policy
from dogbench_baselines.policies.function_policy import FunctionPolicy
from dogbench_baselines.policies.names import SCRIPTED, find_policy, identify, is_onnx
from dogbench_baselines.recipes.schema import Recipe
from dogbench_baselines.sb3.live_model import LiveModel, is_from_sb3, settings_of
from dogbench_baselines.seeding import MAX_EPISODES, MAX_SEED, Stream, episode_seeds

_CHANGEABLE_KEYS = (*PROBLEM_KEYS, "dog", *PATH_KEYS, *PHYSICS_KEYS)
"""The options that may differ from those that a policy was trained with."""
_FIXED_KEYS = ("obs", "actions", "hold")
"""The settings that belong to a policy. The caller gives them only if the policy does not."""

AnyPolicy = str | Path | Any
"""A name, a folder, an ONNX file, a function of observations, or a Stable-Baselines3 model."""


class _TestSettings(Settings):
    episodes: int = Field(ge=1, le=MAX_EPISODES)
    seed: int = Field(ge=0, le=MAX_SEED)


class _OnGait(ControllerWrapper):
    """A DogBot policy that drives `puppo-planner`, whose gait takes only forward and steer."""

    def act(self, observation: Observation, fresh: Flags) -> NDArray[Any]:
        return self.controller.act(observation, fresh)[:, :2]


def score(
    policy: AnyPolicy, episodes: int, seed: int, algo: str | None, changes: Mapping[str, Any]
) -> dict[str, Any]:
    """Score a policy on fresh test episodes. Return what was scored, and its `Scores`."""
    test = _TestSettings.parse({"episodes": episodes, "seed": seed})
    controller, world = open_controller(policy, algo, changes, test.episodes)
    with closing(world):
        seeds = episode_seeds(test.seed, Stream.TEST, test.episodes)
        scores = evaluate(controller, world, seeds, locomotion=True)
    return names_of(policy, controller) | asdict(scores)


def names_of(policy: AnyPolicy, controller: Controller) -> dict[str, Any]:
    """Name a policy, and in a routine each of the tricks that it was joined with."""
    names: dict[str, Any] = {"policy": name_of(policy)}
    if isinstance(controller, TaskSelector):
        names["tricks"] = {command: trick.name for command, trick in controller.tricks.items()}
    return names


def open_controller(
    policy: AnyPolicy, algo: str | None, changes: Mapping[str, Any], episodes: int = 1
) -> tuple[Controller, World]:
    """Open a policy, and a world with the options that it was trained with and `changes` on top."""
    for key in changes.keys() - (keys := (*_CHANGEABLE_KEYS, *_FIXED_KEYS, "tricks")):
        raise unknown("option", key, keys)
    name, from_file = name_of(policy), isinstance(policy, str | Path | StoredPolicy)
    loaded = None if from_file and name == SCRIPTED else _load(policy, algo, changes)
    settings = (loaded or Scripted).settings
    trained = _trained_options(name, settings, changes)
    for key, code in trained.own_code.items():
        if from_file and key not in changes:  # only the user can have code imported, never a file
            raise InputError(
                f"{name} was trained with {key}={code}; if you trust that code, pass "
                f"--{key} {code}, or else choose another --{key}"
            )
    if changes.get("task") == "routine" and settings.get("task", "routine") != "routine":
        return _open_routine(policy, trained, algo, changes, episodes)
    if changes.get("tricks"):
        if changes.get("task") != "routine":
            raise InputError("--trick needs --task routine")
        raise InputError(f"{name} does whole routines by itself, and so takes no --trick")
    world = evaluation_world(_changed_options(name, trained, changes), episodes)
    controller = loaded or Scripted(world, _checked_hold(changes.get("hold", 1)))
    _check_same_senses_and_body(name, settings, world, changes)
    if hasattr(controller, "check_fits"):
        controller.check_fits(world)
    return controller if world.options.dog == trained.dog else _OnGait(controller), world


def _open_routine(
    policy: AnyPolicy, trained: Options, algo: str | None, changes: Mapping[str, Any], episodes: int
) -> tuple[TaskSelector, World]:
    """Join a policy, the caller's `tricks` and the dog's shipped policies, in a routine's world."""
    options = _changed_options(name_of(policy), trained, changes)
    chosen = tricks_for(options, policy, trained.task, changes.get("tricks", {}))
    options = options.changed({"task_kwargs": {"commands": list(chosen)}})
    world, tricks = evaluation_world(options, episodes), {}
    for command, each in chosen.items():
        name, loaded = name_of(each), _load(each, algo, changes)
        if "observation" not in (settings := dict(loaded.settings)):
            raise InputError(f"{name} does not say which values it observes, as a trick must")
        _changed_options(name, _trained_options(name, settings, {}), {"dog": options.dog})
        _trained_options(name, settings, {"obs": options.obs, "actions": options.actions})
        tricks[command] = Trick(name, loaded, settings.pop("observation"), world)
        if settings["dog"] == options.dog:  # a planner can drive any gait
            settings.pop("gait_fingerprint", None)
            _check_same_senses_and_body(name, settings, world, changes)
    return TaskSelector(tricks, world), world


def name_of(policy: AnyPolicy) -> str:
    if isinstance(policy, str | Path):
        return identify(policy)
    return str(getattr(policy, "__name__", type(policy).__name__))


def trained_task(policy: AnyPolicy) -> str | None:
    """Return the task that a policy was trained on, or None if it does not say."""
    if isinstance(policy, str | Path) and not is_onnx(Path(name := identify(policy))):
        return None if name == SCRIPTED else read_metadata(find_policy(policy)).options.task
    task: str | None = _load(policy, None, {}).settings.get("task")
    return task


def controller_for(policy: Any, hold: int) -> Controller:
    """Wrap a user's function or Stable-Baselines3 model as a controller, as our policies are."""
    if isinstance(policy, StoredPolicy):
        return policy
    if hasattr(policy, "predict") and hasattr(policy, "get_vec_normalize_env"):
        return LiveModel(policy, hold)
    if is_from_sb3(policy):
        raise InputError(f"pass the Stable-Baselines3 model itself, and not its {name_of(policy)}")
    if not callable(policy):
        raise InputError(
            "a policy is a name, a path, a function of observations or a Stable-Baselines3 model, "
            f"not {type(policy).__name__}"
        )
    return FunctionPolicy(policy, hold)


def _load(policy: AnyPolicy, algo: str | None, changes: Mapping[str, Any]) -> Any:
    """Return a controller whose `settings` say what it was trained with, as far as it knows."""
    if not isinstance(policy, str | Path):
        controller: Any = controller_for(policy, hold=1)
    elif is_onnx(path := Path(identify(policy))):
        from dogbench_baselines.policies.onnx_policy import OnnxPolicy  # loads onnxruntime

        controller = OnnxPolicy(path)
    else:
        # With another dog or gait, `body` is theirs. Otherwise it is the policy's own, moved.
        moved = None if changes.keys() & {"dog", "gait"} else changes.get("body")
        controller = read_policy(policy, algo, moved and Path(moved))
        if not controller.metadata.is_mlp:
            from dogbench_baselines.sb3.torch_policy import with_network  # loads torch
            from dogbench_baselines.sb3.torch_settings import configure_torch

            configure_torch()
            controller = with_network(controller)
    controller.hold = _checked_hold(controller.settings.get("hold", changes.get("hold", 1)))
    return controller


def _checked_hold(hold: object) -> int:
    return Recipe.parse({"hold": hold}).hold


def _trained_options(name: str, settings: Mapping[str, Any], changes: Mapping[str, Any]) -> Options:
    """Return the options that a policy was trained with; the caller supplies any that it lacks."""
    for key in _FIXED_KEYS:
        if key in settings and changes.get(key, settings[key]) != settings[key]:
            raise InputError(f"{name} has {key}={settings[key]}, which cannot be changed")
    values = {key: changes[key] for key in ("dog", "obs", "actions") if key in changes}
    values |= {key: settings[key] for key in Options.model_fields if key in settings}
    if "dog" not in values:
        raise InputError(f"{name} does not say which dog it is for; name one of {', '.join(DOGS)}")
    return Options.parse(with_stored_weights_only(values))


def _changed_options(name: str, trained: Options, changes: Mapping[str, Any]) -> Options:
    dog = changes.get("dog", trained.dog)
    if dog != trained.dog and (trained.dog, dog) != ("dogbot", "puppo-planner"):
        raise InputError(
            f"{name} is for {trained.dog} and cannot drive {dog}; "
            "only a dogbot policy can change dogs, to puppo-planner"
        )
    changes = {key: value for key, value in changes.items() if key in _CHANGEABLE_KEYS}
    changes = {"randomize": False} | changes  # it is an aid to training, and no part of a test
    # Another task may ignore some of the stored options, and a world refuses those.
    ignored = find_task(trained.changed(changes).task).ignores if "task" in changes else ()
    return Options.parse(trained.model_dump(exclude=set(ignored))).changed(changes)


def _check_same_senses_and_body(
    name: str, settings: Mapping[str, Any], world: World, changes: Mapping[str, Any]
) -> None:
    """Refuse a world that differs from the policy's own in a way that the user did not ask for."""
    if "observation" in settings and settings["observation"] != list(world.observation_names):
        raise InputError(
            f"{name} observes other values than task={world.options.task} gives; "
            f"it was trained on task={settings.get('task')}"
        )
    if changes.keys() & {"dog", "gait"} or not world.options.kind.simulated:
        return
    here = settings_of(world)
    for key in PATH_KEYS:
        fingerprint = here[f"{key}_fingerprint"]
        if settings.get(f"{key}_fingerprint", fingerprint) != fingerprint:
            raise InputError(f"{name} was trained with another {key}; pass that with --{key}")
