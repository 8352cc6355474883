"""Jump through a raised hoop, then run on to a box."""

import math
from collections.abc import Mapping

import numpy as np

from dogbench.arena import BOX, Block, Prop
from dogbench.arrays import Flags, Floats, which
from dogbench.physics.solids import turned
from dogbench.sensors.sensor import Sensor, vector_sensor
from dogbench.state import Start, State
from dogbench.tasks.course import Course, Difficulty
from dogbench.tasks.task import TaskContext

OPENING = 1.6
"""The width and height of the opening, in metres. DogBot's head rises to 1.72 m in a jump."""
_LOWEST, _HIGHEST = 0.05, 0.65
"""The heights of the lowest and the highest sill, in metres."""
_USUAL_SILL = 0.2
"""The default sill's height, in metres. It is above the corgi's hips and its standing jump."""
_BAR = 0.08
_RED = (0.9, 0.2, 0.15, 1.0)
_UPRIGHT = Block((2 * _BAR, 2 * _BAR, _HIGHEST + OPENING + _BAR), (0.95, 0.75, 0.2, 1.0))
_CROSSBAR = Block((_BAR, OPENING, _BAR), _RED)
_TO_HOOP, _TO_BOX = (7.0, 11.0), (6.0, 9.0)
_MOST_TURN = math.radians(20)
"""The largest angle of the hoop from facing the start, and of the box from straight behind it."""
_TAKE_OFF = 0.45
"""How long before it gets to the hoop the expert jumps, in seconds."""


class Hoop(Course):
    max_steps = 600
    is_symmetric = True
    is_static = True
    winning_score = 2
    """A dog scores one point for the hoop, from either side, and then one for the box."""

    def __init__(self, context: TaskContext, difficulty: Difficulty = 0.25) -> None:
        """`difficulty` sets the sill's height, from the lowest at 0 to the highest at 1."""
        super().__init__(context, [_UPRIGHT, _UPRIGHT, _CROSSBAR, _CROSSBAR])
        self.difficulty = difficulty
        self.passed = np.zeros(context.dogs, bool)
        self._centres, self._normals, self._boxes = np.zeros((3, 2, context.dogs))
        self._sills, self._heights = np.zeros((2, context.dogs))
        self._last = np.zeros((3, context.dogs))
        """Each dog's last position: how far beyond the hoop, to its left and above its sill."""

    def start(self, rng: np.random.Generator) -> Start:
        return Start(rng.uniform(-1, 1))

    def reset(
        self,
        env_id: int,
        rng: np.random.Generator,
        state: State,
        difficulty: Difficulty | None = None,
    ) -> None:
        """Place the hoop and the box. `difficulty` replaces the task's own for this episode."""
        difficulty = self.difficulty if difficulty is None else difficulty
        self.set_up(env_id, rng, state, np.zeros(2), 0.0, difficulty)

    def set_up(
        self,
        env_id: int,
        rng: np.random.Generator,
        state: State,
        origin: Floats,
        bearing: float,
        difficulty: float,
    ) -> None:
        """Place the hoop at a bearing from an origin, and the box behind it."""
        sill = _LOWEST + difficulty * (_HIGHEST - _LOWEST)
        lintel = max(sill, _USUAL_SILL) + OPENING  # any lower, and DogBot could not jump under it
        distance, onward = rng.uniform(*_TO_HOOP), rng.uniform(*_TO_BOX)
        turn, bend = rng.uniform(-_MOST_TURN, _MOST_TURN, 2)
        turn += bearing
        x, y = origin + distance * np.array([math.cos(bearing), math.sin(bearing)])
        cos, sin, side = math.cos(turn), math.sin(turn), OPENING / 2 + _BAR
        uprights = [
            (x - left * sin, y + left * cos, _UPRIGHT.size[2] / 2, turn) for left in (side, -side)
        ]
        crossbars = [(x, y, z, turn) for z in (sill - _BAR / 2, lintel + _BAR / 2)]
        self.solids.place(env_id, uprights + crossbars)
        self._centres[:, env_id], self._normals[:, env_id] = (x, y), (cos, sin)
        self._boxes[:, env_id] = (
            x + onward * math.cos(turn + bend),
            y + onward * math.sin(turn + bend),
        )
        self._sills[env_id], self._heights[env_id] = sill, lintel - sill
        self.passed[env_id], self.lengths[env_id] = False, distance + onward
        self._last[:, env_id] = self._from_hoop(state)[:, env_id]
        self.target[2, env_id] = sill + OPENING / 2
        self.aim(env_id, state, x, y)

    def advance(self, state: State, active: Flags) -> Flags:
        scored = self.arrived(state, active) & self.passed
        now, last = self._from_hoop(state), self._last
        for env_id in which(((now[0] > 0) != (last[0] > 0)) & active & ~self.passed):
            share = last[0, env_id] / (last[0, env_id] - now[0, env_id])
            _, left, up = last[:, env_id] + share * (now[:, env_id] - last[:, env_id])
            if abs(left) < OPENING / 2 and 0 < up < self._heights[env_id]:
                scored[env_id] = self.passed[env_id] = True
                self.target[2, env_id] = BOX.size[2] / 2
                self.aim(env_id, state, *self._boxes[:, env_id])
        np.copyto(last, now, where=active)
        return scored

    def sensors(self, usual: list[Sensor]) -> list[Sensor]:
        """Add the hoop's axis and whether it is passed, unless a camera shows both already."""
        if self.context.has_camera:
            return usual
        axis, passed = ("hoop_axis_ahead", "hoop_axis_left"), ("hoop_passed",)
        return [
            *usual,
            vector_sensor(axis, lambda _: self._normals, egocentric=True),
            Sensor(passed, lambda _: self.passed[None].astype(float), mirrored=passed),
        ]

    def props(self, env_id: int, cues: bool) -> list[Prop]:
        box = Prop(BOX, (*self._boxes[:, env_id].tolist(), BOX.size[2] / 2))
        return [box.hidden() if cues and not self.passed[env_id] else box]

    def expert(self, seen: Mapping[str, Floats]) -> Floats:
        actions = super().expert(seen)
        soon = np.abs(self._last[0]) < _TAKE_OFF * seen["velocity_ahead"]
        actions[:, 2] = soon & ~self.passed
        return actions

    def _from_hoop(self, state: State) -> Floats:
        beyond, left = turned(state.position[:2] - self._centres, self._normals)
        return np.array([beyond, left, state.position[2] - self._sills])
