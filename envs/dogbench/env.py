"""One dog as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np

from dogbench.arrays import Observation
from dogbench.options import Options
from dogbench.rendering import METADATA, Viewer
from dogbench.world import World, row


def next_episode_seed(stream: np.random.Generator) -> int:
    return int(stream.integers(2**63))


class DogEnv(gymnasium.Env[Observation, Any]):
    metadata = METADATA

    def __init__(self, render_mode: str | None = None, **options: Any) -> None:
        self.world = World(Options.parse(options), 1)
        self.render_mode = render_mode
        self._viewer = Viewer(self.world, render_mode)
        self.action_space = self.world.action_space
        self.observation_space = self.world.observation_space

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self.world.reset(0, next_episode_seed(self.np_random))
        return self._look()

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        outcome = self.world.step([action])
        observation, info = self._look()
        info["reward_terms"] = {name: float(term[0]) for name, term in outcome.terms.items()}
        ended = bool(outcome.terminated[0]), bool(outcome.truncated[0])
        return observation, float(outcome.reward[0]), *ended, info

    def render(self) -> Any:
        return self._viewer.frame(0)

    def close(self) -> None:
        self._viewer.close()
        self.world.close()

    def _look(self) -> tuple[Observation, dict[str, Any]]:
        self._viewer.refresh()
        info = {key: v[0] if v.ndim > 1 else v.item() for key, v in self.world.info().items()}
        return row(self.world.observe(), 0), info
