"""Find the legs of an unknown quadruped, and the feet that it can put on the ground."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dogbench.arrays import Floats
from dogbench.robots.frames import moved
from dogbench.robots.loading import outline
from dogbench.robots.urdf import Urdf
from dogbench.settings import InputError, unknown

_AS_FAR = 0.98
"""A toe that a shin's own shape just covers is still the foot."""


@dataclass(frozen=True)
class Leg:
    joints: tuple[str, ...]
    """From the hip down."""
    foot: str


def find_legs(urdf: Urdf, feet: Sequence[str] = ()) -> list[Leg]:
    """The four chains of hinges that are most alike, or those that lead to the given feet."""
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


def reaches(urdf: Urdf, frames: dict[str, Floats], knee: str, link: str) -> Floats:
    """How far each point of a link's outline is from the axis of a joint above it."""
    in_knee = np.linalg.inv(frames[urdf.end(knee, "child")]) @ frames[link]
    points = moved(in_knee, outline(urdf.links[link]))
    return np.asarray(np.linalg.norm(np.cross(points, urdf.axis(knee)), axis=1))


def _foot(urdf: Urdf, knee: str, parts: Sequence[str]) -> str:
    """Of the links below the knee, the one that reaches furthest from it."""
    frames = urdf.frames()
    lengths = {link: reaches(urdf, frames, knee, link).max(initial=0) for link in parts}
    furthest = [link for link in parts if lengths[link] >= _AS_FAR * max(lengths.values())]
    return max(furthest, key=lambda link: len(urdf.chain(link)))
