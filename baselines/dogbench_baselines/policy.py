"""A trained policy: a network and its normalisation, stored as safetensors plus JSON."""

import hashlib
from pathlib import Path
from typing import Any

import torch
from gymnasium import spaces
from numpy.typing import NDArray
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.utils import obs_as_tensor
from stable_baselines3.common.vec_env import VecTransposeImage

from dogbench.arrays import Flags, Floats, Observation
from dogbench.bodies.gait import GAIT_FILE, Gait, GaitCard, read_gait
from dogbench.network import normalised
from dogbench.options import Options
from dogbench.settings import InputError, Settings
from dogbench.storage import (
    CARD,
    WEIGHTS,
    read_arrays,
    read_json,
    write_arrays,
    write_json,
)
from dogbench.world import World
from dogbench_baselines import algorithms
from dogbench_baselines.quick import QuickPolicy
from dogbench_baselines.recipes import ALGORITHMS, Recipe


class Card(Settings):
    """What `policy.json` holds."""

    options: Options
    recipe: Recipe
    body_fingerprint: str
    network_from: str
    """The algorithm whose policy class this is: a built-in one wherever that will do."""


class Policy:
    """Acts deterministically: the mean of a continuous action, the likeliest discrete one."""

    def __init__(
        self, card: Card, network: ActorCriticPolicy, mean: Floats, std: Floats, gait: Gait | None
    ) -> None:
        self.card, self.network, self.mean, self.std = card, network, mean, std
        self.options, self.hold = card.options, card.recipe.hold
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
        if isinstance(network, QuickPolicy) and (mean := network.mean_action(prepared)) is not None:
            return mean.clip(-1, 1)
        with torch.inference_mode():
            tensor = obs_as_tensor(prepared, network.device)
            actions = network.get_distribution(tensor).mode().cpu().numpy()
        return actions.clip(-1, 1) if isinstance(network.action_space, spaces.Box) else actions

    def save(self, folder: Path) -> None:
        arrays = {name: tensor.cpu().numpy() for name, tensor in own_weights(self.network).items()}
        if self.gait:
            self.gait.save(folder / GAIT_FILE)
        write_json(folder / CARD, self.card.model_dump(mode="json"))
        write_arrays(folder / WEIGHTS, arrays | {"obs_mean": self.mean, "obs_std": self.std})

    def as_gait(self, **card: Any) -> Gait:
        """Freeze the actor of a policy that learned from the drill."""
        assert isinstance(self.network, QuickPolicy)
        assert self.network.arrays
        layers = [(weight.copy(), bias.copy()) for weight, bias in self.network.arrays[0]]
        parts = (self.mean, self.std, *(array for layer in layers for array in layer))
        digest = hashlib.sha256(b"".join(part.tobytes() for part in parts)).hexdigest()[:16]
        names = {"fingerprint": digest, "body_fingerprint": self.card.body_fingerprint}
        return Gait(GaitCard.parse(card | names), self.mean, self.std, layers)

    def _prepared(self, observation: Observation) -> Observation:
        if isinstance(observation, dict):
            return {key: self._prepared(part) for key, part in observation.items()}
        if observation.ndim == 4:
            return VecTransposeImage.transpose_image(observation)
        if not self.card.recipe.normalize_obs:
            return observation
        return normalised(observation, self.mean, self.std)


def own_weights(network: ActorCriticPolicy) -> dict[str, torch.Tensor]:
    """Each tensor once; `state_dict` lists a shared encoder three times."""
    return {n: t.detach() for n, t in (*network.named_parameters(), *network.named_buffers())}


def network_source(network: ActorCriticPolicy, options: Options, recipe: Recipe) -> str:
    for name in ALGORITHMS:
        stock = algorithms.find_algorithm(_with_algorithm(recipe, name))
        if type(network) is algorithms.policy_class(stock, options):
            return name
    return recipe.algo


def load_policy(folder: Path, algo: str | None = None, body: Path | None = None) -> Policy:
    """Read a seed's folder. `body` says where its `body.toml` is, if that has moved.

    Nothing is imported on a file's word: a policy with a network class of the user's own loads
    only if `algo` names the same algorithm.
    """
    card = Card.parse(read_json(folder / CARD), folder / CARD)
    if card.network_from not in (*ALGORITHMS, algo):
        raise InputError(
            f"{folder} holds a network defined by {card.network_from}; "
            f"if you trust that code, pass --algo {card.network_from}"
        )
    gait = read_gait(folder / GAIT_FILE) if card.options.dog == "puppo-planner" else None
    paths = {"body": body or card.options.body, "gait": gait and folder / GAIT_FILE}
    card = card.model_copy(update={"options": Options.parse(card.options.model_dump() | paths)})
    try:
        world = World(card.options, 1)
    except InputError as error:
        raise InputError(f"{error}; if the body has moved, pass --body FILE") from None
    world.close()
    if card.options.body and world.body.model.fingerprint() != card.body_fingerprint:
        raise InputError(f"{card.options.body} is not the body that {folder} was trained on")

    algorithm = algorithms.find_algorithm(_with_algorithm(card.recipe, card.network_from))
    network_class = algorithms.policy_class(algorithm, card.options)
    arguments = algorithms.network_arguments(network_class, card.options, card.recipe)
    space = _channels_first(world.observation_space)
    with torch.random.fork_rng(devices=[]):
        network = network_class(space, world.action_space, lambda _: 0.0, **arguments)
    arrays, _ = read_arrays(folder / WEIGHTS)
    weights = own_weights(network)
    shapes = {name: array.shape for name, array in arrays.items() if not name.startswith("obs_")}
    if shapes != {name: tuple(tensor.shape) for name, tensor in weights.items()}:
        raise InputError(f"{folder / WEIGHTS} does not fit the network that {CARD} describes")
    for name, tensor in weights.items():
        tensor.copy_(torch.from_numpy(arrays[name]))
    return Policy(card, network, arrays["obs_mean"], arrays["obs_std"], gait)


def _with_algorithm(recipe: Recipe, algo: str) -> Recipe:
    return recipe.model_copy(update={"algo": algo, "algo_kwargs": {}})


def _channels_first(space: Any) -> Any:
    if isinstance(space, spaces.Dict):
        return spaces.Dict({key: _channels_first(part) for key, part in space.items()})
    return VecTransposeImage.transpose_space(space) if len(space.shape) == 3 else space
