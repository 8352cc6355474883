"""How an agent learns. Needs no torch, so that a study is checked before anything heavy loads."""

import math
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any, Literal, Self

from pydantic import Field, JsonValue, field_validator, model_validator

from dogbench.options import Options
from dogbench.settings import InputError, Settings, is_import_path, unknown
from dogbench_baselines.counts import StepsOrZero
from dogbench_baselines.recipes import presets

ON_POLICY = {
    "ppo": "stable_baselines3:PPO",
    "recurrent-ppo": "sb3_contrib:RecurrentPPO",
    "trpo": "sb3_contrib:TRPO",
}
OFF_POLICY = {
    "sac": "stable_baselines3:SAC",
    "td3": "stable_baselines3:TD3",
    "tqc": "sb3_contrib:TQC",
    "crossq": "sb3_contrib:CrossQ",
}
ALGORITHMS = ON_POLICY | OFF_POLICY
_ARGUMENTS = {"batch_size": "batch", "learning_rate": "learning_rate", "gamma": "gamma"}
ON_POLICY_ARGUMENTS = _ARGUMENTS | {
    "n_steps": "rollout",
    "n_epochs": "epochs",
    "gae_lambda": "gae_lambda",
    "clip_range": "clip",
    "ent_coef": "entropy",
    "curiosity": "curiosity",
    "curiosity_gamma": "curiosity_gamma",
}
OFF_POLICY_ARGUMENTS = _ARGUMENTS | {
    "train_freq": "rollout",
    "gradient_steps": "replay_ratio",
    "buffer_size": "buffer",
    "learning_starts": "warmup",
    "n_steps": "return_steps",
    "tau": "tau",
    "ent_coef": "temperature",
    "target_entropy": "target_entropy",
    "action_noise": "log_std",
}
"""The recipe's key for each argument of a constructor. The two families give some names, such as
`n_steps`, different meanings."""
_ON_POLICY_ONLY = ("epochs", "gae_lambda", "clip", "entropy", "forward_bias")
_OFF_POLICY_ONLY = (
    *("replay_ratio", "buffer", "warmup", "return_steps"),
    *("tau", "temperature", "target_entropy"),
)
_NOT_TAKEN = {
    "trpo": ("epochs", "clip", "entropy"),
    "sac": ("log_std",),
    "td3": ("temperature", "target_entropy"),
    "tqc": ("log_std",),
    "crossq": ("log_std", "tau"),
}
_RESERVED_ARGUMENTS = {
    "seed": "each job has its own, from --seed and --seeds",
    **dict.fromkeys(("env", "policy", "_init_setup_model"), "the harness builds the model"),
    **dict.fromkeys(
        ("verbose", "tensorboard_log", "stats_window_size"),
        "what the algorithm logs goes to train.csv, the report and W&B",
    ),
    **dict.fromkeys(
        ("optimize_memory_usage", "replay_buffer_class", "replay_buffer_kwargs"),
        "the harness checkpoints the replay buffer",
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
    rollout: int = Field(125, ge=1)
    hold: int = Field(1, ge=1, le=30)
    batch: int = Field(500, ge=2, le=MAX_UPDATE)
    epochs: int = Field(4, ge=1, le=100)
    learning_rate: float = Field(1.5e-3, gt=0, le=1)
    anneal: bool = False
    decay_steps: StepsOrZero = 0
    gamma: float = Field(0.98, gt=0, le=1)
    gae_lambda: float = Field(0.9, ge=0, le=1)
    clip: float = Field(0.2, gt=0)
    entropy: float = Field(0.0, ge=0)
    network: Literal["small", "locator", "paper", "sb3"] = "small"
    hidden: int = Field(128, ge=1, le=4096)
    log_std: float = Field(-0.9, ge=-10, le=2)
    forward_bias: float = Field(0.0, ge=-1, le=1)
    normalize_obs: bool = True
    normalize_reward: bool = True
    normalize_epsilon: float = Field(1e-8, gt=0, le=1)
    mask: str = ""
    averaging: float = Field(0.0, ge=0, le=1)
    curiosity: float = Field(0.0, ge=0)
    curiosity_gamma: float = Field(0.99, gt=0, le=1)
    auxiliary: bool = False
    privileged_critic: bool = False
    curriculum: StepsOrZero = 0
    replay_ratio: float = Field(1.0, gt=0, le=100)
    buffer: int = Field(1_000_000, ge=1000, le=10**9)
    warmup: int = Field(100, ge=0)
    return_steps: int = Field(1, ge=1, le=100)
    tau: float = Field(0.005, gt=0, le=1)
    temperature: float = Field(1.0, gt=0)
    target_entropy: float = Field(-1.0, le=math.log(2))

    @property
    def default_steps(self) -> int | None:
        """None leaves it to convergence. A falling learning rate needs its budget in advance."""
        if self.recipe == "paper":
            return 10_000_000
        return 800_000 if self.anneal else None

    @property
    def is_privileged(self) -> bool:
        """Whether training is shown more than the dog observes."""
        return self.auxiliary or self.privileged_critic

    @property
    def help(self) -> list[str]:
        """Each kind that its training gets, in words."""
        kinds = {
            "labels of where the box is (auxiliary)": self.auxiliary,
            "a critic that sees the true state (privileged_critic)": self.privileged_critic,
            "easier episodes at first (curriculum)": self.curriculum,
        }
        return [kind for kind, given in kinds.items() if given]

    @property
    def steps_per_update(self) -> int:
        return self.envs * self.rollout * self.hold

    @property
    def mask_patterns(self) -> list[str]:
        return self.mask.replace("+", " ").replace(",", " ").split()

    def masked(self, names: Sequence[str]) -> list[bool]:
        """Which of an observation's values the networks are not shown."""
        return [any(fnmatchcase(name, each) for each in self.mask_patterns) for name in names]

    @property
    def gradient_steps(self) -> int:
        """In each update of an off-policy algorithm."""
        return round(self.replay_ratio * self.envs * self.rollout)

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


def arguments_of(off_policy: bool) -> dict[str, str]:
    return OFF_POLICY_ARGUMENTS if off_policy else ON_POLICY_ARGUMENTS


def make_recipe(options: Options, base: str | None = None, /, **settings: Any) -> Recipe:
    """The preset that `recipe` names, with the other settings on top.

    `base` is the built-in algorithm whose presets suit one of the user's own.
    """
    settings = {"algo": presets.usual_algorithm(options), **settings}
    base = base or str(settings["algo"])
    off_policy, name = base in OFF_POLICY, str(settings.get("recipe", "default"))
    if off_policy:
        values = presets.off_policy(name, options, base)
    else:
        values = presets.on_policy(name, options)
    recipe = Recipe.parse(values | settings)
    if name == "default" and not _refusal_of_privilege(options, recipe):
        recipe = Recipe.parse(values | presets.helped(options, settings.get("network")) | settings)
    _check_help(options, recipe)
    update, most = recipe.envs * recipe.rollout, MAX_UPDATE // (4 if options.obs == "camera" else 1)
    if update > most:
        raise InputError(f"envs × rollout is at most {most}, not {update}")
    if off_policy:
        _check_off_policy(options, recipe)
    elif recipe.rollout < 2:
        raise InputError("rollout is at least 2 for an on-policy algorithm")
    elif "batch" in settings and recipe.batch > update:
        raise InputError(f"batch is at most envs × rollout, which is {update}, not {recipe.batch}")
    for name in recipe.algo_kwargs:
        if key := arguments_of(off_policy).get(name):
            raise InputError(f"algo_kwargs.{name} is the recipe's to set; write {key}=")
        if name in _RESERVED_ARGUMENTS:
            raise InputError(f"algo_kwargs.{name} cannot be set: {_RESERVED_ARGUMENTS[name]}")
    if recipe.curiosity and recipe.network == "sb3" and options.obs == "camera":
        raise InputError("curiosity from pictures needs network=small or network=paper")
    if recipe.forward_bias and not options.kind.plans:
        raise InputError("puppo has no forward action for forward_bias to act on")
    return recipe


def _refusal_of_privilege(options: Options, recipe: Recipe) -> str | None:
    """What privileged training needs, and this agent lacks."""
    needs = {
        "obs=camera": options.obs == "camera",
        "algo=ppo": recipe.algo == "ppo",
        "curiosity=0": not recipe.curiosity,
        "one of our networks": recipe.network != "sb3"
        and "policy_kwargs" not in recipe.algo_kwargs,
    }
    return next((need for need, met in needs.items() if not met), None)


def _check_help(options: Options, recipe: Recipe) -> None:
    if recipe.is_privileged and (need := _refusal_of_privilege(options, recipe)):
        raise InputError(f"auxiliary and privileged_critic need {need}")
    if recipe.auxiliary and recipe.network != "locator":
        raise InputError("auxiliary teaches the encoder of network=locator")
    if recipe.network == "locator" and options.obs != "camera":
        raise InputError("network=locator needs obs=camera")


def _check_off_policy(options: Options, recipe: Recipe) -> None:
    if options.actions == "discrete":
        raise InputError(f"algo={recipe.algo} needs continuous actions")
    if recipe.network == "paper":
        raise InputError("network=paper has no layer in which a critic could weigh an action")
    if recipe.gradient_steps < 1:
        raise InputError("replay_ratio × envs × rollout should come to a gradient step or more")
    if options.obs == "camera" and recipe.algo == "crossq":
        raise InputError("algo=crossq takes no pictures")
    if options.obs == "camera" and not options.kind.plans and recipe.return_steps > 1:
        raise InputError("return_steps must be 1 for a picture and a body's senses together")


def unused_keys(options: Options, recipe: Recipe, off_policy: bool) -> dict[str, str]:
    """The keys that would change nothing, each with the reason."""
    foreign = _ON_POLICY_ONLY if off_policy else _OFF_POLICY_ONLY
    unused = dict.fromkeys(
        (*foreign, *_NOT_TAKEN.get(recipe.algo, ())), f"algo={recipe.algo} has no such setting"
    )
    noise = () if off_policy else ("log_std",)
    if "policy_kwargs" in recipe.algo_kwargs:
        replaced = "algo_kwargs.policy_kwargs describes the whole network"
        unused |= dict.fromkeys(("network", "hidden", *noise), replaced)
    if options.actions == "discrete":
        unused |= dict.fromkeys(noise, "discrete actions have no such noise")
    if recipe.anneal:
        unused["decay_steps"] = "anneal=true sets the learning rate"
    if not recipe.curiosity:
        unused["curiosity_gamma"] = "curiosity is 0"
    if options.obs == "camera" and options.kind.plans and "task" not in options.own_code:
        unused["normalize_obs"] = "pictures are not normalised"
    if "normalize_obs" in unused or not recipe.normalize_obs:
        unused["mask"] = "it is part of normalising the observations"
    if not recipe.normalize_reward and ("normalize_obs" in unused or not recipe.normalize_obs):
        unused["normalize_epsilon"] = "nothing is normalised"
    return unused
