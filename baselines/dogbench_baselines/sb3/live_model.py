"""A user's Stable-Baselines3 model, as a controller. Importing this module loads no torch."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from dogbench.arrays import Flags, Observation
from dogbench.bodies.planner import PlannerBody
from dogbench.settings import InputError
from dogbench.world import World

if TYPE_CHECKING:
    from dogbench_baselines.sb3.attached_env import AttachedEnv

_ATTACH_NORMALISER = "load it with env=VecNormalize.load(FILE, ENV)"


def is_from_sb3(thing: Any) -> bool:
    """Whether an object's class, or a function, was defined by Stable-Baselines3 or its contrib."""
    return str(getattr(thing, "__module__", "")).startswith(("stable_baselines3.", "sb3_contrib."))


def settings_of(world: World) -> dict[str, Any]:
    """Describe a world in the form in which a policy says what it was trained with."""
    gait = world.body.gait if isinstance(world.body, PlannerBody) else None
    return world.options.model_dump() | {
        "body_fingerprint": world.body.model.fingerprint(),
        "gait_fingerprint": gait and gait.metadata.fingerprint,
        "observation": list(world.observation_names),
    }


class LiveModel:
    """A model that acts without noise, on observations that its own `VecNormalize` has scaled."""

    def __init__(self, model: Any, hold: int) -> None:
        self.model, self.hold, self._memory = model, hold, None
        self.has_memory = hasattr(model.policy, "lstm_actor")

    @cached_property
    def env(self) -> "AttachedEnv":
        from dogbench_baselines.sb3.attached_env import AttachedEnv  # loads torch

        return AttachedEnv(self.model.get_env())

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The settings of the environment that it is attached to, if that is one of dogbench's."""
        return settings_of(self.env.world) | {"hold": self.env.hold} if self.env.world else {}

    def check_fits(self, world: World) -> None:
        """Refuse a model that would not see and act in this world as it did in training."""
        given = {"obs": world.options.obs, "actions": world.options.actions, "hold": self.hold}
        for key, value in given.items():
            if self.settings.get(key, value) != value:
                raise InputError(f"the model has {key}={self.settings[key]}, not {value}")
        self._check_spaces(world)
        self._check_normalisation(world.observation_names)

    def act(self, observation: Observation, fresh: Flags) -> NDArray[Any]:
        inputs, memory = self.env.transform(observation), None if fresh.all() else self._memory
        actions, self._memory = self.model.predict(inputs, memory, fresh, True)
        return np.asarray(actions)

    def _check_spaces(self, world: World) -> None:
        model, attached = self.model, self.env.world is not None
        # Known wrappers leave actions alone, and change only an image's layout and bounds.
        bounds = not attached and not self.env.normaliser
        if _form(model.observation_space, bounds) != _form(world.observation_space, bounds):
            what, ours, theirs = "observations", world.observation_space, model.observation_space
        elif not attached and model.action_space != world.action_space:
            what, ours, theirs = "actions", world.action_space, model.action_space
        else:
            return
        raise InputError(
            f"the model's {what} are {theirs}, and those of {world.options.dog} with "
            f"obs={world.options.obs} and actions={world.options.actions} are {ours}. Name the "
            "dog, obs and actions that it was trained with; if it had a wrapper, pass a function "
            "that does what that did around model.predict"
        )

    def _check_normalisation(self, names: Sequence[str]) -> None:
        """Compare the attached `VecNormalize`, or its absence, with what training left behind.

        A model keeps its last observation, unless it has since been given another environment.
        It keeps an unscaled one too if it had a `VecNormalize`, or if it is off-policy.
        """
        model, normaliser = self.model, self.env.normaliser
        may_have_had_one = model._last_original_obs is not None
        if not model.num_timesteps:
            return
        if normaliser and normaliser.norm_obs:
            if not may_have_had_one:
                raise InputError("this model was trained without a VecNormalize; attach none")
            if any(part.count < 1 for part in parts_of(normaliser.obs_rms).values()):
                raise InputError(f"this model's VecNormalize is a new one; {_ATTACH_NORMALISER}")
        elif model._last_obs is not None:
            if not _looks_raw(model._last_obs, names):
                raise InputError(
                    "this model did not train on raw observations. If it had a VecNormalize, "
                    f"{_ATTACH_NORMALISER}; if another wrapper, pass a function that applies that "
                    "and then the model"
                )
        elif may_have_had_one and not (normaliser and normaliser.ret_rms.count >= 1):
            raise InputError(
                "this model may have been trained under a VecNormalize. If it was, "
                f"{_ATTACH_NORMALISER}; if not, load it with force_reset=False, which keeps the "
                "observation that shows it"
            )


def parts_of(whole: Any) -> dict[str, Any]:
    """Key an observation, its space or its statistics by part. One array is "observation"."""
    return dict(whole.items()) if hasattr(whole, "items") else {"observation": whole}


def _form(space: spaces.Space[Any], with_bounds: bool) -> dict[str, Any]:
    """Describe an observation space in a way that ignores where an image's channels are."""
    return {
        key: (sorted(part.shape or ()), with_bounds and _bounds(part))
        for key, part in parts_of(space).items()
    }


def _bounds(space: spaces.Space[Any]) -> tuple[float, float] | None:
    return (space.low.min(), space.high.max()) if isinstance(space, spaces.Box) else None


def _looks_raw(observation: Any, names: Sequence[str]) -> bool:
    """Whether "up" is a unit vector in these observations, as it is until they are scaled."""
    if not any(up := [name.startswith("up_") for name in names]):
        return True
    vector = observation["body"] if isinstance(observation, dict) else observation
    return np.allclose(np.linalg.norm(vector[:, up], axis=1), 1, atol=1e-4)
