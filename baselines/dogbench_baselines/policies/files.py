"""A trained policy as its files hold it: `policy.json`, the weights, and any gait.

Nothing here imports torch, which would take most of a short evaluation's time.
"""

import hashlib
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import model_validator

from dogbench.arrays import Flags, Floats, Observation
from dogbench.bodies.gait import GAIT_FILE, Gait, GaitMetadata, read_gait
from dogbench.bodies.mlp import ACTOR_SHARE, Layers, normalised, run_layers, symmetric_layers
from dogbench.options import StoredOptions
from dogbench.settings import InputError, Settings
from dogbench.storage import POLICY_JSON, WEIGHTS, read_arrays, read_json, write_arrays, write_json
from dogbench.symmetry import Symmetry
from dogbench_baselines import older_formats
from dogbench_baselines.policies.names import find_policy
from dogbench_baselines.recipes.schema import ALGORITHMS, Recipe

WRONG_WEIGHTS = f"the policy's {WEIGHTS} does not fit the network that its {POLICY_JSON} describes"
_MLP_LAYERS = ("mlp_extractor.policy_net.0", "mlp_extractor.policy_net.2", "action_net")
_ACTION_BIASES = ("action_net.bias", "actor.mu.bias", "actor.mu.4.bias")
"""The bias of the actor's last layer in an on-policy network, in SAC's and in TD3's."""


class PolicyMetadata(Settings):
    """The contents of `policy.json`."""

    options: StoredOptions
    recipe: Recipe
    body_fingerprint: str
    network_from: str
    """The algorithm that builds this network, which is a built-in one wherever that will do."""
    observation_names: list[str]
    symmetry: Symmetry | None = None
    """The mirrors of a symmetric network. They are stored because loading imports no task."""
    steps: int | None = None
    seconds: float | None = None
    """The steps and seconds that training took, including those of any pretraining."""

    @property
    def is_mlp(self) -> bool:
        """Whether the actor is the usual one: two SiLU layers, from a vector to a Gaussian."""
        return (
            self.network_from in ("ppo", "trpo")
            and self.recipe.network == "small"
            and not self.recipe.curiosity
            and not self.recipe.algo_kwargs.get("use_sde")
            and "policy_kwargs" not in self.recipe.algo_kwargs
            and self.options.obs != "camera"
            and self.options.actions != "discrete"
        )

    @model_validator(mode="after")
    def _mirrors_fit(self) -> Self:
        mirrored = len(self.symmetry.observation) if self.symmetry else None
        if mirrored != (len(self.observation_names) if self.recipe.symmetry else None):
            raise InputError("its symmetry does not fit its recipe and its observation_names")
        return self


@dataclass(eq=False)
class StoredPolicy:
    """A policy's weights and its observation normalisation.

    If `metadata.is_mlp`, it acts in NumPy. Any other network needs `sb3.torch_policy.Policy`.
    """

    metadata: PolicyMetadata
    weights: dict[str, NDArray[Any]]
    mean: Floats
    std: Floats
    gait: Gait | None
    """The gait that a `puppo-planner` learned on, which is stored with its policy."""
    has_memory: bool = False

    def __post_init__(self) -> None:
        self.options, self.hold = self.metadata.options, self.metadata.recipe.hold
        self.observation_names = self.metadata.observation_names

    @property
    def settings(self) -> dict[str, Any]:
        """What the policy was trained with. An exported ONNX file keeps this as its metadata."""
        return self.options.model_dump() | {
            "body_fingerprint": self.metadata.body_fingerprint,
            "gait_fingerprint": self.gait and self.gait.metadata.fingerprint,
            "hold": self.hold,
            "observation": self.observation_names,
        }

    def act(self, observation: Observation, fresh: Flags | None = None) -> NDArray[Any]:
        """Return the mean actions for a batch of raw observations."""
        return run_layers(self._layers, self._normalised(observation)).clip(-1, 1)

    def save(self, folder: Path) -> None:
        if self.gait:
            self.gait.save(folder / GAIT_FILE)
        write_json(folder / POLICY_JSON, self.metadata.model_dump(mode="json"))
        write_arrays(folder / WEIGHTS, self.weights | {"obs_mean": self.mean, "obs_std": self.std})

    def as_gait(self, **metadata: Any) -> Gait:
        """Freeze the actor of a policy that has learned the velocity task."""
        layers = [(weight.copy(), bias.copy()) for weight, bias in self._layers]
        parts = (self.mean, self.std, *(array for layer in layers for array in layer))
        digest = hashlib.sha256(b"".join(part.tobytes() for part in parts)).hexdigest()[:16]
        names = {"fingerprint": digest, "body_fingerprint": self.metadata.body_fingerprint}
        return Gait(GaitMetadata.parse(metadata | names), self.mean, self.std, layers)

    @cached_property
    def _layers(self) -> Layers:
        assert self.metadata.is_mlp
        weights = self.weights
        layers = [(weights[f"{name}.weight"].T, weights[f"{name}.bias"]) for name in _MLP_LAYERS]
        if symmetry := self.metadata.symmetry:
            return symmetric_layers(layers, symmetry.observation, symmetry.action, ACTOR_SHARE)
        return layers

    def _normalised(self, vector: Any) -> Any:
        return normalised(vector, self.mean, self.std) if len(self.mean) else vector


def read_metadata(folder: Path, body: Path | None = None) -> PolicyMetadata:
    """Read a policy's `policy.json`. `body` says where its `body.toml` has moved to."""
    stored = read_json(folder / POLICY_JSON, partial(older_formats.policy, body=body))
    return PolicyMetadata.parse(stored, folder / POLICY_JSON)


def read_policy(policy: str | Path, algo: str | None, body: Path | None) -> StoredPolicy:
    """Read and check a policy's files. The arguments are those of `load_policy`."""
    folder = find_policy(policy)
    metadata = read_metadata(folder, body)
    if metadata.network_from not in (*ALGORITHMS, algo):
        raise InputError(
            f"{folder} holds a network defined by {metadata.network_from}; "
            f"if you trust that code, pass --algo {metadata.network_from}"
        )
    kind = metadata.options.kind
    gait = read_gait(folder / GAIT_FILE) if kind.has_gait else None
    paths = {"body": body or metadata.options.body, "gait": gait and folder / GAIT_FILE}
    options = metadata.options.changed(paths)
    try:
        fingerprint = options.make_model().fingerprint()
    except InputError as error:
        raise InputError(f"{error}; if the body has moved, pass --body FILE") from None
    if fingerprint != metadata.body_fingerprint and (kind.simulated or options.obs == "camera"):
        raise InputError(
            f"{options.body or 'the installed corgi'} is not the body that {folder} was trained "
            "on; pass that one with --body FILE"
        )
    weights, _ = read_arrays(folder / WEIGHTS)
    first_layer = np.shape(weights.get(f"{_MLP_LAYERS[0]}.weight", ()))
    if metadata.is_mlp and first_layer != (metadata.recipe.hidden, len(metadata.observation_names)):
        raise InputError(f"{folder}: {WRONG_WEIGHTS}")
    outputs = {len(weights[name]) for name in _ACTION_BIASES if name in weights}
    if metadata.symmetry and outputs - {len(metadata.symmetry.action)}:
        raise InputError(f"{folder}: {WRONG_WEIGHTS}")
    mean, std = weights.pop("obs_mean"), weights.pop("obs_std")
    return StoredPolicy(metadata.model_copy(update={"options": options}), weights, mean, std, gait)
