"""The environment that a user's Stable-Baselines3 model is attached to, and its wrappers.

A wrapper may change what a model sees or what its actions mean, so only known ones are accepted.
"""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from gymnasium import wrappers
from stable_baselines3.common import vec_env
from stable_baselines3.common.monitor import Monitor

from dogbench.arrays import Flags, Observation
from dogbench.env import DogEnv
from dogbench.settings import InputError
from dogbench.world import World
from dogbench.wrappers import MaskObservation, zeroed
from dogbench_baselines.training.training_world import TrainingWorld
from dogbench_baselines.vec_env import DogVecEnv

_HARMLESS: tuple[type[Any], ...] = (
    Monitor,
    vec_env.VecCheckNan,
    vec_env.VecMonitor,
    vec_env.VecVideoRecorder,
    wrappers.ClipReward,
    wrappers.HumanRendering,
    wrappers.NormalizeReward,
    wrappers.OrderEnforcing,
    wrappers.PassiveEnvChecker,
    wrappers.RecordEpisodeStatistics,
    wrappers.RecordVideo,
    wrappers.RenderCollection,
    wrappers.TimeLimit,
    wrappers.TransformReward,
)
"""The wrappers that leave observations and actions as they are."""


class AttachedEnv:
    """What stands between a model and the dogs. Any unknown wrapper raises an `InputError`."""

    def __init__(self, env: Any) -> None:
        self.normaliser: Any = None
        """The `VecNormalize`, if there is one."""
        self._transforms: list[Callable[[Any], Any]] = []
        while isinstance(env, vec_env.VecEnvWrapper):
            if type(env) is vec_env.VecNormalize and not self.normaliser:
                self.normaliser = env
                self._transforms.insert(0, env.normalize_obs)
            elif type(env) is vec_env.VecTransposeImage:
                self._transforms.insert(0, env.transpose_observations)
            elif type(env) not in _HARMLESS:
                raise _unknown(type(env).__name__)
            env = env.venv
        self.world = _world_in(env)
        """The world of the first environment, or None if that is not one of dogbench's."""
        self.hold = self.world.hold if isinstance(self.world, TrainingWorld) else 1
        if self.world and env.env_is_wrapped(wrappers.RepeatAction, 0)[0]:
            self.hold *= env.get_attr("num_repeats", 0)[0]
        self.masked: Flags | None = None
        """The values that a `MaskObservation` hides, if there is one."""
        if self.world and env.env_is_wrapped(MaskObservation, 0)[0]:
            self.masked = env.get_attr("masked", 0)[0]
            self._transforms.insert(0, partial(zeroed, self.masked))

    def transform(self, observation: Observation) -> Any:
        """Return raw observations as the wrappers would hand them to the model."""
        for transform in self._transforms:
            observation = transform(observation)
        return observation


def _world_in(env: Any) -> World | None:
    """Return the first world of an unwrapped `VecEnv`, having checked each Gymnasium wrapper."""
    if isinstance(env, DogVecEnv):
        if type(env) is not DogVecEnv:
            raise _unknown(type(env).__name__)
        return env.world
    if not isinstance(env, vec_env.DummyVecEnv | vec_env.SubprocVecEnv):
        return None
    if getattr(env, "closed", False):
        raise InputError(
            "the model's SubprocVecEnv is closed, so its wrappers cannot be checked; "
            "close it afterwards, or attach an open one with model.set_env"
        )
    is_ours = env.has_attr("world") and isinstance(world := env.get_attr("world", 0)[0], World)
    # An environment in another process can list its wrappers only as text: <Monitor<DogEnv<ID>>>.
    for index, text in enumerate(env.env_method("__str__")):
        *outer, innermost = re.findall(r"<(\w+)(?=<| instance)", text) or [text]
        known = {kind.__name__: kind for kind in _HARMLESS}
        for kind in (wrappers.RepeatAction, MaskObservation):
            if is_ours and outer.count(kind.__name__) == 1:
                known[kind.__name__] = kind
        for name in outer:
            if name not in known or not env.env_is_wrapped(known[name], index)[0]:
                raise _unknown(name)
        if is_ours and innermost != DogEnv.__name__:
            raise _unknown(innermost)
    return world if is_ours else None


def _unknown(name: str) -> InputError:
    return InputError(
        f"the model's environment has a {name}, which dogbench cannot apply. Instead, pass a "
        "function that takes a batch of raw observations, does what that did around "
        "model.predict(..., deterministic=True), and returns the dog's actions. To api.evaluate or "
        "api.play, also give dog=, and hold= for an action repeat"
    )
