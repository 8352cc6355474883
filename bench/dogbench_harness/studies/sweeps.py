"""A sweep: a grid of settings, which turns each agent into one variant for each of its points."""

import itertools
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from dogbench.settings import InputError, flattened, unknown
from dogbench_baselines.counts import parse_steps
from dogbench_harness.studies import specs

Grid = dict[str, list[Any]]
"""The values of each key that is swept."""
_KEYS = tuple(key for key in specs.KEYS if key not in ("dog", "label"))
_VALUE = re.compile(r'\s*(?:"([^"]*)"|(\[[^\]]*\]|[^,]*?))\s*(?:,|\Z)')
"""A value up to the next comma that is outside quotes and brackets."""


def parse_grid(given: object) -> Grid:
    """Read `KEY=a,b,c`, a list of those, or a table that has a list of values for each key."""
    if isinstance(given, str):
        given = [given]
    if isinstance(given, Mapping):
        rows = list(flattened(given).items())
    elif isinstance(given, Sequence):
        rows = [_parse_option(str(option)) for option in given]
    else:
        raise InputError("a sweep is a table with a list of values for each key")
    grid: Grid = {}
    for key, values in rows:
        if key.partition(".")[0] not in _KEYS:
            if key in ("seed", "seeds"):
                raise InputError(f"{key} cannot be swept; in a file, put it above [sweep]")
            raise unknown("key to sweep", key, _KEYS)
        if key in grid:
            raise InputError(f"{key} is swept twice; list all of its values at once")
        if not isinstance(values, list) or not values:
            raise InputError(f"the sweep of {key} needs a list of values, not {values!r}")
        for first, second in itertools.combinations(values, 2):
            if _comparable(first) == _comparable(second):
                raise InputError(f"the sweep of {key} has the value {second} twice")
        grid[key] = values
    return grid


def points_of(grid: Grid) -> list[dict[str, Any]]:
    """Every combination of the grid's values. The last key changes fastest."""
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]


def variant_spec(spec: str, point: Mapping[str, Any]) -> str:
    """An agent's spec with the values of one point, which are also added to any label."""
    values = specs.parse_spec(spec) | dict(point)
    if "label" in values:
        values["label"] += f" ({specs.write_spec(point).removeprefix(':')})"
    return specs.write_spec(values)


def _parse_option(option: str) -> tuple[str, list[str]]:
    key, equals, listed = option.partition("=")
    values = [bare or quoted for quoted, bare in _VALUE.findall(listed.rstrip(", "))[:-1]]
    if "" in values:
        raise InputError(f"{option} has an empty value; for no init or no mask, write none")
    if not (equals and values):
        raise InputError(f"a sweep is written KEY=a,b,c, not {option!r}")
    if any("=" in value for value in values):
        raise InputError(f"{option}: give each key a --sweep of its own")
    return key.strip(), values


def _comparable(value: object) -> object:
    """A value in a form in which 1e-3 equals 0.001, 2k equals 2000, and True equals true."""
    with suppress(ValueError):
        return parse_steps(value)
    with suppress(ValueError):
        return float(str(value))
    return str(value).lower() if str(value).lower() in ("true", "false") else str(value)
