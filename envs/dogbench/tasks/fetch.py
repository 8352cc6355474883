"""Fetch: the paper's task selection, a state machine that hands the planner its targets."""

import math
from enum import IntEnum

import numpy as np

from dogbench.arena import BOX, GRAVITY, OUT_OF_SIGHT, STICK, Launch, Prop
from dogbench.arrays import Flags, Floats, Ints, which
from dogbench.state import State
from dogbench.tasks.boxes import CLEARANCE, floor_extent
from dogbench.tasks.rules import REACH_DISTANCE, reached
from dogbench.tasks.task import Task, TaskContext

HOME = (0.0, 0.0)
_HAND_HEIGHT = 1.2
_SPIN = 12.0
"""The thrown stick's spin, end over end, in rad/s."""
_FAR_AHEAD = 20.0
_GRIP_STEPS = 4
"""The number of steps that the stick takes to reach the mouth. Only pictures show it."""
_NO_FLIGHT: Floats = np.array([[*OUT_OF_SIGHT, 0, 0, 0, 1]])
"""The positions and orientations of a stick that has not been thrown yet."""


class Phase(IntEnum):
    WAITING = 0
    WATCHING = 1
    """The stick is in the air, or still tumbling."""
    RUNNING = 2
    CARRYING = 3


class Fetch(Task):
    category = "boxes"
    max_steps = 5000
    winning_score = 2
    """A dog scores one point for picking the stick up, and one for dropping it at home."""
    is_static = True
    is_symmetric = True

    def __init__(self, context: TaskContext) -> None:
        super().__init__(context)
        self._fly, self._extent = context.fly, floor_extent(context.arena)
        self.phase = np.zeros(context.dogs, np.int64)
        self.free_to_move = np.zeros(context.dogs, bool)
        """The dogs that may move while they wait or watch, as when a person drives them."""
        self._clock = np.zeros(context.dogs, np.int64)
        """The steps since the stick was last thrown, picked up or dropped."""
        self._flight_steps = np.zeros(context.dogs, np.int64)
        self._paths = [_NO_FLIGHT] * context.dogs
        self._distance = np.zeros(context.dogs)

    def resting(self, env_ids: int | slice = slice(None)) -> Flags:
        return (self.phase[env_ids] <= Phase.WATCHING) & ~self.free_to_move[env_ids]

    def reset(self, env_id: int, rng: np.random.Generator, state: State) -> None:
        """Throw the stick in any direction, to any distance from nearby up to the border."""
        bearing = rng.uniform(-math.pi, math.pi)
        farthest = self._extent / max(abs(math.cos(bearing)), abs(math.sin(bearing)))
        self.throw(env_id, bearing, rng.uniform(CLEARANCE, farthest))

    def throw(self, env_id: int, bearing: float, distance: float) -> None:
        """Throw from home at 45° to land that far away, or nearer if it would leave the floor."""
        cos, sin = math.cos(bearing), math.sin(bearing)
        while True:
            speed = distance * math.sqrt(GRAVITY / (2 * (distance + _HAND_HEIGHT)))
            velocity, spin = (speed * cos, speed * sin, speed), (-_SPIN * sin, _SPIN * cos, 2.0)
            path = self._fly(Launch((*HOME, _HAND_HEIGHT), bearing + math.pi / 2, velocity, spin))
            if np.abs(path[-1, :2]).max() <= self._extent:
                break
            distance *= 0.9
        self._release(env_id, path, Phase.WATCHING)
        self.target[:2, env_id] = path[-1, :2]
        self._distance[env_id] = math.dist(path[-1, :2], HOME)

    def drop(self, env_id: int, state: State) -> None:
        """Let the stick fall before the dog, which then waits for a throw."""
        mouth = state.position[:, env_id] + 0.4 * state.forward[:, env_id] + (0, 0, 0.1)
        velocity = state.velocity[:, env_id].tolist()
        launch = Launch(mouth.tolist(), float(state.heading[env_id]), velocity, (0, 0, 0))
        self._release(env_id, self._fly(launch), Phase.WAITING)
        self.target[:2, env_id] = HOME

    def aim_straight_ahead(self, env_id: int, state: State) -> None:
        """Give a waiting dog a target far ahead, so that it runs straight as it slows down."""
        ahead = state.position + _FAR_AHEAD * state.forward
        self.target[:2, env_id] = ahead[:2, env_id]

    def advance(self, state: State, active: Flags) -> Ints:
        self._clock += active
        landed = (self.phase == Phase.WATCHING) & (self._clock >= self._flight_steps)
        self.phase[landed] = Phase.RUNNING
        arrived = reached(self.target, state) & (self.phase >= Phase.RUNNING) & active
        for env_id in which(arrived):
            if self.phase[env_id] == Phase.RUNNING:
                self.phase[env_id], self._clock[env_id] = Phase.CARRYING, 0
                self.target[:2, env_id] = HOME
            else:
                self.drop(env_id, state)
        return arrived.astype(np.int64)

    def shortest_path(self, env_id: int) -> float:
        out = self._distance[env_id] - REACH_DISTANCE
        return float(max(out, 0) + max(out - REACH_DISTANCE, 0))

    def props(self, env_id: int, cues: bool) -> list[Prop]:
        """Return the stick, and for the dog a box at the target: a distant stick is invisible."""
        path, clock, phase = self._paths[env_id], int(self._clock[env_id]), self.phase[env_id]
        carrying = phase == Phase.CARRYING
        frame = path[-1 if carrying else min(clock, len(path) - 1)].tolist()
        stick = Prop(STICK, frame[:3], frame[3:], min(clock / _GRIP_STEPS, 1) * carrying)
        if not cues:
            return [stick]
        box = Prop(BOX, self.target[:, env_id].tolist())
        return [stick, box.hidden() if self.resting(env_id) else box]

    def _release(self, env_id: int, path: Floats, phase: Phase) -> None:
        self._paths[env_id], self._flight_steps[env_id] = path, len(path)
        self.phase[env_id], self._clock[env_id] = phase, 0
