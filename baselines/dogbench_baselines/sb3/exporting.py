"""A policy, or a gait, as one ONNX file that takes raw observations and gives ready actions."""

import json
import logging
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import onnx
import torch
from gymnasium import spaces
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from stable_baselines3.common.policies import BasePolicy
from torch import Tensor, nn

from dogbench.arena import STEPS_PER_SECOND
from dogbench.arrays import Floats
from dogbench.bodies.gait import Gait
from dogbench.bodies.mlp import OBSERVATION_CLIP
from dogbench.bodies.velocity_commands import BEAT_STEPS
from dogbench.options import PATH_KEYS, Options
from dogbench.settings import InputError
from dogbench.world import World, observation_space
from dogbench_baselines.sb3.live_model import LiveModel, is_from_sb3, parts_of, settings_of
from dogbench_baselines.sb3.torch_policy import Policy

OPSET = 18


class _Normalise(nn.Module):
    def __init__(self, mean: Floats, std: Floats, clip: float = OBSERVATION_CLIP) -> None:
        super().__init__()
        self.mean, self.std = (nn.Buffer(torch.tensor(x, dtype=torch.float32)) for x in (mean, std))
        self._clip = clip

    def forward(self, values: Tensor) -> Tensor:
        return ((values - self.mean) / self.std).clamp(-self._clip, self._clip)


class _ChannelsFirst(nn.Module):
    def forward(self, images: Tensor) -> Tensor:
        return images.permute(0, 3, 1, 2)


class _Actor(nn.Module):
    """All that a policy does to act, as a torch module that the exporter can trace.

    `prepare` has a module for each part of the observation, which makes the network's input of it.
    """

    def __init__(self, network: BasePolicy, prepare: Mapping[str, nn.Module]) -> None:
        super().__init__()
        self.network: Any = network
        self.prepare = nn.ModuleDict(prepare)

    def forward(self, *inputs: Tensor) -> Any:
        network, given = self.network, iter(inputs)
        parts = {name: prepare(next(given)) for name, prepare in self.prepare.items()}
        memory = next(given, None)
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
    """Export a stored policy."""
    space = observation_space(policy.options, len(policy.observation_names))
    scale = _Normalise(policy.mean, policy.std) if len(policy.mean) else nn.Identity()
    prepare = {
        name: _ChannelsFirst() if len(part.shape) == 3 else scale
        for name, part in parts_of(space).items()
    }
    return _actor_onnx(_Actor(policy.network, prepare), space, policy.options, policy.settings)


def model_onnx(live: LiveModel, world: World) -> bytes:
    """Export a user's model, which fits `world`, together with its `VecNormalize`."""
    model, normaliser = live.model, live.env.normaliser
    if not is_from_sb3(model.predict) or not is_from_sb3(model.policy.predict):
        raise InputError("this model has a predict method of its own, which cannot be exported")
    statistics = parts_of(normaliser.obs_rms) if normaliser and normaliser.norm_obs else {}
    prepare = {}
    for name, raw in parts_of(world.observation_space).items():
        is_transposed = parts_of(model.observation_space)[name].shape != raw.shape
        prepare[name] = steps = nn.Sequential(_ChannelsFirst() if is_transposed else nn.Identity())
        if moments := statistics.get(name):
            std = np.sqrt(moments.var + normaliser.epsilon)
            place = 0 if std.shape == raw.shape else 1  # before the transposition, or after it
            steps.insert(place, _Normalise(moments.mean, std, normaliser.clip_obs))
        if live.env.masked is not None and len(raw.shape) == 1:
            std = np.where(live.env.masked, np.inf, 1)
            steps.insert(0, _Normalise(np.zeros(raw.shape), std, clip=np.inf))
    settings = settings_of(world) | {"hold": live.hold}
    actor = _Actor(model.policy, prepare)
    try:
        return _actor_onnx(actor, world.observation_space, world.options, settings)
    finally:
        model.policy.to(model.device)


def _actor_onnx(
    actor: _Actor, space: spaces.Space[Any], options: Options, settings: Mapping[str, Any]
) -> bytes:
    inputs = {
        name: torch.from_numpy(np.zeros((2, *part.shape), part.dtype))
        for name, part in parts_of(space).items()
    }
    outputs = ["action"]
    if isinstance(actor.network, RecurrentActorCriticPolicy):
        lstm = actor.network.lstm_actor
        inputs["memory"] = torch.zeros(2, 2 * lstm.num_layers, lstm.hidden_size)
        outputs.append("next_memory")
    metadata = {key: value for key, value in settings.items() if key not in PATH_KEYS}
    if not options.kind.plans:
        metadata |= _joints(options)
    return _convert(actor.cpu(), inputs, outputs, metadata)


def gait_onnx(gait: Gait, options: Options) -> bytes:
    """Export the gait beneath a `puppo-planner` policy that has these options."""
    modules: list[nn.Module] = [_Normalise(gait.mean, gait.std)]
    for weight, bias in gait.layers:
        linear = nn.Linear(*weight.shape)
        linear.load_state_dict({"weight": torch.tensor(weight.T), "bias": torch.tensor(bias)})
        modules += [linear, nn.SiLU()]
    modules[-1] = nn.Hardtanh()
    metadata = {"top_speed": gait.metadata.top_speed, "beat_steps": BEAT_STEPS, **_joints(options)}
    inputs = {"observation": torch.zeros(2, len(gait.mean))}
    return _convert(nn.Sequential(*modules), inputs, ["action"], metadata)


def _joints(options: Options) -> dict[str, Any]:
    model = options.make_model()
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
    values = [*graph.input, *graph.output, *graph.value_info, *graph.initializer]
    parts: list[Any] = [model, graph, *graph.node, *values]
    for part in parts:
        del part.metadata_props[:]  # stack traces, which name the user's folders
    # Without those, nothing needs torch's newer IR version, which older runtimes refuse.
    model.ir_version = onnx.helper.find_min_ir_version_for(model.opset_import, ignore_unknown=True)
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
