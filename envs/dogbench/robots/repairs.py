"""Mend what PyBullet would silently get wrong, and check that it then holds what the file says."""

import copy
from collections.abc import Collection, Mapping
from xml.etree.ElementTree import SubElement

import numpy as np

from dogbench.arrays import Floats
from dogbench.bullet import Client, pybullet
from dogbench.robots.frames import as_text, moved
from dogbench.robots.loading import outline
from dogbench.robots.urdf import FRAME_MASS, Urdf
from dogbench.settings import InputError

_PLAUSIBLE_GYRATION = 3.0
"""Times a link's reach. Its mass lies within that, but its shapes may be smaller than it is."""
_LEAST_REACH = 0.05
"""Of the whole robot's, for a link with no shape or joint to go by."""
_TOLERANCE = 1e-4


def repaired(urdf: Urdf, without_inertia: Collection[str]) -> tuple[Urdf, list[str]]:
    """A copy with unit axes and possible inertias, and the links whose inertia was replaced."""
    urdf = copy.deepcopy(urdf)
    for name in filter(urdf.is_hinge, urdf.joints):
        axis, joint = urdf.axis(name), urdf.joints[name]
        for element in joint.findall("axis"):
            joint.remove(element)
        SubElement(joint, "axis", xyz=as_text(axis))
    span = np.linalg.norm(np.ptp([frame[:3, 3] for frame in urdf.frames().values()], axis=0))
    replaced = [
        link
        for link in urdf.links
        if link in without_inertia or not _is_plausible(urdf, link, _LEAST_REACH * float(span))
    ]
    for link in replaced:
        centre, mass = urdf.inertial_frame(link)[:3, 3], urdf.mass(link)
        inertia = mass * _spread(outline(urdf.links[link]), _LEAST_REACH * float(span))
        urdf.set_inertial(link, {"xyz": as_text(centre)}, mass, inertia)
    return urdf, replaced


def _is_plausible(urdf: Urdf, link: str, least_reach: float) -> bool:
    """Bullet zeroes an inertia that no body could have, and takes any placeholder as it is."""
    if urdf.mass(link) <= FRAME_MASS:
        return True
    least, middle, most = np.linalg.eigvalsh(urdf.inertia(link)) / urdf.mass(link)
    below = [joint for name, joint in urdf.joints.items() if urdf.end(name, "parent") == link]
    joints = np.array([np.zeros(3), *(urdf.origin(joint)[:3, 3] for joint in below)])

    def fits_within(points: Floats) -> bool:
        distances = np.linalg.norm(points - urdf.inertial_frame(link)[:3, 3], axis=1)
        return bool(most**0.5 <= _PLAUSIBLE_GYRATION * distances.max(initial=least_reach))

    return most < least + middle and (fits_within(joints) or fits_within(outline(urdf.links[link])))


def _spread(points: Floats, radius: float) -> Floats:
    """The inertia of each kilogram of a uniform hull; with no points, of a ball."""
    if not len(points):
        return 0.4 * radius**2 * np.eye(3)
    import trimesh  # which takes a while

    hull = trimesh.convex.convex_hull(points)
    return np.asarray(hull.moment_inertia / hull.mass)


def check_held(
    written: Urdf, simulated: Urdf, client: Client, body: int, links: Mapping[str, int]
) -> None:
    """For a body that has just been loaded, with its root at the origin and its joints at zero."""
    frames = written.frames()
    for link, index in links.items():
        mass, _, moments, centre, *_ = pybullet.getDynamicsInfo(body, index, client.id)
        shapes = len(pybullet.getCollisionShapeData(body, index, client.id))
        stated = np.linalg.eigvalsh(simulated.inertia(link))
        agrees = {
            "mass": np.isclose(mass, simulated.mass(link), _TOLERANCE, 0),
            "inertia": np.allclose(sorted(moments), stated, 0, 10 * _TOLERANCE * stated.max()),
            "centre of mass": np.allclose(
                centre, simulated.inertial_frame(link)[:3, 3], 0, _TOLERANCE
            ),
            "collision shape": shapes >= len(simulated.links[link].findall("collision")),
        }
        if index >= 0:
            place, turn = pybullet.getLinkState(body, index, 0, 1, client.id)[4:6]
            axes = np.reshape(pybullet.getMatrixFromQuaternion(turn), (3, 3)).T + place
            agrees["frame"] = np.allclose(axes, moved(frames[link], np.eye(3)), 0, _TOLERANCE)
        if wrong := [name for name, same in agrees.items() if not same]:
            raise InputError(
                f"{written.path}: link {link!r}: PyBullet does not hold the {wrong[0]} "
                "that the file gives"
            )
