"""Remember which of four branches has the box, and go there once the cue has gone."""

import numpy as np

from dogbench.arena import BOX, Prop
from dogbench.arrays import Flags, Floats
from dogbench.sensors.sensor import Sensor
from dogbench.state import Start, State
from dogbench.tasks.course import Course, fence, standing, wall
from dogbench.tasks.task import TaskContext

BRANCHES = 4
CUE_STEPS = 15
HELD_STEPS = CUE_STEPS + 30
"""An action can be held for 30 steps. None that was chosen in sight of the cue may move the dog,
or its pose would do the remembering."""
_BRANCH_WIDTH = 2.3
_MOUTH, _CHOSEN, _BOX, _END = 6.0, 6.5, 9.0, 10.0
"""Along x. From the second on, a dog has chosen its branch."""
_HALF_WIDTH = BRANCHES * _BRANCH_WIDTH / 2
_MIDDLES = _HALF_WIDTH - _BRANCH_WIDTH * (np.arange(BRANCHES) + 0.5)
"""Each branch's y, from the dog's left to its right."""


class Maze(Course):
    category = "maze"
    max_steps = 600

    def __init__(self, context: TaskContext) -> None:
        blocks, places = fence(-3, _END, _HALF_WIDTH)
        places += [standing((_MOUTH + _END) / 2, y) for y in _MIDDLES[1:] + _BRANCH_WIDTH / 2]
        super().__init__(context, blocks + [wall(_END - _MOUTH)] * (BRANCHES - 1))
        for dog in range(context.dogs):
            self.solids.place(dog, places)
        self.answers, self._clock = np.zeros((2, context.dogs), int)
        self._is_in = np.zeros(context.dogs, bool)

    def start(self, rng: np.random.Generator) -> Start:
        return Start(rng.uniform(-0.05, 0.05))

    def reset(self, dog: int, rng: np.random.Generator, state: State) -> None:
        self.answers[dog], self._clock[dog], self._is_in[dog] = rng.integers(BRANCHES), 0, False
        self.lengths[dog] = self.aim(dog, state, _BOX, _MIDDLES[self.answers[dog]])

    def resting(self) -> Flags:
        return self._clock < HELD_STEPS

    def failed(self, state: State) -> Flags:
        return super().failed(state) | self._gone_wrong(state)

    def failure(self, dog: int, state: State) -> str:
        return "wrong_branch" if self._gone_wrong(state)[dog] else super().failure(dog, state)

    def advance(self, state: State, active: Flags) -> Flags:
        self._clock += active
        self._is_in |= (state.position[0] > _CHOSEN) & active
        return self.arrived(state, active)

    def sensors(self, usual: list[Sensor]) -> list[Sensor]:
        blind = [sensor for sensor in usual if not sensor.names[0].startswith("target_")]
        cue = Sensor(tuple(f"cue_{branch}" for branch in range(BRANCHES)), self._cue)
        return blind if self.context.has_camera else [cue, *blind]

    def props(self, dog: int, cues: bool) -> list[Prop]:
        """The dog sees the box at its branch's mouth as the cue, and again once it has chosen."""
        x, y, z = self.target[:, dog].tolist()
        if cues and self._clock[dog] < CUE_STEPS:
            return [Prop(BOX, (_MOUTH, y, z))]
        box = Prop(BOX, (x, y, z))
        return [box.hidden() if cues and not self._is_in[dog] else box]

    def _cue(self, state: State) -> Floats:
        shown = (np.arange(BRANCHES)[:, None] == self.answers) & (self._clock < CUE_STEPS)
        return np.array(shown, float)

    def _gone_wrong(self, state: State) -> Flags:
        x, y, _ = state.position
        wrong: Flags = (x > _CHOSEN) & (np.abs(y - self.target[1]) > _BRANCH_WIDTH / 2)
        return wrong
