"""A trained policy with its torch network, which any architecture can act through."""

from contextlib import closing, suppress
from typing import Any

import torch
from gymnasium import spaces
from numpy.typing import NDArray
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.utils import obs_as_tensor
from stable_baselines3.common.vec_env import VecTransposeImage

from dogbench.arrays import Flags, Floats, Observation
from dogbench.bodies.gait import Gait
from dogbench.options import PHYSICS_KEYS, PROBLEM_KEYS, Options
from dogbench.settings import InputError
from dogbench.world import World, observation_space
from dogbench_baselines.policies.files import WRONG_WEIGHTS, PolicyMetadata, StoredPolicy
from dogbench_baselines.recipes.schema import ALGORITHMS, Recipe
from dogbench_baselines.sb3 import algorithms
from dogbench_baselines.sb3.symmetric import make_symmetric


class Policy(StoredPolicy):
    """A policy that acts without noise: it takes the mean action, or the likeliest discrete one."""

    def __init__(
        self,
        metadata: PolicyMetadata,
        network: BasePolicy,
        mean: Floats,
        std: Floats,
        gait: Gait | None,
    ) -> None:
        weights = {name: tensor.cpu().numpy() for name, tensor in tensors_of(network).items()}
        has_memory = isinstance(network, RecurrentActorCriticPolicy)
        super().__init__(metadata, weights, mean, std, gait, has_memory)
        self.network = network
        self._memory: Any = None

    def act(self, observation: Observation, fresh: Flags | None = None) -> NDArray[Any]:
        """Return actions for a batch. A recurrent policy clears its memory where `fresh` is set."""
        if self.metadata.is_mlp:
            return super().act(observation)
        network, inputs = self.network, self._inputs(observation)
        if network.training:
            network.set_training_mode(False)
        if self.has_memory:
            memory = None if fresh is not None and fresh.all() else self._memory
            actions, self._memory = network.predict(inputs, memory, fresh, deterministic=True)
            return actions
        with torch.inference_mode():
            tensor = obs_as_tensor(inputs, network.device)
            actions = network._predict(tensor, deterministic=True).cpu().numpy()
        return actions.clip(-1, 1) if isinstance(network.action_space, spaces.Box) else actions

    def _inputs(self, observation: Observation) -> Any:
        """Put an image's channels first, and normalise a vector."""
        if isinstance(observation, dict):
            return {key: self._inputs(part) for key, part in observation.items()}
        if observation.ndim == 4:
            return VecTransposeImage.transpose_image(observation)
        return self._normalised(observation)


def with_network(stored: StoredPolicy) -> Policy:
    """Build the network that a stored policy describes, and load its weights into it."""
    metadata, options = stored.metadata, stored.options
    # The actions do not depend on the task, which may be the user's code and is not imported.
    plain = Options.parse(options.model_dump(exclude={*PROBLEM_KEYS, *PHYSICS_KEYS}))
    with closing(World(plain, 1)) as world:
        network = algorithms.build_network(
            _network_recipe(metadata.recipe, metadata.network_from),
            observation_space(options, len(metadata.observation_names)),
            world.action_space,
        )
    make_symmetric(metadata.symmetry, network)
    tensors = tensors_of(network)
    if _shapes(tensors) != _shapes(stored.weights):
        raise InputError(WRONG_WEIGHTS)
    for name, tensor in tensors.items():
        tensor.copy_(torch.from_numpy(stored.weights[name]))
    return Policy(metadata, network, stored.mean, stored.std, stored.gait)


def tensors_of(network: BasePolicy) -> dict[str, torch.Tensor]:
    """Return each parameter and buffer once; `state_dict` lists a shared encoder three times."""
    return {n: t.detach() for n, t in (*network.named_parameters(), *network.named_buffers())}


def design(network: BasePolicy) -> tuple[object, ...]:
    """Describe a network's architecture: all that decides its actions, other than its weights."""
    kinds = [(type(part), type(getattr(part, "action_dist", None))) for part in network.modules()]
    return kinds, repr(network), network.squash_output, network.normalize_images


def network_source(network: BasePolicy, recipe: Recipe, world: World) -> str:
    """Name a built-in algorithm that builds this same network, or else the recipe's own."""
    if recipe.algo not in ALGORITHMS:
        for name in ALGORITHMS:
            with suppress(InputError):
                stock = _network_recipe(recipe, name)
                built = algorithms.build_network(stock, world.observation_space, world.action_space)
                if design(built) == design(network):
                    return name
    return recipe.algo


def _network_recipe(recipe: Recipe, algo: str) -> Recipe:
    """Return the recipe with which `algo` builds the network, and does nothing else."""
    kwargs = recipe.algo_kwargs
    if algo in ALGORITHMS:
        kwargs = {key: kwargs[key] for key in ("policy_kwargs", "use_sde") if key in kwargs}
    return recipe.model_copy(update={"algo": algo, "algo_kwargs": kwargs})


def _shapes(weights: dict[str, Any]) -> dict[str, tuple[int, ...]]:
    return {name: tuple(array.shape) for name, array in weights.items()}
