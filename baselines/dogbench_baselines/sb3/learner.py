"""One agent learning on one seed, an update at a time, with a state that can be saved whole."""

import math
import random
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.logger import KVWriter, Logger
from stable_baselines3.common.off_policy_algorithm import OffPolicyAlgorithm
from stable_baselines3.common.running_mean_std import RunningMeanStd
from stable_baselines3.common.vec_env import VecEnv, VecNormalize, VecTransposeImage

from dogbench.arrays import Flags, Floats
from dogbench.bodies.gait import Gait
from dogbench.bodies.mlp import ACTOR_SHARE, OBSERVATION_CLIP
from dogbench.bodies.planner import PlannerBody
from dogbench.mirror import Mirror
from dogbench.options import Options
from dogbench.settings import InputError
from dogbench.symmetry import Symmetry, symmetry_of
from dogbench_baselines.policies.files import PolicyMetadata, StoredPolicy
from dogbench_baselines.recipes.schema import Recipe
from dogbench_baselines.sb3 import algorithms, checkpoint
from dogbench_baselines.sb3.encoders import learn_background
from dogbench_baselines.sb3.symmetric import make_symmetric
from dogbench_baselines.sb3.torch_policy import Policy, network_source, tensors_of
from dogbench_baselines.training import curriculum
from dogbench_baselines.training.diagnostics import Diagnostics
from dogbench_baselines.training.privileged import STATE, STATE_MIRROR
from dogbench_baselines.vec_env import DogVecEnv

_NOT_STATE = ("start_time", "policy_kwargs", "verbose", "tensorboard_log")
"""The attributes of an algorithm that a checkpoint leaves out."""
_MOST_DECAY = 10
"""The largest factor by which `decay_steps` lowers the learning rate, so a slow seed can learn."""


class DivergedError(InputError):
    def __init__(self, step: int) -> None:
        super().__init__(
            f"the training diverged at step {step}: its numbers are no longer finite; "
            "try a lower learning_rate"
        )


class _DiagnosticsWriter(KVWriter):
    """An output of SB3's logger that passes each value on to the diagnostics."""

    def __init__(self, diagnostics: Diagnostics) -> None:
        self._diagnostics = diagnostics

    def write(self, key_values: dict[str, Any], key_excluded: object, step: int = 0) -> None:
        for name, value in key_values.items():
            if name != "train/n_updates":
                self._diagnostics.log(name, value)


class _SymmetricStatistics(RunningMeanStd):
    """Running statistics to which each sample adds half of itself and half of its mirror image."""

    __slots__ = ("_mirror",)  # which keeps it out of `vars`, and so out of checkpoints

    def __init__(self, mirror: Mirror) -> None:
        super().__init__(shape=(len(mirror),))
        self._mirror = mirror

    def update(self, arr: Floats) -> None:
        # Each sum is of a value and its image, so both sides round alike.
        image = self._mirror(arr)
        mean = (arr + image).mean(axis=0) / 2
        variance = (np.square(arr - mean) + np.square(image - mean)).mean(axis=0) / 2
        self.update_from_moments(mean, variance, len(arr))


class _Normaliser(VecNormalize):
    """A `VecNormalize` that also turns the masked values of an observation into 0."""

    def __init__(
        self, env: VecEnv, masked: Flags, symmetry: Symmetry | None, **settings: Any
    ) -> None:
        super().__init__(env, **settings)
        self.masked = masked
        if symmetry and self.norm_obs:
            own = _SymmetricStatistics(symmetry.observation)
            each = {"body": own, STATE: _SymmetricStatistics(STATE_MIRROR)}
            keys = self.norm_obs_keys
            statistics: Any = {key: each[key] for key in keys} if keys else own
            self.obs_rms = statistics

    def std(self, statistics: RunningMeanStd) -> Floats:
        """Return the standard deviations. A masked value's is infinite, in a stored policy too."""
        own = statistics is self.statistics().get("obs")
        return np.where(
            self.masked if own else False, np.inf, np.sqrt(statistics.var + self.epsilon)
        )

    def statistics(self) -> dict[str, RunningMeanStd]:
        """Return all the running statistics. Those of the dog's own vector are under "obs"."""
        found = {"return": self.ret_rms}
        if self.norm_obs:
            each = self.obs_rms if isinstance(self.obs_rms, dict) else {"body": self.obs_rms}
            found |= {"obs" if key == "body" else key: value for key, value in each.items()}
        return found

    def _normalize_obs(self, obs: Floats, obs_rms: RunningMeanStd) -> Floats:
        return ((obs - obs_rms.mean) / self.std(obs_rms)).clip(-self.clip_obs, self.clip_obs)


class Learner:
    """An SB3 algorithm with its environments and its normalisation.

    It seeds the process's global random generators, which SB3 draws from, so use one at a time.
    """

    def __init__(self, options: Options, recipe: Recipe, seed: int, budget: int) -> None:
        self.options, self.recipe, self._budget = options, recipe, budget
        self.steps = 0
        self.env = DogVecEnv(options, recipe.envs, recipe.hold, privileged=recipe.is_privileged)
        self.episode_stats, world = self.env.episode_stats, self.env.world
        self._advance_curriculum()
        symmetry = symmetry_of(world) if recipe.symmetry else None
        camera, space = options.obs == "camera", world.observation_space
        keys = (
            [key for key in space if key in ("body", STATE)]
            if isinstance(space, spaces.Dict)
            else None
        )
        # Beneath the normaliser, whose raw observations are what a replay buffer stores.
        raw = VecTransposeImage(self.env) if camera else self.env
        self._normaliser = _Normaliser(
            raw,
            np.array(recipe.masked(world.observation_names)),
            symmetry,
            norm_obs=recipe.normalize_obs and bool(world.observation_names or keys),
            norm_obs_keys=keys,
            norm_reward=recipe.normalize_reward,
            clip_obs=OBSERVATION_CLIP,
            gamma=recipe.gamma,
            epsilon=recipe.normalize_epsilon,
        )
        normalises = recipe.normalize_obs or recipe.normalize_reward
        env: VecEnv = self._normaliser if normalises else raw

        device = "auto" if camera else "cpu"  # a GPU only slows a small dense network
        self.model: Any = algorithms.build_model(
            recipe, env, learning_rate=self._learning_rate, seed=seed, device=device
        )
        networks = [part for part in vars(self.model).values() if isinstance(part, torch.nn.Module)]
        make_symmetric(symmetry, *networks)
        vars(self.model)["_update_current_progress_remaining"] = self._update_progress
        self.model.set_logger(Logger(None, [_DiagnosticsWriter(self.episode_stats.diagnostics)]))
        self.model._setup_learn(0)  # resets the dogs
        for network in networks:
            learn_background(network, self.model._last_obs)
        if recipe.forward_bias and not isinstance(self.model, OffPolicyAlgorithm):
            self._add_forward_bias()
        self._acting = self.model.policy
        """The network that is evaluated and stored: the learning one, or its running average."""
        if recipe.averaging:
            self._acting = algorithms.build_network(
                recipe, world.observation_space, world.action_space
            ).to(self.model.device)
            make_symmetric(symmetry, self._acting)
            self._acting.load_state_dict(self.model.policy.state_dict())
        self._metadata = PolicyMetadata(
            options=options,
            recipe=recipe,
            body_fingerprint=world.body.model.fingerprint(),
            observation_names=list(world.observation_names),
            symmetry=symmetry,
            network_from=network_source(self.model.policy, recipe, world),
        )

    @property
    def decisions(self) -> int:
        return int(self.model.num_timesteps)

    def start_from(self, policy: StoredPolicy, steps: int) -> None:
        """Take over a policy's weights and normalisation, so as to act exactly as it does.

        The normalisation counts as the statistics of `steps` steps of training.
        """
        for network in (self.model.policy, self._acting):
            for name, tensor in tensors_of(network).items():
                if name != "log_std":  # the recipe says how much to explore
                    tensor.copy_(torch.from_numpy(policy.weights[name]))
        if statistics := self._normaliser.statistics().get("obs"):
            statistics.mean[:] = policy.mean
            # The normaliser adds its epsilon back, so the std is the policy's whatever that is.
            statistics.var[:] = np.nan_to_num(policy.std**2, posinf=1) - self._normaliser.epsilon
            statistics.count = (steps or 1) / policy.hold
            self.model._last_obs = self._normaliser.normalize_obs(self.model._last_original_obs)

    def update(self) -> None:
        """Collect one rollout and learn from it."""
        self._advance_curriculum()
        try:
            self.model.learn(1, reset_num_timesteps=False, log_interval=None)
        finally:  # whatever else has failed, this would be the cause
            self.steps = self.decisions * self.recipe.hold
            if not all(weights.sum().isfinite() for weights in self.model.policy.parameters()):
                raise DivergedError(self.steps)
        self.model.logger.dump()
        if self.recipe.averaging:
            self._update_average()

    def policy(self, **cost: float) -> Policy:
        """Return the current policy, with `cost` in its metadata. Use it before the next update."""
        mean: Floats = np.zeros(0)
        std = mean
        if statistics := self._normaliser.statistics().get("obs"):
            mean, std = statistics.mean.copy(), self._normaliser.std(statistics)
        return Policy(self._metadata.model_copy(update=cost), self._acting, mean, std, self.gait)

    @property
    def gait(self) -> Gait | None:
        body = self.env.world.body
        return body.gait if isinstance(body, PlannerBody) else None

    def snapshot(self) -> dict[str, Any]:
        # SB3 lists the batch norm buffers again, but they are saved with their network.
        views = [name for name in vars(self.model) if "batch_norm_stats" in name]
        return {
            "steps": self.steps,
            "model": checkpoint.capture(self.model, skip=(*_NOT_STATE, *views)),
            **{name: optimizer.state_dict() for name, optimizer in self._optimizers().items()},
            "warmup_rng": self.model.action_space.np_random.bit_generator.state,
            "average": self._acting.state_dict() if self.recipe.averaging else None,
            "statistics": {
                name: vars(value) for name, value in self._normaliser.statistics().items()
            },
            "discounted_returns": self._normaliser.returns,
            "env": self.env.snapshot(),
            "python_rng": random.getstate(),
            "numpy_rng": np.random.get_state(),  # noqa: NPY002
            "torch_rng": torch.get_rng_state(),
            "cuda_rng": torch.cuda.get_rng_state() if self.model.device.type == "cuda" else None,
        }

    def restore(self, snapshot: dict[str, Any]) -> None:
        self.steps = snapshot["steps"]
        checkpoint.reinstate(self.model, snapshot["model"])
        for name, optimizer in self._optimizers().items():
            optimizer.load_state_dict(snapshot[name])
        if isinstance(self.model, OffPolicyAlgorithm):
            self.model.action_space.np_random.bit_generator.state = snapshot["warmup_rng"]
        if self.recipe.averaging:
            self._acting.load_state_dict(snapshot["average"])
        for name, statistics in self._normaliser.statistics().items():
            vars(statistics).update(snapshot["statistics"][name])
        self._normaliser.returns = snapshot["discounted_returns"]
        self.env.restore(snapshot["env"])
        random.setstate(snapshot["python_rng"])
        np.random.set_state(snapshot["numpy_rng"])  # noqa: NPY002
        torch.set_rng_state(snapshot["torch_rng"])
        if snapshot["cuda_rng"] is not None and self.model.device.type == "cuda":
            torch.cuda.set_rng_state(snapshot["cuda_rng"])

    def close(self) -> None:
        self.env.close()

    def _advance_curriculum(self) -> None:
        if self.recipe.curriculum:
            level, task = self.steps / self.recipe.curriculum, self.env.world.task
            self.env.episode_parameters = curriculum.parameters_at(task, level) if level < 1 else {}

    def _learning_rate(self, _: float) -> float:
        """Return the rate as of the start of the update, so that the last update still learns."""
        rate, halved_at = self.recipe.learning_rate, self.recipe.decay_steps
        if self.recipe.anneal:
            return rate * (1 - self.steps / self._budget)
        return rate / min(1 + (self.steps / halved_at) ** 2, _MOST_DECAY) if halved_at else rate

    def _update_progress(self, num_timesteps: int, total_timesteps: int) -> None:
        """Set the progress that SB3's schedules read, which would otherwise span one update."""
        self.model._total_timesteps = budget = math.ceil(self._budget / self.recipe.hold)
        self.model._current_progress_remaining = max(1 - num_timesteps / budget, 0.0)

    @torch.no_grad()
    def _update_average(self) -> None:
        """Update the Polyak average, which spans about the last `averaging` of the steps so far."""
        weight = min(self.recipe.steps_per_update / (self.recipe.averaging * self.steps), 1.0)
        learning = self.model.policy
        for mean, latest in zip(self._acting.parameters(), learning.parameters(), strict=True):
            mean.lerp_(latest, weight)
        for kept, current in zip(self._acting.buffers(), learning.buffers(), strict=True):
            kept.copy_(kept.lerp(current, weight) if kept.is_floating_point() else current)

    def _optimizers(self) -> dict[str, torch.optim.Optimizer]:
        """Find the optimisers, which SB3 keeps on the policy, or on its actor and its critic."""
        return {
            f"{name}.optimizer".lstrip("."): part.optimizer
            for name, part in self.model.policy.named_modules()
            if getattr(part, "optimizer", None)
        }

    @torch.no_grad()
    def _add_forward_bias(self) -> None:
        """Start the policy with the forward bias of the paper's §5.3, in its last layer."""
        bias = self.model.policy.action_net.bias
        if self.options.actions == "discrete":  # from backward to run, each e^bias times likelier
            bias[:5] = self.recipe.forward_bias * torch.arange(-2.0, 3.0)
        else:
            bias[0] = self.recipe.forward_bias
        if self.recipe.symmetry:  # both passes add it
            bias /= 2 * ACTOR_SHARE
