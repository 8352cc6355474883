"""Find a recipe's algorithm, and build it: the one way that a network comes about."""

import inspect
import warnings
from dataclasses import dataclass
from typing import Any

import gymnasium
import torch
from gymnasium import spaces
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv

from dogbench.settings import InputError, import_named, unknown
from dogbench_baselines.algorithms.curiosity import CuriousPPO
from dogbench_baselines.networks.encoders import policy_arguments
from dogbench_baselines.networks.numpy_policy import NumpyPolicy
from dogbench_baselines.recipes import ALGORITHMS, ARGUMENTS, Recipe

Algorithm = type[OnPolicyAlgorithm]


def find_algorithm(recipe: Recipe) -> Algorithm:
    """This imports `recipe.algo`: call it only with a name that the user gave."""
    found = import_named("algo", ALGORITHMS.get(recipe.algo, recipe.algo))
    if recipe.curiosity:
        found = CuriousPPO
    if not (isinstance(found, type) and issubclass(found, OnPolicyAlgorithm)):
        raise InputError(
            f"algo {recipe.algo} must be a subclass of Stable-Baselines3's OnPolicyAlgorithm, "
            "as PPO, A2C, TRPO and RecurrentPPO are"
        )
    for key in recipe.algo_kwargs:
        if key not in _parameters(found):
            raise unknown(f"{recipe.algo} argument", key, sorted(_parameters(found)))
    return found


def keys_not_taken(recipe: Recipe) -> list[str]:
    """The recipe's keys for which its algorithm's constructor has no argument."""
    taken = _parameters(find_algorithm(recipe))
    return [key for name, key in ARGUMENTS.items() if name not in taken and "curiosity" not in key]


def build_model(recipe: Recipe, env: VecEnv, **settings: Any) -> OnPolicyAlgorithm:
    """The algorithm, given those of the recipe's values that it takes, then `settings`."""
    algorithm: Any = find_algorithm(recipe)
    network = _policy_class(algorithm, env.observation_space)
    network_arguments = policy_arguments(recipe, camera=_kind(env.observation_space) != "Mlp")
    if "lstm_hidden_size" in _parameters(network):
        network_arguments["lstm_hidden_size"] = recipe.hidden
    offered = {name: getattr(recipe, key) for name, key in ARGUMENTS.items()}
    offered["batch_size"] = min(recipe.batch, recipe.envs * recipe.rollout)
    arguments = {name: value for name, value in offered.items() if name in _parameters(algorithm)}
    arguments |= {"policy_kwargs": network_arguments, **settings}
    arguments |= recipe.model_dump()["algo_kwargs"]  # a copy, since SB3 edits `policy_kwargs`
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "You have specified a mini-batch size")
        model: OnPolicyAlgorithm = algorithm(network, env, **arguments)
    return model


def build_network(
    recipe: Recipe, observation_space: spaces.Space[Any], action_space: spaces.Space[Any]
) -> ActorCriticPolicy:
    """An untrained one on the CPU, as training builds it. No random generator is disturbed."""
    kwargs = {k: v for k, v in recipe.algo_kwargs.items() if k not in ("seed", "device")}
    recipe = recipe.model_copy(update={"algo_kwargs": kwargs})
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


def _kind(space: spaces.Space[Any]) -> str:
    if isinstance(space, spaces.Dict):
        return "MultiInput"
    return "Cnn" if len(space.shape or ()) == 3 else "Mlp"


def _policy_class(algorithm: Algorithm, space: spaces.Space[Any]) -> type[ActorCriticPolicy]:
    kind = _kind(space)
    for alias in (f"{kind}Policy", f"{kind}LstmPolicy"):
        found = algorithm.policy_aliases.get(alias)
        if found and issubclass(found, ActorCriticPolicy):
            return NumpyPolicy if found is ActorCriticPolicy else found
    raise InputError(f"{algorithm.__name__} has no actor-critic {kind}Policy in its policy_aliases")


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
