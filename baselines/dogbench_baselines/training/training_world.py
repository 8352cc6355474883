"""The world that a learner trains in: it repeats each action, and keeps episode statistics."""

import numpy as np
from numpy.typing import ArrayLike

from dogbench.arrays import Flags, which
from dogbench.options import Options
from dogbench.world import Episode, Outcome, World, repeated
from dogbench_baselines.training.diagnostics import Diagnostics


class EpisodeStats:
    """The step count and episode statistics of all the worlds that one job trains in."""

    def __init__(self) -> None:
        self.steps = 0
        """The steps taken by all dogs, including those in which a dog waits to be reset."""
        self.finished_returns: list[float] = []
        """The returns of the episodes that have ended. Whoever reads the list clears it."""
        self.diagnostics = Diagnostics()


class TrainingWorld(World):
    def __init__(
        self, options: Options, count: int, hold: int, episode_stats: EpisodeStats
    ) -> None:
        super().__init__(options, count)
        self.hold, self.episode_stats = hold, episode_stats
        self.returns = np.zeros(count)
        """The return of each dog's episode so far."""

    def reset(self, env_id: int, episode: Episode) -> None:
        super().reset(env_id, episode)
        self.returns[env_id] = 0

    def step(self, actions: ArrayLike, active: Flags | None = None) -> Outcome:
        """Take `hold` steps with the same actions, and count them."""
        outcome = repeated(super().step, actions, active, self.hold)
        stats, steps = self.episode_stats, self.count * self.hold
        stats.steps += steps
        self.returns += outcome.reward
        for name, term in outcome.terms.items():
            stats.diagnostics.add(f"reward/{name}", sum(term.tolist()), steps)
        for env_id in which(outcome.terminated | outcome.truncated):
            total = float(self.returns[env_id])
            stats.finished_returns.append(total)
            stats.diagnostics.end_episode(self.ending(env_id), int(self.steps[env_id]), total)
        return outcome
