"""The three kinds of dog, and how each one's body is made."""

import importlib.util
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from dogbench.bodies.articulated import ArticulatedBody
from dogbench.bodies.body import Body
from dogbench.bodies.gait import gait_for
from dogbench.bodies.kinematic import KinematicBody
from dogbench.bodies.planner import PlannerBody
from dogbench.physics.quadruped import Quadruped
from dogbench.physics.simulator import Simulator
from dogbench.robots.model import Model
from dogbench.settings import InputError


@dataclass(frozen=True)
class Dog:
    """A kind of dog, which is a value of the `dog` option."""

    actions: tuple[str, ...]
    """The values that its `actions` option may take, the default first."""
    simulated: bool
    """Whether a physics engine moves it, so that it takes the `body` option."""
    plans: bool
    """Whether it acts through DogBot's controls. If not, it moves and senses its own joints."""

    @property
    def has_gait(self) -> bool:
        return self.simulated and self.plans

    def make_body(
        self, count: int, actions: str, model: Model, gait: Path | None, engine: str
    ) -> Body:
        discrete = actions == "discrete"
        if not self.simulated:
            return KinematicBody(count, model, discrete)
        if self.plans:
            return PlannerBody(count, model, gait_for(model, gait), discrete, _simulator_of(engine))
        return ArticulatedBody(count, model, actions == "drive", _simulator_of(engine))


DOGS = {
    "dogbot": Dog(("continuous", "discrete"), simulated=False, plans=True),
    "puppo": Dog(("torque", "drive"), simulated=True, plans=False),
    "puppo-planner": Dog(("continuous", "discrete"), simulated=True, plans=True),
}


def _simulator_of(engine: str) -> Callable[[Model], Simulator]:
    if engine == "pybullet":
        return Quadruped
    if not importlib.util.find_spec("mujoco"):
        raise InputError("engine=mujoco needs MuJoCo; run `pip install mujoco`")
    from dogbench.physics.mujoco_corgi import MujocoCorgi

    return MujocoCorgi
