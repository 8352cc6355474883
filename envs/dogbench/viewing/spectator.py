"""Pictures for people. Tiles and shadows, which the dogs do not see, show motion and height."""

import math

import numpy as np

from dogbench.arrays import Floats, Pixels
from dogbench.sensors.camera import Camera, CameraSettings, Shot
from dogbench.tasks.boxes import REACH_DISTANCE

SPECTATOR_CAMERA = CameraSettings(480, 360, behind=1.5, above=0.65, tilt=11, orbit=35)
_TILE = 1.0
_TILES_FADE_BY = 14.0
"""Metres from the camera, beyond which tiles would shimmer."""
_START_COLOUR = (95, 130, 170)
_SHADE = 0.72


class SpectatorCamera(Camera):
    def backdrop(self, shot: Shot, x: Floats, y: Floats) -> Pixels:
        image = super().backdrop(shot, x, y)
        ground = image[self._horizon :]
        ground[x * x + y * y < REACH_DISTANCE**2] = _START_COLOUR
        contrast = np.ceil(
            10 * (1 - self._ahead / (_TILES_FADE_BY + 4 * self._settings.above)).clip(0)
        )
        dark = (np.floor(x / _TILE) + np.floor(y / _TILE)).astype(np.int32) & 1
        ground -= (dark.astype(np.uint8) * contrast.astype(np.uint8))[..., None]

        dog_x, dog_y, _ = shot.pose.position
        length = 2 * self.stage.model.home_height
        cos, sin = math.cos(shot.heading), math.sin(shot.heading)
        near = np.nonzero((np.abs(x - dog_x) < length) & (np.abs(y - dog_y) < length))
        east, north = x[near] - dog_x, y[near] - dog_y
        inside = np.hypot(cos * east + sin * north, 2.5 * (cos * north - sin * east)) < 0.9 * length
        shaded = near[0][inside], near[1][inside]
        ground[shaded] = ground[shaded] * _SHADE
        return image
