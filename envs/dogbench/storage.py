"""Versioned JSON and array files, which are written atomically and never execute when read."""

import hashlib
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from dogbench.settings import InputError

FORMAT = 3
"""The format version that is written into every stored file."""
WEIGHTS, POLICY_JSON = "policy.safetensors", "policy.json"
Converter = Callable[[dict[str, Any], int, Path], None]
"""A function that updates older contents in place, given their format and the file's path."""


class DamagedError(InputError):
    """A file of arrays was cut short or altered."""


class NewerFormatError(InputError):
    """A newer dogbench wrote the file, so this one must neither read nor replace it."""


def write_atomically(path: Path, content: bytes | str) -> None:
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)


def write_json(path: Path, content: dict[str, Any]) -> None:
    text = json.dumps({"format": FORMAT, **content}, indent=1, ensure_ascii=False, allow_nan=False)
    write_atomically(path, text + "\n")


def read_json(path: Path, convert: Converter | None = None) -> dict[str, Any]:
    """Return a file's contents in the present format, without the version number."""
    try:
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is damaged: {error}") from None
    return _versioned(content, path, convert)


def _versioned(content: Any, path: Path, convert: Converter | None = None) -> dict[str, Any]:
    if not isinstance(content, dict) or not isinstance(content.get("format"), int):
        raise InputError(f"{path} is not a dogbench file: it has no format number")
    if (version := content.pop("format")) > FORMAT:
        raise NewerFormatError(
            f"{path} has format {version}, and this dogbench reads up to {FORMAT}; upgrade dogbench"
        )
    try:
        if convert and version < FORMAT:
            convert(content, version, path)
    except (KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged: it is not what format {version} holds") from error
    return content


def write_arrays(path: Path, arrays: dict[str, NDArray[Any]], **notes: Any) -> None:
    """Write a safetensors file, with `notes` and a checksum as JSON in its metadata."""
    arrays = {name: np.array(array, order="C") for name, array in arrays.items()}
    text = json.dumps({"format": FORMAT, **notes})
    # One metadata key, because safetensors writes several in no fixed order.
    metadata = {"dogbench": json.dumps({"notes": text, "sha256": _digest(arrays, text)})}
    write_atomically(path, safetensors.numpy.save(arrays, metadata))


def read_arrays(path: Path) -> tuple[dict[str, NDArray[Any]], dict[str, Any]]:
    try:
        with safetensors.safe_open(path, "numpy") as file:
            arrays = {name: file.get_tensor(name).copy() for name in file.keys()}  # noqa: SIM118
            metadata = json.loads(file.metadata()["dogbench"])
        if metadata["sha256"] != _digest(arrays, metadata["notes"]):
            raise ValueError("its checksum does not match")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error}") from None
    except (safetensors.SafetensorError, ValueError, KeyError, TypeError) as error:
        raise DamagedError(f"{path} is damaged or cut short ({error})") from None
    return arrays, _versioned(json.loads(metadata["notes"]), path)


def _digest(arrays: dict[str, NDArray[Any]], text: str) -> str:
    digest = hashlib.sha256(text.encode())
    for name in sorted(arrays):
        digest.update(arrays[name].tobytes())
    return digest.hexdigest()


def as_spreadsheet_text(cell: object) -> object:
    """Escape a cell of a CSV file, so that no spreadsheet takes it for a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell
