"""Running means of what happens in training, which become the rows of `train.csv`."""

import math
from typing import Any

from dogbench.settings import InputError

MAX_METRICS = 200
_ENDINGS = ("won", "timed_out", "fell_over", "left_arena")


class Diagnostics:
    def __init__(self) -> None:
        self.totals: dict[str, list[float]] = {f"ended/{name}": [0, 0] for name in _ENDINGS}
        """Each metric's sum and count since the last row. It is plain data, for a checkpoint."""

    def add(self, name: str, total: float, count: int = 1) -> None:
        if name not in self.totals:
            if len(self.totals) == MAX_METRICS:
                raise InputError(f"a job logs at most {MAX_METRICS} metrics; {name} is one more")
            self.totals[name] = [0, 0]
        sums = self.totals[name]
        sums[0] += total
        sums[1] += count

    def log(self, name: str, value: Any) -> None:
        """Add a value that a learner has logged. Text, images and NaN are left out."""
        number = value.item() if getattr(value, "shape", None) in ((), (1,)) else value
        if isinstance(number, int | float) and math.isfinite(number):
            self.add(name if "/" in name else f"train/{name}", number)

    def end_episode(self, ending: str, steps: int, total_reward: float) -> None:
        self.add("episodes/length", steps)
        self.add("episodes/return", total_reward)
        self.add(f"ended/{ending}", 1, 0)

    def means(self) -> dict[str, float]:
        """Return each metric's mean. Those under `ended/` are shares of the finished episodes."""
        _, episodes = self.totals.get("episodes/length", (0, 0))
        row = {"episodes/count": episodes}
        for name, (total, count) in self.totals.items():
            if count := episodes if name.startswith("ended/") else count:
                row[name] = float(f"{total / count:.6g}")
        return row

    def clear(self) -> None:
        self.totals = {name: [0, 0] for name in self.totals}
