"""One dog as a Gymnasium environment."""

import inspect
import sys
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from numpy.typing import NDArray

from dogbench.arrays import Observation
from dogbench.expert import Expert
from dogbench.options import Options
from dogbench.rendering.viewer import METADATA, Viewer
from dogbench.settings import InputError, unknown
from dogbench.world import Episode, World, row

_NO_LIMIT = sys.maxsize


class UnexpectedKeywordError(InputError, TypeError):
    """An environment was given an unknown option.

    It is also Python's usual error, worded as usual, since TorchRL offers every environment
    a `frameskip` and withdraws it on seeing that.
    """


def next_episode_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**63))


def _with_time_limit(spec: EnvSpec, steps: int) -> EnvSpec:
    """Return a spec that shows this time limit, and from which `gymnasium.make` rebuilds it."""
    kwargs = {key: value for key, value in spec.kwargs.items() if key != "max_episode_steps"}
    if steps == _NO_LIMIT:  # None alone would bring back the task's limit
        return replace(spec, max_episode_steps=None, kwargs=kwargs | {"max_episode_steps": -1})
    return replace(spec, max_episode_steps=steps, kwargs=kwargs)


class WorldAdapter:
    """What the single and the vector environment share: a world, a viewer and a time limit."""

    _spec: EnvSpec | None = None

    def __init__(
        self,
        count: int,
        render_mode: str | None,
        limit: int | None,
        flat_info: bool,
        options: dict[str, Any],
    ) -> None:
        for key in options.keys() - Options.model_fields.keys():
            advice = unknown("option", key, Options.model_fields)
            raise UnexpectedKeywordError(f"unexpected keyword argument {key!r}: {advice}")
        self.world = self._make_world(Options.parse(options), count)
        self._set_time_limit(limit)
        self.render_mode, self._flat_info = render_mode, flat_info
        self._viewer = Viewer(self.world, render_mode)
        self.observation_names = self.world.observation_names

    def _make_world(self, options: Options, count: int) -> World:
        return World(options, count)

    def push(self, x: float, y: float, dog: int = 0) -> None:
        """Add x and y, in m/s along the world's axes, to a dog's velocity in its next step."""
        self.world.push(dog, x, y)

    def expert_actions(self) -> NDArray[Any]:
        """Return what the task's scripted expert would do now, with a row for each dog."""
        return Expert(self.world).actions().astype(self.world.action_space.dtype)

    def dynamics(self, dog: int = 0) -> dict[str, float]:
        """Return the dynamics of a dog's episode, in the form that `reset`'s option takes."""
        return self.world.dynamics(dog).model_dump()

    def _terms_info(self, terms: Mapping[str, Any]) -> dict[str, Any]:
        """Return the reward terms' part of `info`, which TorchRL's batches need to be flat."""
        if self._flat_info:
            return {f"reward/{name}": term for name, term in terms.items()}
        return {"reward_terms": terms}

    def _set_time_limit(self, steps: int | None) -> None:
        """Replace the task's time limit. As in Gymnasium, None keeps it and -1 removes it."""
        if steps is None:
            return
        if not isinstance(steps, int | np.integer) or not (steps > 0 or steps == -1):
            raise InputError(f"max_episode_steps is a whole number over 0, or -1, not {steps!r}")
        self.world.max_steps = _NO_LIMIT if steps == -1 else int(steps)

    @property
    def spec(self) -> EnvSpec | None:
        """Gymnasium's description of this environment, with the time limit that is in force."""
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        # A registered limit cannot depend on the task, so the world keeps the time. But
        # `gymnasium.make` hands `max_episode_steps` only to a wrapper, which can neither raise nor
        # remove the world's limit. Its one hook that sees that wrapper, `additional_wrappers`,
        # makes `make_vec` refuse a native batch. So the arguments are read from its frame.
        caller = inspect.currentframe().f_back  # type: ignore[union-attr]
        if caller and caller.f_code is gymnasium.make.__code__:
            self._set_time_limit(getattr(caller.f_locals["id"], "max_episode_steps", None))
            self._set_time_limit(caller.f_locals["max_episode_steps"])
        self._spec = spec and _with_time_limit(spec, self.world.max_steps)


class DogEnv(WorldAdapter, gymnasium.Env[Observation, Any]):
    metadata = METADATA

    def __init__(
        self,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        flat_info: bool = False,
        **options: Any,
    ) -> None:
        super().__init__(1, render_mode, max_episode_steps, flat_info, options)
        self.action_space = self.world.action_space
        self.observation_space = self.world.observation_space

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self.world.reset(0, Episode(next_episode_seed(self.np_random), options or {}))
        return self._observation_and_info(dict.fromkeys(self.world.term_names, 0.0))

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        outcome = self.world.step([action])
        terms = {name: float(term.item()) for name, term in outcome.terms.items()}
        observation, info = self._observation_and_info(terms)
        ended = outcome.terminated.item(), outcome.truncated.item()
        return observation, outcome.reward.item(), *ended, info

    def render(self) -> Any:
        return self._viewer.frame(0)

    def close(self) -> None:
        self._viewer.close()
        self.world.close()

    def _observation_and_info(self, terms: dict[str, float]) -> tuple[Observation, dict[str, Any]]:
        self._viewer.refresh()
        info = {key: v[0] if v.ndim > 1 else v.item() for key, v in self.world.info().items()}
        return row(self.world.observe(), 0), info | self._terms_info(terms)
