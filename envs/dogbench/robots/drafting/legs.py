"""Find the legs of an unknown quadruped, and the feet that it can put on the ground."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from dogbench.arrays import Floats
from dogbench.robots.frames import rotation_about, transform_points
from dogbench.robots.loading import outline
from dogbench.robots.urdf import Urdf
from dogbench.settings import InputError, unknown

_FOOT_REACH = 0.98
"""The share of the longest reach that a foot must have, since a shin may just cover its toe."""
_MIN_ROUNDNESS = 0.9
"""The lowest ratio of a wheel's smallest radius to its largest. An octagon's is 0.92."""


@dataclass(frozen=True)
class Leg:
    joints: tuple[str, ...]
    """The leg's driven hinges, from the hip down."""
    knee: str
    foot: str
    """The link that touches the ground, which may be a locked wheel."""


def find_legs(urdf: Urdf, feet: Sequence[str] = ()) -> list[Leg]:
    """Return the four chains of hinges that are most alike, or those that end in `feet`."""
    wheels = find_wheels(urdf)
    hinges = {
        link: tuple(joint for joint in chain if joint not in wheels)
        for link, chain in _hinges_above(urdf).items()
    }
    for foot in feet:
        if foot not in hinges:
            raise unknown("foot link", foot, hinges)
    limbs = [hinges[foot] for foot in feet] or _longest(hinges.values())
    uses = Counter(joint for limb in limbs for joint in limb)  # a shared joint is a spine
    legs = []
    for index, limb in enumerate(limbs):
        parts = [link for link in hinges if hinges[link] == limb]
        own = tuple(joint for joint in limb if uses[joint] == 1)
        if len(own) >= 2:
            knee = _knee(urdf, own)
            legs.append(Leg(own, knee, feet[index] if feet else _foot(urdf, knee, parts)))
    sizes = Counter(len(leg.joints) for leg in legs)
    alike = legs if len(legs) == 4 else [leg for leg in legs if sizes[len(leg.joints)] == 4]
    if len(alike) != 4:
        ends = ", ".join(leg.foot for leg in legs) or "nothing"
        raise InputError(
            f"{urdf.path}: four legs of two or more hinges each, not counting wheels, are needed, "
            f"and {len(legs)} such limbs were found, ending in {ends}. "
            "Name the four feet with --foot LINK"
        )
    for joint in (joint for leg in alike for joint in leg.joints):
        if (mimic := urdf.joints[joint].find("mimic")) is not None:
            raise InputError(
                f"{urdf.path}: joint {joint!r} mimics {mimic.get('joint')!r}, and a leg's joints "
                "cannot be coupled here; remove its <mimic> to give it a motor of its own"
            )
    return alike


def find_wheels(urdf: Urdf) -> list[str]:
    """Return the hinges at the ends of limbs whose collision shapes are round about their axis."""
    hinges, wheels = _hinges_above(urdf), []
    for limb in filter(None, _longest(hinges.values())):
        parts = [link for link in hinges if hinges[link] == limb]
        points = np.concatenate([_outline_from(urdf, limb[-1], link) for link in parts])
        if len(points) and _is_round(points, urdf.axis(limb[-1])):
            wheels.append(limb[-1])
    return wheels


def distances_from_axis(urdf: Urdf, joint: str, link: str) -> Floats:
    """Return how far each point of a link's outline is from the axis of a joint above it."""
    points = _outline_from(urdf, joint, link)
    return np.asarray(np.linalg.norm(np.cross(points, urdf.axis(joint)), axis=1))


def _hinges_above(urdf: Urdf) -> dict[str, tuple[str, ...]]:
    return {link: tuple(filter(urdf.is_hinge, urdf.chain(link))) for link in urdf.links}


def _longest(chains: Collection[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """Return the distinct chains of joints that are not the start of another."""
    starts = {chain[:length] for chain in chains for length in range(len(chain))}
    return list(dict.fromkeys(chain for chain in chains if chain not in starts))


def _outline_from(urdf: Urdf, joint: str, link: str) -> Floats:
    """Return a link's outline in the frame of a joint above it."""
    frames = urdf.frames()
    to_joint = np.linalg.inv(frames[urdf.end(joint, "child")]) @ frames[link]
    return transform_points(to_joint, outline(urdf.links[link]))


def _is_round(points: Floats, axis: Floats) -> bool:
    """Whether the points reach about equally far from the axis in every direction."""
    spoke = max(np.cross(points, axis), key=np.linalg.norm)
    turns = (rotation_about(axis, angle) for angle in np.linspace(0, math.tau, 24))
    radii = [(points @ transform_points(turn, spoke)).max() for turn in turns]
    return bool(min(radii) > _MIN_ROUNDNESS * max(radii))


def _knee(urdf: Urdf, joints: Sequence[str]) -> str:
    """Return the first hinge that is parallel to the one above it, or else the last hinge.

    Any hinge below the knee is an ankle.
    """
    frames = urdf.frames()
    axes = [frames[urdf.end(joint, "child")][:3, :3] @ urdf.axis(joint) for joint in joints]
    for index in range(1, len(joints)):
        if abs(axes[index - 1] @ axes[index]) > math.cos(math.radians(10)):
            return joints[index]
    return joints[-1]


def _foot(urdf: Urdf, knee: str, parts: Sequence[str]) -> str:
    """Return the link, of the `parts` below the knee, that reaches furthest from it."""
    lengths = {link: distances_from_axis(urdf, knee, link).max(initial=0) for link in parts}
    furthest = [link for link in parts if lengths[link] >= _FOOT_REACH * max(lengths.values())]
    return max(furthest, key=lambda link: len(urdf.chain(link)))
