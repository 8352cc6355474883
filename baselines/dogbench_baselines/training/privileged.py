"""Privileged observations of a camera dog, which its training may use and its actor may not."""

from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from dogbench.arena import Arena
from dogbench.arrays import Flags, Observation, Pixels
from dogbench.options import Options
from dogbench.sensors import vectors
from dogbench.sensors.camera import AGENT_CAMERA
from dogbench.sensors.sensor import SensorArray
from dogbench.symmetry import mirror_of_sensors
from dogbench_baselines.training.training_world import EpisodeStats, TrainingWorld

COLUMNS = 21
"""The number of columns, each 4 pixels wide, that an image is divided into."""
STATE = "state"
"""The key of the true state, which an asymmetric critic reads: `obs=egocentric`, less joints."""
STATE_MIRROR = mirror_of_sensors(vectors.egocentric(SimpleNamespace(), Arena(1)), {})
"""The mirror of the true state, which is the same for every task and arena."""
LABELS = "box_columns"
"""The key of the auxiliary loss's labels: each column's share of the pixels that show a box, and
then a 1 if no pixel does."""
_SPACES = {
    STATE: spaces.Box(-np.inf, np.inf, (len(STATE_MIRROR),), np.float32),
    LABELS: spaces.Box(0, 1, (COLUMNS + 1,), np.float32),
}


def training_space(space: Space[Any]) -> spaces.Dict:
    """Add the privileged parts to a camera dog's observation space."""
    return spaces.Dict({**_parts(space, spaces.Dict), **_SPACES})


class PrivilegedWorld(TrainingWorld):
    """A training world whose observations also hold `STATE` and `LABELS`."""

    def __init__(
        self, options: Options, count: int, hold: int, episode_stats: EpisodeStats
    ) -> None:
        super().__init__(options, count, hold, episode_stats)
        self.observation_space = training_space(self.observation_space)
        self._labels = np.zeros((count, COLUMNS + 1), np.float32)

    def observe(self, wanted: Flags | None = None) -> Observation:
        own = _parts(super().observe(wanted), dict)
        state = self._state.read(self.body.observed()).T.astype(np.float32)
        return {**own, STATE: state, LABELS: self._labels.copy()}

    def render(self, env_id: int) -> Pixels:
        image, width = super().render(env_id), AGENT_CAMERA.width
        columns = self._camera.stage.box_pixels() % width * COLUMNS // width
        counts = np.bincount(columns if len(columns) else [COLUMNS], minlength=COLUMNS + 1)
        self._labels[env_id] = counts / counts.sum()
        return image

    @cached_property
    def _state(self) -> SensorArray:
        return SensorArray(vectors.egocentric(self.task, self.arena))


def _parts(whole: Any, kind: type) -> Any:
    return whole if isinstance(whole, kind) else {"image": whole}
