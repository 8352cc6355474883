"""Gymnasium wrappers that give the baselines' action repeat (`hold`) and observation `mask`.

For a single environment, the action repeat is Gymnasium's own `RepeatAction`.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from gymnasium import Env, Space, spaces
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.wrappers import TransformObservation, vector

from dogbench.arrays import Flags, Observation
from dogbench.masks import check_mask, masked
from dogbench.settings import InputError
from dogbench.vector_env import BatchStep, DogVectorEnv


class MaskObservation(TransformObservation[Observation, Any, Observation]):
    """A wrapper that turns the values that `mask` names into 0, so the others keep their places."""

    def __init__(self, env: Env[Observation, Any], mask: str) -> None:
        RecordConstructorArgs.__init__(self, mask=mask)
        if isinstance(env, VectorEnv):
            raise InputError("MaskObservation is for one environment; use VectorMaskObservation")
        self.masked = _flags(mask, env.get_wrapper_attr("observation_names"), env.observation_space)
        super().__init__(env, partial(zeroed, self.masked), env.observation_space)


class VectorMaskObservation(vector.TransformObservation):
    """`MaskObservation` for a native batch."""

    def __init__(self, env: VectorEnv[Any, Any, Any], mask: str) -> None:
        names = _native(env.unwrapped).observation_names
        super().__init__(env, partial(zeroed, _flags(mask, names, env.single_observation_space)))


class VectorRepeatAction(VectorWrapper):
    """A wrapper that repeats each action of a native batch, and sums the rewards and their terms.

    A dog whose episode ends waits for the others, so no action spills into its next episode.
    """

    def __init__(self, env: VectorEnv[Any, Any, Any], num_repeats: int) -> None:
        if not isinstance(num_repeats, int | np.integer) or num_repeats < 1:
            raise InputError(f"num_repeats is a whole number over 0, not {num_repeats!r}")
        self._batch, self.num_repeats = _native(env), num_repeats
        super().__init__(env)
        self.autoreset_mode = self._batch.autoreset_mode  # TorchRL reads it from the outside

    def step(self, actions: Any) -> BatchStep:
        return self._batch.step_repeatedly(actions, self.num_repeats)


def _native(env: object) -> DogVectorEnv:
    if not isinstance(env, DogVectorEnv):
        raise InputError(
            f"this wrapper goes directly round a native batch, not round a {type(env).__name__}; "
            "in a sync or async batch, wrap each environment with make_vec's wrappers="
        )
    return env


def _flags(mask: str, names: Sequence[str], space: Space[Any]) -> Flags:
    """Flag the values of this observation space that a mask hides."""
    check_mask(mask, names)
    values = space["body"] if isinstance(space, spaces.Dict) else space
    if values.shape != (len(names),):
        raise InputError(f"a mask needs the {len(names)} named values, not the space {space}")
    return np.array(masked(mask, names))


def zeroed(hidden: Flags, observation: Observation) -> Observation:
    """Return one observation, or a batch of them, with its hidden values at 0."""
    if isinstance(observation, dict):
        return observation | {"body": zeroed(hidden, observation["body"])}
    return np.where(hidden, 0, observation)
