"""Reach a box, which ends the episode: the task of the paper's Figure 5."""

from dogbench.tasks.boxes import Boxes


class Reach(Boxes):
    category = "reach"
    is_static = True
    is_symmetric = True
    respawns = False
