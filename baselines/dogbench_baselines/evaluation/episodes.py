"""The rollout of a controller in a world, and its scores on whole held-out episodes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from statistics import fmean
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from dogbench.arena import STEP_SECONDS, STEPS_PER_SECOND
from dogbench.arrays import Flags, Floats, Observation, which
from dogbench.bodies.articulated import ArticulatedBody
from dogbench.options import Options
from dogbench.sensors.camera import Scene
from dogbench.world import Episode, Outcome, World
from dogbench_baselines.evaluation.locomotion import LocomotionMeter
from dogbench_baselines.seeding import Stream, episode_seed

_STILL_SPEED = 1e-3
"""The speed, in m/s and rad/s, under which a dog is at rest: under 0.2 m in any episode."""
_FAR_FROM_TARGET = 1.5
"""The distance, in metres, from which a dog that slow cannot reach its target."""
_STILL_STEPS = 2 * STEPS_PER_SECOND
"""The steps that a dog must spend at rest before it counts as stuck."""


class Controller(Protocol):
    """Anything that chooses actions for a batch of dogs."""

    @property
    def hold(self) -> int:
        """The action repeat: the number of steps for which each action is kept."""

    @property
    def has_memory(self) -> bool:
        """Whether the same observation may bring another action later."""

    def act(self, observation: Observation, fresh: Flags) -> NDArray[Any]:
        """Return actions for a batch. `fresh` marks the dogs whose episode has just begun."""


@dataclass(frozen=True)
class ControllerWrapper:
    """The base of a controller that wraps another one."""

    controller: Controller

    @property
    def hold(self) -> int:
        return self.controller.hold

    @property
    def has_memory(self) -> bool:
        return self.controller.has_memory


class Rollout:
    """A controller that acts in a world step by step, and decides anew every `hold` steps."""

    def __init__(
        self, controller: Controller, world: World, meter: LocomotionMeter | None = None
    ) -> None:
        self.controller, self.world, self._meter = controller, world, meter
        self.playing, self._fresh = np.zeros((2, world.count), bool)
        self._steps = 0

    def start(self, env_id: int, episode: Episode) -> None:
        """Begin an episode for one dog. The controller's next decision falls due at once."""
        self.world.reset(env_id, episode)
        self.playing[env_id] = self._fresh[env_id] = True
        self._steps = 0

    def next_actions(self) -> NDArray[Any]:
        """Return the actions for the coming step. Call it once for each step."""
        if self._steps % self.controller.hold == 0:
            self._actions = self.controller.act(self.world.observe(self.playing), self._fresh)
            self._fresh[:] = False
        self._steps += 1
        return self._actions

    def step(self) -> Outcome:
        """Step the dogs that are playing. One whose episode ends waits to be started again."""
        if self._meter:
            self._meter.before()
        outcome = self.world.step(self.next_actions(), self.playing)
        if self._meter:
            self._meter.after(self.playing)
        self.playing = self.playing & ~(outcome.terminated | outcome.truncated)
        return outcome


@dataclass(frozen=True)
class Scores:
    """The result of one evaluation."""

    episodes: int
    success: float
    mean_return: float
    score: int
    """The paper's Score: the boxes collected in all of the episodes together."""
    resets: int
    """The paper's Reset: how often a dog left the arena or rolled over."""
    time_to_target: float | None
    """The mean length of the episodes that were won, in simulated seconds."""
    path_efficiency: float | None
    """The shortest path divided by the distance covered, as a mean over those episodes."""
    head_first: float | None = None
    """The share of all the distance covered that went ahead of the dog, not behind it."""
    falls_per_minute: float | None = None
    """This and the fields below describe a simulated dog's locomotion, and are None for DogBot."""
    mean_tilt: float | None = None
    """The trunk's angle from level, in degrees."""
    body_contact: float | None = None
    """The share of the steps in which anything but a foot bears weight on the ground."""
    foot_slip: float | None = None
    """The mean speed at which a foot that bears weight slides over the ground, in m/s."""
    cost_of_transport: float | None = None
    """The motors' absolute work, divided by the dog's weight and by the distance covered."""


def batch_size(options: Options, episodes: int) -> int:
    """Return how many episodes to play at once. A simulated dog takes 36 MB, so those are few."""
    return min(episodes, 8 if options.kind.simulated else 256)


def evaluation_world(options: Options, episodes: int) -> World:
    return World(options, batch_size(options, episodes))


def evaluate(
    controller: Controller,
    world: World,
    seeds: Sequence[int],
    cutoff: int | None = None,
    locomotion: bool = False,
) -> Scores:
    """Play one episode to its end for each seed.

    In a task that cannot be won, an episode lasts its full time: a dog that fails is put back, and
    goes on adding to Score and Reset, as in the paper's test. Its return and success stay as
    they were at the first failure.

    With a `cutoff` of n ≥ 2, the evaluation stops at the nth unsuccessful episode, and counts those
    before it. Leaving the nth out keeps the means unbiased (Haldane's inverse sampling).

    With `locomotion`, a simulated dog's gait is measured too, which takes a little longer.
    """
    body = world.body
    meter = LocomotionMeter(body) if locomotion and isinstance(body, ArticulatedBody) else None
    rollout = Rollout(controller, world, meter)
    episodes = _Evaluation(rollout, seeds, cutoff or len(seeds) + 1).play()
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
        **(meter.scores() if meter else {}),
    )


def record_scenes(controller: Controller, world: World, seed: int, steps: int) -> list[Scene]:
    """Play one episode for at most `steps` steps, and return the scene at each of them."""
    rollout = Rollout(controller, world)
    rollout.start(0, Episode(seed, world.task.held_out))
    scenes = [world.scene(0, cues=False)]
    while rollout.playing[0] and len(scenes) <= steps:
        rollout.step()
        scenes.append(world.scene(0, cues=False))
    return scenes


@dataclass(frozen=True)
class _EpisodeResult:
    success: bool
    total_reward: float
    score: int
    resets: int
    steps: int
    shortest_path: float | None
    covered: float
    covered_ahead: float


class _Evaluation:
    """One evaluation, which hands its seeds in order to whichever dogs of the batch are free."""

    def __init__(self, rollout: Rollout, seeds: Sequence[int], cutoff: int) -> None:
        self._rollout, self._seeds, self._cutoff = rollout, seeds, cutoff
        self._controller, self._world = rollout.controller, (world := rollout.world)
        self._finished: dict[int, _EpisodeResult] = {}
        self._started, self._needed = 0, len(seeds)
        self._index, self._score, self._resets, self._still = np.zeros((4, world.count), int)
        self._returns, self._covered, self._ahead, self._still_reward = np.zeros((4, world.count))

    def play(self) -> list[_EpisodeResult]:
        self._start_episodes()
        while self._rollout.playing.any():
            if ended := self._play_one_decision():
                for env_id, failed in ended:
                    self._end(env_id, failed)
                self._start_episodes()
        return [self._finished[index] for index in range(self._needed)]

    def _start_episodes(self) -> None:
        playing = self._rollout.playing
        lost = sorted(index for index, episode in self._finished.items() if not episode.success)
        if len(lost) >= self._cutoff:
            self._needed = lost[self._cutoff - 1]
            playing &= self._index < self._needed
        # Each success earns another dog, so that a hopeless policy plays no episode in vain.
        wanted = self._cutoff + len(self._finished) - 2 * len(lost) - int(playing.sum())
        count = min(max(wanted, not playing.any()), max(self._needed - self._started, 0))
        for env_id in which(~playing)[:count]:
            self._index[env_id], self._started = self._started, self._started + 1
            self._score[env_id] = self._resets[env_id] = 0
            self._returns[env_id] = self._covered[env_id] = self._ahead[env_id] = 0
            seed = self._seeds[self._index[env_id]]
            self._place(env_id, Episode(seed, self._world.task.held_out))

    def _place(self, env_id: int, episode: Episode) -> None:
        self._rollout.start(env_id, episode)
        self._still[env_id] = self._still_reward[env_id] = 0

    def _play_one_decision(self) -> list[tuple[int, bool]]:
        """Play `hold` steps. Return each dog that is done, and whether it has failed."""
        world, rollout = self._world, self._rollout
        was_playing, before = rollout.playing, self._pose()
        outcomes = [rollout.step() for _ in range(self._controller.hold)]
        reward = reduce(add, (outcome.reward for outcome in outcomes))
        change = self._pose() - before
        moved, faces = change[:2], world.body.state.forward[:2]
        self._covered += (lengths := np.hypot(*moved))
        self._ahead += lengths * ((moved * faces).sum(axis=0) > 0)
        if (stuck := self._stuck(change, reward)).any():
            # The rest of the episode would repeat these seconds.
            steps_left = (world.max_steps - world.steps) * stuck
            reward = reward + steps_left * self._still_reward / np.maximum(self._still, 1)
        self._returns += reward * (self._resets == 0)
        done = which((was_playing & ~rollout.playing) | stuck)
        return [(env_id, any(outcome.failed[env_id] for outcome in outcomes)) for env_id in done]

    def _pose(self) -> Floats:
        state = self._world.body.state
        return np.concatenate([state.position, state.forward])

    def _stuck(self, change: Floats, reward: Floats) -> Flags:
        """Find the dogs that will never move again: at rest, with no memory, in a static scene."""
        hold, playing = self._controller.hold, self._rollout.playing
        still = (np.abs(change).max(axis=0) < _STILL_SPEED * STEP_SECONDS * hold) & playing
        if self._controller.has_memory or not self._world.is_static:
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

    def _end(self, env_id: int, failed: bool) -> None:
        world, index = self._world, int(self._index[env_id])
        steps = int(world.steps[env_id])
        self._score[env_id] += world.score[env_id]
        self._resets[env_id] += failed
        if world.task.winning_score is None and failed and steps < world.max_steps:
            seed = episode_seed(self._seeds[index], Stream.RESTART, steps)
            self._place(env_id, Episode(seed, world.task.held_out, steps))
            return
        self._rollout.playing[env_id] = False
        self._finished[index] = _EpisodeResult(
            success=bool(world.succeeded[env_id] and not self._resets[env_id]),
            total_reward=float(self._returns[env_id]),
            score=int(self._score[env_id]),
            resets=int(self._resets[env_id]),
            steps=steps,
            shortest_path=world.task.shortest_path(env_id),
            covered=float(self._covered[env_id]),
            covered_ahead=float(self._ahead[env_id]),
        )
