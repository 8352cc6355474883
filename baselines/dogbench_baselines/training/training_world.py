"""The world that a learner trains in: it repeats each action, and keeps episode statistics."""

import numpy as np
from numpy.typing import ArrayLike

from dogbench.arrays import Flags, which
from dogbench.options import Options
from dogbench.world import Episode, Outcome, World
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
        outcome = self._repeat(actions, active)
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

    def _repeat(self, actions: ArrayLike, active: Flags | None) -> Outcome:
        """Sum the outcomes of `hold` steps. A dog whose episode ends among them waits there."""
        total = super().step(actions, active)
        for _ in range(self.hold - 1):
            ended = total.terminated | total.truncated
            if ended.any():
                active = ~ended if active is None else active & ~ended
            step = super().step(actions, active)
            total = Outcome(
                total.reward + step.reward,
                {name: total.terms[name] + term for name, term in step.terms.items()},
                total.failed | step.failed,
                total.terminated | step.terminated,
                total.truncated | step.truncated,
            )
        return total
