"""A trained policy: a network and its normalisation, stored as safetensors plus JSON."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from gymnasium import spaces
from numpy.typing import NDArray
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.utils import obs_as_tensor
from stable_baselines3.common.vec_env import VecTransposeImage

from dogbench.arrays import Flags, Floats, Observation
from dogbench.bodies.gait import GAIT_FILE, Gait, GaitMetadata
from dogbench.bodies.mlp import normalised
from dogbench.settings import InputError
from dogbench.storage import POLICY_JSON, WEIGHTS, write_arrays, write_json
from dogbench.world import World, observation_space
from dogbench_baselines.policies.files import PolicyFiles, PolicyMetadata, read_policy
from dogbench_baselines.recipes.schema import ALGORITHMS, Recipe
from dogbench_baselines.sb3 import algorithms
from dogbench_baselines.sb3.numpy_policy import NumpyPolicy


class Policy:
    """Acts deterministically: the mean of a continuous action, the likeliest discrete one."""

    def __init__(
        self,
        metadata: PolicyMetadata,
        network: BasePolicy,
        mean: Floats,
        std: Floats,
        gait: Gait | None,
    ) -> None:
        self.metadata, self.network, self.mean, self.std = metadata, network, mean, std
        self.options, self.hold = metadata.options, metadata.recipe.hold
        self.observation_names = metadata.observation_names
        self.has_memory = isinstance(network, RecurrentActorCriticPolicy)
        self.gait = gait
        """What a `puppo-planner` learned on. It is stored with the policy, which needs no other."""
        self._memory: Any = None

    def act(self, observation: Observation, fresh: Flags | None = None) -> NDArray[Any]:
        """Actions for a batch. A recurrent policy forgets the dogs marked `fresh`."""
        network, prepared = self.network, self._prepared(observation)
        if network.training:
            network.set_training_mode(False)
        if isinstance(network, RecurrentActorCriticPolicy):
            memory = None if fresh is not None and fresh.all() else self._memory
            actions, self._memory = network.predict(prepared, memory, fresh, deterministic=True)
            return actions
        if isinstance(network, NumpyPolicy) and (mean := network.mean_action(prepared)) is not None:
            return mean.clip(-1, 1)
        with torch.inference_mode():
            tensor = obs_as_tensor(prepared, network.device)
            actions = network._predict(tensor, deterministic=True).cpu().numpy()
        return actions.clip(-1, 1) if isinstance(network.action_space, spaces.Box) else actions

    def save(self, folder: Path) -> None:
        arrays = {name: tensor.cpu().numpy() for name, tensor in own_weights(self.network).items()}
        if self.gait:
            self.gait.save(folder / GAIT_FILE)
        write_json(folder / POLICY_JSON, self.metadata.model_dump(mode="json"))
        write_arrays(folder / WEIGHTS, arrays | {"obs_mean": self.mean, "obs_std": self.std})

    def as_gait(self, **metadata: Any) -> Gait:
        """Freeze the actor of a policy that learned the velocity task."""
        assert isinstance(self.network, NumpyPolicy)
        assert self.network.arrays
        layers = [(weight.copy(), bias.copy()) for weight, bias in self.network.arrays[0]]
        parts = (self.mean, self.std, *(array for layer in layers for array in layer))
        digest = hashlib.sha256(b"".join(part.tobytes() for part in parts)).hexdigest()[:16]
        names = {"fingerprint": digest, "body_fingerprint": self.metadata.body_fingerprint}
        return Gait(GaitMetadata.parse(metadata | names), self.mean, self.std, layers)

    def _prepared(self, observation: Observation) -> Observation:
        if isinstance(observation, dict):
            return {key: self._prepared(part) for key, part in observation.items()}
        if observation.ndim == 4:
            return VecTransposeImage.transpose_image(observation)
        if not self.metadata.recipe.normalize_obs:
            return observation
        return normalised(observation, self.mean, self.std)


def own_weights(network: BasePolicy) -> dict[str, torch.Tensor]:
    """Each tensor once; `state_dict` lists a shared encoder three times."""
    return {n: t.detach() for n, t in (*network.named_parameters(), *network.named_buffers())}


def network_source(network: BasePolicy, recipe: Recipe, world: World) -> str:
    """A built-in algorithm that makes this very network, or else the recipe's own."""
    if recipe.algo not in ALGORITHMS:
        for name in ALGORITHMS:
            with suppress(InputError):
                stock = _for_network(recipe, name)
                built = algorithms.build_network(stock, world.observation_space, world.action_space)
                if design(built) == design(network):
                    return name
    return recipe.algo


def load_policy(policy: str | Path, algo: str | None = None, body: Path | None = None) -> Policy:
    """Read a seed's folder or a shipped policy. `body` says where its `body.toml` has moved to.

    Nothing is imported on a file's word: not its task or reward, and a policy with a network of
    the user's own design loads only if `algo` names the same algorithm.
    """
    return build_policy(read_policy(policy, algo, body))


def build_policy(files: PolicyFiles) -> Policy:
    metadata, arrays, folder = files.metadata, files.arrays, files.folder
    network = algorithms.build_network(
        _for_network(metadata.recipe, metadata.network_from),
        observation_space(metadata.options, len(metadata.observation_names)),
        files.action_space,
    )
    weights = own_weights(network)
    if files.shapes != {name: tuple(tensor.shape) for name, tensor in weights.items()}:
        raise InputError(
            f"{folder / WEIGHTS} does not fit the network that {POLICY_JSON} describes"
        )
    for name, tensor in weights.items():
        tensor.copy_(torch.from_numpy(arrays[name]))
    return Policy(metadata, network, arrays["obs_mean"], arrays["obs_std"], files.gait)


def _for_network(recipe: Recipe, algo: str) -> Recipe:
    """With a built-in algorithm, only the arguments that shape the network are passed on."""
    kwargs = recipe.algo_kwargs
    if algo in ALGORITHMS:
        kwargs = {key: kwargs[key] for key in ("policy_kwargs", "use_sde") if key in kwargs}
    return recipe.model_copy(update={"algo": algo, "algo_kwargs": kwargs})


def design(network: BasePolicy) -> tuple[object, ...]:
    """All but the weights that decides its actions."""
    kinds = [(type(part), type(getattr(part, "action_dist", None))) for part in network.modules()]
    return kinds, repr(network), network.squash_output, network.normalize_images
