"""A batch of dogs as a Stable-Baselines3 `VecEnv`."""

import math
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from dogbench.arena import STEPS_PER_SECOND
from dogbench.arrays import Flags, Observation, Pixels, which
from dogbench.expert import Expert
from dogbench.options import Options
from dogbench.rendering.viewer import Viewer
from dogbench.settings import InputError
from dogbench.world import Episode, row
from dogbench_baselines.seeding import Stream, episode_seed
from dogbench_baselines.training.privileged import PrivilegedWorld
from dogbench_baselines.training.training_world import EpisodeStats, TrainingWorld


class DogVecEnv(VecEnv):
    """A batch that resets a dog in the step that ends its episode, as SB3 expects.

    For speed, an info dict is empty until that step.
    """

    render_mode = "rgb_array"
    metadata: dict[str, Any]

    def __init__(
        self,
        options: Options,
        num_envs: int,
        hold: int = 1,
        seed: int = 0,
        privileged: bool = False,
    ) -> None:
        self.episode_stats = EpisodeStats()
        kind = PrivilegedWorld if privileged else TrainingWorld
        self.world = world = kind(options, num_envs, hold, self.episode_stats)
        super().__init__(num_envs, world.observation_space, world.action_space)
        self.metadata = {**self.metadata, "render_fps": STEPS_PER_SECOND / hold}
        self._viewer = Viewer(world, self.render_mode)
        self.episode_parameters: dict[str, Any] = {}
        """The parameters of the episodes to come, which a curriculum sets."""
        # Besides each `Episode`, a ring buffer of recent actions is all that a snapshot needs.
        longest = math.ceil(world.max_steps / hold)
        self._actions = np.zeros((longest, num_envs, *(self.action_space.shape or ())), np.float32)
        self._decisions = 0
        self.seed(seed)

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        self._seed = int(np.random.default_rng().integers(2**32)) if seed is None else seed
        self._episodes = np.zeros(self.num_envs, np.int64)
        return [self._seed] * self.num_envs

    def reset(self) -> Observation:
        for env_id, options in enumerate(self._options):
            self._next_episode(env_id, options)
        self._reset_options()
        return self.world.observe()

    def step_async(self, actions: NDArray[Any]) -> None:
        self._pending = np.asarray(actions, np.float32)

    def step_wait(self) -> VecEnvStepReturn:
        world = self.world
        outcome = world.step(self._pending)
        self._actions[self._decisions % len(self._actions)] = self._pending
        self._decisions += 1
        ended = outcome.terminated | outcome.truncated
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        if ended.any():
            last, info = world.observe(ended), world.info()
            for env_id in which(ended):
                infos[env_id] = {key: values[env_id] for key, values in info.items()} | {
                    "terminal_observation": row(last, env_id),
                    "TimeLimit.truncated": bool(outcome.truncated[env_id]),
                    "episode": {"r": float(world.returns[env_id]), "l": int(world.steps[env_id])},
                }
                self._next_episode(env_id)
        return world.observe(), outcome.reward.astype(np.float32), ended, infos

    def expert_actions(self) -> NDArray[Any]:
        """Return what the task's scripted expert would do now, with a row for each dog."""
        return Expert(self.world).actions().astype(self.action_space.dtype)

    def snapshot(self) -> dict[str, Any]:
        lengths = self.world.steps // self.world.hold
        recent = np.arange(self._decisions - lengths.max(), self._decisions) % len(self._actions)
        return {
            "episodes": self._episodes.copy(),
            "current": [asdict(self.world.episodes[env_id]) for env_id in range(self.num_envs)],
            "episode_parameters": dict(self.episode_parameters),
            "lengths": lengths,
            "actions": self._actions[recent],
            "finished_returns": list(self.episode_stats.finished_returns),
            "diagnostics": deepcopy(self.episode_stats.diagnostics.totals),
        }

    def restore(self, snapshot: dict[str, Any]) -> None:
        """Replay each dog's episode so far, which rebuilds even the solver's hidden state."""
        self._episodes = snapshot["episodes"].copy()
        self.episode_parameters = snapshot["episode_parameters"]
        for env_id, episode in enumerate(snapshot["current"]):
            self.world.reset(env_id, Episode(**episode))
        self._decisions = count = len(snapshot["actions"])
        self._actions[:count] = snapshot["actions"]
        strayed: Flags = np.zeros(self.num_envs, bool)
        for index, actions in enumerate(snapshot["actions"]):
            begun = snapshot["lengths"] >= count - index
            outcome = self.world.step(actions, begun & ~strayed)
            strayed |= outcome.terminated | outcome.truncated
        # Only on a machine that rounds differently can a replay end an episode.
        for env_id in which(strayed):
            self._next_episode(env_id)
        self.episode_stats.finished_returns = snapshot["finished_returns"]
        self.episode_stats.diagnostics.clear()  # the replay has added to them
        self.episode_stats.diagnostics.totals |= snapshot["diagnostics"]

    def _next_episode(self, env_id: int, options: dict[str, Any] | None = None) -> None:
        seed = episode_seed(self._seed, Stream.TRAINING, env_id, self._episodes[env_id])
        self.world.reset(env_id, Episode(seed, self.episode_parameters | (options or {})))
        self._episodes[env_id] += 1

    def get_images(self) -> Sequence[Pixels | None]:
        return [self._viewer.frame(env_id) for env_id in range(self.num_envs)]

    def close(self) -> None:
        self._viewer.close()
        self.world.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """Set `episode_parameters`, as a curriculum does."""
        for_all = set(self._get_indices(indices)) == set(range(self.num_envs))
        if attr_name != "episode_parameters" or not for_all:
            raise InputError(
                f"cannot set {attr_name}{'' if for_all else ' for some dogs only'}: the dogs share "
                "one world, and only episode_parameters can be set, for all of them at once"
            )
        self.episode_parameters = dict(value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """Call one of Gymnasium's two methods that get and set an attribute through wrappers."""
        match method_name, args:
            case "get_wrapper_attr", (name,):
                return self.get_attr(name, indices)
            case "set_wrapper_attr", (name, value):
                self.set_attr(name, value, indices)
                return [True] * self.num_envs
        raise InputError(
            f"cannot call {method_name}: the dogs share one world, and have only "
            "get_wrapper_attr(name) and set_wrapper_attr(name, value)"
        )

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        """Answer as if each dog had a `Monitor`, since `info["episode"]` holds its true return."""
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]
