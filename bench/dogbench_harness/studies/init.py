"""`init=POLICY`: the stored policy that an agent starts from, and what it cost to train."""

import hashlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from dogbench.bodies.gait import GaitMetadata
from dogbench.settings import InputError, Settings
from dogbench.storage import POLICY_JSON, WEIGHTS, read_json
from dogbench.world import World
from dogbench_baselines.policies.names import find_policy, identify, shipped_policies
from dogbench_baselines.recipes.schema import Recipe

if TYPE_CHECKING:
    from dogbench_baselines.policy import Policy


class Init(Settings):
    """A policy to start from, with the steps and seconds of training that it took."""

    policy: str
    fingerprint: str
    steps: int
    seconds: float

    def load(self, recipe: Recipe, body: Path | None) -> "Policy":
        from dogbench_baselines.policy import load_policy  # loads torch

        if _fingerprint(self.policy) != self.fingerprint:
            raise InputError(f"{self.policy} has changed since the study began")
        return load_policy(self.policy, recipe.algo, body)


def identify_init(name: str, folder: Path) -> str:
    """The policy's full name, where a path is relative to `folder`."""
    is_shipped = name.removeprefix("shipped:") in shipped_policies()
    return identify(name if is_shipped else folder / Path(name).expanduser())


def inherited_settings(name: str) -> dict[str, Any]:
    """The recipe keys that decide how a policy acts, which an agent takes over from it."""
    file = find_policy(name) / POLICY_JSON
    recipe = Recipe.parse(read_json(file).get("recipe"), file)
    keys = {"network", "hidden", "normalize_obs", "normalize_epsilon", "mask", "hold", "symmetry"}
    return recipe.model_dump(include=keys)


def check_init(name: str, world: World, recipe: Recipe, gait: GaitMetadata | None) -> Init:
    """Describe the policy, unless its weights would mean something else to this agent."""
    from dogbench_baselines.policy import design, load_policy
    from dogbench_baselines.sb3.algorithms import build_network  # loads torch

    policy, options = load_policy(name, recipe.algo, world.options.body), world.options
    theirs = dict(policy.options) | dict(policy.metadata.recipe)
    ours = dict(options) | dict(recipe)
    network = build_network(recipe, world.observation_space, world.action_space)
    names = world.observation_names
    keys = ["dog", "obs", "actions", "normalize_obs", "symmetry"]
    if np.greater(policy.metadata.recipe.masked(names), recipe.masked(names)).any():
        keys.append("mask")  # it may hide more values, but it never learned those that it hid
    if not (same_design := design(network) == design(policy.network)):
        keys += ["algo", "network", "hidden", "algo_kwargs"]
    if differing := [f"{key}={theirs[key]}" for key in keys if theirs[key] != ours[key]]:
        raise InputError(f"init={name} needs {', '.join(differing)}")
    if not same_design or policy.observation_names != list(names):
        raise InputError(f"init={name} observes other values than task={options.task} gives")
    if policy.gait and gait and policy.gait.metadata.fingerprint != gait.fingerprint:
        raise InputError(f"init={name} learned on another gait; name that with gait=")
    steps, seconds = policy.metadata.steps, policy.metadata.seconds
    if steps is None or seconds is None:
        raise InputError(
            f"{name} does not say what its training cost, which a report must count; "
            "put its curve.csv beside it"
        )
    return Init(policy=name, fingerprint=_fingerprint(name), steps=steps, seconds=seconds)


def _fingerprint(name: str) -> str:
    return hashlib.sha256((find_policy(name) / WEIGHTS).read_bytes()).hexdigest()[:16]
