"""PyBullet's camera, following a dog."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from dogbench.arena import BOX, SKY, Arena, Block, Prop
from dogbench.arrays import Floats, Ints, Pixels
from dogbench.bullet import Client, pybullet
from dogbench.physics.shapes import add_block
from dogbench.robots.model import Frame, Model
from dogbench.state import Pose


@dataclass(frozen=True)
class CameraSettings:
    """The image size of a camera that follows a dog, and its placement in metres and degrees."""

    width: int
    height: int
    behind: float
    above: float
    tilt: float
    """The angle by which the camera looks down."""
    orbit: float = 0.0
    """The camera's angle round the dog, anticlockwise from straight behind it."""
    field_of_view: float = 60.0
    """The vertical angle of view."""


AGENT_CAMERA = CameraSettings(84, 84, behind=2.0, above=1.3, tilt=15)
_FAR = 2000
"""The distance, in metres, beyond which nothing is drawn."""


@dataclass(frozen=True)
class Scene:
    """One dog and its surroundings at one moment."""

    pose: Pose
    heading: float
    props: Sequence[Prop]
    swing: float = 0.0
    """An angle that is added to the camera's orbit round the dog, in radians."""
    step: int = 0
    target: Sequence[float] | None = None
    """What the dog is after. Spectators see it turn its head that way."""
    expression: Sequence[float] = ()
    """The angles of its head, ears and tail for spectators, once those are known."""


class Window(NamedTuple):
    """A part of a picture, by its edges in pixels, and the size at which it is to be drawn."""

    left: int
    top: int
    right: int
    bottom: int
    width: int
    height: int


def prop_frame(prop: Prop, pose: Pose, model: Model) -> Frame:
    """Return where a prop is drawn. One that is gripped is drawn at or toward the dog's mouth."""
    _, position, turn, grip = prop
    if not grip:
        return position, turn
    mouth, held = pybullet.multiplyTransforms(pose.position, pose.orientation, *model.mouth)
    between = [a + grip * (b - a) for a, b in zip(position, mouth, strict=True)]
    return between, pybullet.getQuaternionSlerp(turn, held, grip)


class Stage:
    """A PyBullet client that only draws. One serves a whole batch, and it disturbs no physics."""

    def __init__(self, model: Model, ground: Sequence[Block]) -> None:
        self.client, self.model = Client(), model
        self._dog = model.load(self.client, visuals=True)
        self._props: list[int] = []
        self._boxes: list[int] = []
        self._drawn = self._objects = np.zeros(0, np.intp)
        for block in ground:
            add_block(self.client, block)

    def arrange(self, scene: Scene) -> None:
        frame = scene.pose.position, scene.pose.orientation
        self.model.put(self.client, self._dog, frame, scene.pose.angles)
        new = scene.props[len(self._props) :]
        for prop in new:
            self._props.append(body := add_block(self.client, prop.block))
            self._boxes += [body] * (prop.block == BOX)
        for body, prop in zip(self._props, scene.props, strict=True):
            place = prop_frame(prop, scene.pose, self.model)
            pybullet.resetBasePositionAndOrientation(body, *place, self.client.id)

    def render(
        self, scene: Scene, settings: CameraSettings, backdrop: Pixels | None = None
    ) -> Pixels:
        """Return PyBullet's picture, with `backdrop` (or the sky) wherever it drew nothing."""
        self.arrange(scene)
        shape = (settings.height, settings.width, 3)
        image = np.full(shape, SKY, np.uint8) if backdrop is None else backdrop
        self.draw(scene, settings, image)
        return image

    def draw(
        self, scene: Scene, settings: CameraSettings, image: Pixels, window: Window | None = None
    ) -> None:
        """Draw the stage over an image, as it is arranged. With a `window`, draw only that part."""
        rgba, objects = self.expose(scene, settings, window)
        # A PyBullet built without NumPy returns flat tuples.
        self._objects = np.asarray(objects).ravel()
        self._drawn = drawn = np.flatnonzero(self._objects >= 0)
        image.reshape(-1, 3)[drawn] = np.asarray(rgba, np.uint8).reshape(-1, 4)[drawn, :3]

    def first_row(self, settings: CameraSettings) -> int:
        """Return the highest row of the last whole picture in which anything was drawn."""
        return int(self._drawn[0]) // settings.width if len(self._drawn) else settings.height

    def box_pixels(self) -> Ints:
        """Return the indices, row by row, of the pixels that showed a box in the last picture."""
        shown = self._objects[self._drawn]
        pixels: Ints = self._drawn[(shown[:, None] == self._boxes).any(axis=1)]
        return pixels

    def edges_of_dog(self, settings: CameraSettings) -> tuple[int, int, int, int] | None:
        """Return the dog's left, top, right and bottom in the last whole picture, with a margin."""
        of_dog = self._drawn[self._objects[self._drawn] == self._dog.body]
        rows, columns = np.divmod(of_dog, settings.width)
        if not len(rows):
            return None
        right, bottom = min(columns.max() + 3, settings.width), min(rows.max() + 3, settings.height)
        return max(int(columns.min()) - 2, 0), max(int(rows.min()) - 2, 0), int(right), int(bottom)

    def lighting(self, yaw: float) -> dict[str, Any]:
        """Return PyBullet's arguments for the light, when the camera looks along `yaw`."""
        return {"lightDirection": (-0.4, -0.3, 1.0)}

    def expose(
        self, scene: Scene, settings: CameraSettings, window: Window | None = None
    ) -> tuple[Any, Any]:
        """Draw the stage as it is arranged, and return each pixel's colour and object number."""
        (x, y), yaw = _viewpoint(scene, settings)
        ahead = (
            x + math.cos(yaw),
            y + math.sin(yaw),
            settings.above - math.tan(math.radians(settings.tilt)),
        )
        width, height = settings.width, settings.height
        near = 0.1 * min(self.model.description.camera_scale, 1)
        lens = pybullet.computeProjectionMatrixFOV(
            settings.field_of_view, width / height, near, _FAR
        )
        if window:
            pixel = 2 * near * math.tan(math.radians(settings.field_of_view) / 2) / height
            left, right = ((edge - width / 2) * pixel for edge in (window.left, window.right))
            top, bottom = ((height / 2 - edge) * pixel for edge in (window.top, window.bottom))
            lens = pybullet.computeProjectionMatrix(left, right, bottom, top, near, _FAR)
            width, height = window.width, window.height
        _, _, rgba, _, objects = pybullet.getCameraImage(
            width,
            height,
            pybullet.computeViewMatrix((x, y, settings.above), ahead, (0, 0, 1)),
            lens,
            **self.lighting(yaw),
            lightSpecularCoeff=0,  # so that the ground is one colour from everywhere
            renderer=pybullet.ER_TINY_RENDERER,
            physicsClientId=self.client.id,
        )
        return rgba, objects


class Camera:
    """A fast camera, in which PyBullet draws only the dog and the props.

    The flat ground would be most of a frame's cost, so NumPy draws it in PyBullet's colours.
    """

    stage_kind: type[Stage] = Stage

    def __init__(self, model: Model, arena: Arena, settings: CameraSettings) -> None:
        scale = model.description.camera_scale
        settings = replace(settings, behind=scale * settings.behind, above=scale * settings.above)
        self._arena, self._settings = arena, settings
        grey, white = (_colour_seen(model, block) for block in arena.ground()[:2])
        self._palette = np.array([grey, white, SKY], np.uint8)
        self.stage = self.stage_kind(model, ground=())

        # PyBullet samples a pixel at its lower left corner.
        scale = 2 * math.tan(math.radians(settings.field_of_view) / 2) / settings.height
        left = (settings.width / 2 - np.arange(settings.width)) * scale
        up = (settings.height / 2 - 1 - np.arange(settings.height)) * scale
        cos, sin = math.cos(math.radians(settings.tilt)), math.sin(math.radians(settings.tilt))
        self._horizon = int(np.argmax(up * cos < sin))
        up = up[self._horizon :, None]
        depth = settings.above / (sin - up * cos)
        self._ahead = (depth * (cos + up * sin)).astype(np.float32)
        self._left = (depth * left).astype(np.float32)
        self._regions = np.full((settings.height, settings.width), 2, np.intp)

    def render(self, scene: Scene) -> Pixels:
        return self.stage.render(scene, self._settings, self.backdrop(scene, self._settings))

    def backdrop(self, scene: Scene, settings: CameraSettings) -> Pixels:
        """Draw the ground and the sky. Only the camera's place may differ from the usual."""
        (x, y), yaw = _viewpoint(scene, settings)
        scale = settings.above / self._settings.above
        cos, sin = scale * math.cos(yaw), scale * math.sin(yaw)
        seen = x + cos * self._ahead - sin * self._left, y + sin * self._ahead + cos * self._left
        self._regions[self._horizon :] = self.ground(scene, *seen)
        pixels: Pixels = self._palette.take(self._regions, axis=0)
        return pixels

    def ground(self, scene: Scene, x: Floats, y: Floats) -> Pixels:
        """Return each pixel's palette index, given the point of the ground that it shows."""
        from_centre = np.maximum(np.abs(x), np.abs(y))
        regions: Pixels = (from_centre > self._arena.inner_half).view(np.uint8)
        regions += from_centre > self._arena.half
        return regions

    def close(self) -> None:
        self.stage.client.close()


def _viewpoint(scene: Scene, settings: CameraSettings) -> tuple[tuple[float, float], float]:
    yaw = scene.heading + scene.swing + math.radians(settings.orbit)
    x, y, _ = scene.pose.position
    return (x - settings.behind * math.cos(yaw), y - settings.behind * math.sin(yaw)), yaw


def _colour_seen(model: Model, block: Block) -> Any:
    """Return the colour in which PyBullet draws the top of a block."""
    stage = Stage(model, [block])
    x, y, _ = block.centre
    out_of_sight = Pose((x, y, 1000), (0, 0, 0, 1), model.home)
    image = stage.render(
        Scene(out_of_sight, 0, ()), CameraSettings(4, 4, behind=0, above=0.3, tilt=80)
    )
    stage.client.close()
    return image[2, 2]
