"""An ONNX file as a controller. Its graph holds only arithmetic, so running it is safe."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import external_data_helper

from dogbench.arrays import Flags, Observation
from dogbench.settings import InputError
from dogbench.world import World
from dogbench_baselines import older_formats

_TYPES = {"tensor(uint8)": np.uint8, "tensor(double)": np.float64}


class OnnxPolicy:
    """An ONNX model, whose first output is the action.

    If it has an input named `memory`, its second output is passed to that on the next call.
    """

    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        try:
            self._session = onnxruntime.InferenceSession(_self_contained(path), options)
            stored = self._session.get_modelmeta().custom_metadata_map.get("dogbench", "{}")
            self.settings: dict[str, Any] = dict(json.loads(stored))
            """What it was trained with, if `bench export` wrote the file."""
        except InputError:
            raise
        except Exception as error:  # onnxruntime's errors have no common base
            raise InputError(f"{path} is not an ONNX model that can be run: {error}") from None
        older_formats.exported(self.settings)
        self._path, self.hold = path, 1
        self._inputs = {given.name: given for given in self._session.get_inputs()}
        self.has_memory = "memory" in self._inputs
        self._memory: Any = None

    def check_fits(self, world: World) -> None:
        space: Any = world.observation_space
        expected = {name: part.shape for name, part in self._by_input(space).items()}
        found = {n: tuple(i.shape[1:]) for n, i in self._inputs.items() if n != "memory"}
        if found != expected:
            raise InputError(
                f"{self._path} takes {found}, and {world.options.dog} with "
                f"obs={world.options.obs} gives {expected}"
            )

    def act(self, observation: Observation, fresh: Flags) -> NDArray[Any]:
        feed = {
            name: part.astype(_TYPES.get(self._inputs[name].type, np.float32))
            for name, part in self._by_input(observation).items()
        }
        if self.has_memory:
            if self._memory is None:
                self._memory = np.zeros((len(fresh), *self._inputs["memory"].shape[1:]), np.float32)
            self._memory[fresh] = 0
            feed["memory"] = self._memory
        try:
            actions, *others = self._run(feed, len(fresh))
        except Exception as error:
            reason = " ".join(str(error).split())
            raise InputError(f"{self._path} cannot run on these observations: {reason}") from None
        if self.has_memory:
            self._memory = others[0]
        return actions

    def _run(self, feed: dict[str, NDArray[Any]], count: int) -> list[NDArray[Any]]:
        if all(given.shape[0] != 1 for given in self._inputs.values()):
            return list(self._session.run(None, feed))
        # Exporters fix the batch at 1 unless they are told otherwise.
        rows = ({name: part[i : i + 1] for name, part in feed.items()} for i in range(count))
        outputs = zip(*(self._session.run(None, row) for row in rows), strict=True)
        return [np.concatenate(parts) for parts in outputs]

    def _by_input(self, observation: Any) -> dict[str, Any]:
        """Key an observation or its space by input. A single array goes to the first input."""
        if hasattr(observation, "items"):
            return dict(observation.items())
        return {next(iter(self._inputs), "observation"): observation}


def _self_contained(path: Path) -> bytes:
    """Return a model with its external data inside it, so that onnxruntime opens no file.

    torch's exporter puts the weights into a second file, which must be in the model's own folder.
    """
    model, folder = onnx.load_model_from_string(path.read_bytes()), path.resolve().parent
    for tensor in filter(external_data_helper.uses_external_data, list(_tensors(model))):
        for name in (entry.value for entry in tensor.external_data if entry.key == "location"):
            file = (folder / name).resolve()
            if Path(name).is_absolute() or ".." in Path(name).parts or folder not in file.parents:
                raise InputError(f"{path} may read only from its own folder, and asks for {name}")
            if not file.is_file():
                raise InputError(f"{path} keeps weights in {name}, which is not in its folder")
        external_data_helper.load_external_data_for_tensor(tensor, str(folder))
        tensor.data_location = onnx.TensorProto.DEFAULT
    return bytes(model.SerializeToString())


def _tensors(message: Any) -> Iterator[onnx.TensorProto]:
    """Yield every tensor in a protobuf message, including those of subgraphs and functions."""
    if isinstance(message, onnx.TensorProto):
        yield message
        return
    for field, value in message.ListFields():
        if field.message_type:
            for part in [value] if hasattr(value, "ListFields") else value:
                yield from _tensors(part)
