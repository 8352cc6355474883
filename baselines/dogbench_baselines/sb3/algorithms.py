"""Find a recipe's algorithm and build it. Every network, trained or loaded, is built here."""

import inspect
import math
import warnings
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.noise import NormalActionNoise
from stable_baselines3.common.off_policy_algorithm import OffPolicyAlgorithm
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm
from stable_baselines3.common.policies import ActorCriticPolicy, BasePolicy
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv

from dogbench.settings import InputError, import_named, unknown
from dogbench_baselines.recipes.schema import ALGORITHMS, Recipe, arguments_of
from dogbench_baselines.sb3.asymmetric import AsymmetricPPO
from dogbench_baselines.sb3.curiosity import CuriousPPO
from dogbench_baselines.sb3.encoders import policy_arguments
from dogbench_baselines.sb3.lstm_policy import LstmPolicy
from dogbench_baselines.sb3.numpy_policy import NumpyPolicy
from dogbench_baselines.training.privileged import training_space

Algorithm = type[OnPolicyAlgorithm] | type[OffPolicyAlgorithm]
_FASTER: dict[type[BasePolicy], type[BasePolicy]] = {
    ActorCriticPolicy: NumpyPolicy,
    RecurrentActorCriticPolicy: LstmPolicy,
}
"""Quicker implementations of Stable-Baselines3's policies, with the same weights."""


def find_algorithm(algo: str) -> Algorithm:
    """The class that `algo` names. This imports it, so pass only a name that the user gave."""
    found = import_named("algo", ALGORITHMS.get(algo, algo))
    if not (isinstance(found, type) and issubclass(found, OnPolicyAlgorithm | OffPolicyAlgorithm)):
        raise InputError(
            f"algo {algo} must be a subclass of Stable-Baselines3's OnPolicyAlgorithm or "
            "OffPolicyAlgorithm; for any other learner, use api.Recorder"
        )
    return found


def is_off_policy(algo: str) -> bool:
    return issubclass(find_algorithm(algo), OffPolicyAlgorithm)


def constructor_defaults(algo: str) -> dict[str, Any]:
    """The recipe's values that equal the numeric defaults of the algorithm's constructor."""
    defaults = _parameters(find_algorithm(algo))
    values = {
        key: defaults[name]
        for name, key in arguments_of(is_off_policy(algo)).items()
        if isinstance(defaults.get(name), int | float)
    }
    if "replay_ratio" in values:  # the constructor counts gradient steps for each rollout
        values["replay_ratio"] /= values.get("rollout", 1)
    return values


def keys_not_taken(recipe: Recipe) -> list[str]:
    """The recipe's keys for which its algorithm's constructor has no argument."""
    algorithm = _algorithm(recipe)
    keys = arguments_of(issubclass(algorithm, OffPolicyAlgorithm))
    taken = _arguments_taken(algorithm)
    return [key for name, key in keys.items() if name not in taken and "curiosity" not in key]


def build_model(recipe: Recipe, env: VecEnv, **settings: Any) -> BaseAlgorithm:
    """Construct the algorithm with the recipe's values that it takes, and then `settings`."""
    algorithm: Any = _algorithm(recipe)
    off_policy = issubclass(algorithm, OffPolicyAlgorithm)
    network = _policy_class(algorithm, env.observation_space)
    network_arguments = policy_arguments(
        recipe, _policy_prefix(env.observation_space) != "Mlp", off_policy
    )
    if recipe.hidden and "lstm_hidden_size" in _parameters(network):
        network_arguments["lstm_hidden_size"] = recipe.hidden
    offered = {name: getattr(recipe, key) for name, key in arguments_of(off_policy).items()}
    if off_policy:
        actions = spaces.flatdim(env.action_space)
        noise = NormalActionNoise(np.zeros(actions), np.full(actions, math.exp(recipe.log_std)))
        offered |= {
            "gradient_steps": recipe.gradient_steps,
            "ent_coef": f"auto_{recipe.temperature}",
            "target_entropy": recipe.target_entropy * actions,
            "action_noise": noise,
        }
    else:
        offered["batch_size"] = min(recipe.batch, recipe.envs * recipe.rollout)
    taken = _arguments_taken(algorithm)
    arguments = {name: value for name, value in offered.items() if name in taken}
    if recipe.is_privileged:
        arguments["auxiliary"] = recipe.auxiliary
    arguments |= {"policy_kwargs": network_arguments, **settings}
    arguments |= recipe.model_dump()["algo_kwargs"]  # a copy, since SB3 edits `policy_kwargs`
    _resolve_class_names(arguments["policy_kwargs"])
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "You have specified a mini-batch size")
        model: BaseAlgorithm = algorithm(network, env, **arguments)
    return model


def _resolve_class_names(policy_kwargs: dict[str, Any]) -> None:
    """Replace an activation's name by its class, since settings are text. No import is made."""
    activations = torch.nn.modules.activation.__all__
    for key, value in policy_kwargs.items():
        if key == "activation_fn" and isinstance(value, str):
            if value not in activations:
                raise unknown("activation_fn", value, activations)
            policy_kwargs[key] = getattr(torch.nn, value)
        elif key.endswith("_class") and isinstance(value, str):
            raise InputError(
                f"policy_kwargs.{key} is a class, which a setting cannot name; "
                "set it in an algorithm of your own, and pass algo=module:Class"
            )


def build_network(
    recipe: Recipe, observation_space: spaces.Space[Any], action_space: spaces.Space[Any]
) -> BasePolicy:
    """An untrained network on the CPU, as training builds it. No random state is disturbed."""
    kwargs = {k: v for k, v in recipe.algo_kwargs.items() if k not in ("seed", "device")}
    recipe = recipe.model_copy(update={"algo_kwargs": kwargs, "buffer": 1})
    if recipe.is_privileged:
        observation_space = training_space(observation_space)
    with torch.random.fork_rng(devices=[]):
        try:
            env = DummyVecEnv([lambda: _Spaces(observation_space, action_space)])
            return build_model(recipe, env, device="cpu").policy
        except InputError:
            raise
        except Exception as error:
            raise InputError(
                f"{recipe.algo} cannot be built with these settings: {error}"
            ) from None


@dataclass
class _Spaces(gymnasium.Env[Any, Any]):
    """A stand-in environment with only its spaces, which are all that a constructor reads."""

    observation_space: spaces.Space[Any]
    action_space: spaces.Space[Any]


def _algorithm(recipe: Recipe) -> Algorithm:
    found = CuriousPPO if recipe.curiosity else find_algorithm(recipe.algo)
    found = AsymmetricPPO if recipe.is_privileged else found
    for key in recipe.algo_kwargs:
        if key not in _parameters(found):
            raise unknown(f"{recipe.algo} argument", key, sorted(_parameters(found)))
    return found


def _arguments_taken(algorithm: Algorithm) -> set[str]:
    """The arguments to offer it. One that rewards entropy needs no noise added to its actions."""
    names = set(_parameters(algorithm))
    return names - {"action_noise"} if "ent_coef" in names else names


def _policy_prefix(space: spaces.Space[Any]) -> str:
    """How the name of a Stable-Baselines3 policy for these observations begins."""
    if isinstance(space, spaces.Dict):
        return "MultiInput"
    return "Cnn" if len(space.shape or ()) == 3 else "Mlp"


def _policy_class(algorithm: Algorithm, space: spaces.Space[Any]) -> type[BasePolicy]:
    kind = _policy_prefix(space)
    for alias in (f"{kind}Policy", f"{kind}LstmPolicy"):
        if found := algorithm.policy_aliases.get(alias):
            return _FASTER.get(found, found)
    raise InputError(f"{algorithm.__name__} has no {kind}Policy in its policy_aliases")


def _parameters(cls: type) -> dict[str, Any]:
    """A constructor's keywords and their defaults, following `**kwargs` up to the base classes."""
    defaults: dict[str, Any] = {}
    for base in cls.__mro__:
        if "__init__" in vars(base):
            _, *parameters = inspect.signature(vars(base)["__init__"]).parameters.values()
            named = (p for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL))
            defaults = {p.name: p.default for p in named} | defaults
            if not any(p.kind is p.VAR_KEYWORD for p in parameters):
                break
    return defaults
