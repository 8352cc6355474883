"""Policies that dogbench did not train, as controllers: a function, or a live SB3 model."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dogbench.arrays import Flags, Observation
from dogbench.settings import InputError
from dogbench.world import World

Act = Callable[..., Any]
"""`act(observations)`, or with a memory `act(observations, fresh)`: a batch of actions."""


def is_model(policy: object) -> bool:
    return hasattr(policy, "predict") and hasattr(policy, "get_vec_normalize_env")


def controller_for(policy: Any, hold: int) -> "Function | Model":
    if is_model(policy):
        return Model(policy, hold)
    if not callable(policy):
        raise InputError(
            "a policy is a name, a path, a function of observations or a Stable-Baselines3 model, "
            f"not {type(policy).__name__}"
        )
    return Function(policy, hold)


class Function:
    has_memory = True
    """Nothing says that it has none, so no episode of it is cut short."""

    def __init__(self, act: Act, hold: int) -> None:
        self._act, self.hold = act, hold
        self._takes_fresh = "fresh" in inspect.signature(act).parameters

    def act(self, observation: Observation, fresh: Flags) -> NDArray[Any]:
        extra = {"fresh": fresh.copy()} if self._takes_fresh else {}
        actions = self._act(observation, **extra)
        return np.asarray(actions.detach().cpu() if hasattr(actions, "detach") else actions)


class Model:
    """It acts deterministically, on observations normalised as its `VecNormalize` has them now."""

    def __init__(self, model: Any, hold: int) -> None:
        self._model, self.hold, self._memory = model, hold, None
        self._normaliser = model.get_vec_normalize_env()
        self.has_memory = hasattr(model.policy, "lstm_actor")

    def check_fits(self, world: World) -> None:
        """A model keeps the last observation that it saw, in which "up" is a unit vector if raw."""
        last, names = self._model._last_obs, world.observation_names
        seen = np.asarray(last.get("body") if isinstance(last, dict) else last)
        up = [name.startswith("up_") for name in names]
        if self._normaliser or not any(up) or seen.shape[1:] != (len(names),):
            return
        if not np.allclose(np.linalg.norm(seen[:, up], axis=1), 1, atol=1e-3):
            raise InputError(
                f"this model did not train on plain obs={world.options.obs}. If it had a "
                "VecNormalize, load it with env=VecNormalize.load(FILE, ENV); if another wrapper, "
                "pass a function that applies that and then the model"
            )

    def act(self, observation: Observation, fresh: Flags) -> NDArray[Any]:
        if self._normaliser:
            observation = self._normaliser.normalize_obs(observation)
        memory = None if fresh.all() else self._memory
        try:
            actions, self._memory = self._model.predict(observation, memory, fresh, True)
        except ValueError as error:
            raise InputError(f"the model does not fit this dog and obs: {error}") from None
        return np.asarray(actions)


def world_of(model: Any) -> World | None:
    """What it trains in, if it is attached to one of our environments."""
    if (env := model.get_env()) is None or not env.has_attr("world"):
        return None
    world = env.get_attr("world", 0)[0]
    return world if isinstance(world, World) else None
