"""The camera for people. It follows a jump, smooths edges, and adds tiles and a shadow."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image, ImageFilter

from dogbench.arena import Arena
from dogbench.arrays import Floats, Pixels
from dogbench.rendering.rig import Rig
from dogbench.robots.model import Model
from dogbench.sensors.camera import Camera, CameraSettings, Scene, Stage, Window
from dogbench.tasks.rules import REACH_DISTANCE

SPECTATOR_CAMERA = CameraSettings(480, 360, behind=1.5, above=0.65, tilt=11, orbit=35)
_TILE = 1.0
_TILES_FADE_BY = 14.0
"""The distance from the camera, in metres, at which the tiles have faded, lest they shimmer."""
_START_COLOUR = (95, 130, 170)
_SHADE = 0.72
_CONTRASTS = 11
"""The number of shades of a dark tile, each darker than the last by one level in 255."""
_NARROWEST = 4 / 3
"""The aspect ratio under which the camera steps back, to keep the dog's length in the picture."""
_RISE, _RETREAT = 0.75, 1.3
"""The metres by which the camera rises, and steps back, for each metre that the dog jumps."""
_BOUNCE = 1.5
"""The multiple of its standing height that a dog may reach before the camera follows."""
_FINER = 1.25
"""The dog is drawn at this multiple of its size, and then scaled down."""
_BILINEAR = Image.Resampling.BILINEAR
_SOFTEN = ImageFilter.BoxBlur(0.4)


class _SpectatorStage(Stage):
    def lighting(self, yaw: float) -> dict[str, Any]:
        """Return a bright light from over the camera's shoulder, in which white fur looks white."""
        direction = -math.cos(yaw + 0.6), -math.sin(yaw + 0.6), 1.1
        return {"lightDirection": direction, "lightAmbientCoeff": 0.78, "lightDiffuseCoeff": 0.3}


class SpectatorCamera(Camera):
    stage_kind = _SpectatorStage

    def __init__(self, model: Model, arena: Arena, settings: CameraSettings) -> None:
        self._rig = Rig(model)
        further = max(_NARROWEST * settings.height / settings.width, 1)
        settings = replace(
            settings, behind=further * settings.behind, above=further * settings.above
        )
        super().__init__(self._rig.model, arena, settings)
        # The palette has each colour at every contrast, and then all of those in the shade.
        colours = np.vstack([self._palette, _START_COLOUR])
        lit = np.concatenate([colours - contrast for contrast in range(_CONTRASTS)])
        self._palette = np.concatenate([lit, lit * _SHADE]).astype(np.uint8)
        self._start, self._in_shade = len(colours) - 1, len(lit)
        nearness = (1 - self._ahead / (_TILES_FADE_BY + 4 * self._settings.above)).clip(0)
        self._dark = (len(colours) * np.ceil((_CONTRASTS - 1) * nearness)).astype(np.uint8)

    def render(self, scene: Scene) -> Pixels:
        """Draw the scene with softened edges, and then the dog again from a finer picture."""
        scene, usual = self._rig.posed(scene), self._settings
        jump = max(scene.pose.position[2] - _BOUNCE * self.stage.model.home_height, 0)
        settings = replace(
            usual, above=usual.above + _RISE * jump, behind=usual.behind + _RETREAT * jump
        )
        backdrop = self.backdrop(scene, settings)
        picture = self.stage.render(scene, settings, backdrop.copy())
        # The rows of plain sky have no edge to soften.
        first = max(min(self._horizon, self.stage.first_row(settings)) - 1, 0)
        picture[first:] = np.asarray(Image.fromarray(picture[first:]).filter(_SOFTEN))
        if edges := self.stage.edges_of_dog(settings):
            left, top, right, bottom = edges
            ground = Image.fromarray(backdrop[top:bottom, left:right])
            window = Window(*edges, *(round(_FINER * side) for side in ground.size))
            finer = np.array(ground.resize((window.width, window.height), Image.Resampling.NEAREST))
            self.stage.draw(scene, settings, finer, window)
            smooth = Image.fromarray(finer).resize(ground.size, _BILINEAR)
            picture[top:bottom, left:right] = np.asarray(smooth)
        return picture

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
