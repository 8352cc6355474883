"""Repair what PyBullet would silently misread, and check what it has loaded."""

import copy
from collections.abc import Collection, Mapping

import numpy as np

from dogbench.arrays import Floats
from dogbench.bullet import Client, pybullet
from dogbench.robots.frames import as_text, transform_points
from dogbench.robots.loading import outline
from dogbench.robots.urdf import FRAME_MASS, Urdf, replace_child
from dogbench.settings import InputError

_MAX_GYRATION = 3.0
"""The largest plausible radius of gyration, as a multiple of the link's radius."""
_MIN_LINK_RADIUS = 0.05
"""The radius assumed for a link with no shape or joint, as a share of the robot's size."""
_TOLERANCE = 1e-4


def repaired(urdf: Urdf, without_inertia: Collection[str]) -> tuple[Urdf, list[str]]:
    """Return a copy with unit axes and plausible inertias, and the links given a new inertia."""
    urdf = copy.deepcopy(urdf)
    for name in filter(urdf.is_hinge, urdf.joints):
        replace_child(urdf.joints[name], "axis", xyz=as_text(urdf.axis(name)))
    size = np.linalg.norm(np.ptp([frame[:3, 3] for frame in urdf.frames().values()], axis=0))
    min_radius, replaced = _MIN_LINK_RADIUS * float(size), []
    for link in urdf.links:
        if link in without_inertia or not _is_plausible(urdf, link, min_radius):
            centre, mass = urdf.inertial_frame(link)[:3, 3], urdf.mass(link)
            inertia = mass * _inertia_per_kg(outline(urdf.links[link]), min_radius)
            urdf.set_inertial(link, {"xyz": as_text(centre)}, mass, inertia)
            replaced.append(link)
    return urdf, replaced


def _is_plausible(urdf: Urdf, link: str, min_radius: float) -> bool:
    """Whether a link's inertia is physically possible, and not far too large for its size."""
    if urdf.mass(link) <= FRAME_MASS:
        return True
    least, middle, most = np.linalg.eigvalsh(urdf.inertia(link)) / urdf.mass(link)
    below = [joint for name, joint in urdf.joints.items() if urdf.end(name, "parent") == link]
    joints = np.array([np.zeros(3), *(urdf.origin(joint)[:3, 3] for joint in below)])

    def fits_within(points: Floats) -> bool:
        distances = np.linalg.norm(points - urdf.inertial_frame(link)[:3, 3], axis=1)
        return bool(most**0.5 <= _MAX_GYRATION * distances.max(initial=min_radius))

    return most < least + middle and (fits_within(joints) or fits_within(outline(urdf.links[link])))


def _inertia_per_kg(points: Floats, radius: float) -> Floats:
    """Return the inertia of the points' uniform convex hull, or with no points, of a ball."""
    if not len(points):
        return 0.4 * radius**2 * np.eye(3)
    import trimesh  # slow to import

    hull = trimesh.convex.convex_hull(points)
    return np.asarray(hull.moment_inertia / hull.mass)


def check_loaded(
    written: Urdf, simulated: Urdf, client: Client, body: int, links: Mapping[str, int]
) -> None:
    """Refuse a body that PyBullet has misread. It must be just as it was loaded, and unmoved."""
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
            agrees["frame"] = np.allclose(
                axes, transform_points(frames[link], np.eye(3)), 0, _TOLERANCE
            )
        if wrong := [name for name, same in agrees.items() if not same]:
            raise InputError(
                f"{written.path}: link {link!r}: PyBullet does not hold the {wrong[0]} "
                "that the file gives"
            )
