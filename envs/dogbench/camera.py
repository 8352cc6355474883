"""PyBullet's camera, following a dog."""

import math
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dogbench import scene
from dogbench.arena import SKY, Arena, Block
from dogbench.arrays import Floats, Pixels
from dogbench.bodies import Pose
from dogbench.bodies.model import Model
from dogbench.bullet import Client, pybullet
from dogbench.settings import InputError


@dataclass(frozen=True)
class Lens:
    """A camera that follows a dog's position and heading at a fixed height. Metres and degrees."""

    width: int
    height: int
    behind: float
    above: float
    tilt: float
    """Downward."""
    orbit: float = 0.0
    """Anticlockwise about the dog, from straight behind it."""
    field_of_view: float = 60.0
    """Vertical."""


AGENT_LENS = Lens(84, 84, behind=2.0, above=1.3, tilt=15)
SPECTATOR_LENS = Lens(480, 360, behind=1.7, above=0.8, tilt=13, orbit=35)


@dataclass(frozen=True)
class Shot:
    """One dog and its surroundings at one moment."""

    pose: Pose
    heading: float
    props: Sequence[tuple[Block, Floats]]


class Stage:
    """A client that only draws, so that one serves a whole batch and drawing moves nothing."""

    def __init__(self, model: Model, ground: Sequence[Block], window: bool = False) -> None:
        if window and sys.platform == "linux" and not os.environ.get("DISPLAY"):
            raise InputError("a window needs a display; render_mode='rgb_array' needs none")
        self.client = Client(window)
        self._switch(pybullet.COV_ENABLE_GUI, False)
        self._switch(pybullet.COV_ENABLE_RENDERING, False)  # or each shape waits for a frame
        self._model = model
        self._dog = model.load(self.client, visuals=True, split_visuals=window)
        self._props: list[int] = []
        for block in ground:
            scene.add_block(self.client, block)

    def _switch(self, feature: int, on: bool) -> None:
        pybullet.configureDebugVisualizer(feature, on, physicsClientId=self.client.id)

    def arrange(self, shot: Shot) -> None:
        pose = shot.pose
        self._model.put(self.client, self._dog, (pose.position, pose.orientation), pose.angles)
        self._props += [scene.add_block(self.client, b) for b, _ in shot.props[len(self._props) :]]
        for prop, (_, position) in zip(self._props, shot.props, strict=True):
            pybullet.resetBasePositionAndOrientation(prop, position, (0, 0, 0, 1), self.client.id)

    def show(self, shot: Shot) -> None:
        """Update the window."""
        self.arrange(shot)
        yaw = math.degrees(shot.heading) - 90 + SPECTATOR_LENS.orbit
        pybullet.resetDebugVisualizerCamera(1.8, yaw, -18, shot.pose.position, self.client.id)
        self._switch(pybullet.COV_ENABLE_RENDERING, True)

    def photograph(self, shot: Shot, lens: Lens, backdrop: Pixels | None = None) -> Pixels:
        """PyBullet's picture, with `backdrop` (or the sky) wherever it drew nothing."""
        self.arrange(shot)
        rgba, objects = self.expose(shot, lens)
        # A PyBullet built without NumPy returns flat tuples.
        drawn = np.flatnonzero(np.asarray(objects) >= 0)
        shape = (lens.height, lens.width, 3)
        image = np.full(shape, SKY, np.uint8) if backdrop is None else backdrop
        image.reshape(-1, 3)[drawn] = np.asarray(rgba, np.uint8).reshape(-1, 4)[drawn, :3]
        return image

    def expose(self, shot: Shot, lens: Lens) -> tuple[Any, Any]:
        """`getCameraImage`'s colours and object numbers, for the stage as it is arranged."""
        (x, y), yaw = _viewpoint(shot, lens)
        ahead = (
            x + math.cos(yaw),
            y + math.sin(yaw),
            lens.above - math.tan(math.radians(lens.tilt)),
        )
        aspect = lens.width / lens.height
        _, _, rgba, _, objects = pybullet.getCameraImage(
            lens.width,
            lens.height,
            pybullet.computeViewMatrix((x, y, lens.above), ahead, (0, 0, 1)),
            pybullet.computeProjectionMatrixFOV(lens.field_of_view, aspect, 0.1, 2000),
            lightDirection=(-0.4, -0.3, 1.0),
            lightSpecularCoeff=0,  # so that the ground is one colour from everywhere
            renderer=pybullet.ER_TINY_RENDERER,
            physicsClientId=self.client.id,
        )
        return rgba, objects


class Camera:
    """PyBullet draws the dog and the props; the flat ground, most of a frame's cost, is a backdrop.

    The backdrop takes its colours from PyBullet, and its outline from each pixel's line of sight.
    """

    def __init__(self, model: Model, arena: Arena, lens: Lens) -> None:
        self._arena, self._lens = arena, lens
        grey, white = (_colour_seen(model, block) for block in arena.ground()[:2])
        self._palette = np.array([grey, white, SKY], np.uint8)
        self.stage = Stage(model, ground=())

        # PyBullet samples a pixel at its lower left corner.
        scale = 2 * math.tan(math.radians(lens.field_of_view) / 2) / lens.height
        left = (lens.width / 2 - np.arange(lens.width)) * scale
        up = (lens.height / 2 - 1 - np.arange(lens.height)) * scale
        cos, sin = math.cos(math.radians(lens.tilt)), math.sin(math.radians(lens.tilt))
        self._horizon = int(np.argmax(up * cos < sin))
        up = up[self._horizon :, None]
        depth = lens.above / (sin - up * cos)
        self._ahead = (depth * (cos + up * sin)).astype(np.float32)
        self._left = (depth * left).astype(np.float32)
        self._regions = np.full((lens.height, lens.width), 2, np.intp)

    def photograph(self, shot: Shot) -> Pixels:
        (x, y), yaw = _viewpoint(shot, self._lens)
        cos, sin = math.cos(yaw), math.sin(yaw)
        from_centre = np.maximum(
            np.abs(x + cos * self._ahead - sin * self._left),
            np.abs(y + sin * self._ahead + cos * self._left),
        )
        ground = self._regions[self._horizon :]
        ground[:] = from_centre > self._arena.inner_half
        ground += from_centre > self._arena.half
        return self.stage.photograph(shot, self._lens, self._palette.take(self._regions, axis=0))


def _viewpoint(shot: Shot, lens: Lens) -> tuple[tuple[float, float], float]:
    yaw = shot.heading + math.radians(lens.orbit)
    x, y, _ = shot.pose.position
    return (x - lens.behind * math.cos(yaw), y - lens.behind * math.sin(yaw)), yaw


def _colour_seen(model: Model, block: Block) -> Any:
    stage = Stage(model, [block])
    x, y, _ = block.centre
    out_of_sight = Pose((x, y, 1000), (0, 0, 0, 1), model.home)
    image = stage.photograph(Shot(out_of_sight, 0, ()), Lens(4, 4, behind=0, above=0.3, tilt=80))
    stage.client.close()
    return image[2, 2]
