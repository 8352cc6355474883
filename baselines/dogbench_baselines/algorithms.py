"""Find a recipe's algorithm, and work out what to pass to it."""

import inspect
import pkgutil
import sys
from pathlib import Path
from typing import Any

from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm
from stable_baselines3.common.policies import ActorCriticPolicy

from dogbench.options import Options
from dogbench.settings import InputError, unknown
from dogbench_baselines.curiosity import CuriousPPO
from dogbench_baselines.networks import policy_arguments
from dogbench_baselines.quick import QuickPolicy
from dogbench_baselines.recipes import ALGORITHMS, Recipe

Algorithm = type[OnPolicyAlgorithm]


def find_algorithm(recipe: Recipe) -> Algorithm:
    """This imports `recipe.algo`: call it only with a name that the user gave."""
    if recipe.curiosity:
        return CuriousPPO
    if recipe.algo not in ALGORITHMS and str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))  # last, so that it shadows nothing installed
    try:
        found = pkgutil.resolve_name(ALGORITHMS.get(recipe.algo, recipe.algo))
    except Exception as error:
        raise InputError(f"cannot import algo {recipe.algo}: {error!r}") from None
    if not (isinstance(found, type) and issubclass(found, OnPolicyAlgorithm)):
        raise InputError(
            f"algo {recipe.algo} must be a subclass of Stable-Baselines3's OnPolicyAlgorithm, "
            "as PPO, A2C, TRPO and RecurrentPPO are"
        )
    for key in recipe.algo_kwargs:
        if key not in _parameters(found):
            raise unknown(f"{recipe.algo} argument", key, sorted(_parameters(found)))
    return found


def policy_class(algorithm: Algorithm, options: Options) -> type[ActorCriticPolicy]:
    kind = "Mlp" if options.obs != "camera" else "MultiInput" if options.dog == "puppo" else "Cnn"
    for alias in (f"{kind}Policy", f"{kind}LstmPolicy"):
        found = algorithm.policy_aliases.get(alias)
        if found and issubclass(found, ActorCriticPolicy):
            return QuickPolicy if found is ActorCriticPolicy else found
    raise InputError(f"{algorithm.__name__} has no actor-critic {kind}Policy in its policy_aliases")


def network_arguments(policy: type, options: Options, recipe: Recipe) -> dict[str, Any]:
    arguments = policy_arguments(recipe, camera=options.obs == "camera")
    if "lstm_hidden_size" in _parameters(policy):
        arguments["lstm_hidden_size"] = recipe.hidden
    return arguments


def algorithm_arguments(algorithm: Algorithm, recipe: Recipe) -> dict[str, Any]:
    """The recipe under SB3's names, less what the algorithm does not take."""
    offered = {
        "n_steps": recipe.rollout,
        "batch_size": min(recipe.batch, recipe.envs * recipe.rollout),
        "n_epochs": recipe.epochs,
        "gamma": recipe.gamma,
        "gae_lambda": recipe.gae_lambda,
        "clip_range": recipe.clip,
        "ent_coef": recipe.entropy,
        "curiosity": recipe.curiosity,
        "curiosity_gamma": recipe.curiosity_gamma,
    }
    taken = _parameters(algorithm)
    return {name: value for name, value in offered.items() if name in taken} | recipe.algo_kwargs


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
