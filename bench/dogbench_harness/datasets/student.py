"""An untrained policy that the user fits to data, and then stores like any other."""

from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from stable_baselines3.common.distributions import Distribution
from stable_baselines3.common.utils import obs_as_tensor

from dogbench.arrays import Flags, Floats, Observation
from dogbench.bodies.gait import gait_for
from dogbench.mirror import Mirror
from dogbench.options import Options
from dogbench.settings import InputError
from dogbench.storage import POLICY_JSON
from dogbench.symmetry import symmetry_of
from dogbench.world import World
from dogbench_baselines.policies.files import PolicyMetadata
from dogbench_baselines.sb3.algorithms import build_network
from dogbench_baselines.sb3.encoders import learn_background
from dogbench_baselines.sb3.symmetric import make_symmetric
from dogbench_baselines.sb3.torch_policy import Policy
from dogbench_harness.store.folders import make_folder
from dogbench_harness.studies.agents import Agent

_BACKGROUND_PICTURES = 256
"""About this many of the pictures give the background that a camera's encoder subtracts."""
KEYS = (
    *Options.model_fields,
    *("recipe", "algo", "hold", "network", "hidden", "log_std"),
    *("symmetry", "mask", "normalize_obs", "normalize_epsilon"),
)
"""The keys of an agent that shape an untrained policy."""


class Student(Policy):
    """The network of an agent's recipe, with the normalisation of some observations."""

    def __init__(self, agent: Agent, observations: Observation) -> None:
        options, recipe = agent.options, agent.recipe
        if recipe.algo != "ppo":
            raise InputError(f"a new policy has the network of algo=ppo, not of {recipe.algo}")
        with closing(World(options, 1)) as world:
            symmetry = symmetry_of(world) if recipe.symmetry else None
            names, model = list(world.observation_names), world.body.model
        self._row_shapes = _shapes(world.observation_space)
        observations = self._checked(observations)
        network = build_network(recipe, world.observation_space, world.action_space)
        make_symmetric(symmetry, network)
        metadata = PolicyMetadata(
            options=options,
            recipe=recipe,
            body_fingerprint=model.fingerprint(),
            network_from=recipe.algo,
            observation_names=names,
            symmetry=symmetry,
        )
        mean: Floats = np.zeros(0)
        std = mean
        if names and recipe.normalize_obs:
            vectors = observations["body"] if isinstance(observations, dict) else observations
            mean, variance = _moments(vectors, symmetry.observation if symmetry else None)
            std = np.where(
                recipe.masked(names), np.inf, np.sqrt(variance + recipe.normalize_epsilon)
            )
        gait = gait_for(model, options.gait) if options.kind.has_gait else None
        super().__init__(metadata, network, mean, std, gait)
        if options.obs == "camera":
            pictures = observations["image"] if isinstance(observations, dict) else observations
            some = pictures[:: max(len(pictures) // _BACKGROUND_PICTURES, 1)]
            learn_background(network, self._inputs(some))

    def distribution(self, observations: Observation) -> Distribution:
        """The distribution of actions for a batch of raw observations, with its gradients."""
        inputs = obs_as_tensor(self._inputs(self._checked(observations)), torch.device("cpu"))
        distribution: Distribution = self.network.get_distribution(inputs)  # type: ignore[operator]
        return distribution

    def act(self, observation: Observation, fresh: Flags | None = None) -> NDArray[Any]:
        vars(self).pop("_layers", None)  # a copy of the weights, which may have changed since
        return super().act(self._checked(observation), fresh)

    def write(self, out: str | Path, *, steps: int, seconds: float) -> None:
        """Store it. A report adds `steps` and `seconds` to an agent that starts from it."""
        if ((folder := Path(out).expanduser()) / POLICY_JSON).exists():
            raise InputError(f"{folder} already holds a policy; choose another folder")
        make_folder(folder)
        cost = {"steps": steps, "seconds": seconds}
        self.metadata = PolicyMetadata.parse(dict(self.metadata) | cost)
        self.save(folder)

    def _checked(self, given: Any) -> Observation:
        """Return a batch of arrays, which may have been given as tensors or lists."""
        batch = (
            {k: np.asarray(v) for k, v in given.items()}
            if isinstance(given, dict)
            else np.asarray(given)
        )
        if (found := _shapes(batch, first_axis=1)) != self._row_shapes:
            raise InputError(
                f"the observations should be a batch whose rows have the shape {self._row_shapes}, "
                f"not {found}"
            )
        for part in batch.values() if isinstance(batch, dict) else [batch]:
            if not (len(part) and np.isfinite(part).all()):
                raise InputError("the observations should be finite, and at least one")
        return batch


def _shapes(value: Any, first_axis: int = 0) -> object:
    """The shape of a space or of a batch's rows, or of each of their parts."""
    if hasattr(value, "items"):
        return {key: _shapes(part, first_axis) for key, part in value.items()}
    return tuple(getattr(value, "shape", ()))[first_axis:]


def _moments(vectors: Floats, mirror: Mirror | None) -> tuple[Floats, Floats]:
    """The mean and variance of the vectors, with their mirror images if there is a mirror."""
    mean, squares = vectors.mean(axis=0, dtype=float), np.square(vectors).mean(axis=0, dtype=float)
    if mirror:
        mean, squares = (mean + mirror(mean)) / 2, (squares + abs(mirror)(squares)) / 2
    return mean, np.maximum(squares - mean * mean, 0)
