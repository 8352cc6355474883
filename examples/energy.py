"""Your own reward: the usual one, less a charge for the work that the motors do.

bench run --agent puppo --agent puppo:reward=examples.energy:reward,symmetry=true
"""

import numpy as np

from dogbench.tasks import Step

PER_WATT = 2e-5


def reward(step: Step) -> dict[str, np.ndarray]:
    joints = step.state.joints  # DogBot has none, so it pays nothing
    watts = np.abs(joints.torques * joints.speeds).sum(axis=0)
    return step.terms | {"energy": -PER_WATT * watts}
