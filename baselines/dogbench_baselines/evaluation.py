"""Score a controller on whole held-out episodes."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from dogbench.arena import STEP_SECONDS
from dogbench.arrays import Flags, Observation, which
from dogbench.options import Options
from dogbench.world import World
from dogbench_baselines.holding import hold_action
from dogbench_baselines.seeding import Stream, episode_seed


class Controller(Protocol):
    @property
    def hold(self) -> int: ...

    def act(self, observation: Observation, fresh: Flags) -> NDArray[Any]:
        """Actions for a batch; `fresh` marks the dogs whose episode has just begun."""


@dataclass(frozen=True)
class Scores:
    episodes: int
    success: float
    mean_return: float
    score: int
    """The paper's Score: boxes, over all episodes."""
    resets: int
    """The paper's Reset: how often a dog left the arena or rolled over."""
    time_to_target: float | None
    """Simulated seconds, over the episodes that were won."""
    path_efficiency: float | None
    """Straight-line distance to the target over distance covered, likewise."""
    head_first: float | None = None
    """The share of all the distance covered that went ahead of the dog, not behind it."""


def batch_size(options: Options, episodes: int) -> int:
    """As many dogs at once as is cheap: a simulated one takes 36 MB."""
    return min(episodes, 256 if options.dog == "dogbot" else 8)


def evaluation_world(options: Options, episodes: int) -> World:
    return World(options, batch_size(options, episodes))


def evaluate(controller: Controller, world: World, seeds: Sequence[int]) -> Scores:
    """Play one episode to its end for each seed.

    In a task that cannot be won, an episode lasts its full time: a dog that fails is put back, and
    goes on adding to Score and Reset, as in the paper's test. Its return and success stay as
    they were at the first failure.
    """
    count, position = world.count, world.body.state.position[:2]
    waiting = list(reversed(seeds))
    playing, fresh = np.zeros((2, count), bool)
    seed_of = [0] * count
    returns, covered, failures = np.zeros((3, count))
    previous = position.copy()
    all_returns, successes, times, efficiencies = [], [], [], []
    score = resets = 0
    ahead = travelled = 0.0

    while waiting or playing.any():
        for dog in which(~playing)[: len(waiting)]:
            seed_of[dog] = waiting.pop()
            world.reset(dog, seed_of[dog])
            playing[dog] = fresh[dog] = True
            returns[dog] = covered[dog] = failures[dog] = 0
        previous[:] = position
        actions = controller.act(world.observe(playing), fresh)
        fresh[:] = False
        outcome = hold_action(world, actions, controller.hold, playing)
        returns += outcome.reward * (failures == 0)
        moved = position - previous
        covered += (lengths := np.hypot(*moved))
        travelled += lengths.sum()
        ahead += lengths @ ((moved * world.body.state.forward[:2]).sum(axis=0) > 0)

        for dog in which(outcome.terminated | outcome.truncated):
            steps, endless = int(world.steps[dog]), world.task.winning_score is None
            score += int(world.score[dog])
            resets += int(outcome.failed[dog])
            failures[dog] += outcome.failed[dog]
            if endless and steps < world.task.max_steps:
                world.reset(dog, episode_seed(seed_of[dog], Stream.RESTART, steps))
                world.steps[dog], fresh[dog] = steps, True
                continue
            playing[dog] = False
            all_returns.append(returns[dog])
            successes.append(bool(world.succeeded[dog] and not failures[dog]))
            if successes[-1] and not endless:
                times.append(steps * STEP_SECONDS)
                efficiencies.append(min(world.task.shortest_path(dog) / covered[dog], 1.0))

    return Scores(
        episodes=len(seeds),
        success=fmean(successes),
        mean_return=fmean(all_returns),
        score=score,
        resets=resets,
        time_to_target=fmean(times) if times else None,
        path_efficiency=fmean(efficiencies) if times else None,
        head_first=round(float(ahead / travelled), 4) if travelled else None,
    )
