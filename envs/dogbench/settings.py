"""The base of everything a user configures, and the wording of its errors."""

import difflib
import pkgutil
import re
import sys
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

MAX_NESTING = 16
"""How deep a file may nest its tables and lists."""
_LONG_DOTTED_KEY = re.compile(rf"""(\. *([\w-]+|"[^"\n]*"|'[^'\n]*') *){{{MAX_NESTING}}}""")


class InputError(ValueError):
    """Something the user gave is wrong; the message says what, and needs no traceback."""


def unknown(kind: str, name: object, choices: Iterable[str]) -> InputError:
    choices = list(choices)
    close = difflib.get_close_matches(str(name), choices, n=1)
    close = [choice for choice in choices if choice.lower() == str(name).lower()] or close
    hint = f" (did you mean {close[0]!r}?)" if close else ""
    return InputError(f"unknown {kind} {name!r}{hint}; choose from {', '.join(choices)}")


def read_toml(path: Path) -> dict[str, Any]:
    too_deep = InputError(f"{path} nests its values more than {MAX_NESTING} deep")
    try:
        text = path.read_text(encoding="utf-8-sig")
        if _LONG_DOTTED_KEY.search(text):  # which would take the parser minutes
            raise too_deep
        values = tomllib.loads(text)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    except RecursionError:
        raise too_deep from None
    if is_too_deep(values):
        raise too_deep
    return values


class Layer(NamedTuple):
    """Some settings, and where they came from in words that a user can follow."""

    source: str
    values: Mapping[str, Any]


def flattened(values: Mapping[str, Any]) -> dict[str, Any]:
    """The same settings, with each entry of a table under the key `table.entry`."""
    flat: dict[str, Any] = {}
    for key, value in values.items():
        if isinstance(value, Mapping):
            flat |= {f"{key}.{name}": entry for name, entry in value.items()}
        else:
            flat[key] = value
    return flat


def merged(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Settings laid over each other, the last on top. Two tables are merged entry by entry."""
    result: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            both_tables = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
            result[key] = {**result[key], **value} if both_tables else value
    return result


def is_too_deep(value: object, depth: int = 0) -> bool:
    if not isinstance(value, dict | list):
        return False
    parts = value.values() if isinstance(value, dict) else value
    return depth == MAX_NESTING or any(is_too_deep(part, depth + 1) for part in parts)


class Settings(BaseModel):
    """The base of checked settings, which are frozen, finite and closed to unknown keys."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, values: Any) -> Any:
        if isinstance(values, Mapping):
            for key, value in values.items():
                if key not in cls.model_fields:
                    raise unknown("key", key, cls.model_fields)
                if isinstance(value, bool) and cls.model_fields[key].annotation in (int, float):
                    raise InputError(f"{key} must be a number, not {str(value).lower()}")
        return values

    @classmethod
    def own_keys(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """Those of `values` that are keys of this class."""
        return {key: value for key, value in values.items() if key in cls.model_fields}

    @classmethod
    def parse(cls, values: object, source: object = None) -> Self:
        """Validate `values`, or raise an `InputError` that names `source` and each bad key."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problems = "; ".join(_describe(problem) for problem in error.errors())
            raise InputError(f"{source}: {problems}" if source else problems) from None


def _describe(problem: Mapping[str, Any]) -> str:
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "missing":
        return f"{key} is missing"
    if problem["type"] == "value_error":
        text = str(problem["ctx"]["error"])
    else:
        text = f"{problem['msg'].removeprefix('Input ')}, not {problem['input']!r:.80}"
    return f"{key}: {text}" if key else text


def is_import_path(name: str) -> bool:
    return bool(re.fullmatch(r"\w+(\.\w+)*[:.]\w+", name))


def import_named(kind: str, name: str) -> Any:
    """What `module:attribute` names. Call it only with a name that the user gave."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))  # last, so that it shadows nothing installed
    try:
        return pkgutil.resolve_name(name)
    except Exception as error:
        raise InputError(f"cannot import {kind} {name}: {error!r}") from None
