"""Holding one action for several steps."""

from collections.abc import Callable

from numpy.typing import ArrayLike

from dogbench.arrays import Flags
from dogbench.world import Outcome


def hold_action(
    step_once: Callable[[ArrayLike, Flags | None], Outcome],
    actions: ArrayLike,
    hold: int,
    active: Flags | None = None,
) -> Outcome:
    """`hold` steps as one, with the rewards summed. A dog whose episode ends waits there."""
    total = step_once(actions, active)
    for _ in range(hold - 1):
        ended = total.terminated | total.truncated
        if ended.any():
            active = ~ended if active is None else active & ~ended
        step = step_once(actions, active)
        total = Outcome(
            total.reward + step.reward,
            {name: total.terms[name] + term for name, term in step.terms.items()},
            total.failed | step.failed,
            total.terminated | step.terminated,
            total.truncated | step.truncated,
        )
    return total
