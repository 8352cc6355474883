"""Play a controller's episodes, and keep every decision of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import Space, spaces
from gymnasium.utils.seeding import np_random
from numpy.typing import NDArray

from dogbench.arrays import Observation, which
from dogbench.env import next_episode_seed
from dogbench.world import Episode, World, repeated
from dogbench_baselines.evaluation.episodes import Controller


@dataclass(frozen=True)
class RecordedEpisode:
    """One episode, with a row for each decision."""

    seed: int
    """The seed that a Gymnasium environment's `reset` takes, to begin this episode."""
    observations: Observation
    """These have one more row, for the end."""
    actions: NDArray[Any]
    policy_actions: NDArray[Any]
    """What the controller chose, before any noise was added."""
    rewards: NDArray[Any]
    terminated: bool
    truncated: bool
    succeeded: bool
    steps: int


def record(
    controller: Controller,
    world: World,
    seeds: Sequence[int],
    noise: float,
    tick: Callable[[], None],
) -> list[RecordedEpisode]:
    """Play one episode for each seed at once. `tick` is called after every decision."""
    space, rngs = world.action_space, [np_random(seed)[0] for seed in seeds]
    for env_id, rng in enumerate(rngs):
        world.reset(env_id, Episode(next_episode_seed(rng)))
    playing = np.arange(world.count) < len(seeds)
    fresh, lengths = playing.copy(), np.zeros(world.count, int)
    terminated, truncated = np.zeros((2, world.count), bool)
    observations, chosen, taken, rewards = [world.observe(playing)], [], [], []
    while playing.any():
        # An action is rounded to its stored type before it is taken, so that a replay is exact.
        chosen.append(_in_space(controller.act(observations[-1], fresh), world))
        taken.append(actions := chosen[-1].copy())
        for env_id in which(playing) if noise else ():
            actions[env_id] = _with_noise(actions[env_id], space, noise, rngs[env_id])
        outcome = repeated(world.step, actions, playing, controller.hold)
        observations.append(world.observe(playing))
        rewards.append(outcome.reward)
        lengths += playing
        terminated |= outcome.terminated
        truncated |= outcome.truncated
        playing, fresh = playing & ~(terminated | truncated), np.zeros_like(fresh)
        tick()
    return [
        RecordedEpisode(
            seed=seed,
            observations=_of_dog(observations[: length + 1], env_id),
            actions=_of_dog(taken[:length], env_id),
            policy_actions=_of_dog(chosen[:length], env_id),
            rewards=_of_dog(rewards[:length], env_id),
            terminated=bool(terminated[env_id]),
            truncated=bool(truncated[env_id]),
            succeeded=bool(world.succeeded[env_id]),
            steps=int(world.steps[env_id]),
        )
        for env_id, (seed, length) in enumerate(zip(seeds, lengths, strict=False))
    ]


def _in_space(actions: NDArray[Any], world: World) -> NDArray[Any]:
    return world.checked(actions).astype(world.action_space.dtype)


def _with_noise(
    action: NDArray[Any], space: Space[Any], noise: float, rng: np.random.Generator
) -> NDArray[Any]:
    """Add Gaussian noise, or replace each discrete choice by a random one with that chance."""
    if isinstance(space, spaces.MultiDiscrete):
        return np.where(rng.random(action.shape) < noise, rng.integers(space.nvec), action)
    noisy: NDArray[Any] = action + rng.normal(0, noise, action.shape)
    return noisy.clip(-1, 1)


def _of_dog(batches: Sequence[Any], env_id: int) -> Any:
    if isinstance(batches[0], dict):
        return {key: _of_dog([batch[key] for batch in batches], env_id) for key in batches[0]}
    return np.array([batch[env_id] for batch in batches])
