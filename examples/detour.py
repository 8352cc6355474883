"""A wall between the dog and its box.

bench play scripted --task examples.detour:Detour
"""

import numpy as np

from dogbench.tasks import Block, Course, State, TaskContext


class Detour(Course):
    def __init__(self, context: TaskContext) -> None:
        super().__init__(context, [Block(size=(0.2, 6.0, 1.4), colour=(0.2, 0.5, 0.8, 1.0))])

    def reset(self, env_id: int, rng: np.random.Generator, state: State) -> None:
        self.solids.place(env_id, [(5.0, rng.uniform(-2, 2), 0.7, 0.0)])  # x, y, z and heading
        self.lengths[env_id] = self.aim(env_id, state, 10.0, 0.0)  # None if there is no path

    def advance(self, state: State, active: np.ndarray) -> np.ndarray:
        return self.arrived(state, active)
