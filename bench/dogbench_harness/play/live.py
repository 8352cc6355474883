"""The window: the user throws the stick, and may take the dog over."""

import math
import time
from collections.abc import Sequence

from dogbench.arena import STEP_SECONDS
from dogbench.rendering.window import Window
from dogbench.tasks.routine import COMMANDS
from dogbench_harness.play.fetch_game import FetchGame
from dogbench_harness.play.game import Driving, Game
from dogbench_harness.play.routine_game import RoutineGame
from dogbench_harness.play.screen import Screen
from dogbench_harness.play.throws import SHORTEST_THROW

_AIM_STEP = math.radians(2)
_DISTANCE_STEP = 0.25
"""The metres by which a held arrow key changes the throw in each step."""
_MAX_LAG_SECONDS = 0.15
_KEYS = "V: view   R: restart   Esc: quit"
_COMMAND_KEYS = {str(number): command for number, command in enumerate(COMMANDS, 1)}
_DRIVING = "T: hand back   W, S: forward, back   A, D: steer   J: jump   C: crouch"


class Live:
    """The games in real time, under the keyboard's control."""

    def __init__(self, games: Sequence[Game], screen: Screen, distance: float) -> None:
        self._games, self._screen, self.distance = games, screen, distance
        self._drivable = next((game for game in games if game.controls), None)
        self.driven = False

    def run(self, window: Window) -> None:
        due = 0.0
        while not window.closed:
            score = ", ".join(f"{game.name} {game.verb} {game.won}" for game in self._games)
            picture = self._screen.draw(self.distance, self._help())
            pressed = window.show(picture, f"dogbench: {score}")
            if "escape" in pressed:
                return
            # Where pictures are slow to draw, several steps pass between them, to keep real time.
            now = time.monotonic()
            due = max(due, now - _MAX_LAG_SECONDS)
            while pressed or due <= now:
                self.step(pressed, window.held)
                pressed, due = [], due + STEP_SECONDS

    def step(self, pressed: Sequence[str], held: set[str]) -> None:
        down = held.union(pressed)  # a tap may be over within one picture
        farthest = max(min(game.world.arena.inner_half for game in self._games), SHORTEST_THROW)
        self.distance += _DISTANCE_STEP * _axis(down, "up", "down")
        self.distance = min(max(self.distance, SHORTEST_THROW), farthest)
        if "v" in pressed:
            self._screen.next_view()
        if "t" in pressed and self._drivable:
            self.driven = not self.driven
        driving: Driving = _axis(down, "w", "s"), _axis(down, "d", "a"), "j" in down, "c" in down
        for game in self._games:
            if "r" in pressed:
                game.restart()
            if isinstance(game, FetchGame):
                game.aim += _AIM_STEP * _axis(down, "left", "right")
                if "space" in pressed:
                    game.throw(self.distance)
            if isinstance(game, RoutineGame):
                for key in _COMMAND_KEYS.keys() & pressed:
                    game.give(_COMMAND_KEYS[key])
            game.step(driving if self.driven and game is self._drivable else None)

    def _help(self) -> list[str]:
        first = _KEYS
        if isinstance(self._games[0], FetchGame):
            first = f"Space: throw {self.distance:.0f} m   Arrows: aim, distance   {_KEYS}"
        if isinstance(game := self._games[0], RoutineGame):
            given = (
                f"{key}: {name}" for key, name in _COMMAND_KEYS.items() if name in game.commands
            )
            first = "   ".join([*given, _KEYS])
        if not self._drivable:
            return [first]
        return [first, _DRIVING if self.driven else f"T: take over {self._drivable.name}"]


def _axis(down: set[str], plus: str, minus: str) -> int:
    return (plus in down) - (minus in down)
