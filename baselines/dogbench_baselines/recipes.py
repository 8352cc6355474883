"""How an agent learns. Needs no torch, so that a study is checked before anything heavy loads."""

import math
from typing import Any, Literal, Self

from pydantic import Field, JsonValue, field_validator, model_validator

from dogbench.options import Options
from dogbench.settings import InputError, Settings, is_import_path, unknown

ALGORITHMS = {
    "ppo": "stable_baselines3:PPO",
    "recurrent-ppo": "sb3_contrib:RecurrentPPO",
    "trpo": "sb3_contrib:TRPO",
}
ARGUMENTS = {
    "n_steps": "rollout",
    "batch_size": "batch",
    "n_epochs": "epochs",
    "learning_rate": "learning_rate",
    "gamma": "gamma",
    "gae_lambda": "gae_lambda",
    "clip_range": "clip",
    "ent_coef": "entropy",
    "curiosity": "curiosity",
    "curiosity_gamma": "curiosity_gamma",
}
"""The recipe's key for each argument of an algorithm's constructor."""
_RESERVED_ARGUMENTS = {
    "seed": "each job has its own, from --seed and --seeds",
    **dict.fromkeys(("env", "policy", "_init_setup_model"), "the harness builds the model"),
    **dict.fromkeys(
        ("verbose", "tensorboard_log", "stats_window_size"), "SB3's logger is not used"
    ),
}
MAX_UPDATE = 262_144
"""Decisions in one update; of pictures, a quarter as many."""


class Recipe(Settings):
    """docs/training.md explains each key."""

    recipe: str = "default"
    algo: str = "ppo"
    algo_kwargs: dict[str, JsonValue] = Field(default_factory=dict)
    envs: int = Field(16, ge=1, le=512)
    rollout: int = Field(125, ge=2)
    hold: int = Field(1, ge=1, le=30)
    batch: int = Field(500, ge=2)
    epochs: int = Field(4, ge=1, le=100)
    learning_rate: float = Field(1.5e-3, gt=0, le=1)
    anneal: bool = False
    decay_steps: int = Field(0, ge=0)
    gamma: float = Field(0.98, gt=0, le=1)
    gae_lambda: float = Field(0.9, ge=0, le=1)
    clip: float = Field(0.2, gt=0)
    entropy: float = Field(0.0, ge=0)
    network: Literal["small", "paper", "sb3"] = "small"
    hidden: int = Field(128, ge=1, le=4096)
    log_std: float = Field(-0.9, ge=-10, le=2)
    forward_bias: float = Field(0.0, ge=-1, le=1)
    normalize_obs: bool = True
    normalize_reward: bool = True
    normalize_epsilon: float = Field(1e-8, gt=0, le=1)
    averaging: float = Field(0.0, ge=0, le=1)
    curiosity: float = Field(0.0, ge=0)
    curiosity_gamma: float = Field(0.99, gt=0, le=1)

    @property
    def default_steps(self) -> int | None:
        """None leaves it to convergence. A falling learning rate needs its budget in advance."""
        if self.recipe == "paper":
            return 10_000_000
        return 800_000 if self.anneal else None

    @property
    def steps_per_update(self) -> int:
        return self.envs * self.rollout * self.hold

    @field_validator("algo")
    @classmethod
    def _known_algorithm(cls, algo: str) -> str:
        if algo not in ALGORITHMS and not is_import_path(algo):
            raise unknown("algo", algo, [*ALGORITHMS, "or an import path, module:Class"])
        return algo

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.curiosity and self.algo != "ppo":
            raise InputError(f"curiosity works with algo=ppo only, not {self.algo}")
        return self


_TUNED: dict[str, dict[str, Any]] = {
    "dogbot": {
        "envs": 8,
        "rollout": 8,
        "hold": 4,
        "batch": 64,
        "epochs": 5,
        "learning_rate": 0.00127,
        "gamma": 0.948,
        "gae_lambda": 0.925,
        "log_std": -0.822,
        "normalize_epsilon": 0.02,
        "averaging": 0.1,
    },
    "puppo-planner": {
        "envs": 8,
        "rollout": 8,
        "hold": 4,
        "batch": 64,
        "epochs": 5,
        "learning_rate": 0.00208,
        "gamma": 0.921,
        "gae_lambda": 0.833,
        "log_std": -0.0994,
        "normalize_epsilon": 0.02,
        "averaging": 0.1,
    },
    # The search's first trial, averaged, since its winner collapses when it is trained on.
    "puppo": {"averaging": 0.1},
}
"""From `bench tune`: trials in docs/results/tuning, which a test holds these to."""


def _shared(options: Options) -> dict[str, Any]:
    """One recipe for every dog."""
    # At a constant learning rate, a policy that has learned falls apart again in the end.
    decay = {"decay_steps": 400_000 if options.obs == "egocentric" else 2_000_000}
    return decay | ({"batch": 256, "rollout": 64, "epochs": 3} if options.obs == "camera" else {})


def _default(options: Options) -> dict[str, Any]:
    """Each dog's own."""
    if options.obs != "camera":
        return _shared(options) | _TUNED[options.dog]
    # A turn shows in the picture only when it is kept up, and frames are what costs time.
    if not options.kind.plans:  # a torque held any longer spoils the gait
        return _shared(options) | {"hold": 2, "envs": 32}
    return _shared(options) | {"hold": 8, "gamma": 0.95, "log_std": -0.7, "forward_bias": 0.5}


def _paper(options: Options) -> dict[str, Any]:
    """Table 4 and Appendix B; ML-Agents 0.13.1's defaults where they are silent."""
    return {
        "envs": 40,
        "rollout": 1024,
        "batch": 256 if options.actions == "discrete" else 4096,
        "epochs": 5,
        "learning_rate": 3e-4,
        "anneal": True,
        "gamma": 0.995,
        "gae_lambda": 0.95,
        "clip": 0.2,
        "entropy": 5e-3,
        "network": "paper",
        "hidden": 512,
        "log_std": math.log(1 / 3),
        "forward_bias": 0.5 if options.kind.plans else 0.0,
        "normalize_reward": False,
        "curiosity": 0.1,
        "curiosity_gamma": 0.99,
    }


def _sb3(options: Options) -> dict[str, Any]:
    """What `PPO("MlpPolicy", env)` does."""
    return {
        "envs": 1,
        "rollout": 2048,
        "batch": 64,
        "epochs": 10,
        "learning_rate": 3e-4,
        "anneal": False,
        "gamma": 0.99,
        "gae_lambda": 0.95,
        "clip": 0.2,
        "network": "sb3",
        "hidden": 64,
        "log_std": 0.0,
        "normalize_obs": False,
        "normalize_reward": False,
    }


PRESETS = {"default": _default, "shared": _shared, "paper": _paper, "sb3": _sb3}


def make_recipe(options: Options, **settings: Any) -> Recipe:
    """The preset that `recipe` names, with the other settings on top."""
    name = str(settings.get("recipe", "default"))
    if name not in PRESETS:
        raise unknown("recipe", name, PRESETS)
    recipe = Recipe.parse(PRESETS[name](options) | settings)
    most = MAX_UPDATE // (4 if options.obs == "camera" else 1)
    if recipe.envs * recipe.rollout > most:
        raise InputError(f"envs × rollout is at most {most}, not {recipe.envs * recipe.rollout}")
    if "batch" in settings and recipe.batch > recipe.envs * recipe.rollout:
        update = recipe.envs * recipe.rollout
        raise InputError(f"batch is at most envs × rollout, which is {update}, not {recipe.batch}")
    for name in recipe.algo_kwargs:
        if name in ARGUMENTS:
            raise InputError(f"algo_kwargs.{name} is the recipe's to set; write {ARGUMENTS[name]}=")
        if name in _RESERVED_ARGUMENTS:
            raise InputError(f"algo_kwargs.{name} cannot be set: {_RESERVED_ARGUMENTS[name]}")
    if recipe.curiosity and recipe.network == "sb3" and options.obs == "camera":
        raise InputError("curiosity from pictures needs network=small or network=paper")
    if recipe.forward_bias and not options.kind.plans:
        raise InputError("puppo has no forward action for forward_bias to act on")
    return recipe


def unused_keys(options: Options, recipe: Recipe) -> dict[str, str]:
    """The keys that would change nothing, each with the reason."""
    unused: dict[str, str] = {}
    if recipe.algo == "trpo":
        unused |= dict.fromkeys(("epochs", "clip", "entropy"), "algo=trpo has no such setting")
    if "policy_kwargs" in recipe.algo_kwargs:
        replaced = "algo_kwargs.policy_kwargs describes the whole network"
        unused |= dict.fromkeys(("network", "hidden", "log_std"), replaced)
    if options.actions == "discrete":
        unused["log_std"] = "discrete actions have no such noise"
    if recipe.anneal:
        unused["decay_steps"] = "anneal=true sets the learning rate"
    if not recipe.curiosity:
        unused["curiosity_gamma"] = "curiosity is 0"
    if options.obs == "camera" and options.kind.plans and "task" not in options.own_code:
        unused["normalize_obs"] = "pictures are not normalised"
    if not recipe.normalize_reward and ("normalize_obs" in unused or not recipe.normalize_obs):
        unused["normalize_epsilon"] = "nothing is normalised"
    return unused
