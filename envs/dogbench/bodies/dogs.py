"""Everything that differs between the dogs."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from dogbench.bodies.articulated import ArticulatedBody, simulator_of
from dogbench.bodies.body import Body
from dogbench.bodies.gait import gait_for
from dogbench.bodies.kinematic import KinematicBody
from dogbench.bodies.planner import PlannerBody
from dogbench.robots.model import Model


@dataclass(frozen=True)
class Dog:
    actions: tuple[str, ...]
    """Its action encodings, the default first."""
    make_body: Callable[[int, str, Model, Path | None, str], Body]
    """From a count, an encoding, a model, a gait's file and an engine."""
    simulated: bool
    """Whether each has a physics engine, and so takes a `body`."""
    plans: bool
    """Whether it acts through DogBot's controls. If not, it works and feels its own joints."""

    @property
    def has_gait(self) -> bool:
        return self.simulated and self.plans


def _kinematic(count: int, actions: str, model: Model, gait: Path | None, engine: str) -> Body:
    return KinematicBody(count, discrete=actions == "discrete")


def _articulated(count: int, actions: str, model: Model, gait: Path | None, engine: str) -> Body:
    return ArticulatedBody(count, model, actions == "drive", simulator_of(engine))


def _planner(count: int, actions: str, model: Model, gait: Path | None, engine: str) -> Body:
    frozen, legs = gait_for(model, gait), ArticulatedBody(count, model, False, simulator_of(engine))
    return PlannerBody(legs, frozen, actions == "discrete")


DOGS = {
    "dogbot": Dog(("continuous", "discrete"), _kinematic, simulated=False, plans=True),
    "puppo": Dog(("torque", "drive"), _articulated, simulated=True, plans=False),
    "puppo-planner": Dog(("continuous", "discrete"), _planner, simulated=True, plans=True),
}
