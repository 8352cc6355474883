"""The policies that a job keeps beside its last: that of its best evaluation, or of every one."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from dogbench.storage import read_json, write_json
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

    def settle(self, checkpointed: Sequence[Point], final: Sequence[Point] = ()) -> None:
        """Record which evaluation is the best, and delete the policies that it has replaced.

        `final` is the curve of a job that has ended. It may have one evaluation more than the
        `checkpointed` ones, from which a longer run would go on.
        """
        if not (checkpointed and self._folder.exists()):
            return
        file, step = self._folder / BEST, best_of(final or checkpointed).step
        at_ends = set(Best.parse(read_json(file), file).at_ends if file.exists() else ())
        at_ends |= {step} if final else set()
        write_json(file, Best(step=step, at_ends=tuple(sorted(at_ends))).model_dump())
        if not self._keep_all:
            needed = at_ends | {best_of(checkpointed).step}
            for folder in self._folder.iterdir():
                if folder.name.isdecimal() and int(folder.name) not in needed:
                    shutil.rmtree(folder)
