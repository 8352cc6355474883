"""Your own reward: the usual one, less a charge for changing the action.

bench run --agent puppo:reward=examples.action_rate:reward,symmetry=true
"""

import numpy as np

from dogbench.tasks import Step


def reward(step: Step) -> dict[str, np.ndarray]:
    change = np.square(step.actions - step.previous_actions).mean(axis=0)
    return step.terms | {"action_rate": -0.001 * change}
