"""What Gymnasium's render modes mean."""

import time
from typing import Any

from dogbench.arena import STEP_SECONDS, STEPS_PER_SECOND
from dogbench.arrays import Pixels
from dogbench.camera import SPECTATOR_LENS, Stage
from dogbench.settings import unknown
from dogbench.world import World

METADATA: dict[str, Any] = {"render_modes": ["rgb_array", "human"], "render_fps": STEPS_PER_SECOND}


class Viewer:
    def __init__(self, world: World, mode: str | None) -> None:
        if mode not in (None, *METADATA["render_modes"]):
            raise unknown("render_mode", mode, METADATA["render_modes"])
        self._world, self._mode = world, mode
        self._window = (
            Stage(world.body.model, world.arena.ground(), window=True) if mode == "human" else None
        )
        self._shown_at = 0.0

    def frame(self, dog: int) -> Pixels | None:
        return self._world.photograph(dog, SPECTATOR_LENS) if self._mode == "rgb_array" else None

    def refresh(self) -> None:
        """Show the first dog in the window, if there is one, no faster than real time."""
        if self._window:
            self._window.show(self._world.shot(0))
            time.sleep(max(0.0, self._shown_at + STEP_SECONDS - time.monotonic()))
            self._shown_at = time.monotonic()

    def close(self) -> None:
        if self._window:
            self._window.client.close()
