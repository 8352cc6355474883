"""Reach a box, which ends the episode: the task of the paper's Figure 5."""

from dogbench.arrays import Flags, Ints
from dogbench.state import State
from dogbench.tasks.boxes import Boxes


class Reach(Boxes):
    category = "reach"

    def advance(self, state: State, active: Flags) -> Ints:
        return self.touch(state, active, respawn=False)
