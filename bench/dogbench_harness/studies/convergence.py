"""When a seed has converged: the one rule, for training and for reports.

It looks at nothing after the confirming evaluation, so no budget can move a crossing.
"""

import math
from collections.abc import Sequence

THRESHOLD = 0.9
WINDOW = 2
"""Evaluations in a row that must pass: the crossing and its confirmation."""
PLATEAU = 3
"""Evaluations, from the crossing on, that a job shows before it may stop."""


def first_crossing(successes: Sequence[float], threshold: float) -> int | None:
    """The index of the first of `WINDOW` successes in a row at or over the threshold."""
    for index in range(len(successes) - WINDOW + 1):
        if min(successes[index : index + WINDOW]) >= threshold:
            return index
    return None


def earliest_possible(successes: Sequence[float], threshold: float) -> int:
    """For a curve with no crossing: the soonest index that one could have, had it gone on."""
    index = len(successes) - 1
    while index > 0 and min(successes[index - 1 :]) >= threshold:
        index -= 1
    return index


def has_levelled_off(successes: Sequence[float], threshold: float) -> bool:
    """Never in a dip, whose policy would be the one that the job leaves behind."""
    if (crossing := first_crossing(successes, threshold)) is None:
        return False
    return len(successes) - crossing >= PLATEAU and successes[-1] >= threshold


def failures_that_decide(episodes: int, threshold: float) -> int:
    """With this many, an evaluation has failed, even once the last of them is left out."""
    return max(math.ceil(round(episodes * (1 - threshold), 9)), 1) + 1
