"""An ONNX file as a controller. Its graph holds only arithmetic, so running it is safe."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from dogbench.arrays import Flags, Observation
from dogbench.settings import InputError
from dogbench.world import World
from dogbench_baselines import older_formats

_TYPES = {"tensor(uint8)": np.uint8, "tensor(double)": np.float64}


class OnnxPolicy:
    """A model whose first output is the action. Its second is fed back to any `memory` input."""

    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        try:  # from bytes, so that the model cannot refer to other files
            self._session = onnxruntime.InferenceSession(path.read_bytes(), options)
            stored = self._session.get_modelmeta().custom_metadata_map.get("dogbench", "{}")
            self.settings: dict[str, Any] = dict(json.loads(stored))
            """What it was trained with, if `bench export` wrote the file."""
        except Exception as error:  # onnxruntime's errors have no common base
            raise InputError(f"{path} is not an ONNX model in one file: {error}") from None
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
        actions, *others = self._run(feed, len(fresh))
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
