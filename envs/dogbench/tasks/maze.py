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
"""The number of steps for which the cue is shown."""
HELD_STEPS = CUE_STEPS + 30
"""The number of steps for which the dog is held still. An action can be repeated for 30 steps, and
if one that was chosen during the cue moved the dog, its pose would remember the cue for it."""
_BRANCH_WIDTH = 2.3
_MOUTH_X = 6.0
_CHOSEN_X = 6.5
"""The x, in metres, beyond which a dog has chosen its branch."""
_BOX_X = 9.0
_END_X = 10.0
_HALF_WIDTH = BRANCHES * _BRANCH_WIDTH / 2
_MIDDLES = _HALF_WIDTH - _BRANCH_WIDTH * (np.arange(BRANCHES) + 0.5)
"""The y of each branch's middle, in metres, from the dog's left to its right."""


class Maze(Course):
    category = "maze"
    max_steps = 600
    is_symmetric = True
    is_static = True

    def __init__(self, context: TaskContext) -> None:
        blocks, places = fence(-3, _END_X, _HALF_WIDTH)
        places += [standing((_MOUTH_X + _END_X) / 2, y) for y in _MIDDLES[1:] + _BRANCH_WIDTH / 2]
        super().__init__(context, blocks + [wall(_END_X - _MOUTH_X)] * (BRANCHES - 1))
        for env_id in range(context.dogs):
            self.solids.place(env_id, places)
        self.answers, self._clock = np.zeros((2, context.dogs), int)
        self._has_chosen = np.zeros(context.dogs, bool)

    def start(self, rng: np.random.Generator) -> Start:
        return Start(rng.uniform(-0.05, 0.05))

    def reset(self, env_id: int, rng: np.random.Generator, state: State) -> None:
        self.answers[env_id] = rng.integers(BRANCHES)
        self._clock[env_id] = 0
        self._has_chosen[env_id] = False
        self.lengths[env_id] = self.aim(env_id, state, _BOX_X, _MIDDLES[self.answers[env_id]])

    def resting(self) -> Flags:
        return self._clock < HELD_STEPS

    def failed(self, state: State) -> Flags:
        return super().failed(state) | self._gone_wrong(state)

    def failure(self, env_id: int, state: State) -> str:
        return "wrong_branch" if self._gone_wrong(state)[env_id] else super().failure(env_id, state)

    def advance(self, state: State, active: Flags) -> Flags:
        self._clock += active
        self._has_chosen |= (state.position[0] > _CHOSEN_X) & active
        return self.arrived(state, active)

    def sensors(self, usual: list[Sensor]) -> list[Sensor]:
        blind = [sensor for sensor in usual if not sensor.names[0].startswith("target_")]
        names = tuple(f"cue_{branch}" for branch in range(BRANCHES))
        cue = Sensor(names, self._cue, mirrored=names[::-1])
        return blind if self.context.has_camera else [cue, *blind]

    def props(self, env_id: int, cues: bool) -> list[Prop]:
        """Show the dog the box at its branch's mouth as the cue, and again once it has chosen."""
        x, y, z = self.target[:, env_id].tolist()
        if cues and self._clock[env_id] < CUE_STEPS:
            return [Prop(BOX, (_MOUTH_X, y, z))]
        box = Prop(BOX, (x, y, z))
        return [box.hidden() if cues and not self._has_chosen[env_id] else box]

    def _cue(self, state: State) -> Floats:
        shown = (np.arange(BRANCHES)[:, None] == self.answers) & (self._clock < CUE_STEPS)
        return np.array(shown, float)

    def _gone_wrong(self, state: State) -> Flags:
        x, y, _ = state.position
        wrong: Flags = (x > _CHOSEN_X) & (np.abs(y - self.target[1]) > _BRANCH_WIDTH / 2)
        return wrong
