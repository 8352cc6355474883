"""Any policy in a world to act in, and its score there."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import Field

from dogbench.bodies.dogs import DOGS
from dogbench.bodies.planner import PlannerBody
from dogbench.options import PATH_KEYS, PHYSICS_KEYS, PROBLEM_KEYS, Options
from dogbench.settings import InputError, Settings, unknown
from dogbench.tasks.catalogue import find_task
from dogbench.world import World
from dogbench_baselines.evaluation.episodes import Controller, Scores, evaluate, evaluation_world
from dogbench_baselines.evaluation.scripted import Scripted
from dogbench_baselines.evaluation.transfer import Transferred
from dogbench_baselines.policies import external
from dogbench_baselines.policies.dense_policy import dense_policy
from dogbench_baselines.policies.files import PolicyFiles, read_policy
from dogbench_baselines.policies.names import SCRIPTED, identify, is_onnx
from dogbench_baselines.recipes.schema import Recipe
from dogbench_baselines.seeding import MAX_EPISODES, MAX_SEED, Stream, episode_seeds
from dogbench_baselines.training.world import TrainingWorld

_CHANGEABLE = (*PROBLEM_KEYS, "dog", *PATH_KEYS, *PHYSICS_KEYS)
_OF_THE_POLICY = ("obs", "actions", "hold")
"""What a policy from elsewhere does not say of itself, besides its dog."""

AnyPolicy = str | Path | Any
"""A name, a folder, an ONNX file, a function of observations, or a Stable-Baselines3 model."""


class _Test(Settings):
    episodes: int = Field(ge=1, le=MAX_EPISODES)
    seed: int = Field(ge=0, le=MAX_SEED)


def name_of(policy: AnyPolicy) -> str:
    if isinstance(policy, str | Path):
        return identify(policy)
    return str(getattr(policy, "__name__", type(policy).__name__))


def open_controller(
    policy: AnyPolicy, algo: str | None, changes: Mapping[str, Any], episodes: int = 1
) -> tuple[Controller, World]:
    """A policy, and a world like the one that it was trained in, with `changes` on top."""
    for key in changes:
        if key not in (*_CHANGEABLE, *_OF_THE_POLICY):
            raise unknown("option", key, (*_CHANGEABLE, *_OF_THE_POLICY))
    name = name_of(policy)
    if not isinstance(policy, str | Path):
        opener = _open_live
    elif name == SCRIPTED:
        opener = _open_script
    else:
        opener = _open_onnx if is_onnx(Path(name)) else _open_stored
    controller, world, known = opener(_Request(policy, name, algo, changes, episodes))
    same_dog = world.options.dog == known.get("dog", world.options.dog)
    return controller if same_dog else Transferred(controller), world


@dataclass(frozen=True)
class _Request:
    policy: AnyPolicy
    name: str
    algo: str | None
    changes: Mapping[str, Any]
    episodes: int

    def world(self, known: Mapping[str, Any]) -> World:
        trained = _trained(self.name, known, self.changes)
        return evaluation_world(_changed(self.name, trained, self.changes), self.episodes)


_Opened = tuple[Controller, World, Mapping[str, Any]]
"""The last is what the policy says of itself."""


def _open_live(request: _Request) -> _Opened:
    known: dict[str, Any] = {}
    if external.is_model(request.policy) and (own := external.world_of(request.policy)):
        known = own.options.model_dump()
        known |= {"hold": own.hold} if isinstance(own, TrainingWorld) else {}
        # Its own task and reward are the caller's, and already imported.
        request = replace(request, changes={**own.options.own_code, **request.changes})
    controller = external.controller_for(request.policy, _hold(known, request.changes))
    world = request.world(known)
    if isinstance(controller, external.Model):
        controller.check_fits(world)
    return controller, world, known


def _open_script(request: _Request) -> _Opened:
    known = Scripted.options.model_dump() | {"hold": Scripted.hold}
    world = request.world(known)
    return Scripted(world), world, known


def _open_onnx(request: _Request) -> _Opened:
    from dogbench_baselines.policies.onnx_policy import OnnxPolicy  # loads onnxruntime

    onnx = OnnxPolicy(Path(request.name))
    known = onnx.notes if "dog" in onnx.notes else {}
    onnx.hold, world = _hold(known, request.changes), request.world(known)
    onnx.check_fits(world)
    _check_exported(request.name, known, world, request.changes)
    return onnx, world, known


def _open_stored(request: _Request) -> _Opened:
    # With another dog or gait, a body is theirs, and not the policy's own that has moved.
    moved = None if request.changes.keys() & {"dog", "gait"} else request.changes.get("body")
    files = read_policy(request.policy, request.algo, moved and Path(moved))
    controller, metadata = dense_policy(files) or _torch_policy(files), files.metadata
    known = metadata.options.model_dump() | {"hold": metadata.recipe.hold}
    world = request.world(known)
    _check_observed(request.name, metadata.observation_names, metadata.options.task, world)
    return controller, world, known


def _torch_policy(files: PolicyFiles) -> Controller:
    from dogbench_baselines.policy import build_policy
    from dogbench_baselines.sb3.torch_settings import configure_torch  # loads torch

    configure_torch()
    return build_policy(files)


def _hold(known: Mapping[str, Any], changes: Mapping[str, Any]) -> int:
    return Recipe.parse({"hold": known.get("hold", changes.get("hold", 1))}).hold


def _trained(name: str, known: Mapping[str, Any], changes: Mapping[str, Any]) -> Options:
    """What a policy says of itself, and for the rest the caller's word."""
    for key in _OF_THE_POLICY:
        if key in known and changes.get(key, known[key]) != known[key]:
            raise InputError(f"{name} has {key}={known[key]}, which cannot be changed")
    values = {key: changes[key] for key in ("dog", "obs", "actions") if key in changes} | {**known}
    if "dog" not in values:
        raise InputError(f"{name} does not say which dog it is for; name one of {', '.join(DOGS)}")
    return Options.parse({key: values[key] for key in Options.model_fields if key in values})


def _check_observed(name: str, names: list[str], task: str, world: World) -> None:
    if names != list(world.observation_names):
        raise InputError(
            f"{name} observes other values than task={world.options.task} gives; "
            f"it was trained on task={task}"
        )


def _check_exported(
    name: str, notes: Mapping[str, Any], world: World, changes: Mapping[str, Any]
) -> None:
    """An exported policy has left its body and its gait behind."""
    if "observation" in notes:
        _check_observed(name, notes["observation"], notes["task"], world)
    if changes.keys() & {"dog", "gait"} or not world.options.kind.simulated:
        return
    gait = world.body.gait.metadata.fingerprint if isinstance(world.body, PlannerBody) else None
    for key, here in (("body", world.body.model.fingerprint()), ("gait", gait)):
        if notes.get(f"{key}_fingerprint", here) != here:
            raise InputError(f"{name} was trained with another {key}; pass that with --{key}")


def _changed(name: str, trained: Options, changes: Mapping[str, Any]) -> Options:
    changes = {key: value for key, value in changes.items() if key in _CHANGEABLE}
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
    changes = {"randomize": False} | changes  # a way to train, unless it is asked for
    ignored = find_task(trained.changed(changes).task).ignores if "task" in changes else ()
    return Options.parse(trained.model_dump(exclude=set(ignored))).changed(changes)


def score(
    policy: AnyPolicy, episodes: int, seed: int, algo: str | None, changes: Mapping[str, Any]
) -> Scores:
    test = _Test.parse({"episodes": episodes, "seed": seed})
    controller, world = open_controller(policy, algo, changes, test.episodes)
    with closing(world):
        return evaluate(controller, world, episode_seeds(test.seed, Stream.TEST, test.episodes))
