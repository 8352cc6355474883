"""How a simulated dog moves, measured over the steps of an evaluation."""

import numpy as np

from dogbench.arena import GRAVITY, STEP_SECONDS
from dogbench.arrays import Flags, which
from dogbench.bodies.articulated import ArticulatedBody
from dogbench.tasks.rules import rolled_over

MEASURES = ("falls_per_minute", "mean_tilt", "body_contact", "foot_slip", "cost_of_transport")
"""The fields of `Scores` that describe locomotion."""


class LocomotionMeter:
    """Totals over every step that a batch plays. Call `before` and `after` around each."""

    def __init__(self, body: ArticulatedBody) -> None:
        self._body = body
        self._steps = self._falls = self._body_contacts = 0.0
        self._tilt = self._work = self._distance = 0.0
        self._slip, self._footholds = 0.0, 0

    def before(self) -> None:
        state = self._body.state
        self._places, self._angles = state.position[:2].copy(), state.joints.angles.copy()

    def after(self, played: Flags) -> None:
        state, joints = self._body.state, self._body.state.joints
        self._steps += played.sum()
        self._falls += rolled_over(state)[played].sum()
        self._body_contacts += state.body_contact[played].sum()
        self._tilt += np.arccos(state.up[2, played].clip(-1, 1)).sum()
        self._work += np.abs(joints.torques * (joints.angles - self._angles))[:, played].sum()
        self._distance += np.hypot(*(state.position[:2] - self._places))[played].sum()
        for env_id in which(played):
            slips = self._body.simulators[env_id].foot_slips()
            self._slip, self._footholds = self._slip + sum(slips), self._footholds + len(slips)

    def scores(self) -> dict[str, float | None]:
        """The locomotion fields of `Scores`, to four figures."""
        weight = self._body.model.mass * GRAVITY
        values = {
            "falls_per_minute": 60 * self._falls / (self._steps * STEP_SECONDS),
            "mean_tilt": np.degrees(self._tilt / self._steps),
            "body_contact": self._body_contacts / self._steps,
            "foot_slip": self._slip / self._footholds if self._footholds else None,
            "cost_of_transport": self._work / (weight * self._distance) if self._distance else None,
        }
        return {key: None if v is None else float(f"{v:.4g}") for key, v in values.items()}
