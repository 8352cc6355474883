"""Make a network mirror-symmetric by construction: its actor equivariant, and its critic invariant.

Each stack of layers f becomes (f(x) + M f(M x)) / √2, or for a value the mean of f(x) and f(M x).
Hooks do that, by running a batch and its mirror image together, so the weights keep their names and
shapes. Hidden features have no mirror of their own, and are given one: their order is reversed.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from sb3_contrib.crossq import policies as crossq
from sb3_contrib.tqc import policies as tqc
from stable_baselines3.common.policies import ActorCriticPolicy, BaseModel, ContinuousCritic
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor, FlattenExtractor
from stable_baselines3.sac import policies as sac
from stable_baselines3.td3 import policies as td3
from torch import Tensor, nn

from dogbench.bodies.mlp import ACTOR_SHARE, CRITIC_SHARE
from dogbench.mirror import Mirror
from dogbench.settings import InputError
from dogbench.symmetry import Symmetry
from dogbench_baselines.sb3.asymmetric import AsymmetricPolicy
from dogbench_baselines.sb3.curiosity import CuriousPolicy
from dogbench_baselines.sb3.encoders import Encoder, ImageEncoder, Locator
from dogbench_baselines.sb3.numpy_policy import NumpyPolicy
from dogbench_baselines.training.privileged import STATE_MIRROR

_Reflect = Callable[[Tensor], Tensor]
_SQUASHED_ACTORS = (sac.Actor, tqc.Actor, crossq.Actor)
_CRITICS = (ContinuousCritic, tqc.Critic, crossq.CrossQCritic)
_OFF_POLICY = (sac.SACPolicy, td3.TD3Policy, tqc.TQCPolicy, crossq.CrossQPolicy)
_KNOWN = (ActorCriticPolicy, *_OFF_POLICY, *_SQUASHED_ACTORS, td3.Actor, *_CRITICS)
_PACKAGES = ("stable_baselines3.", "sb3_contrib.", "dogbench_baselines.")
"""The packages whose subclasses of the known networks compute what the hooks expect."""


def make_symmetric(symmetry: Symmetry | None, *networks: nn.Module) -> None:
    """Make untrained networks symmetric in place, or with None leave them as they are."""
    if symmetry is None:
        return
    for part in nn.ModuleList(networks).modules():  # which lists a shared part once
        if isinstance(part, BaseModel):
            _check_known(part)
        if isinstance(part, ImageEncoder):
            part.is_symmetric = True
            _double(part.layers, _reversed)
            _fold(part.layers, _reversed, ACTOR_SHARE)
        elif isinstance(part, Encoder) and isinstance(part.vector, nn.Sequential):
            _double(part.vector, _reflection(symmetry.observation))
            _fold(part.vector, _reversed, ACTOR_SHARE)
        elif isinstance(part, ActorCriticPolicy):
            _actor_critic(part, symmetry)
        elif isinstance(part, _SQUASHED_ACTORS):
            _double(part.latent_pi, _reflection(_mirror_of_features(part, symmetry)))
            _fold(part.mu, _reflection(symmetry.action), ACTOR_SHARE)
            _fold(part.get_submodule("log_std"), _reflection(abs(symmetry.action)), 1 / 2)
        elif isinstance(part, td3.Actor):
            _double(part.mu, _reflection(_mirror_of_features(part, symmetry)))
            _fold(part.mu[-2], _reflection(symmetry.action), ACTOR_SHARE)  # before its tanh
        elif isinstance(part, _CRITICS):
            for q_network in part.q_networks:
                inputs = _mirror_of_features(part, symmetry) + symmetry.action
                _double(q_network, _reflection(inputs))
                _fold(q_network, _unchanged, CRITIC_SHARE)


def _check_known(part: BaseModel) -> None:
    """Refuse a network that an algorithm of the user's has changed beyond what the hooks cover."""
    is_stock = isinstance(part, _KNOWN) and type(part).__module__.startswith(_PACKAGES)
    unsupported = {
        type(part).__name__: not is_stock,
        "use_sde": getattr(part, "use_sde", False),
        "a critic without an LSTM of its own": getattr(part, "lstm_critic", True) is None,
    }
    for child in part.children():
        if isinstance(child, BaseFeaturesExtractor):
            unsupported[type(child).__name__] = type(child) not in (FlattenExtractor, Encoder)
    for name, is_used in unsupported.items():
        if is_used:
            raise InputError(f"symmetry does not work with {name}")


def _actor_critic(policy: ActorCriticPolicy, symmetry: Symmetry) -> None:
    inputs = _mirror_of_features(policy, symmetry)
    if isinstance(policy, RecurrentActorCriticPolicy):
        for lstm in (policy.lstm_actor, policy.lstm_critic):
            _tie_lstm(lstm, inputs)
        inputs = _reversal(policy.lstm_output_dim)
    _double(policy.mlp_extractor.policy_net, _reflection(inputs))
    _fold(policy.action_net, _reflection(symmetry.action), ACTOR_SHARE)
    if isinstance(policy, AsymmetricPolicy) and policy.privileged_critic:
        inputs += STATE_MIRROR
    _double(policy.mlp_extractor.value_net, _reflection(inputs))
    _fold(policy.value_net, _unchanged, CRITIC_SHARE)
    if isinstance(policy, CuriousPolicy):
        _fold(policy.curiosity_value_net, _unchanged, CRITIC_SHARE)
    if hasattr(policy, "log_std"):
        _tie(policy.log_std, _reflection(abs(symmetry.action)))
    if isinstance(policy, NumpyPolicy):
        policy.symmetry = symmetry


def _mirror_of_features(network: BaseModel, symmetry: Symmetry) -> Mirror:
    """Return the mirror of what a network's features extractor gives, once that is symmetric."""
    encoder = network.features_extractor
    if not isinstance(encoder, Encoder):
        return symmetry.observation
    of_image = _reversal(encoder.eye.width if encoder.eye else 0)
    if isinstance(encoder.eye, Locator):
        of_image = Mirror.negating([False, True])  # in view, and how far to the left
    if isinstance(encoder.vector, nn.Sequential):
        return of_image + _reversal(encoder.features_dim - len(of_image))
    return of_image + symmetry.observation


def _double(first: nn.Module, reflect: _Reflect) -> None:
    """Give the first layers of a stack the mirror image of each batch as well."""
    first.register_forward_pre_hook(lambda _, given: torch.cat([given[0], reflect(given[0])]))


def _fold(last: nn.Module, reflect: _Reflect, share: float) -> None:
    """Combine what the last layer of a stack gives for a batch and for its mirror image."""

    def combined(_: nn.Module, given: object, outputs: Tensor) -> Tensor:
        own, of_image = outputs.reshape(2, -1, outputs.shape[1]).unbind()
        return (own + reflect(of_image)) * share

    last.register_forward_hook(combined)


def _tie(weights: Tensor, reflect: _Reflect) -> None:
    """Make weights equal to their own mirror image, and their gradient too, so they stay so."""

    def symmetric_part(values: Tensor) -> Tensor:
        return (values + reflect(values)) / 2

    weights.data.copy_(symmetric_part(weights.data))
    weights.register_hook(symmetric_part)


def _tie_lstm(lstm: Any, inputs: Mirror) -> None:
    """Make an LSTM equivariant through its weights, as its state has no room for a second pass."""
    of_inputs = _reflection(inputs)

    def of_gates(weights: Tensor) -> Tensor:
        return torch.cat([gate.flip(0) for gate in weights.chunk(4)])

    for name, weights in lstm.named_parameters():
        if name.startswith("bias"):
            _tie(weights, of_gates)
        elif name == "weight_ih_l0":
            _tie(weights, lambda values: of_gates(of_inputs(values)))
        else:
            _tie(weights, lambda values: of_gates(_reversed(values)))


def _reflection(mirror: Mirror) -> _Reflect:
    """Return a mirror as a function of tensors. One product is quicker than a gather and signs."""
    matrix = torch.from_numpy(mirror(np.eye(len(mirror), dtype=np.float32)))
    return lambda values: values @ matrix.to(values.device)


def _reversal(size: int) -> Mirror:
    return Mirror.permuting(range(size)[::-1])


def _reversed(values: Tensor) -> Tensor:
    """Reverse the last axis, which holds features, or a picture's columns."""
    return values.flip(-1)


def _unchanged(values: Tensor) -> Tensor:
    return values
