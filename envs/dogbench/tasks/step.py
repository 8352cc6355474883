"""What a reward is computed from: the record of one step."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from dogbench.arena import STEPS_PER_SECOND
from dogbench.arrays import Flags, Floats, Ints
from dogbench.state import State

Terms = dict[str, Floats]
"""The parts of a reward by name, each with one value for every dog."""


@dataclass
class Step:
    """What happened to a batch of dogs in one step. Arrays have the dog on their last axis."""

    state: State
    """The state after the step."""
    moved: Floats
    """Each dog's movement over the ground, with the shape (2, dogs)."""
    to_target: Floats
    """Each dog's `Task.way_ahead` before the step, with the same shape."""
    scored: Ints | Flags
    failed: Flags
    actions: Floats
    """What each dog did, with the shape (action values, dogs): clipped, or the rest action if the
    task held it still. A discrete action is the index of each choice."""
    previous_actions: Floats
    """The `actions` of the step before, or the rest action in an episode's first step."""
    terms: Terms = field(default_factory=dict)
    """The task's own reward terms, for a reward function to build on."""

    @cached_property
    def approach_facing_and_speed(self) -> tuple[Floats, Floats, Floats]:
        """How each dog moved and is turned: its approach, its facing and its speed ahead.

        The approach is the ground gained on the target, in m/s. The facing is 1 for a dog that
        looks at its target and 0 for one that looks away. The speed is along the heading, in m/s.
        """
        to_target, moved, forward = self.to_target, self.moved, self.state.forward
        x, y, dx, dy = to_target[0], to_target[1], moved[0], moved[1]
        before, length = np.hypot(x, y), np.hypot(forward[0], forward[1]) + 1e-9
        x, y, cos, sin = x - dx, y - dy, forward[0] / length, forward[1] / length
        after = np.hypot(x, y)
        facing = (1 + (x * cos + y * sin) / (after + 1e-9)) / 2
        return (before - after) * STEPS_PER_SECOND, facing, (dx * cos + dy * sin) * STEPS_PER_SECOND
