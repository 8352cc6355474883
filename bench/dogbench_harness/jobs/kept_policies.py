"""The policies that a job keeps beside its last: that of its best evaluation, or of every one."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from dogbench.storage import write_json
from dogbench_baselines.policies.files import StoredPolicy
from dogbench_baselines.policies.names import BEST, KEPT, Best
from dogbench_harness.store.records import Point


def best_of(curve: Sequence[Point]) -> Point:
    """The evaluation with the highest success. Ties go to the higher return, then to the later."""
    has_scale = all(point.normalised_return is not None for point in curve)
    measure = "normalised_return" if has_scale else "eval_return"
    return max(curve, key=lambda point: (point.eval_success, getattr(point, measure), point.step))


class KeptPolicies:
    def __init__(self, job_folder: Path, keep_all: bool) -> None:
        self._folder, self._keep_all = job_folder / KEPT, keep_all

    def offer(self, policy: StoredPolicy, curve: Sequence[Point]) -> None:
        """Store the policy of the curve's latest evaluation, if it is one to keep."""
        if self._keep_all or best_of(curve) is curve[-1]:
            folder = self._folder / str(curve[-1].step)
            folder.mkdir(parents=True, exist_ok=True)
            policy.save(folder)

    def settle(self, curve: Sequence[Point], checkpointed: Sequence[Point]) -> None:
        """Record which evaluation is the best, and delete the policies that it has replaced.

        A longer run would go on from the `checkpointed` evaluations, so their best stays too.
        """
        if not (curve and self._folder.exists()):
            return
        write_json(self._folder / BEST, Best(step=best_of(curve).step).model_dump())
        if not self._keep_all:
            needed = {str(best_of(points).step) for points in (curve, checkpointed)}
            for folder in self._folder.iterdir():
                if folder.name.isdecimal() and folder.name not in needed:
                    shutil.rmtree(folder)
