"""Checkpoints without pickle: an object's state, saved as arrays plus JSON."""

from collections import deque
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from dogbench.storage import read_arrays, write_arrays

_STATEFUL = (torch.nn.Module, torch.optim.Optimizer, torch.optim.lr_scheduler.LRScheduler)
_SEQUENCES = {"list": list, "tuple": tuple, "deque": deque}


def capture(owner: object, skip: Collection[str] = ()) -> dict[str, Any]:
    """Collect each attribute that is a network, an optimiser, a random generator or plain data.

    Taking them all is what lets a user's own algorithm resume without saying what its state is.
    """
    state: dict[str, Any] = {}
    for name, value in vars(owner).items():
        if isinstance(value, _STATEFUL):
            state[name] = value.state_dict()
        elif isinstance(value, np.random.Generator):
            state[name] = value.bit_generator.state
        elif name not in skip and _is_data(value):
            state[name] = value
    return state


def reinstate(owner: object, state: dict[str, Any]) -> None:
    """Put back into an object what `capture` collected."""
    for name, saved in state.items():
        value = getattr(owner, name, None)
        if isinstance(value, _STATEFUL):
            value.load_state_dict(saved)
        elif isinstance(value, np.random.Generator):
            value.bit_generator.state = saved
        else:
            setattr(owner, name, _refilled(value, saved))


def _refilled(live: Any, saved: Any) -> Any:
    """Return `saved`, but copy it into any learnable tensors, since an optimiser refers to them."""
    if isinstance(live, torch.Tensor) and live.requires_grad and live.is_leaf:
        live.data.copy_(saved)
        return live
    if isinstance(live, dict) and isinstance(saved, dict):
        return {key: _refilled(live.get(key), value) for key, value in saved.items()}
    if (
        isinstance(live, list | tuple)
        and isinstance(saved, list | tuple)
        and len(live) == len(saved)
    ):
        parts = list(map(_refilled, live, saved))
        return type(live)(*parts) if hasattr(live, "_fields") else type(saved)(parts)
    return saved


def save(path: Path, tree: Any, parts: Sequence[str] = ()) -> None:
    """Write nested data to a file. `parts` names any other files that the checkpoint needs."""
    arrays: dict[str, NDArray[Any]] = {}

    def pack(node: Any) -> Any:
        if isinstance(node, torch.Tensor):
            arrays[name := str(len(arrays))] = node.detach().cpu().numpy()
            return {"tensor": name, "gpu": node.is_cuda}
        if isinstance(node, np.ndarray | np.generic):
            arrays[name := str(len(arrays))] = np.asarray(node)
            return {"array": name, "scalar": isinstance(node, np.generic)}
        if isinstance(node, dict):
            return {"dict": [[pack(key), pack(value)] for key, value in node.items()]}
        for kind, sequence in _SEQUENCES.items():
            if isinstance(node, sequence):
                return {kind: [pack(item) for item in node], "maxlen": getattr(node, "maxlen", 0)}
        return node

    skeleton = pack(tree)
    write_arrays(path, arrays, tree=skeleton, parts=list(parts))


def load(path: Path) -> Any:
    arrays, metadata = read_arrays(path)

    def unpack(node: Any) -> Any:
        match node:
            case {"tensor": name, "gpu": gpu}:
                tensor = torch.tensor(arrays[name])
                return tensor.cuda() if gpu and torch.cuda.is_available() else tensor
            case {"array": name, "scalar": scalar}:
                return arrays[name][()] if scalar else arrays[name]
            case {"dict": items}:
                return {unpack(key): unpack(value) for key, value in items}
            case {"list": items}:
                return list(map(unpack, items))
            case {"tuple": items}:
                return tuple(map(unpack, items))
            case {"deque": items, "maxlen": maxlen}:
                return deque(map(unpack, items), maxlen)
        return node

    return unpack(metadata["tree"])


def _is_data(value: object) -> bool:
    if isinstance(value, dict):
        return all(map(_is_data, value.items()))
    if isinstance(value, list | tuple | deque):
        return all(map(_is_data, value))
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.kind in "biuf"
    return value is None or isinstance(value, int | float | str | torch.Tensor)
