"""The corgi's dimensions: the one source of its URDF, MJCF and body.toml.

x is forward, y left, z up; SI units. After a change, run `python -m dogbench_urdf`.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from dogbench_urdf.primitives import ZERO, Solid, Vector

COLOURS = {
    "orange": (0.89, 0.50, 0.16, 1.0),
    "white": (0.98, 0.96, 0.92, 1.0),
    "black": (0.08, 0.07, 0.07, 1.0),
}
LEGS = {"FL": (1, 1), "FR": (1, -1), "RL": (-1, 1), "RR": (-1, -1)}
"""Each leg's side of the trunk: 1 or -1 for front or rear, and for left or right."""

SEGMENT_LENGTH = 0.09
"""The length of a thigh, and of a calf, in metres."""
FOOT_RADIUS = 0.024
FRICTION = 1.0
"""The trunk's coefficient of friction with the ground."""
LEG_GRIP = 0.5
"""The friction of legs and feet, as a share of the trunk's. Trained policies rely on it."""
HIP_DROP = 0.015
"""How far the hips are below the trunk's centre, in metres."""
HOME_BEND = 0.5
"""A standing thigh's angle from the vertical, in radians. The calf turns back twice as far."""
HOME_HEIGHT = HIP_DROP + 2 * SEGMENT_LENGTH * math.cos(HOME_BEND) + FOOT_RADIUS
"""The height of `base_link` in the home pose, in metres, before the springs take the weight."""

_ALONG_X: Vector = (0.0, math.pi / 2, 0.0)


@dataclass(frozen=True)
class Joint:
    """A driven hinge, with a passive spring that rests at `home` and a passive damper."""

    axis: Vector
    lower: float
    upper: float
    home: float
    torque_limit: float = 2.7
    speed_limit: float = 30.0
    stiffness: float = 8.0
    damping: float = 0.08


@dataclass(frozen=True)
class Link:
    """A rigid link at `xyz` on its parent, to which it is fixed unless it has a `joint`.

    Its `solids` have mass and collide. Its `visuals` are only drawn.
    """

    name: str
    solids: tuple[Solid, ...]
    visuals: tuple[Solid, ...]
    xyz: Vector = ZERO
    joint: Joint | None = None
    children: tuple["Link", ...] = ()

    @property
    def joint_name(self) -> str:
        return f"{self.name}_joint"

    def walk(self) -> Iterator["Link"]:
        yield self
        for child in self.children:
            yield from child.walk()


@dataclass(frozen=True)
class Part:
    """A hinge that only spectators see. In the URDF, its solids are fixed to the trunk."""

    pivot: Vector
    axis: Vector
    parent: str = ""


PARTS = {
    "neck": Part((0.255, 0, 0.085), (0, 0, 1)),
    "head": Part((0.255, 0, 0.085), (0, 1, 0), "neck"),
    "left_ear": Part((0.255, 0.04, 0.165), (0, 1, 0), "head"),
    "right_ear": Part((0.255, -0.04, 0.165), (0, 1, 0), "head"),
    "tail": Part((-0.22, 0, 0.04), (0.68, 0, 0.73)),
}


def _of(part: str, *solids: Solid) -> tuple[Solid, ...]:
    return tuple(replace(solid, part=part) for solid in solids)


def _leg(name: str, front: int, left: int) -> Link:
    # Elbows point back and stifles forward, as a dog's do.
    bend = front * HOME_BEND
    knee_lower, knee_upper = sorted((-front * 2.3, -front * 0.1))
    middle, end = (0.0, 0.0, -SEGMENT_LENGTH / 2), (0.0, 0.0, -SEGMENT_LENGTH)
    foot = Link(
        f"{name}_foot",
        solids=(Solid("sphere", (FOOT_RADIUS,), mass=0.15),),
        visuals=(
            Solid("box", (0.046, 0.044, 0.036), (0.004, 0, -0.002), (0, bend, 0), 0, "white"),
        ),
        xyz=end,
    )
    calf = Link(
        f"{name}_calf",
        solids=(Solid("cylinder", (0.022, 0.07), (0, 0, -0.035), mass=0.45),),
        visuals=(Solid("box", (0.038, 0.036, 0.1), middle, colour="white"),),
        xyz=end,
        joint=Joint((0, 1, 0), knee_lower, knee_upper, home=-2 * bend),
        children=(foot,),
    )
    thigh = Link(
        f"{name}_thigh",
        solids=(Solid("cylinder", (0.032, SEGMENT_LENGTH), middle, mass=0.65),),
        visuals=(Solid("box", (0.066, 0.046, 0.125), (0, 0, -0.035)),),
        xyz=(0, left * 0.03, 0),
        joint=Joint((0, 1, 0), bend - 1.1, bend + 1.1, home=bend),
        children=(calf,),
    )
    return Link(
        f"{name}_hip",
        solids=(Solid("sphere", (0.035,), mass=0.25),),
        visuals=(Solid("box", (0.05, 0.04, 0.05)),),
        xyz=(0.01 + front * 0.165, left * 0.072, -HIP_DROP),
        joint=Joint((1, 0, 0), -0.6, 0.6, home=0.0),
        children=(thigh,),
    )


def _face(left: int) -> tuple[Solid, ...]:
    lean = -left * 0.3
    ear = _of(
        "left_ear" if left > 0 else "right_ear",
        Solid("box", (0.016, 0.052, 0.07), (0.255, left * 0.048, 0.195), (lean, 0, 0)),
        Solid(
            "box", (0.016, 0.037, 0.037), (0.255, left * 0.0583, 0.2284), (lean + math.pi / 4, 0, 0)
        ),
        Solid("box", (0.006, 0.026, 0.05), (0.263, left * 0.051, 0.204), (lean, 0, 0), 0, "white"),
    )
    eye = Solid("box", (0.012, 0.016, 0.018), (0.337, left * 0.035, 0.137), colour="black")
    return *ear, *_of("head", eye)


CORGI = Link(
    "base_link",
    solids=(
        Solid("box", (0.48, 0.16, 0.16), mass=5.6),
        Solid("sphere", (0.065,), (0.28, 0, 0.11), mass=0.9),
    ),
    # Viewers that give a link one colour take its first or its last, so both are orange.
    visuals=(
        Solid("cylinder", (0.088, 0.46), rpy=_ALONG_X),
        Solid("box", (0.36, 0.1, 0.05), (0.02, 0, -0.066), colour="white"),
        Solid("box", (0.09, 0.125, 0.15), (0.222, 0, 0.012), (0, 0.35, 0), colour="white"),
        *_of(
            "head",
            Solid("box", (0.12, 0.128, 0.11), (0.28, 0, 0.115)),
            Solid("box", (0.085, 0.062, 0.05), (0.365, 0, 0.088), colour="white"),
            Solid("box", (0.05, 0.02, 0.064), (0.318, 0, 0.141), colour="white"),
            Solid("box", (0.02, 0.028, 0.022), (0.405, 0, 0.106), colour="black"),
        ),
        *_face(1),
        *_face(-1),
        Solid("box", (0.02, 0.075, 0.075), (-0.224, 0, -0.02), (math.pi / 4, 0, 0), 0, "white"),
        *_of(
            "tail",
            Solid("box", (0.04, 0.036, 0.036), (-0.312, 0, 0.126), (0, 0.75, 0), colour="white"),
            Solid("box", (0.11, 0.044, 0.044), (-0.26, 0, 0.078), (0, 0.75, 0)),
        ),
    ),
    children=tuple(_leg(name, *signs) for name, signs in LEGS.items()),
)
JOINTS = {link.joint_name: link.joint for link in CORGI.walk() if link.joint}
FEET = [f"{leg}_foot" for leg in LEGS]
MASS = sum(solid.mass for link in CORGI.walk() for solid in link.solids)
