"""Boxes, cylinders and spheres, and the mass properties that follow from them. SI units."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Vector = tuple[float, float, float]
ZERO: Vector = (0.0, 0.0, 0.0)


@dataclass(frozen=True)
class Solid:
    """A uniform solid in its link's frame.

    `size` is (x, y, z) for a box, (radius, length along z) for a cylinder, (radius,) for a sphere.
    """

    shape: Literal["box", "cylinder", "sphere"]
    size: tuple[float, ...]
    xyz: Vector = ZERO
    rpy: Vector = ZERO
    mass: float = 0.0
    colour: str = "orange"
    part: str = ""
    """The one of `anatomy.PARTS` that it moves with in pictures for spectators, if any."""

    def principal_moments(self) -> Vector:
        if self.shape == "box":
            x, y, z = (self.mass * side**2 / 12 for side in self.size)
            return y + z, x + z, x + y
        disc = self.mass * self.size[0] ** 2
        if self.shape == "sphere":
            return 0.4 * disc, 0.4 * disc, 0.4 * disc
        across = disc / 4 + self.mass * self.size[1] ** 2 / 12
        return across, across, disc / 2

    def rotation(self) -> tuple[Vector, Vector, Vector]:
        cr, cp, cy = map(math.cos, self.rpy)
        sr, sp, sy = map(math.sin, self.rpy)
        return (
            (cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr),
            (sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr),
            (-sp, cp * sr, cp * cr),
        )


@dataclass(frozen=True)
class Inertial:
    mass: float
    centre: tuple[float, ...]
    tensor: dict[str, float]
    """The inertia about the centre of mass, keyed by ixx, iyy, izz, ixy, ixz and iyz."""


def inertial(solids: Sequence[Solid]) -> Inertial:
    """Combine solids by the parallel-axis theorem."""
    mass = sum(solid.mass for solid in solids)
    centre = tuple(sum(solid.mass * solid.xyz[i] for solid in solids) / mass for i in range(3))

    def entry(solid: Solid, i: int, j: int) -> float:
        rotation, moments = solid.rotation(), solid.principal_moments()
        arm = [solid.xyz[k] - centre[k] for k in range(3)]
        own = sum(rotation[i][k] * moments[k] * rotation[j][k] for k in range(3))
        return own + solid.mass * ((i == j) * sum(a * a for a in arm) - arm[i] * arm[j])

    tensor = {
        f"i{'xyz'[i]}{'xyz'[j]}": sum(entry(solid, i, j) for solid in solids)
        for i, j in ((0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2))
    }
    return Inertial(mass, centre, tensor)
