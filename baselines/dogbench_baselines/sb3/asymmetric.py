"""PPO for a camera dog, with help that its policy does not have once training is over."""

from typing import Any, ClassVar

import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.distributions import Distribution
from stable_baselines3.common.policies import ActorCriticPolicy, BasePolicy
from stable_baselines3.common.torch_layers import MlpExtractor
from torch import Tensor
from torch.nn import functional

from dogbench.arrays import Floats, Pixels
from dogbench_baselines.sb3.adam import Adam
from dogbench_baselines.training.privileged import LABELS, STATE

_LOCATOR_RATE, _LOCATOR_BATCH, _LOCATOR_STEPS = 0.02, 64, 4
"""The last is for each update. A rollout's pictures are much alike, so a few of them will do."""


class _Heads(MlpExtractor):
    """The critic reads all the features, and the actor only the first `own`."""

    def __init__(self, own: int, extra: int, *settings: Any) -> None:
        super().__init__(own, *settings)
        wider, self._own = MlpExtractor(own + extra, *settings), own
        self.value_net, self.latent_dim_vf = wider.value_net, wider.latent_dim_vf

    def forward_actor(self, features: Tensor) -> Tensor:
        return super().forward_actor(features[:, : self._own])


class AsymmetricPolicy(ActorCriticPolicy):
    """It learns from `privileged.training_space`, and acts on the dog's own observations."""

    def __init__(self, *args: Any, privileged_critic: bool, **kwargs: Any) -> None:
        self.privileged_critic = privileged_critic
        super().__init__(*args, **kwargs)

    def _build_mlp_extractor(self) -> None:
        space: Any = self.observation_space
        extra = space[STATE].shape[0] * self.privileged_critic
        settings = self.net_arch, self.activation_fn, self.device
        self.mlp_extractor = _Heads(self.features_dim, extra, *settings)

    def extract_features(self, obs: Any, features_extractor: Any = None) -> Tensor:
        features: Tensor = self.features_extractor(obs)
        return torch.cat([features, obs[STATE]], dim=1) if self.privileged_critic else features

    def get_distribution(self, obs: Any) -> Distribution:
        latent = self.mlp_extractor.forward_actor(self.features_extractor(obs))
        return self._get_action_dist_from_latent(latent)

    def predict_values(self, obs: Any) -> Tensor:
        values: Tensor = self.value_net(
            self.mlp_extractor.forward_critic(self.extract_features(obs))
        )
        return values


class AsymmetricPPO(PPO):
    policy_aliases: ClassVar[dict[str, type[BasePolicy]]] = {"MultiInputPolicy": AsymmetricPolicy}

    def __init__(self, *args: Any, auxiliary: bool, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.auxiliary = auxiliary
        self._eye.requires_grad_(not auxiliary)  # PPO's own gradient is far noisier than labels'
        self.locator_optimizer = Adam(self._eye.parameters(), _LOCATOR_RATE)

    def train(self) -> None:
        if not self.auxiliary:
            super().train()
            return
        # PPO leaves the locator as it is, so one look at each picture serves every epoch.
        seen: Any = self.rollout_buffer.observations
        pictures, labels = seen["image"], seen[LABELS]
        with torch.no_grad():
            seen["image"] = np.stack([self._eye(self._tensor(each)).cpu() for each in pictures])
        super().train()
        self._teach_locator(pictures, labels)

    def _teach_locator(self, pictures: Pixels, labels: Floats) -> None:
        """The first two axes of each are the rollout's steps and its dogs."""
        self._eye.requires_grad_(True)
        for _ in range(_LOCATOR_STEPS):
            some = tuple(torch.randint(size, (_LOCATOR_BATCH,)) for size in labels.shape[:2])
            logits = self._eye.box_logits(self._tensor(pictures[some]))
            loss = functional.cross_entropy(logits, self._tensor(labels[some]))
            loss.backward()
            self.locator_optimizer.step()
            self.locator_optimizer.zero_grad()
            self.logger.record_mean("train/auxiliary_loss", loss.item())
        self._eye.requires_grad_(False)

    @property
    def _eye(self) -> Any:
        return self.policy.features_extractor.eye

    def _tensor(self, array: Pixels | Floats) -> Tensor:
        return torch.as_tensor(array, device=self.device)
