"""One dog as a Gymnasium environment."""

import inspect
import sys
from dataclasses import replace
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

from dogbench.arrays import Observation
from dogbench.options import Options
from dogbench.rendering.viewer import METADATA, Viewer
from dogbench.settings import InputError
from dogbench.world import Episode, World, row

_NO_LIMIT = sys.maxsize


def next_episode_seed(stream: np.random.Generator) -> int:
    return int(stream.integers(2**63))


class WorldAdapter:
    """What both adapters share. It puts the task's time limit in `spec`.

    A registered limit cannot depend on the task, so the world keeps the time, and
    `max_episode_steps` replaces its limit.
    """

    world: World
    _spec: EnvSpec | None = None

    def _make_world(self, options: Options, count: int) -> World:
        return World(options, count)

    def push(self, x: float, y: float, dog: int = 0) -> None:
        """Add so many m/s to a dog's velocity, along the world's axes, as its next step begins."""
        self.world.push(dog, x, y)

    def dynamics(self, dog: int = 0) -> dict[str, float]:
        """Of its present episode, as `reset`'s option of that name takes them."""
        return self.world.dynamics(dog).model_dump()

    def set_time_limit(self, steps: int | None) -> None:
        """As Gymnasium has it, None leaves the limit and -1 lifts it."""
        if steps is None:
            return
        if not isinstance(steps, int) or not (steps > 0 or steps == -1):
            raise InputError(f"max_episode_steps is a whole number over 0, or -1, not {steps!r}")
        self.world.max_steps = _NO_LIMIT if steps == -1 else steps

    @property
    def spec(self) -> EnvSpec | None:
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        # `gymnasium.make` keeps its `max_episode_steps` for a wrapper, which could only lower our
        # limit. It sets the spec from its own frame, so its arguments can be read there.
        caller = inspect.currentframe().f_back  # type: ignore[union-attr]
        if caller and caller.f_code is gymnasium.make.__code__:
            self.set_time_limit(getattr(caller.f_locals["id"], "max_episode_steps", None))
            self.set_time_limit(caller.f_locals["max_episode_steps"])
        limit = None if self.world.max_steps == _NO_LIMIT else self.world.max_steps
        self._spec = spec and replace(spec, max_episode_steps=limit)


class DogEnv(WorldAdapter, gymnasium.Env[Observation, Any]):
    metadata = METADATA

    def __init__(self, render_mode: str | None = None, **options: Any) -> None:
        self.world = self._make_world(Options.parse(options), 1)
        self.render_mode = render_mode
        self._viewer = Viewer(self.world, render_mode)
        self.action_space = self.world.action_space
        self.observation_space = self.world.observation_space
        self.observation_names = self.world.observation_names

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self.world.reset(0, Episode(next_episode_seed(self.np_random), options or {}))
        return self._look()

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        outcome = self.world.step([action])
        observation, info = self._look()
        info["reward_terms"] = {name: float(term.item()) for name, term in outcome.terms.items()}
        ended = outcome.terminated.item(), outcome.truncated.item()
        return observation, outcome.reward.item(), *ended, info

    def render(self) -> Any:
        return self._viewer.frame(0)

    def close(self) -> None:
        self._viewer.close()
        self.world.close()

    def _look(self) -> tuple[Observation, dict[str, Any]]:
        self._viewer.refresh()
        info = {key: v[0] if v.ndim > 1 else v.item() for key, v in self.world.info().items()}
        return row(self.world.observe(), 0), info
