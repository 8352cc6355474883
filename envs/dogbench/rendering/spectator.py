"""The camera for people. It adds tiles and a shadow, which show motion and height."""

import math

import numpy as np

from dogbench.arena import Arena
from dogbench.arrays import Floats, Pixels
from dogbench.robots.model import Model
from dogbench.sensors.camera import Camera, CameraSettings, Scene
from dogbench.tasks.rules import REACH_DISTANCE

SPECTATOR_CAMERA = CameraSettings(480, 360, behind=1.5, above=0.65, tilt=11, orbit=35)
_TILE = 1.0
_TILES_FADE_BY = 14.0
"""The distance from the camera, in metres, at which the tiles have faded, lest they shimmer."""
_START_COLOUR = (95, 130, 170)
_SHADE = 0.72
_CONTRASTS = 11
"""The number of shades of a dark tile, each darker than the last by one level in 255."""


class SpectatorCamera(Camera):
    def __init__(self, model: Model, arena: Arena, settings: CameraSettings) -> None:
        super().__init__(model, arena, settings)
        # The palette has each colour at every contrast, and then all of those in the shade.
        colours = np.vstack([self._palette, _START_COLOUR])
        lit = np.concatenate([colours - contrast for contrast in range(_CONTRASTS)])
        self._palette = np.concatenate([lit, lit * _SHADE]).astype(np.uint8)
        self._start, self._in_shade = len(colours) - 1, len(lit)
        nearness = (1 - self._ahead / (_TILES_FADE_BY + 4 * self._settings.above)).clip(0)
        self._dark = (len(colours) * np.ceil((_CONTRASTS - 1) * nearness)).astype(np.uint8)

    def ground(self, scene: Scene, x: Floats, y: Floats) -> Pixels:
        regions = super().ground(scene, x, y)
        regions[x * x + y * y < REACH_DISTANCE**2] = self._start
        odd = (np.floor(x / _TILE) + np.floor(y / _TILE)).astype(np.int32).astype(np.uint8) & 1
        regions += odd * self._dark

        dog_x, dog_y, _ = scene.pose.position
        length = 2 * self.stage.model.home_height
        cos, sin = math.cos(scene.heading), math.sin(scene.heading)
        near = np.flatnonzero((np.abs(x - dog_x) < length) & (np.abs(y - dog_y) < length))
        east, north = x.take(near) - dog_x, y.take(near) - dog_y
        ahead, left = cos * east + sin * north, 2.5 * (cos * north - sin * east)
        regions.ravel()[near[ahead * ahead + left * left < (0.9 * length) ** 2]] += self._in_shade
        return regions
