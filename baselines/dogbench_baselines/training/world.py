"""The world that a learner trains in: it holds each action, and keeps the episode_stats."""

import numpy as np
from numpy.typing import ArrayLike

from dogbench.arrays import Flags, which
from dogbench.options import Options
from dogbench.world import Episode, Outcome, World
from dogbench_baselines.training.action_repeat import hold_action
from dogbench_baselines.training.diagnostics import Diagnostics


class EpisodeStats:
    """Of all the worlds that one job trains in."""

    def __init__(self) -> None:
        self.steps = 0
        """Every dog is charged for every step, even while it waits to be reset."""
        self.finished_returns: list[float] = []
        """Of the episodes that have ended; whoever reads it clears it."""
        self.diagnostics = Diagnostics()


class TrainingWorld(World):
    def __init__(
        self, options: Options, count: int, hold: int, episode_stats: EpisodeStats
    ) -> None:
        super().__init__(options, count)
        self.hold, self.episode_stats = hold, episode_stats
        self.returns = np.zeros(count)
        """Of each dog's episode so far."""

    def reset(self, dog: int, episode: Episode) -> None:
        super().reset(dog, episode)
        self.returns[dog] = 0

    def step(self, actions: ArrayLike, active: Flags | None = None) -> Outcome:
        """`hold` steps as one."""
        outcome = hold_action(super().step, actions, self.hold, active)
        episode_stats, steps = self.episode_stats, self.count * self.hold
        episode_stats.steps += steps
        self.returns += outcome.reward
        for name, term in outcome.terms.items():
            episode_stats.diagnostics.add(f"reward/{name}", sum(term.tolist()), steps)
        for dog in which(outcome.terminated | outcome.truncated):
            total = float(self.returns[dog])
            episode_stats.finished_returns.append(total)
            episode_stats.diagnostics.end_episode(self.ending(dog), int(self.steps[dog]), total)
        return outcome
