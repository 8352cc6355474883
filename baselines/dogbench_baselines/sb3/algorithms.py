"""Find a recipe's algorithm, and build it: the one way that a network comes about."""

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
"""The same networks."""


def find_algorithm(algo: str) -> Algorithm:
    """This imports `algo`: call it only with a name that the user gave."""
    found = import_named("algo", ALGORITHMS.get(algo, algo))
    if not (isinstance(found, type) and issubclass(found, OnPolicyAlgorithm | OffPolicyAlgorithm)):
        raise InputError(
            f"algo {algo} must be a subclass of Stable-Baselines3's OnPolicyAlgorithm or "
            "OffPolicyAlgorithm; for any other learner, use api.Recorder"
        )
    return found


def base_of(algo: str) -> str:
    """The built-in algorithm that it derives from, or else the usual one of its family."""
    found = find_algorithm(algo)
    usual = "sac" if issubclass(found, OffPolicyAlgorithm) else "ppo"
    return next((name for name in ALGORITHMS if issubclass(found, find_algorithm(name))), usual)


def keys_not_taken(recipe: Recipe) -> list[str]:
    """The recipe's keys for which its algorithm's constructor has no argument."""
    algorithm = _algorithm(recipe)
    keys = arguments_of(issubclass(algorithm, OffPolicyAlgorithm))
    taken = _arguments_taken(algorithm)
    return [key for name, key in keys.items() if name not in taken and "curiosity" not in key]


def build_model(recipe: Recipe, env: VecEnv, **settings: Any) -> BaseAlgorithm:
    """The algorithm, given those of the recipe's values that it takes, then `settings`."""
    algorithm: Any = _algorithm(recipe)
    off_policy = issubclass(algorithm, OffPolicyAlgorithm)
    network = _policy_class(algorithm, env.observation_space)
    network_arguments = policy_arguments(recipe, _kind(env.observation_space) != "Mlp", off_policy)
    if "lstm_hidden_size" in _parameters(network):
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
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "You have specified a mini-batch size")
        model: BaseAlgorithm = algorithm(network, env, **arguments)
    return model


def build_network(
    recipe: Recipe, observation_space: spaces.Space[Any], action_space: spaces.Space[Any]
) -> BasePolicy:
    """An untrained one on the CPU, as training builds it. No random generator is disturbed."""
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
    """All that an algorithm's constructor looks at."""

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
    """One that rewards entropy explores by itself, and needs no noise added to its actions."""
    names = _parameters(algorithm)
    return names - {"action_noise"} if "ent_coef" in names else names


def _kind(space: spaces.Space[Any]) -> str:
    if isinstance(space, spaces.Dict):
        return "MultiInput"
    return "Cnn" if len(space.shape or ()) == 3 else "Mlp"


def _policy_class(algorithm: Algorithm, space: spaces.Space[Any]) -> type[BasePolicy]:
    kind = _kind(space)
    for alias in (f"{kind}Policy", f"{kind}LstmPolicy"):
        if found := algorithm.policy_aliases.get(alias):
            return _FASTER.get(found, found)
    raise InputError(f"{algorithm.__name__} has no {kind}Policy in its policy_aliases")


def _parameters(cls: type) -> set[str]:
    """A constructor's keywords, following `**kwargs` up to the base classes."""
    names: set[str] = set()
    for base in cls.__mro__:
        if "__init__" in vars(base):
            parameters = inspect.signature(vars(base)["__init__"]).parameters.values()
            names |= {p.name for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)}
            if not any(p.kind is p.VAR_KEYWORD for p in parameters):
                break
    return names - {"self"}
