"""The base of everything a user configures, and the wording of its errors."""

import difflib
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator


class InputError(ValueError):
    """Something the user gave is wrong; the message says what, and needs no traceback."""


def unknown(kind: str, name: object, choices: Iterable[str]) -> InputError:
    choices = list(choices)
    close = difflib.get_close_matches(str(name), choices, n=1)
    close = [choice for choice in choices if choice.lower() == str(name).lower()] or close
    hint = f" (did you mean {close[0]!r}?)" if close else ""
    return InputError(f"unknown {kind} {name!r}{hint}; choose from {', '.join(choices)}")


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None


class Settings(BaseModel):
    """Frozen, finite and closed to unknown keys."""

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
