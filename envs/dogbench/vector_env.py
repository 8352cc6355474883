"""Many dogs as a natively batched Gymnasium vector environment."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.utils.seeding import np_random
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from dogbench.arrays import Flags, Floats, Observation, which
from dogbench.env import WorldAdapter, next_episode_seed
from dogbench.rendering.viewer import METADATA
from dogbench.settings import InputError
from dogbench.world import Episode


class DogVectorEnv(WorldAdapter, VectorEnv[Observation, Any, Any]):
    """A batch that acts like a `SyncVectorEnv`: a dog resets on the step after its episode ends."""

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        super().__init__(num_envs, render_mode, max_episode_steps, options)
        self.num_envs = num_envs
        self.single_action_space = self.world.action_space
        self.single_observation_space = self.world.observation_space
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self._rngs: dict[int, np.random.Generator] = {}
        self._ended = np.zeros(num_envs, bool)
        self._everyone = np.ones(num_envs, bool)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Observation, dict[str, Any]]:
        """Begin new episodes. Give a seed for each dog, or one: then dog i gets `seed + i`."""
        parameters = dict(options or {})
        mask = parameters.pop("reset_mask", self._everyone)
        if seed is None:
            seed = [None] * self.num_envs
        elif isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            seed = range(seed, seed + self.num_envs)
        if len(seed) != self.num_envs:
            raise InputError(f"{self.num_envs} dogs need {self.num_envs} seeds, not {len(seed)}")
        for env_id in which(np.asarray(mask)):
            if seed[env_id] is not None or env_id not in self._rngs:
                self._rngs[env_id] = np_random(seed[env_id])[0]
            self._restart(env_id, parameters)
        self._viewer.refresh()
        return self.world.observe(), self._with_masks(self.world.info())

    def step(self, actions: Any) -> tuple[Observation, Floats, Flags, Flags, dict[str, Any]]:
        if len(self._rngs) < self.num_envs:
            raise ResetNeeded("call reset() before step()")
        ended = which(self._ended)
        outcome = self.world.step(actions, ~self._ended if ended else None)
        for env_id in ended:
            self._restart(env_id, {})
        self._ended = outcome.terminated | outcome.truncated
        self._viewer.refresh()
        info = self._with_masks(
            self.world.info() | {"reward_terms": self._with_masks(dict(outcome.terms))}
        )
        return self.world.observe(), outcome.reward, outcome.terminated, outcome.truncated, info

    def render(self) -> Any:
        if self.render_mode == "rgb_array":
            return tuple(self._viewer.frame(env_id) for env_id in range(self.num_envs))
        return None

    def close_extras(self, **kwargs: Any) -> None:
        self._viewer.close()
        self.world.close()

    def _restart(self, env_id: int, parameters: dict[str, Any]) -> None:
        self.world.reset(env_id, Episode(next_episode_seed(self._rngs[env_id]), parameters))
        self._ended[env_id] = False

    def _with_masks(self, values: dict[str, Any]) -> dict[str, Any]:
        """Add Gymnasium's `_key` flags, which say that every dog has each key."""
        for key in list(values):
            values["_" + key] = self._everyone.copy()
        return values
