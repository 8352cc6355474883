"""Jump through a raised hoop, then run on to a box."""

import math
from collections.abc import Mapping

import numpy as np

from dogbench.arena import BOX, Block, Prop
from dogbench.arrays import Flags, Floats, which
from dogbench.physics.solids import turned
from dogbench.sensors.sensor import Sensor
from dogbench.state import Start, State
from dogbench.tasks.course import Course, Difficulty
from dogbench.tasks.task import TaskContext

OPENING = 1.6
"""Metres, across and up. DogBot's one jump takes the top of its head to 1.72 m."""
_LOWEST, _HIGHEST = 0.05, 0.65
"""Of the sill's top. The default is 0.2 m: above the corgi's hips and its standing jump."""
_USUAL_SILL = 0.2
_BAR = 0.08
_RED = (0.9, 0.2, 0.15, 1.0)
_UPRIGHT = Block((2 * _BAR, 2 * _BAR, _HIGHEST + OPENING + _BAR), (0.95, 0.75, 0.2, 1.0))
_CROSSBAR = Block((_BAR, OPENING, _BAR), _RED)
_TO_HOOP, _TO_BOX = (7.0, 11.0), (6.0, 9.0)
_MOST_TURN = math.radians(20)
"""Of the hoop from facing the start, and of the box from straight behind the hoop."""
_TAKE_OFF = 0.45
"""Seconds before the hoop at which the expert jumps."""


class Hoop(Course):
    max_steps = 600
    winning_score = 2
    """One point for the hoop, from either side, and then one for the box."""

    def __init__(self, context: TaskContext, difficulty: Difficulty = 0.25) -> None:
        """`difficulty` raises the hoop."""
        super().__init__(context, [_UPRIGHT, _UPRIGHT, _CROSSBAR, _CROSSBAR])
        self.difficulty = difficulty
        self.passed = np.zeros(context.dogs, bool)
        self._centres, self._normals, self._boxes = np.zeros((3, 2, context.dogs))
        self._sills, self._heights = np.zeros((2, context.dogs))
        self._last = np.zeros((3, context.dogs))
        """Where each dog was: beyond the hoop, to its left, and above its sill."""

    def start(self, rng: np.random.Generator) -> Start:
        return Start(rng.uniform(-1, 1))

    def reset(
        self, dog: int, rng: np.random.Generator, state: State, difficulty: Difficulty | None = None
    ) -> None:
        """`difficulty` is for this episode alone."""
        difficulty = self.difficulty if difficulty is None else difficulty
        sill = _LOWEST + difficulty * (_HIGHEST - _LOWEST)
        lintel = max(sill, _USUAL_SILL) + OPENING  # any lower, and DogBot could not jump under it
        distance, onward = rng.uniform(*_TO_HOOP), rng.uniform(*_TO_BOX)
        turn, bend = rng.uniform(-_MOST_TURN, _MOST_TURN, 2)
        cos, sin, side = math.cos(turn), math.sin(turn), OPENING / 2 + _BAR
        uprights = [
            (distance - y * sin, y * cos, _UPRIGHT.size[2] / 2, turn) for y in (side, -side)
        ]
        crossbars = [(distance, 0, z, turn) for z in (sill - _BAR / 2, lintel + _BAR / 2)]
        self.solids.place(dog, uprights + crossbars)
        self._centres[:, dog], self._normals[:, dog] = (distance, 0), (cos, sin)
        self._boxes[:, dog] = (
            distance + onward * math.cos(turn + bend),
            onward * math.sin(turn + bend),
        )
        self._sills[dog], self._heights[dog] = sill, lintel - sill
        self.passed[dog], self.lengths[dog] = False, distance + onward
        self._last[:, dog] = self._from_hoop(state)[:, dog]
        self.target[2, dog] = sill + OPENING / 2
        self.aim(dog, state, distance, 0)

    def advance(self, state: State, active: Flags) -> Flags:
        scored = self.arrived(state, active) & self.passed
        now, last = self._from_hoop(state), self._last
        for dog in which(((now[0] > 0) != (last[0] > 0)) & active & ~self.passed):
            share = last[0, dog] / (last[0, dog] - now[0, dog])
            _, left, up = last[:, dog] + share * (now[:, dog] - last[:, dog])
            if abs(left) < OPENING / 2 and 0 < up < self._heights[dog]:
                scored[dog] = self.passed[dog] = True
                self.target[2, dog] = BOX.size[2] / 2
                self.aim(dog, state, *self._boxes[:, dog])
        np.copyto(last, now, where=active)
        return scored

    def sensors(self, usual: list[Sensor]) -> list[Sensor]:
        """A camera shows both: the box appears only once the hoop is passed."""
        if self.context.has_camera:
            return usual
        return [
            *usual,
            Sensor(("hoop_axis_ahead", "hoop_axis_left"), lambda _: self._normals, egocentric=True),
            Sensor(("hoop_passed",), lambda _: self.passed[None].astype(float)),
        ]

    def props(self, dog: int, cues: bool) -> list[Prop]:
        box = Prop(BOX, (*self._boxes[:, dog].tolist(), BOX.size[2] / 2))
        return [box.hidden() if cues and not self.passed[dog] else box]

    def expert(self, seen: Mapping[str, Floats]) -> Floats:
        actions = super().expert(seen)
        soon = np.abs(self._last[0]) < _TAKE_OFF * seen["velocity_ahead"]
        actions[:, 2] = soon & ~self.passed
        return actions

    def _from_hoop(self, state: State) -> Floats:
        beyond, left = turned(state.position[:2] - self._centres, self._normals)
        return np.array([beyond, left, state.position[2] - self._sills])
