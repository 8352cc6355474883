"""Recognise a sweep among a report's agents, and rank its variants.

It is recognised by the agents' specs, so variants that were listed one by one count too.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from dogbench.options import PATH_KEYS
from dogbench.settings import flattened
from dogbench_harness.analysis.comparison import Entry
from dogbench_harness.studies import specs

MIN_VARIANTS = 3
"""The fewest variants that a report treats as a sweep. Two are an ordinary comparison."""


@dataclass(frozen=True)
class Sweep:
    keys: list[str]
    """The keys in which, one at a time, two agents' specs give different values."""
    families: dict[str, list[Entry]]
    """Each agent's variants, best first, under its spec without those keys."""

    @property
    def variants(self) -> int:
        return sum(len(family) for family in self.families.values() if family[1:])

    def values_of(self, entry: Entry) -> dict[str, Any]:
        """A variant's value of each swept key, as it took effect. A file is named as written."""
        written = specs.parse_spec(entry.agent.spec)
        files = {key: written[key] for key in (*PATH_KEYS, "init") if key in written}
        settings = flattened(entry.settings()) | files
        return {key: settings.get(key, "none") for key in self.keys}


def find_sweep(entries: Sequence[Entry], min_variants: int = MIN_VARIANTS) -> Sweep | None:
    written = [specs.parse_spec(entry.agent.spec) for entry in entries]
    values_given_rest = defaultdict(set)
    for spec in written:
        for key in (key for key in spec if key not in ("dog", "label", "learner")):
            values_given_rest[key, _without(spec, [key])].add(spec[key])
    keys = list({key: None for (key, _), values in values_given_rest.items() if len(values) > 1})
    families = defaultdict(list)
    for entry, spec in zip(entries, written, strict=True):
        families[_without(spec, keys)].append(entry)
    sweep = Sweep(keys, {name: sorted(family, key=_rank) for name, family in families.items()})
    return sweep if keys and sweep.variants >= min_variants else None


def _without(spec: dict[str, Any], keys: Collection[str]) -> str:
    return specs.write_spec({k: spec[k] for k in sorted(spec) if k not in (*keys, "label")})


def _rank(entry: Entry) -> tuple[float, float, float]:
    """By the share of seeds that converged, then by their steps, and last by the final test.

    The share comes first, or a variant whose seeds failed early would seem the quickest.
    """
    crossings, mean = entry.crossings("step"), entry.geometric_mean()
    unconverged = sum(crossing.censored for crossing in crossings) / len(crossings)
    steps = mean.value if mean and mean.value is not None and unconverged < 1 else math.inf
    success = sum(run.result.test.success for run in entry.runs if run.result) / len(entry.runs)
    return unconverged, steps, -success
