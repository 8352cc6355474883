"""Look up an agent's default recipe in `defaults.toml`, whose header explains the rows."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dogbench.options import Options
from dogbench.robots.model import corgi, model_of
from dogbench.settings import Layer, merged, read_toml
from dogbench.tasks.catalogue import find_task
from dogbench_baselines.recipes.checks import lacks_for_asymmetric
from dogbench_baselines.recipes.schema import Recipe

ROWS = read_toml(Path(__file__).with_name("defaults.toml"))


def default_layers(options: Options, chosen: Mapping[str, Any], off_policy: bool) -> list[Layer]:
    """The rows that apply to an agent, in order. `chosen` holds the recipe keys that are set.

    This imports a task of the user's own, so call it only with a name that the user gave.
    """
    facts = dict(options) | {
        "category": find_task(options.task).category,
        "plans": options.kind.plans,
        "corgi": not options.body or model_of(options.body).fingerprint() == corgi().fingerprint(),
        "off_policy": off_policy,
    }
    layers: list[Layer] = []
    for name, row in ROWS.items():
        so_far = Recipe.parse(merged(*(layer.values for layer in layers), chosen))
        known = facts | dict(so_far) | {"asymmetric": not lacks_for_asymmetric(options, so_far)}
        if _holds(row["when"], known) and not ("unless" in row and _holds(row["unless"], known)):
            layers.append(Layer(f"defaults.toml [{name}]", _values(row, so_far.hold)))
    return layers


def _holds(conditions: Mapping[str, Any], known: Mapping[str, Any]) -> bool:
    return all(
        known[key] in wanted if isinstance(wanted, list) else known[key] == wanted
        for key, wanted in conditions.items()
    )


def _values(row: Mapping[str, Any], hold: int) -> dict[str, Any]:
    """A row's recipe keys, with those that are given in time converted to decisions."""
    values = {key: value for key, value in row.items() if key not in ("when", "unless")}
    if "rollout_steps" in values:
        values["rollout"] = values.pop("rollout_steps") // hold
    if "gamma_per_step" in values:
        values["gamma"] = round(values.pop("gamma_per_step") ** hold, 3)
    return values
