"""The usual stored policy, acting without torch, whose import would be most of a short test."""

from dataclasses import dataclass

from gymnasium import spaces

from dogbench.arrays import Flags, Floats, Observation
from dogbench.bodies.mlp import Layers, normalised, run_layers
from dogbench_baselines.policies.files import PolicyFiles

_ACTOR = ("mlp_extractor.policy_net.0", "mlp_extractor.policy_net.2", "action_net")


@dataclass(frozen=True)
class DensePolicy:
    layers: Layers
    mean: Floats
    std: Floats
    hold: int
    has_memory: bool = False

    def act(self, observation: Observation, fresh: Flags) -> Floats:
        assert not isinstance(observation, dict)
        return run_layers(self.layers, normalised(observation, self.mean, self.std)).clip(-1, 1)


def dense_policy(files: PolicyFiles) -> DensePolicy | None:
    """None unless it is two SiLU layers from a normalised vector to continuous actions."""
    metadata, recipe, arrays = files.metadata, files.metadata.recipe, files.arrays
    kind = metadata.network_from, recipe.network, recipe.normalize_obs, recipe.algo_kwargs
    if kind != ("ppo", "small", True, {}) or not isinstance(files.action_space, spaces.Box):
        return None
    inputs = [len(metadata.observation_names), recipe.hidden, recipe.hidden]
    shapes = list(zip([*inputs[1:], *files.action_space.shape], inputs, strict=True))
    if (
        metadata.options.obs == "camera"
        or [files.shapes.get(f"{n}.weight") for n in _ACTOR] != shapes
    ):
        return None
    layers = [(arrays[f"{name}.weight"].T, arrays[f"{name}.bias"]) for name in _ACTOR]
    return DensePolicy(layers, arrays["obs_mean"], arrays["obs_std"], recipe.hold)
