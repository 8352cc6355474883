"""A replay buffer's part of a checkpoint. Each row is written once, however large the buffer."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.buffers import DictReplayBuffer, NStepReplayBuffer, ReplayBuffer

from dogbench.storage import read_arrays, write_arrays
from dogbench_baselines.sb3 import checkpoint

FOLDER = "replay"
_APPEND_ONLY = (ReplayBuffer, NStepReplayBuffer, DictReplayBuffer)


class ReplayLog:
    """A replay buffer saved as files of consecutive rows, numbered from the start of training."""

    def __init__(self, buffer: ReplayBuffer, beside: Path) -> None:
        self._buffer, self._beside = buffer, beside
        self._spans: list[tuple[int, int]] = []

    @property
    def files(self) -> list[str]:
        return [_file(*span) for span in self._spans]

    def save(self, rows: int) -> dict[str, Any]:
        """Write the new rows, of `rows` added so far. Return what the checkpoint must hold."""
        if type(self._buffer) not in _APPEND_ONLY:  # the user's own may rewrite any row
            return {"whole": checkpoint.capture(self._buffer)}
        oldest = max(rows - self._buffer.buffer_size, 0)
        self._spans = [span for span in self._spans if span[1] > oldest]
        if (first := self._spans[-1][1] if self._spans else oldest) < rows:
            places = np.arange(first, rows) % self._buffer.buffer_size
            (self._beside / FOLDER).mkdir(exist_ok=True)
            new = {name: column[places] for name, column in self._columns().items()}
            write_arrays(self._beside / _file(first, rows), new)
            self._spans.append((first, rows))
        return {"spans": list(self._spans)}

    def drop_unused(self) -> None:
        """Delete the files of overwritten rows. Call it only after the checkpoint is written."""
        for path in set(self._beside.glob(f"{FOLDER}/*-*.safetensors")) - {
            self._beside / name for name in self.files
        }:
            path.unlink()

    def restore(self, saved: dict[str, Any]) -> None:
        buffer = self._buffer
        checkpoint.reinstate(buffer, saved.get("whole", {}))
        self._spans = saved.get("spans", [])
        for first, end in self._spans:
            arrays, _ = read_arrays(self._beside / _file(first, end))
            for name, column in self._columns().items():
                column[np.arange(first, end) % buffer.buffer_size] = arrays[name]
            buffer.pos, buffer.full = end % buffer.buffer_size, end >= buffer.buffer_size

    def _columns(self) -> dict[str, NDArray[Any]]:
        columns = {}
        for name, value in vars(self._buffer).items():
            for key, part in value.items() if isinstance(value, dict) else [("", value)]:
                if isinstance(part, np.ndarray):
                    columns[f"{name}.{key}" if key else name] = part
        return columns


def _file(first: int, end: int) -> str:
    return f"{FOLDER}/{first}-{end}.safetensors"
