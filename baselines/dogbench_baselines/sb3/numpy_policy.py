"""SB3's MLP policy, with the actions of its training rollouts sampled in NumPy.

On a batch of 16, nearly all of a torch forward pass is dispatch. The weights are torch's own, and
learning goes through torch as usual.
"""

import math
from functools import cached_property
from typing import Self

import numpy as np
import torch
from stable_baselines3.common.distributions import DiagGaussianDistribution
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import FlattenExtractor
from torch import Tensor, nn

from dogbench.arrays import Floats
from dogbench.bodies.mlp import ACTOR_SHARE, CRITIC_SHARE, Layers, run_layers, symmetric_layers
from dogbench.mirror import Mirror
from dogbench.symmetry import Symmetry

_OF_VALUE = Mirror.negating([False])
"""The mirror of a state's value, which it leaves as it is."""


class NumpyPolicy(ActorCriticPolicy):
    symmetry: Symmetry | None = None
    """The mirrors of a policy that has been made symmetric."""

    @cached_property
    def _arrays(self) -> tuple[Layers, Layers, Floats] | None:
        """The actor, the critic and log σ as arrays; None if `run_layers` cannot compute them."""
        if not (
            self.device.type == "cpu"
            and self.activation_fn is nn.SiLU
            and type(self.features_extractor) is FlattenExtractor
            and type(self.action_dist) is DiagGaussianDistribution
        ):
            return None
        actor = _views(self.mlp_extractor.policy_net, self.action_net)
        critic = _views(self.mlp_extractor.value_net, self.value_net)
        if symmetry := self.symmetry:
            actor = symmetric_layers(actor, symmetry.observation, symmetry.action, ACTOR_SHARE)
            critic = symmetric_layers(critic, symmetry.observation, _OF_VALUE, CRITIC_SHARE)
        return actor, critic, self.log_std.detach().numpy()

    def forward(self, obs: Tensor, deterministic: bool = False) -> tuple[Tensor, Tensor, Tensor]:
        if deterministic or torch.is_grad_enabled() or self._arrays is None:
            return super().forward(obs, deterministic)
        actor, critic, log_std = self._arrays
        inputs = obs.numpy()
        noise = np.random.standard_normal((len(inputs), len(log_std))).astype(np.float32)  # noqa: NPY002
        actions = run_layers(actor, inputs) + noise * np.exp(log_std)
        log_prob = (-0.5 * noise * noise - log_std - math.log(math.tau) / 2).sum(axis=1)
        values = run_layers(critic, inputs)
        return torch.from_numpy(actions), torch.from_numpy(values), torch.from_numpy(log_prob)

    def train(self, mode: bool = True) -> Self:
        """Drop the arrays around every update, since some are copies of the weights."""
        vars(self).pop("_arrays", None)
        return super().train(mode)


def _views(*parts: nn.Module) -> Layers:
    layers = [layer for part in parts for layer in part.modules() if isinstance(layer, nn.Linear)]
    return [(layer.weight.detach().numpy().T, layer.bias.detach().numpy()) for layer in layers]
