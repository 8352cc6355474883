"""Collect boxes that reappear elsewhere: the task of the paper's Tables 1 and 2."""

from dogbench.tasks.boxes import Boxes


class Collect(Boxes):
    max_steps = 5000  # Table 4
    winning_score = None
    is_static = True
    is_symmetric = True
    respawns = True
