"""Games side by side in one picture, each with its dog's own view inset."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from dogbench.arena import OUT_OF_SIGHT, Block, Prop
from dogbench.arrays import Pixels
from dogbench.rendering.spectator import SpectatorCamera
from dogbench.sensors.camera import CameraSettings
from dogbench.settings import unknown
from dogbench_harness.play.fetch_game import FetchGame
from dogbench_harness.play.game import Game

VIEWS = {
    "chase": CameraSettings(0, 0, behind=1.5, above=0.65, tilt=8, orbit=28),
    "side": CameraSettings(0, 0, behind=1.1, above=0.35, tilt=6, orbit=90),
    "high": CameraSettings(0, 0, behind=5.0, above=3.0, tilt=18),
}
_WIDE = CameraSettings(0, 0, behind=3.4, above=0.9, tilt=-2, orbit=14)
"""The camera that the chase view cuts to, to keep a flying stick or a jumping dog in sight."""
_FLAG = Block((0.08, 0.08, 1.2), (1.0, 0.85, 0.1, 1.0))
_COLUMNS = 3
_MARGIN = 8
_LIGHT, _DARK = (255, 255, 255), (25, 35, 50)


def grid_of(count: int) -> tuple[int, int]:
    """Return the columns and the rows in which so many games are shown."""
    rows = math.ceil(count / _COLUMNS)
    return math.ceil(count / rows), rows


class Screen:
    def __init__(
        self, games: Sequence[Game], view: str, size: tuple[int, int], overlay: bool = True
    ) -> None:
        """`size` is that of all the games together. `overlay` adds captions and own views."""
        if view not in VIEWS:
            raise unknown("view", view, VIEWS)
        self.view, self._games, self._size, self._overlay = view, games, size, overlay
        columns, rows = grid_of(len(games))
        self._panel = math.ceil(size[0] / columns), math.ceil(size[1] / rows)
        self._cameras: dict[tuple[Game, CameraSettings], SpectatorCamera] = {}
        self._font = ImageFont.load_default(max(self._panel[1] // 22, 11))

    def next_view(self) -> None:
        names = list(VIEWS)
        self.view = names[(names.index(self.view) + 1) % len(names)]

    def draw(self, distance: float | None = None, lines: Sequence[str] = ()) -> Pixels:
        """Draw all the games, with a flag at the next throw's `distance`, and `lines` below."""
        (width, height), (columns, rows), leading = self._panel, grid_of(len(self._games)), 22
        size = self._size[0], self._size[1] + leading * len(lines)
        picture = Image.new("RGB", size, _DARK)
        for index, game in enumerate(self._games):
            row, column = divmod(index, columns)
            picture.paste(self._draw_game(game, distance), (column * width, row * height))
        pen = ImageDraw.Draw(picture)
        for column in range(1, columns):
            pen.line((column * width, 0, column * width, rows * height), _DARK, 2)
        for index, line in enumerate(lines):
            pen.text((_MARGIN, rows * height + leading * index + 2), line, _LIGHT, font_size=14)
        return np.asarray(picture)

    def close(self) -> None:
        for camera in self._cameras.values():
            camera.close()

    def _draw_game(self, game: Game, distance: float | None) -> Image.Image:
        (width, height), world, scene = self._panel, game.world, game.scene()
        wide = self.view == "chase" and game.needs_wide_view
        settings = _WIDE if wide else VIEWS[self.view]
        settings = replace(settings, width=width, height=height)
        if (game, settings) not in self._cameras:
            self._cameras[game, settings] = SpectatorCamera(world.body.model, world.arena, settings)
        flag = OUT_OF_SIGHT
        if distance and isinstance(game, FetchGame) and game.ready:
            flag = (distance * math.cos(game.aim), distance * math.sin(game.aim), _FLAG.size[2] / 2)
        scene = replace(scene, props=[*scene.props, Prop(_FLAG, flag)])
        panel = Image.fromarray(self._cameras[game, settings].render(scene))
        if not self._overlay:
            return panel

        side = min(width, height) // 4
        own = Image.fromarray(world.render(0)).resize((side, side), Image.Resampling.BILINEAR)
        corner = width - side - _MARGIN, height - side - _MARGIN
        panel.paste(own, corner)
        pen = ImageDraw.Draw(panel)
        pen.rectangle((*corner, corner[0] + side, corner[1] + side), outline=_LIGHT)
        pen.text((_MARGIN, _MARGIN), f"{game.name}\n{game.caption}", _DARK, self._font)
        return panel
