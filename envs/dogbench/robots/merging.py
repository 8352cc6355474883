"""Make a fixed link part of its parent, which spares Bullet a link's work in every step.

Bullet's own `URDF_MERGE_FIXED_LINKS` misplaces the common centre of mass.
"""

import copy
from collections.abc import Iterable
from xml.etree.ElementTree import SubElement

import numpy as np

from dogbench.arrays import Floats
from dogbench.robots.urdf import Urdf


def can_merge(urdf: Urdf, link: str) -> bool:
    """Whether it ends a chain, and it, its parent and their inertias share one set of axes."""
    joint = urdf.joint_above[link]
    frames = [urdf.joints[joint]]
    for name in (link, urdf.end(joint, "parent")):
        frames += urdf.links[name].findall("inertial")
    is_leaf = all(urdf.end(other, "parent") != link for other in urdf.joints)
    return is_leaf and not any(urdf.origin(frame, "rpy").any() for frame in frames)


def merged(urdf: Urdf, leaves: Iterable[str]) -> Urdf:
    """A copy with the same mass and collision shapes, less those links and their visuals."""
    urdf = copy.deepcopy(urdf)
    for leaf in leaves:
        joint = urdf.joint_above.pop(leaf)
        parent, shift = urdf.end(joint, "parent"), urdf.origin(urdf.joints[joint], "xyz")
        masses = np.array([urdf.mass(parent), urdf.mass(leaf)])
        places = np.array([_centre(urdf, parent), _centre(urdf, leaf) + shift])
        centre = masses @ places / masses.sum()
        inertia = urdf.inertia(parent) + urdf.inertia(leaf)
        for mass, offset in zip(masses, places - centre, strict=True):  # the parallel-axis theorem
            inertia += mass * (offset @ offset * np.eye(3) - np.outer(offset, offset))
        urdf.set_inertial(parent, {"xyz": _text(centre)}, masses.sum(), inertia)
        for shape in urdf.links[leaf].findall("collision"):
            xyz, rpy = urdf.origin(shape, "xyz") + shift, urdf.origin(shape, "rpy")
            moved = SubElement(urdf.links[parent], "collision")
            SubElement(moved, "origin", xyz=_text(xyz), rpy=_text(rpy))
            moved.extend(shape.findall("geometry"))
        urdf.robot.remove(urdf.links.pop(leaf))
        urdf.robot.remove(urdf.joints.pop(joint))
    return urdf


def _centre(urdf: Urdf, link: str) -> Floats:
    return urdf.origin(urdf.links[link].findall("inertial")[0], "xyz")


def _text(values: Floats) -> str:
    return " ".join(map(str, values))
