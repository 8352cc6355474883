"""What a search may vary. Every agent of one family of algorithms has the same space."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from optuna.distributions import BaseDistribution, FloatDistribution, IntDistribution
from optuna.distributions import CategoricalDistribution as Choice

STARTS = 3
"""The number of trials that are the same in every search."""
NO_PLACE = "centre_*+target_z"
BEARING_ONLY = f"{NO_PLACE}+target_log_distance"
_MASKS = Choice(("", NO_PLACE, BEARING_ONLY))


@dataclass(frozen=True)
class Space:
    ranges: dict[str, BaseDistribution]
    starts: list[dict[str, Any]]
    """The recipes of the first trials."""

    def without(self, keys: Collection[str]) -> "Space":
        return Space({k: v for k, v in self.ranges.items() if k not in keys}, self.starts)


def _space(**rows: tuple[BaseDistribution, Any, Any, Any]) -> Space:
    """A space, from each key's range and then its value in each of the first trials."""
    starts = [{key: row[1 + start] for key, row in rows.items()} for start in range(STARTS)]
    return Space({key: row[0] for key, row in rows.items()}, starts)


# The first trials are `recipe=shared`, one with short updates, and one with held actions too.
ON_POLICY = _space(
    envs=(Choice((4, 8, 16, 32)), 16, 16, 8),
    rollout=(Choice((4, 8, 16, 32, 64, 125)), 125, 32, 8),
    hold=(Choice((1, 2, 4, 8)), 1, 1, 4),
    batch=(Choice((32, 64, 128, 256, 500)), 500, 128, 64),
    epochs=(IntDistribution(2, 10), 4, 4, 5),
    learning_rate=(FloatDistribution(3e-4, 6e-3, log=True), 1.5e-3, 1.2e-3, 2e-3),
    decay_steps=(Choice((5000, 15_000, 40_000, 70_000, 120_000, 400_000)), 400_000, 70_000, 15_000),
    gamma=(FloatDistribution(0.85, 0.995), 0.98, 0.97, 0.93),
    gae_lambda=(FloatDistribution(0.6, 0.98), 0.9, 0.85, 0.925),
    log_std=(FloatDistribution(-1.2, 0.4), -0.9, -0.4, -0.6),
    normalize_epsilon=(Choice((1e-8, 0.005, 0.02, 0.1)), 1e-8, 0.02, 0.02),
    averaging=(Choice((0.0, 0.05, 0.1, 0.2)), 0.0, 0.1, 0.1),
    mask=(_MASKS, "", BEARING_ONLY, NO_PLACE),
    symmetry=(Choice((False, True)), False, True, True),
)
# Here they are `recipe=shared`, one with more gradient steps, and one with held actions.
OFF_POLICY = _space(
    hold=(Choice((1, 2, 4)), 1, 1, 4),
    batch=(Choice((64, 128, 256)), 256, 256, 128),
    learning_rate=(FloatDistribution(3e-4, 3e-3, log=True), 1e-3, 1e-3, 2e-3),
    gamma=(FloatDistribution(0.85, 0.99), 0.96, 0.96, 0.9),
    replay_ratio=(Choice((0.125, 0.25, 0.5, 1.0)), 0.125, 0.5, 0.25),
    warmup=(Choice((250, 1000, 4000)), 4000, 1000, 250),
    return_steps=(Choice((1, 3, 6)), 6, 3, 3),
    tau=(FloatDistribution(0.005, 0.05, log=True), 0.05, 0.02, 0.02),
    temperature=(FloatDistribution(0.005, 0.2, log=True), 0.02, 0.02, 0.02),
    target_entropy=(FloatDistribution(-1.5, 0.3), -1.0, -0.5, -1.0),
    log_std=(FloatDistribution(-2.0, -0.3), -0.8, -1.2, -1.0),
    averaging=(Choice((0.0, 0.05, 0.1)), 0.1, 0.1, 0.1),
    mask=(_MASKS, "", BEARING_ONLY, NO_PLACE),
    symmetry=(Choice((False, True)), False, True, True),
)


def space_of(off_policy: bool) -> Space:
    return OFF_POLICY if off_policy else ON_POLICY
