"""Opening a stored policy or a live model as it would be scored, in order to export it."""

from collections.abc import Mapping
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from dogbench.bodies.planner import PlannerBody
from dogbench.settings import InputError
from dogbench_baselines.evaluation.controllers import AnyPolicy, name_of, open_controller
from dogbench_baselines.policies.files import StoredPolicy, read_policy
from dogbench_baselines.sb3 import exporting
from dogbench_baselines.sb3.live_model import LiveModel
from dogbench_baselines.sb3.torch_policy import with_network


def onnx_files(
    policy: AnyPolicy, algo: str | None, changes: Mapping[str, Any], with_gait: bool
) -> list[bytes]:
    """Return the contents of a policy's ONNX file, and if asked those of its gait's."""
    if isinstance(policy, str | Path | StoredPolicy):
        for key in changes.keys() - {"body"}:
            raise InputError(f"a stored policy is exported as it was trained, so it takes no {key}")
        body = Path(changes["body"]) if changes else None
        stored = policy if isinstance(policy, StoredPolicy) else read_policy(policy, algo, body)
        options, gait = stored.options, stored.gait
        convert = partial(exporting.policy_onnx, with_network(stored))
    else:
        live, world = open_controller(policy, algo, changes)
        with closing(world):
            options = world.options
            gait = world.body.gait if isinstance(world.body, PlannerBody) else None
        if not isinstance(live, LiveModel):
            raise InputError(
                "only a stored policy, or a Stable-Baselines3 model for its own dog, is exported"
            )
        convert = partial(exporting.model_onnx, live, world)
    if not with_gait:
        return [convert()]
    if not gait:
        raise InputError(f"{name_of(policy)} is for {options.dog}, which has no gait")
    return [convert(), exporting.gait_onnx(gait, options)]
