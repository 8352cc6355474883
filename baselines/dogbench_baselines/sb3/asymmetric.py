"""PPO for a camera dog, with an asymmetric critic and an auxiliary loss for its encoder."""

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

_LOCATOR_RATE = 0.02
"""The learning rate of the auxiliary loss."""
_LOCATOR_BATCH = 64
"""The images in a minibatch of the auxiliary loss. A rollout's are much alike, so few will do."""
_LOCATOR_STEPS = 4
"""The gradient steps on the auxiliary loss in each update."""
_IMAGE_FEATURES = "image_features"
"""The key under which the rollout buffer holds images that are already encoded."""


class _Heads(MlpExtractor):
    """The actor's MLP, which reads the first `own` features, and the critic's, which reads all."""

    def __init__(self, own: int, extra: int, *settings: Any) -> None:
        super().__init__(own, *settings)
        wider, self._own = MlpExtractor(own + extra, *settings), own
        self.value_net, self.latent_dim_vf = wider.value_net, wider.latent_dim_vf

    def forward_actor(self, features: Tensor) -> Tensor:
        return super().forward_actor(features[:, : self._own])


class AsymmetricPolicy(ActorCriticPolicy):
    """A policy whose critic may read the true state, while its actor reads only the dog's own."""

    def __init__(self, *args: Any, privileged_critic: bool, **kwargs: Any) -> None:
        self.privileged_critic = privileged_critic
        super().__init__(*args, **kwargs)

    def _build_mlp_extractor(self) -> None:
        space: Any = self.observation_space
        extra = space[STATE].shape[0] * self.privileged_critic
        settings = self.net_arch, self.activation_fn, self.device
        self.mlp_extractor = _Heads(self.features_dim, extra, *settings)

    def extract_features(self, obs: Any, features_extractor: Any = None) -> Tensor:
        if _IMAGE_FEATURES in obs:
            features = torch.cat([obs[key] for key in (_IMAGE_FEATURES, "body") if key in obs], 1)
        else:
            features = self.features_extractor(obs)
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
    """PPO on privileged observations. With `auxiliary`, labels alone train the image encoder."""

    policy_aliases: ClassVar[dict[str, type[BasePolicy]]] = {"MultiInputPolicy": AsymmetricPolicy}

    def __init__(self, *args: Any, auxiliary: bool, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.auxiliary = auxiliary
        self._encoder.requires_grad_(not auxiliary)  # PPO's gradient is the noisier
        self.locator_optimizer = Adam(self._encoder.parameters(), _LOCATOR_RATE)

    def train(self) -> None:
        if not self.auxiliary:
            super().train()
            return
        # PPO leaves the locator as it is, so each image is encoded once for all the epochs.
        seen: Any = self.rollout_buffer.observations
        images, labels = seen.pop("image"), seen[LABELS]
        with torch.no_grad():
            features = [self._encoder(self._tensor(each)).cpu() for each in images]
        seen[_IMAGE_FEATURES] = np.stack(features)
        super().train()
        self._train_locator(images, labels)

    def _train_locator(self, images: Pixels, labels: Floats) -> None:
        """Minimise the auxiliary loss on a rollout's images, which are indexed by step and dog."""
        self._encoder.requires_grad_(True)
        for _ in range(_LOCATOR_STEPS):
            some = tuple(torch.randint(size, (_LOCATOR_BATCH,)) for size in labels.shape[:2])
            logits = self._encoder.box_logits(self._tensor(images[some]))
            loss = functional.cross_entropy(logits, self._tensor(labels[some]))
            loss.backward()
            self.locator_optimizer.step()
            self.locator_optimizer.zero_grad()
            self.logger.record_mean("train/auxiliary_loss", loss.item())
        self._encoder.requires_grad_(False)

    @property
    def _encoder(self) -> Any:
        return self.policy.features_extractor.eye

    def _tensor(self, array: Pixels | Floats) -> Tensor:
        return torch.as_tensor(array, device=self.device)
