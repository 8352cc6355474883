"""An agent's settings as one line of text, such as `dogbot:obs=world,label="A, b=1"`."""

import hashlib
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from dogbench.options import Options
from dogbench.settings import InputError, merged
from dogbench_baselines.recipes.schema import Recipe

KEYS = (*Options.model_fields, *Recipe.model_fields, "label", "steps", "init", "eval_randomize")
"""Every key that an agent can have."""
_TABLES = ("algo_kwargs", "task_kwargs", "reward_weights")
"""The keys whose entries are written `key.name=value`, with the value in JSON."""
_MAX_BRACKETS = 100
_SETTING = re.compile(
    r"""\s*(?P<key>[\w.-]+)\s*=\s*
    (?: "(?P<quoted>(?:[^"]|"")*)" | (?P<plain>.*?) )
    \s* (?: ,(?=\s*[\w.-]+\s*=) | [,\s]*\Z )""",
    re.VERBOSE | re.DOTALL,
)
"""A comma that no `key=` follows belongs to the value, as in a path or a label."""
_SWALLOWED_KEY = re.compile(rf"[\s;:](({'|'.join(KEYS)})(\.\w+)?)\s*=")


def parse_spec(spec: str) -> dict[str, Any]:
    dog, _, rest = spec.partition(":")
    values: dict[str, Any] = {"dog": dog.strip()}
    while rest.strip(", "):
        if not (setting := _SETTING.match(rest)):
            raise InputError(f"{spec}: a setting is written key=value, not {rest.strip()!r}")
        key, plain, rest = setting["key"], setting["plain"], rest[setting.end() :]
        if key in values:
            raise InputError(f"{spec}: {key} is set twice")
        if plain and (swallowed := _SWALLOWED_KEY.search(plain)):
            raise InputError(
                f"{spec}: put a comma before {swallowed[1]}, "
                f'or write {key}="{plain}" if all of that is the {key}'
            )
        values[key] = setting["quoted"].replace('""', '"') if plain is None else plain
    return values


def write_spec(values: Mapping[str, Any]) -> str:
    """Text that `parse_spec` reads back as these values."""
    flat = {key: value for key, value in values.items() if key not in ("dog", *_TABLES)}
    for table in _TABLES:
        if isinstance(values.get(table), Mapping):
            flat |= {f"{table}.{key}": value for key, value in values[table].items()}
    written = {}
    for key, value in flat.items():
        text = value if isinstance(value, str) else json.dumps(value, default=str)
        ambiguous = "=" in text or text.startswith('"')
        written[key] = '"' + text.replace('"', '""') + '"' if ambiguous else text
    return _joined(values.get("dog", ""), written)


def _joined(dog: str, settings: Mapping[str, str]) -> str:
    items = ",".join(f"{key}={value}" for key, value in settings.items())
    return f"{dog}:{items}" if items else dog


def gather_tables(values: Mapping[str, Any]) -> dict[str, Any]:
    """The same settings, with each `table.name` key read as JSON and moved into its table."""
    gathered = dict(values)
    for key, value in values.items():
        table, dot, name = key.partition(".")
        if dot and table in _TABLES:
            if str(value).count("[") + str(value).count("{") > _MAX_BRACKETS:
                raise InputError(f"{key} holds more than {_MAX_BRACKETS} lists and tables")
            with suppress(ValueError, TypeError):
                value = json.loads(value.lower() if value in ("True", "False") else value)
            del gathered[key]
            gathered = merged(gathered, {table: {name: value}})
    return gathered


def folder_name(spec: str) -> str:
    """An agent's folder: safe on any file system, and the same for any label or order of keys."""
    own = parse_spec(spec)
    own.pop("label", None)
    name = _joined(own.pop("dog"), dict(sorted(own.items())))
    if re.fullmatch(r"[a-z0-9_.:=,-]{1,80}", name):
        return re.sub(r"[:,]", "_", name).replace("=", "-")
    readable = re.sub(r"[^a-z0-9]+", "-", name.lower())[:40].strip("-")
    return f"{readable}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"
