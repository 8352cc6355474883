"""A user's Stable-Baselines3 model, as a controller. Importing this module loads no torch."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dogbench.arrays import Flags, Observation
from dogbench.settings import InputError
from dogbench.world import World
from dogbench_baselines.training.training_world import TrainingWorld


class LiveModel:
    """A model that acts without noise, on observations that its own `VecNormalize` has scaled."""

    def __init__(self, model: Any, hold: int) -> None:
        self._model, self.hold, self._memory = model, hold, None
        self._normaliser = model.get_vec_normalize_env()
        self.has_memory = hasattr(model.policy, "lstm_actor")

    @property
    def settings(self) -> dict[str, Any]:
        """The options of the environment that it is attached to, if that is one of dogbench's."""
        env = self._model.get_env()
        world = env.get_attr("world", 0)[0] if env and env.has_attr("world") else None
        options = world.options.model_dump() if isinstance(world, World) else {}
        return options | {"hold": world.hold} if isinstance(world, TrainingWorld) else options

    def check_fits(self, world: World) -> None:
        """Refuse a model that trained on scaled observations, and has lost its `VecNormalize`.

        A model keeps the last observation that it saw. If that is raw, "up" is a unit vector in it.
        """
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
