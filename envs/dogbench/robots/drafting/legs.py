"""Find the legs of an unknown quadruped, and the feet that it can put on the ground."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dogbench.arrays import Floats
from dogbench.robots.frames import transform_points
from dogbench.robots.loading import outline
from dogbench.robots.urdf import Urdf
from dogbench.settings import InputError, unknown

_FOOT_REACH = 0.98
"""The share of the longest reach that a foot must have, since a shin may just cover its toe."""


@dataclass(frozen=True)
class Leg:
    joints: tuple[str, ...]
    """The leg's hinges, from the hip down."""
    foot: str


def find_legs(urdf: Urdf, feet: Sequence[str] = ()) -> list[Leg]:
    """Return the four chains of hinges that are most alike, or those that end in `feet`."""
    hinges = {link: tuple(filter(urdf.is_hinge, urdf.chain(link))) for link in urdf.links}
    for foot in feet:
        if foot not in hinges:
            raise unknown("foot link", foot, hinges)
    inner = {chain[:length] for chain in hinges.values() for length in range(len(chain))}
    limbs = list(dict.fromkeys(chain for chain in hinges.values() if chain not in inner))
    limbs = [hinges[foot] for foot in feet] or limbs
    uses = Counter(joint for limb in limbs for joint in limb)  # a shared joint is a spine
    legs = []
    for index, limb in enumerate(limbs):
        parts = [link for link in hinges if hinges[link] == limb]
        own = tuple(joint for joint in limb if uses[joint] == 1)
        if len(own) >= 2:
            legs.append(Leg(own, feet[index] if feet else _foot(urdf, own[-1], parts)))
    sizes = Counter(len(leg.joints) for leg in legs)
    alike = legs if len(legs) == 4 else [leg for leg in legs if sizes[len(leg.joints)] == 4]
    if len(alike) != 4:
        ends = ", ".join(leg.foot for leg in legs) or "nothing"
        raise InputError(
            f"{urdf.path}: four legs of two or more hinges each are needed, and {len(legs)} such "
            f"limbs were found, ending in {ends}. Name the four feet with --foot LINK"
        )
    for joint in (joint for leg in alike for joint in leg.joints):
        if (mimic := urdf.joints[joint].find("mimic")) is not None:
            raise InputError(
                f"{urdf.path}: joint {joint!r} mimics {mimic.get('joint')!r}, and a leg's joints "
                "cannot be coupled here; remove its <mimic> to give it a motor of its own"
            )
    return alike


def distances_from_axis(urdf: Urdf, joint: str, link: str) -> Floats:
    """Return how far each point of a link's outline is from the axis of a joint above it."""
    frames = urdf.frames()
    to_joint = np.linalg.inv(frames[urdf.end(joint, "child")]) @ frames[link]
    points = transform_points(to_joint, outline(urdf.links[link]))
    return np.asarray(np.linalg.norm(np.cross(points, urdf.axis(joint)), axis=1))


def _foot(urdf: Urdf, knee: str, parts: Sequence[str]) -> str:
    """Return the link, of the `parts` below the knee, that reaches furthest from it."""
    lengths = {link: distances_from_axis(urdf, knee, link).max(initial=0) for link in parts}
    furthest = [link for link in parts if lengths[link] >= _FOOT_REACH * max(lengths.values())]
    return max(furthest, key=lambda link: len(urdf.chain(link)))
