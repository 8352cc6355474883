"""Everything that differs between the dogs."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from dogbench.bodies import Body
from dogbench.bodies.articulated import ArticulatedBody
from dogbench.bodies.gait import gait_for
from dogbench.bodies.kinematic import KinematicBody
from dogbench.bodies.planner import PlannerBody
from dogbench.robots.model import Model


@dataclass(frozen=True)
class Dog:
    actions: tuple[str, ...]
    """Its action encodings, the default first."""
    make_body: Callable[[int, str, Model, Path | None], Body]
    """From a count, an encoding, a model and a gait's file."""
    simulated: bool
    """Whether each has a physics engine, and so takes a `body`."""
    plans: bool
    """Whether it acts through DogBot's controls. If not, it works and feels its own joints."""

    @property
    def has_gait(self) -> bool:
        return self.simulated and self.plans


def _kinematic(count: int, actions: str, model: Model, gait: Path | None) -> Body:
    return KinematicBody(count, discrete=actions == "discrete")


def _articulated(count: int, actions: str, model: Model, gait: Path | None) -> Body:
    return ArticulatedBody(count, model, drive=actions == "drive")


def _planner(count: int, actions: str, model: Model, gait: Path | None) -> Body:
    frozen = gait_for(model, gait)
    return PlannerBody(ArticulatedBody(count, model, drive=False), frozen, actions == "discrete")


DOGS = {
    "dogbot": Dog(("continuous", "discrete"), _kinematic, simulated=False, plans=True),
    "puppo": Dog(("torque", "drive"), _articulated, simulated=True, plans=False),
    "puppo-planner": Dog(("continuous", "discrete"), _planner, simulated=True, plans=True),
}
