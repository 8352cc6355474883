"""Fetch: the paper's task selection, a state machine that hands the planner its targets."""

import math
from enum import IntEnum

import numpy as np

from dogbench.arena import BOX, GRAVITY, STICK, Launch, Prop
from dogbench.arrays import Flags, Floats, Ints, which
from dogbench.state import State
from dogbench.tasks.boxes import CLEARANCE, REACH_DISTANCE, floor_extent
from dogbench.tasks.task import Task, TaskContext

HOME = (0.0, 0.0)
_HAND_HEIGHT = 1.2
_SPIN = 12.0
"""rad/s, end over end."""
_FAR_AHEAD = 20.0
_GRIP_STEPS = 4
"""How long the stick takes to reach the mouth, in pictures."""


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
    """One point for picking the stick up, and one for dropping it at home."""
    is_static = True

    def __init__(self, context: TaskContext) -> None:
        super().__init__(context)
        self._fly, self._extent = context.fly, floor_extent(context.arena)
        self.phase = np.zeros(context.dogs, np.int64)
        self.excused = np.zeros(context.dogs, bool)
        """The dogs that may move while they wait or watch, as when a person drives them."""
        self._clock, self._flight_steps = np.zeros((2, context.dogs), np.int64)
        """Steps since the stick was last thrown, picked up or dropped; and how long it moves."""
        self._paths: dict[int, Floats] = {}
        self._distance = np.zeros(context.dogs)

    def resting(self) -> Flags:
        return (self.phase <= Phase.WATCHING) & ~self.excused

    def reset(self, dog: int, rng: np.random.Generator, state: State) -> None:
        """Any bearing, and any distance up to the border: short throws are a test of their own."""
        bearing = rng.uniform(-math.pi, math.pi)
        farthest = self._extent / max(abs(math.cos(bearing)), abs(math.sin(bearing)))
        self.throw(dog, bearing, rng.uniform(CLEARANCE, farthest))

    def throw(self, dog: int, bearing: float, distance: float) -> None:
        """From home at 45°, to first land that far away; nearer if it would leave the floor."""
        cos, sin = math.cos(bearing), math.sin(bearing)
        while True:
            speed = distance * math.sqrt(GRAVITY / (2 * (distance + _HAND_HEIGHT)))
            velocity, spin = (speed * cos, speed * sin, speed), (-_SPIN * sin, _SPIN * cos, 2.0)
            path = self._fly(Launch((*HOME, _HAND_HEIGHT), bearing + math.pi / 2, velocity, spin))
            if np.abs(path[-1, :2]).max() <= self._extent:
                break
            distance *= 0.9
        self._release(dog, path, Phase.WATCHING)
        self.target[:2, dog] = path[-1, :2]
        self._distance[dog] = math.dist(path[-1, :2], HOME)

    def drop(self, dog: int, state: State) -> None:
        """Let the stick fall before the dog, which then waits for a throw."""
        mouth = state.position[:, dog] + 0.4 * state.forward[:, dog] + (0, 0, 0.1)
        velocity = state.velocity[:, dog].tolist()
        launch = Launch(mouth.tolist(), float(state.heading[dog]), velocity, (0, 0, 0))
        self._release(dog, self._fly(launch), Phase.WAITING)
        self.target[:2, dog] = HOME

    def wave_on(self, dog: int, state: State) -> None:
        """Give a waiting dog a target far ahead, so that it runs straight as it slows down."""
        self.target[:2, dog] = state.position[:2, dog] + _FAR_AHEAD * state.forward[:2, dog]

    def advance(self, state: State, active: Flags) -> Ints:
        self._clock += active
        landed = (self.phase == Phase.WATCHING) & (self._clock >= self._flight_steps)
        self.phase[landed] = Phase.RUNNING
        x, y = np.square(self.target[:2] - state.position[:2])
        arrived = (x + y < REACH_DISTANCE**2) & (self.phase >= Phase.RUNNING) & active
        for dog in which(arrived):
            if self.phase[dog] == Phase.RUNNING:
                self.phase[dog], self._clock[dog] = Phase.CARRYING, 0
                self.target[:2, dog] = HOME
            else:
                self.drop(dog, state)
        points: Ints = arrived.astype(np.int64)
        return points

    def shortest_path(self, dog: int) -> float:
        out = self._distance[dog] - REACH_DISTANCE
        return float(max(out, 0) + max(out - REACH_DISTANCE, 0))

    def props(self, dog: int, cues: bool) -> list[Prop]:
        """A stick is under a pixel wide at a few metres, so a box marks the target for the dog."""
        path, clock, phase = self._paths[dog], int(self._clock[dog]), self.phase[dog]
        carrying = phase == Phase.CARRYING
        frame = path[-1 if carrying else min(clock, len(path) - 1)].tolist()
        stick = Prop(STICK, frame[:3], frame[3:], min(clock / _GRIP_STEPS, 1) * carrying)
        if not cues:
            return [stick]
        box = Prop(BOX, self.target[:, dog].tolist())
        return [stick, box.hidden() if self.resting()[dog] else box]

    def _release(self, dog: int, path: Floats, phase: Phase) -> None:
        self._paths[dog], self._flight_steps[dog] = path, len(path)
        self.phase[dog], self._clock[dog] = phase, 0
