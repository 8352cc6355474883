"""The keys of a recipe. This needs no torch, so a study is checked before anything heavy loads."""

import math
from collections.abc import Sequence
from typing import Literal

from pydantic import Field, JsonValue, field_validator

from dogbench.masks import masked
from dogbench.settings import Settings, is_import_path, unknown
from dogbench_baselines.counts import StepsOrZero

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
MAX_UPDATE = 262_144
"""The most decisions in one update. With the camera, the limit is a quarter of this."""


class Recipe(Settings):
    """An agent's hyperparameters. `defaults.toml` replaces many of these defaults for each dog.

    docs/training.md explains each key.
    """

    recipe: Literal["default", "shared", "paper", "sb3"] = "default"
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
    hidden: int = Field(128, ge=0, le=4096)
    log_std: float = Field(-0.9, ge=-10, le=2)
    forward_bias: float = Field(0.0, ge=-1, le=1)
    normalize_obs: bool = True
    normalize_reward: bool = True
    normalize_epsilon: float = Field(1e-8, gt=0, le=1)
    mask: str = ""
    symmetry: bool = False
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
        """The budget if none is named, which annealing needs; None trains until convergence."""
        if self.recipe == "paper":
            return 10_000_000
        return 800_000 if self.anneal else None

    @property
    def is_privileged(self) -> bool:
        """Whether training is shown more than the dog observes."""
        return self.auxiliary or self.privileged_critic

    @property
    def help(self) -> list[str]:
        """The aids that training has and evaluation does not, in words."""
        kinds = {
            "labels of where the box is (auxiliary)": self.auxiliary,
            "a critic that sees the true state (privileged_critic)": self.privileged_critic,
            "easier episodes at first (curriculum)": self.curriculum,
        }
        return [kind for kind, given in kinds.items() if given]

    @property
    def steps_per_update(self) -> int:
        return self.envs * self.rollout * self.hold

    def masked(self, names: Sequence[str]) -> list[bool]:
        """Which of an observation's values the networks are not shown."""
        return masked(self.mask, names)

    @property
    def gradient_steps(self) -> int:
        """The number of gradient steps in each update of an off-policy algorithm."""
        return round(self.replay_ratio * self.envs * self.rollout)

    @field_validator("algo")
    @classmethod
    def _known_algorithm(cls, algo: str) -> str:
        if algo not in ALGORITHMS and not is_import_path(algo):
            raise unknown("algo", algo, [*ALGORITHMS, "or an import path, module:Class"])
        return algo

    @field_validator("mask")
    @classmethod
    def _none_is_empty(cls, mask: str) -> str:
        return "" if mask.strip().lower() == "none" else mask


def arguments_of(off_policy: bool) -> dict[str, str]:
    """The recipe's key for each argument that a constructor of this family may have."""
    return OFF_POLICY_ARGUMENTS if off_policy else ON_POLICY_ARGUMENTS
