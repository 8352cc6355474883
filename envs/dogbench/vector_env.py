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
from dogbench.settings import InputError, unknown
from dogbench.tasks.step import Terms
from dogbench.world import Episode, repeated, row

BatchStep = tuple[Observation, Floats, Flags, Flags, dict[str, Any]]


class DogVectorEnv(WorldAdapter, VectorEnv[Observation, Any, Any]):
    """A batch that acts like a `SyncVectorEnv`, in each of Gymnasium's autoreset modes."""

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        flat_info: bool | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **options: Any,
    ) -> None:
        try:
            self.autoreset_mode = AutoresetMode(autoreset_mode)
        except ValueError:
            modes = [mode.value for mode in AutoresetMode]
            raise unknown("autoreset_mode", autoreset_mode, modes) from None
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        if flat_info is None:  # TorchRL, which is what asks for this mode, can read no other
            flat_info = self.autoreset_mode == AutoresetMode.SAME_STEP
        super().__init__(num_envs, render_mode, max_episode_steps, flat_info, options)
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
        mask = np.asarray(parameters.pop("reset_mask", self._everyone))
        if mask.shape != (self.num_envs,) or mask.dtype != bool:
            raise InputError(f"reset_mask is {self.num_envs} bools, not {mask!r:.80}")
        if seed is None:
            seed = [None] * self.num_envs
        elif isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            seed = range(seed, seed + self.num_envs)
        if len(seed) != self.num_envs:
            raise InputError(f"{self.num_envs} dogs need {self.num_envs} seeds, not {len(seed)}")
        for env_id in which(mask):
            if seed[env_id] is not None or env_id not in self._rngs:
                self._rngs[env_id] = np_random(seed[env_id])[0]
            self._restart(env_id, parameters)
        self._viewer.refresh()
        terms: Terms = {name: np.zeros(self.num_envs) for name in self.world.term_names}
        return self.world.observe(), _flagged(self._info(terms), mask)

    def step(self, actions: Any) -> BatchStep:
        return self.step_repeatedly(actions, 1)

    def step_repeatedly(self, actions: Any, repeats: int) -> BatchStep:
        """Take the same actions `repeats` times, or for each dog until its episode ends."""
        if len(self._rngs) < self.num_envs:
            raise ResetNeeded("call reset() before step()")
        waiting = which(self._ended)
        if waiting and self.autoreset_mode is AutoresetMode.DISABLED:
            raise ResetNeeded(f"the episodes of dogs {waiting} have ended; reset them first")
        outcome = repeated(self.world.step, actions, ~self._ended if waiting else None, repeats)
        for env_id in waiting:
            self._restart(env_id, {})
        self._ended = outcome.terminated | outcome.truncated
        terms, final = outcome.terms, {}
        if self.autoreset_mode is AutoresetMode.SAME_STEP and self._ended.any():
            final = self._final_info(terms)
            terms = {name: np.where(self._ended, 0.0, term) for name, term in terms.items()}
            for env_id in which(self._ended):
                self._restart(env_id, {})
        self._viewer.refresh()
        info = _flagged(self._info(terms), self._everyone) | final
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

    def _info(self, terms: Terms) -> dict[str, Any]:
        return self.world.info() | self._terms_info(terms)

    def _final_info(self, terms: Terms) -> dict[str, Any]:
        """Return the last observation and info of the dogs whose episodes have just ended."""
        last, observations = self.world.observe(self._ended), np.full(self.num_envs, None)
        for env_id in which(self._ended):
            observations[env_id] = row(last, env_id)
        return _flagged({"final_obs": observations, "final_info": self._info(terms)}, self._ended)


def _flagged(info: dict[str, Any], dogs: Flags) -> dict[str, Any]:
    """Add Gymnasium's `_key` flags at every level, which say for which dogs each key holds."""
    flagged = {}
    for key, value in info.items():
        flagged[key] = _flagged(value, dogs) if isinstance(value, dict) else value
        flagged[f"_{key}"] = dogs.copy()
    return flagged
