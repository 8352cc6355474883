"""The viewer, which implements Gymnasium's render modes for a world."""

from typing import Any

from dogbench.arena import STEPS_PER_SECOND
from dogbench.arrays import Pixels
from dogbench.rendering.spectator import SPECTATOR_CAMERA, SpectatorCamera
from dogbench.settings import unknown
from dogbench.world import World

METADATA: dict[str, Any] = {"render_modes": ["rgb_array", "human"], "render_fps": STEPS_PER_SECOND}


class Viewer:
    def __init__(self, world: World, mode: str | None) -> None:
        if mode not in (None, *METADATA["render_modes"]):
            raise unknown("render_mode", mode, METADATA["render_modes"])
        self._world, self._mode, self._window = world, mode, None
        self._camera: SpectatorCamera | None = None
        if mode == "human":
            from dogbench.rendering.window import Window  # loads pygame

            self._window = Window(instead="render_mode='rgb_array' needs none")

    def __reduce__(self) -> tuple[Any, ...]:
        """Leave out the camera and the window, which a copy makes anew."""
        return Viewer, (self._world, self._mode)

    def frame(self, env_id: int) -> Pixels | None:
        return self._picture(env_id) if self._mode == "rgb_array" else None

    def refresh(self) -> None:
        """Show the first dog in the window, if there is one, no faster than real time."""
        if self._window:
            self._window.show(self._picture(0))

    def close(self) -> None:
        if self._camera:
            self._camera.close()
        if self._window:
            self._window.close()

    def _picture(self, env_id: int) -> Pixels:
        world, scene = self._world, self._world.scene(env_id, cues=False)
        self._camera = self._camera or SpectatorCamera(
            world.body.model, world.arena, SPECTATOR_CAMERA
        )
        return self._camera.render(scene)
