"""What does each shipped policy rely on? Take one thing away, and score it again.

python examples/controls.py
"""

import numpy as np

from dogbench.sensors.rays import RANGE
from dogbench.world import World
from dogbench_baselines.evaluation.episodes import evaluate
from dogbench_baselines.policy import load_policy
from dogbench_harness import api
from dogbench_harness.jobs.evaluation import BlindWorld


def with_blind_rays(policy):
    rays = [name.startswith("ray_") for name in policy.observation_names]
    return lambda seen, fresh: policy.act(np.where(rays, np.float32(RANGE), seen), fresh)


def with_no_jump(policy):
    return lambda seen, fresh: policy.act(seen, fresh) * (1, 1, 0, 1)


def with_no_memory(policy):
    return lambda seen, fresh: policy.act(seen, np.ones_like(fresh))


if __name__ == "__main__":
    controls = {"obstacles": with_blind_rays, "hoop": with_no_jump, "maze": with_no_memory}
    for task, control in controls.items():
        policy = load_policy(name := f"shipped:dogbot-{task}")
        whole = api.evaluate(name)
        without = api.evaluate(control(policy), dog="dogbot", task=task, hold=policy.hold)
        print(f"{name}: {whole['success']:.0%}, and {control.__name__} {without['success']:.0%}")
    policy = load_policy(name := "shipped:puppo-camera")
    whole, without = (
        evaluate(policy, w(policy.options, 8), range(24)) for w in (World, BlindWorld)
    )
    print(f"{name}: {whole.success:.0%}, and with the box invisible {without.success:.0%}")
