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
from dogbench.options import Options
from dogbench.rendering.viewer import METADATA, Viewer
from dogbench.settings import InputError
from dogbench.world import Episode


class DogVectorEnv(WorldAdapter, VectorEnv[Observation, Any, Any]):
    """Like Gymnasium's `SyncVectorEnv` of single dogs: an ended dog resets on the next step."""

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        self.world = self._make_world(Options.parse(options), num_envs)
        self.set_time_limit(max_episode_steps)
        self.num_envs = num_envs
        self.render_mode = render_mode
        self._viewer = Viewer(self.world, render_mode)
        self.single_action_space = self.world.action_space
        self.single_observation_space = self.world.observation_space
        self.observation_names = self.world.observation_names
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self._streams: dict[int, np.random.Generator] = {}
        self._ended = np.zeros(num_envs, bool)
        self._everyone = np.ones(num_envs, bool)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Observation, dict[str, Any]]:
        """Give a seed for each dog, or one: then, as Gymnasium has it, dog i gets `seed + i`."""
        parameters = dict(options or {})
        mask = parameters.pop("reset_mask", self._everyone)
        if seed is None:
            seed = [None] * self.num_envs
        elif isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            seed = range(seed, seed + self.num_envs)
        if len(seed) != self.num_envs:
            raise InputError(f"{self.num_envs} dogs need {self.num_envs} seeds, not {len(seed)}")
        for dog in which(np.asarray(mask)):
            if seed[dog] is not None or dog not in self._streams:
                self._streams[dog] = np_random(seed[dog])[0]
            self._restart(dog, parameters)
        self._viewer.refresh()
        return self.world.observe(), self._masked(self.world.info())

    def step(self, actions: Any) -> tuple[Observation, Floats, Flags, Flags, dict[str, Any]]:
        if len(self._streams) < self.num_envs:
            raise ResetNeeded("call reset() before step()")
        ended = which(self._ended)
        outcome = self.world.step(actions, ~self._ended if ended else None)
        for dog in ended:
            self._restart(dog, {})
        self._ended = outcome.terminated | outcome.truncated
        self._viewer.refresh()
        info = self._masked(self.world.info() | {"reward_terms": self._masked(dict(outcome.terms))})
        return self.world.observe(), outcome.reward, outcome.terminated, outcome.truncated, info

    def render(self) -> Any:
        if self.render_mode == "rgb_array":
            return tuple(self._viewer.frame(dog) for dog in range(self.num_envs))
        return None

    def close_extras(self, **kwargs: Any) -> None:
        self._viewer.close()
        self.world.close()

    def _restart(self, dog: int, parameters: dict[str, Any]) -> None:
        self.world.reset(dog, Episode(next_episode_seed(self._streams[dog]), parameters))
        self._ended[dog] = False

    def _masked(self, values: dict[str, Any]) -> dict[str, Any]:
        """Add Gymnasium's `_key` flags, which say that every dog has each key."""
        for key in list(values):
            values["_" + key] = self._everyone.copy()
        return values
