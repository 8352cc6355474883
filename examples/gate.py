"""A prop that moves, and a sensor of your own: a gate that lifts, and the time until it does.

bench play scripted --task examples.gate:Gate
"""

import numpy as np

from dogbench.tasks import Block, Course, Sensor, Start, State, TaskContext

SHUT, LIFTED = (2.0, 0.0, 0.7, 0.0), (2.0, 0.0, 3.0, 0.0)  # x, y, z and heading


class Gate(Course):
    def __init__(self, context: TaskContext) -> None:
        super().__init__(context, [Block(size=(0.2, 6.0, 1.4), colour=(0.2, 0.5, 0.8, 1.0))])
        self.steps_left = np.zeros(context.dogs, int)

    def start(self, rng: np.random.Generator) -> Start:
        return Start(heading=0.0)

    def reset(self, env_id: int, rng: np.random.Generator, state: State) -> None:
        self.steps_left[env_id] = rng.integers(90, 150)
        self.solids.place(env_id, [SHUT])
        self.aim(env_id, state, 5.0, 0.0)

    def advance(self, state: State, active: np.ndarray) -> np.ndarray:
        self.steps_left -= active
        for env_id in np.flatnonzero(self.steps_left == 0):
            self.solids.place(env_id, [LIFTED])
        return self.arrived(state, active)

    def sensors(self, usual: list[Sensor]) -> list[Sensor]:
        return [*usual, Sensor(names=("seconds_to_wait",), read=self.seconds_to_wait)]

    def seconds_to_wait(self, state: State) -> np.ndarray:
        return np.maximum(self.steps_left, 0)[None] / 30  # one row, with a column for each dog
