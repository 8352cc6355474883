"""PPO with an intrinsic curiosity module (ICM), whose reward has its own value head and γ.

The ICM is from Pathak, Agrawal, Efros and Darrell, "Curiosity-driven Exploration by
Self-supervised Prediction", 2017.
"""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
import torch
from gymnasium import Space, spaces
from stable_baselines3 import PPO
from stable_baselines3.common.policies import ActorCriticPolicy, BasePolicy
from stable_baselines3.common.preprocessing import preprocess_obs
from stable_baselines3.common.utils import obs_as_tensor
from torch import Tensor, nn
from torch.nn import functional

from dogbench.arrays import Flags, Floats, which
from dogbench_baselines.sb3.adam import Adam
from dogbench_baselines.sb3.encoders import Encoder

_ENCODING = 128
"""The number of features in the ICM's encoding of an observation."""
_HIDDEN = 256
"""The width of the hidden layer in its forward and inverse models."""
_LEARNING_RATE = 3e-4


def advantages(
    rewards: Floats, values: Floats, next_values: Floats, ended: Flags, gamma: float, lam: float
) -> Floats:
    """Compute GAE over (time, dogs) arrays. No credit passes back across an episode's end."""
    result = rewards + gamma * next_values - values
    for time in reversed(range(len(result) - 1)):
        result[time] += gamma * lam * result[time + 1] * ~ended[time]
    return result


class Icm(nn.Module):
    """The intrinsic curiosity module: an encoder, a forward model and an inverse model."""

    def __init__(
        self, observation_space: Space[Any], action_space: Space[Any], network: str
    ) -> None:
        super().__init__()
        self._actions = action_space
        encoder = Encoder(observation_space, network, _ENCODING)
        size, choices = encoder.features_dim, spaces.flatdim(action_space)
        self.encoder: nn.Module = encoder
        if network != "paper":  # the small encoder passes vectors through as they are
            self.encoder = nn.Sequential(encoder, nn.Linear(size, _ENCODING), nn.SiLU())
            size = _ENCODING
        self.inverse_model = _head(2 * size, choices)
        self.forward_model = _head(size + choices, size)

    def forward(self, before: Any, actions: Tensor, after: Any) -> tuple[Tensor, Tensor]:
        """Return each transition's forward loss, which is ½‖error‖², and its inverse loss."""
        start, end = self.encoder(before), self.encoder(after)
        guess = self.inverse_model(torch.cat([start, end], dim=1))
        if isinstance(self._actions, spaces.MultiDiscrete):
            taken: Any = preprocess_obs(actions, self._actions)
            branches = guess.split(self._actions.nvec.tolist(), dim=1)
            log_odds = torch.cat([functional.log_softmax(b, dim=1) for b in branches], dim=1)
            inverse_loss = -(log_odds * taken).sum(dim=1)
        else:
            taken = actions.clamp(-1, 1)
            inverse_loss = (guess - taken).square().sum(dim=1)
        prediction = self.forward_model(torch.cat([start, taken], dim=1))
        return (prediction - end).square().sum(dim=1) / 2, inverse_loss

    def loss(self, before: Any, actions: Tensor, after: Any) -> Tensor:
        surprise, inverse_loss = self.forward(before, actions, after)
        return 10 * (0.2 * surprise.mean() + 0.8 * inverse_loss.mean())


def _head(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, _HIDDEN), nn.SiLU(), nn.Linear(_HIDDEN, outputs))


class CuriousPolicy(ActorCriticPolicy):
    """A policy with a second value head. `evaluate_actions` returns both, so PPO fits both."""

    def _build(self, lr_schedule: Any) -> None:
        super()._build(lr_schedule)
        self.curiosity_value_net = nn.Linear(self.mlp_extractor.latent_dim_vf, 1)
        self.init_weights(self.curiosity_value_net)
        self.optimizer.add_param_group({"params": list(self.curiosity_value_net.parameters())})

    def curiosity_values(self, observation: Any) -> Tensor:
        features: Any = self.extract_features(observation)
        values: Tensor = self.curiosity_value_net(self.mlp_extractor.forward_critic(features))
        return values[:, 0]

    def evaluate_actions(self, obs: Any, actions: Tensor) -> tuple[Tensor, Tensor, Tensor | None]:
        actor, critic = self.mlp_extractor(self.extract_features(obs))
        distribution = self._get_action_dist_from_latent(actor)
        values = torch.cat([self.value_net(critic), self.curiosity_value_net(critic)], dim=1)
        return values, distribution.log_prob(actions), distribution.entropy()


class CuriousPPO(PPO):
    policy: CuriousPolicy
    policy_aliases: ClassVar[dict[str, type[BasePolicy]]] = dict.fromkeys(
        PPO.policy_aliases, CuriousPolicy
    )

    def __init__(self, *args: Any, curiosity: float, curiosity_gamma: float, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.curiosity, self.curiosity_gamma = curiosity, curiosity_gamma
        network = self.policy_kwargs.get("features_extractor_kwargs", {}).get("network", "small")
        self.icm = Icm(self.observation_space, self.action_space, network).to(self.device)
        self.icm_optimizer = Adam(self.icm.parameters(), _LEARNING_RATE)
        self._terminal_observations: dict[int, Any] = {}
        """The terminal observations of this rollout, which SB3's buffer does not keep."""

    def _update_info_buffer(self, infos: list[dict[str, Any]], dones: Any = None) -> None:
        super()._update_info_buffer(infos, dones)
        for env_id in which(dones):
            index = self.rollout_buffer.pos * self.n_envs + env_id
            self._terminal_observations[index] = infos[env_id]["terminal_observation"]

    def train(self) -> None:
        self.add_curiosity_stream()
        for _ in range(self.n_epochs):
            for batch in self._batches(np.random.permutation(self.n_steps * self.n_envs)):  # noqa: NPY002
                self.icm_optimizer.zero_grad()
                self.icm.loss(*batch).backward()
                self.icm_optimizer.step()
        self._terminal_observations = {}
        super().train()

    @torch.no_grad()
    def add_curiosity_stream(self) -> None:
        """Give the buffer both streams' values and returns, and the mean of their advantages."""
        value = self.policy.curiosity_values
        shape, count = (self.n_steps, self.n_envs), self.n_steps * self.n_envs
        # Filled in place: a small result kept from each batch fragments the heap by gigabytes.
        rows = torch.empty(3, count)
        parts = zip(rows.split(self.batch_size, 1), self._batches(np.arange(count)), strict=True)
        for part, (before, actions, after) in parts:
            part[:] = torch.stack(
                [self.icm(before, actions, after)[0], value(before), value(after)]
            )
        surprise, values, next_values = rows.numpy().reshape(3, *shape)
        ended = np.zeros(shape, bool)
        ended.flat[list(self._terminal_observations)] = True
        # Curiosity's value goes on past every ending; else the dog would learn to put them off.
        rewards = np.clip(self.curiosity * surprise, 0, 1)
        gains = advantages(
            rewards, values, next_values, ended, self.curiosity_gamma, self.gae_lambda
        )
        buffer = self.rollout_buffer
        buffer.advantages = (buffer.advantages + gains) / 2
        buffer.values = np.stack([buffer.values, values], axis=-1)
        buffer.returns = np.stack([buffer.returns, values + gains], axis=-1)

    def _batches(self, order: Any) -> Iterator[tuple[Any, Tensor, Any]]:
        """Yield minibatches of the rollout's transitions, numbered by time and then by dog."""
        buffer = self.rollout_buffer
        for start in range(0, len(order), self.batch_size):
            indices = order[start : start + self.batch_size]
            times, env_ids = np.divmod(indices, self.n_envs)
            if isinstance(buffer.observations, dict):
                pairs = {
                    key: self._before_and_after(times, env_ids, key) for key in buffer.observations
                }
                before, after = ({key: pair[i] for key, pair in pairs.items()} for i in (0, 1))
            else:
                before, after = self._before_and_after(times, env_ids, ...)
            actions = buffer.to_torch(buffer.actions[times, env_ids]).float()
            yield obs_as_tensor(before, self.device), actions, obs_as_tensor(after, self.device)

    def _before_and_after(self, times: Any, env_ids: Any, key: Any) -> tuple[Any, Any]:
        """Return one part of the observations before and after these transitions."""
        latest: Any = self._last_obs
        seen = self.rollout_buffer.observations[key]
        after = seen[np.minimum(times + 1, self.n_steps - 1), env_ids]
        at_end = times == self.n_steps - 1
        after[at_end] = latest[key][env_ids[at_end]]
        indices = times * self.n_envs + env_ids
        for place in np.flatnonzero(np.isin(indices, list(self._terminal_observations))):
            after[place] = self._terminal_observations[indices[place]][key]
        return seen[times, env_ids], after
