"""Score a controller on whole held-out episodes."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from dogbench.arena import STEP_SECONDS, STEPS_PER_SECOND
from dogbench.arrays import Flags, Floats, Observation, which
from dogbench.options import Options
from dogbench.sensors.camera import Scene
from dogbench.world import Episode, World
from dogbench_baselines.seeding import Stream, episode_seed
from dogbench_baselines.training.action_repeat import hold_action

_STILL_SPEED = 1e-3
"""In m/s and rad/s. At that pace the longest episode covers under 0.2 m."""
_FAR_FROM_TARGET = 1.5
"""Metres from which so little cannot bring a target within reach."""
_STILL_STEPS = 2 * STEPS_PER_SECOND


class Controller(Protocol):
    @property
    def hold(self) -> int: ...

    @property
    def has_memory(self) -> bool:
        """Whether the same observation may bring another action later."""

    def act(self, observation: Observation, fresh: Flags) -> NDArray[Any]:
        """Actions for a batch; `fresh` marks the dogs whose episode has just begun."""


@dataclass(frozen=True)
class ControllerWrapper:
    """The base of a controller that passes another's actions on."""

    controller: Controller

    @property
    def hold(self) -> int:
        return self.controller.hold

    @property
    def has_memory(self) -> bool:
        return self.controller.has_memory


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
    return min(episodes, 8 if options.kind.simulated else 256)


def evaluation_world(options: Options, episodes: int) -> World:
    return World(options, batch_size(options, episodes))


def evaluate(
    controller: Controller, world: World, seeds: Sequence[int], cutoff: int | None = None
) -> Scores:
    """Play one episode to its end for each seed.

    In a task that cannot be won, an episode lasts its full time: a dog that fails is put back, and
    goes on adding to Score and Reset, as in the paper's test. Its return and success stay as
    they were at the first failure.

    With a `cutoff` of 2 or more, only the episodes before that many-th unsuccessful one count.
    Leaving that one out keeps the means unbiased (Haldane's estimator for inverse sampling).
    """
    episodes = _Evaluation(controller, world, seeds, cutoff or len(seeds) + 1).play()
    won = [e for e in episodes if e.success and world.task.winning_score]
    efficiencies = [
        min(e.shortest_path / e.covered, 1.0)
        for e in won
        if e.shortest_path is not None and e.covered
    ]
    covered = sum(e.covered for e in episodes)
    return Scores(
        episodes=len(episodes),
        success=fmean(e.success for e in episodes),
        mean_return=fmean(e.total_reward for e in episodes),
        score=sum(e.score for e in episodes),
        resets=sum(e.resets for e in episodes),
        time_to_target=fmean(e.steps * STEP_SECONDS for e in won) if won else None,
        path_efficiency=fmean(efficiencies) if efficiencies else None,
        head_first=round(sum(e.covered_ahead for e in episodes) / covered, 4) if covered else None,
    )


def record_scenes(controller: Controller, world: World, seed: int, steps: int) -> list[Scene]:
    """The first dog at each step of an episode, for at most so many."""
    world.reset(0, Episode(seed))
    first = np.arange(world.count) == 0
    scenes = [world.scene(0, cues=False)]
    for step in range(steps):
        if step % controller.hold == 0:
            actions = controller.act(world.observe(first), np.full(world.count, step == 0))
        outcome = world.step(actions, first)
        scenes.append(world.scene(0, cues=False))
        if outcome.terminated[0] or outcome.truncated[0]:
            break
    return scenes


@dataclass(frozen=True)
class _Record:
    success: bool
    total_reward: float
    score: int
    resets: int
    steps: int
    shortest_path: float | None
    covered: float
    covered_ahead: float


class _Evaluation:
    """Hands the seeds in order to whichever dogs of a batch are free."""

    def __init__(
        self, controller: Controller, world: World, seeds: Sequence[int], cutoff: int
    ) -> None:
        self._controller, self._world, self._seeds, self._cutoff = controller, world, seeds, cutoff
        self._finished: dict[int, _Record] = {}
        self._started, self._needed = 0, len(seeds)
        self._playing, self._fresh = np.zeros((2, world.count), bool)
        self._index, self._score, self._resets, self._still = np.zeros((4, world.count), int)
        self._returns, self._covered, self._ahead, self._still_reward = np.zeros((4, world.count))

    def play(self) -> list[_Record]:
        self._start_episodes()
        while self._playing.any():
            if ended := self._decide():
                for dog, failed in ended:
                    self._end(dog, failed)
                self._start_episodes()
        return [self._finished[index] for index in range(self._needed)]

    def _start_episodes(self) -> None:
        lost = sorted(index for index, episode in self._finished.items() if not episode.success)
        if len(lost) >= self._cutoff:
            self._needed = lost[self._cutoff - 1]
            self._playing &= self._index < self._needed
        # Each success earns another dog, so that a hopeless policy plays no episode in vain.
        wanted = self._cutoff + len(self._finished) - 2 * len(lost) - int(self._playing.sum())
        count = min(max(wanted, not self._playing.any()), max(self._needed - self._started, 0))
        for dog in which(~self._playing)[:count]:
            self._index[dog], self._started = self._started, self._started + 1
            self._score[dog] = self._resets[dog] = 0
            self._returns[dog] = self._covered[dog] = self._ahead[dog] = 0
            self._place(dog, Episode(self._seeds[self._index[dog]]))

    def _place(self, dog: int, episode: Episode) -> None:
        self._world.reset(dog, episode)
        self._playing[dog] = self._fresh[dog] = True
        self._still[dog] = self._still_reward[dog] = 0

    def _decide(self) -> list[tuple[int, bool]]:
        """One decision of every playing dog. Returns those that are done, and if they failed."""
        world, hold, playing = self._world, self._controller.hold, self._playing
        before = self._pose()
        actions = self._controller.act(world.observe(playing), self._fresh)
        self._fresh[:] = False
        outcome = hold_action(world.step, actions, hold, playing)
        change = self._pose() - before
        moved, faces = change[:2], world.body.state.forward[:2]
        self._covered += (lengths := np.hypot(*moved))
        self._ahead += lengths * ((moved * faces).sum(axis=0) > 0)
        ended = outcome.terminated | outcome.truncated
        reward = outcome.reward
        if (stuck := self._stuck(change, reward) & ~ended).any():
            # The rest of the episode would repeat these seconds.
            steps_left = (world.max_steps - world.steps) * stuck
            reward = reward + steps_left * self._still_reward / np.maximum(self._still, 1)
        self._returns += reward * (self._resets == 0)
        return [(dog, bool(outcome.failed[dog])) for dog in which(ended | stuck)]

    def _pose(self) -> Floats:
        state = self._world.body.state
        return np.concatenate([state.position, state.forward])

    def _stuck(self, change: Floats, reward: Floats) -> Flags:
        """A dog at rest sees the same again, so without memory it does the same again, for ever."""
        hold = self._controller.hold
        still = (np.abs(change).max(axis=0) < _STILL_SPEED * STEP_SECONDS * hold) & self._playing
        unchanging = self._world.task.is_static and not self._world.options.randomize
        if self._controller.has_memory or not unchanging:
            still[:] = False
        if (resting := self._world.task.resting()) is not None:
            still &= ~resting
        self._still = (self._still + hold) * still
        self._still_reward = (self._still_reward + reward) * still
        stuck: Flags = self._still >= _STILL_STEPS
        if stuck.any():
            to_target = self._world.task.target[:2] - self._world.body.state.position[:2]
            stuck &= np.hypot(*to_target) > _FAR_FROM_TARGET
        return stuck

    def _end(self, dog: int, failed: bool) -> None:
        world, index = self._world, int(self._index[dog])
        steps = int(world.steps[dog])
        self._score[dog] += world.score[dog]
        self._resets[dog] += failed
        if world.task.winning_score is None and failed and steps < world.max_steps:
            seed = episode_seed(self._seeds[index], Stream.RESTART, steps)
            self._place(dog, Episode(seed, first_step=steps))
            return
        self._playing[dog] = False
        self._finished[index] = _Record(
            success=bool(world.succeeded[dog] and not self._resets[dog]),
            total_reward=float(self._returns[dog]),
            score=int(self._score[dog]),
            resets=int(self._resets[dog]),
            steps=steps,
            shortest_path=world.task.shortest_path(dog),
            covered=float(self._covered[dog]),
            covered_ahead=float(self._ahead[dog]),
        )
