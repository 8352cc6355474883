"""A policy, or a gait, as one ONNX file that takes raw observations and gives ready actions."""

import json
import logging
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from stable_baselines3.common.policies import BasePolicy
from torch import Tensor, nn

from dogbench.arena import STEPS_PER_SECOND
from dogbench.arrays import Floats
from dogbench.bodies.mlp import OBSERVATION_CLIP
from dogbench.bodies.velocity_commands import BEAT_STEPS
from dogbench.options import PATH_KEYS
from dogbench.settings import InputError
from dogbench_baselines.sb3.torch_policy import Policy
from dogbench_baselines.training.privileged import acting_space

OPSET = 18


class _Normalise(nn.Module):
    def __init__(self, mean: Floats, std: Floats) -> None:
        super().__init__()
        self.mean, self.std = (nn.Buffer(torch.tensor(x, dtype=torch.float32)) for x in (mean, std))

    def forward(self, values: Tensor) -> Tensor:
        return ((values - self.mean) / self.std).clamp(-OBSERVATION_CLIP, OBSERVATION_CLIP)


class _Actor(nn.Module):
    """The whole of `Policy.act` as a torch module, which the exporter can trace."""

    def __init__(self, policy: Policy, names: list[str]) -> None:
        super().__init__()
        self.network: Any = policy.network
        self._names = names
        self.normalise = _Normalise(policy.mean, policy.std) if len(policy.mean) else nn.Identity()

    def forward(self, *inputs: Tensor) -> Any:
        network, given = self.network, dict(zip(self._names, inputs, strict=True))
        memory = given.pop("memory", None)
        parts = {
            name: part.permute(0, 3, 1, 2) if part.ndim == 4 else self.normalise(part)
            for name, part in given.items()
        }
        observation: Any = parts.get("observation", parts)
        if memory is None:
            return self._clipped(network._predict(observation, deterministic=True))
        features = BasePolicy.extract_features(network, observation, network.pi_features_extractor)
        kept: list[Tensor] = []
        for layer, state in enumerate(memory.split(2, dim=1)):
            features, cell = _lstm_step(network.lstm_actor, layer, features, *state.unbind(1))
            kept += [features, cell]
        latent = network.mlp_extractor.forward_actor(features)
        action = network._get_action_dist_from_latent(latent).mode()
        return self._clipped(action), torch.stack(kept, dim=1)

    def _clipped(self, action: Tensor) -> Tensor:
        return action.clamp(-1, 1) if isinstance(self.network.action_space, spaces.Box) else action


def _lstm_step(
    lstm: Any, layer: int, features: Tensor, hidden: Tensor, cell: Tensor
) -> tuple[Tensor, Tensor]:
    """Take one LSTM step as matrix products, which more game engines run than ONNX's LSTM."""
    of_input, of_hidden, *biases = lstm.all_weights[layer]
    gates = sum(
        biases, nn.functional.linear(features, of_input) + nn.functional.linear(hidden, of_hidden)
    )
    input_gate, forget_gate, candidate, output_gate = gates.chunk(4, dim=1)
    cell = forget_gate.sigmoid() * cell + input_gate.sigmoid() * candidate.tanh()
    return output_gate.sigmoid() * cell.tanh(), cell


def policy_onnx(policy: Policy) -> bytes:
    network = policy.network.cpu()
    space = acting_space(network.observation_space)
    parts = space.spaces if isinstance(space, spaces.Dict) else {"observation": space}
    inputs = {}
    for name, part in parts.items():
        zeros = torch.from_numpy(np.zeros((2, *(part.shape or ())), part.dtype))
        inputs[name] = zeros.permute(0, 2, 3, 1).contiguous() if zeros.ndim == 4 else zeros
    outputs = ["action"]
    if isinstance(network, RecurrentActorCriticPolicy):
        lstm = network.lstm_actor
        inputs["memory"] = torch.zeros(2, 2 * lstm.num_layers, lstm.hidden_size)
        outputs.append("next_memory")
    metadata = {key: value for key, value in policy.settings.items() if key not in PATH_KEYS}
    if not policy.options.kind.plans:
        metadata |= _joints(policy)
    return _convert(_Actor(policy, list(inputs)), inputs, outputs, metadata)


def gait_onnx(policy: Policy) -> bytes:
    """Export the gait beneath a `puppo-planner` policy."""
    assert policy.gait
    gait = policy.gait
    modules: list[nn.Module] = [_Normalise(gait.mean, gait.std)]
    for weight, bias in gait.layers:
        linear = nn.Linear(*weight.shape)
        linear.load_state_dict({"weight": torch.tensor(weight.T), "bias": torch.tensor(bias)})
        modules += [linear, nn.SiLU()]
    modules[-1] = nn.Hardtanh()
    metadata = {"top_speed": gait.metadata.top_speed, "beat_steps": BEAT_STEPS, **_joints(policy)}
    inputs = {"observation": torch.zeros(2, len(gait.mean))}
    return _convert(nn.Sequential(*modules), inputs, ["action"], metadata)


def _joints(policy: Policy) -> dict[str, Any]:
    model = policy.options.make_model()
    return {
        "joints": [joint.name for joint in model.joints],
        "torque_limits": [joint.torque_limit for joint in model.joints],
        "feet": model.description.feet,
    }


def _convert(
    module: nn.Module, inputs: Mapping[str, Tensor], outputs: list[str], metadata: Mapping[str, Any]
) -> bytes:
    torch.distributions.Distribution.set_default_validate_args(False)  # checks cannot be traced
    batch, shapes = torch.export.Dim("batch"), torch.export.ShapesCollection()
    for tensor in inputs.values():
        shapes[tensor] = {0: batch}
    with _quiet():
        program = torch.onnx.export(
            module.eval(),
            tuple(inputs.values()),
            input_names=list(inputs),
            output_names=outputs,
            dynamic_shapes=shapes.dynamic_shapes(module, tuple(inputs.values())),
            opset_version=OPSET,
            verbose=False,
        )
    assert program
    model = program.model_proto
    graph = model.graph
    parts: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.value_info]
    for part in parts:
        del part.metadata_props[:]  # stack traces, which name the user's folders
    text = json.dumps({"steps_per_second": STEPS_PER_SECOND, **metadata})
    model.metadata_props.add(key="dogbench", value=text)
    return bytes(model.SerializeToString())


@contextmanager
def _quiet() -> Iterator[None]:
    """Silence the exporter's warnings, and cut its pages of errors down to one line."""
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except torch.onnx.OnnxExporterError as error:
        reason = str(error.__cause__ or error).partition("\n")[0]
        raise InputError(f"torch cannot export this network: {reason}") from None
    finally:
        logger.setLevel(level)
