"""Merge fixed links into their parents, since every link costs Bullet time in every step.

Bullet's own `URDF_MERGE_FIXED_LINKS` misplaces the common centre of mass.
"""

import copy
from collections.abc import Collection
from xml.etree.ElementTree import Element

import numpy as np

from dogbench.arrays import Floats
from dogbench.robots.frames import as_text, roll_pitch_yaw
from dogbench.robots.urdf import Urdf, replace_child


def merge_fixed_links(urdf: Urdf, kept: Collection[str] = ()) -> Urdf:
    """Return a copy with the same masses and shapes, whose fixed links, but `kept`, are merged.

    The links fixed to the root merge with each other and not with it, because the root's own
    centre of mass is the dog's position.
    """
    urdf, trunk = copy.deepcopy(urdf), None
    for link in urdf.descendants():
        joint = urdf.joint_above[link]
        if urdf.is_hinge(joint) or link in kept:
            continue
        parent, frame = urdf.end(joint, "parent"), urdf.origin(urdf.joints[joint])
        if parent != urdf.root:
            _absorb(urdf, parent, link, frame)
        elif trunk is None:
            trunk = link
        else:
            to_trunk = np.linalg.inv(urdf.origin(urdf.joints[urdf.joint_above[trunk]]))
            _absorb(urdf, trunk, link, to_trunk @ frame)
    return urdf


def _absorb(urdf: Urdf, host: str, guest: str, frame: Floats) -> None:
    """Merge the link `guest` into `host`. `frame` is the guest's pose in the host's frame."""
    masses = np.array([urdf.mass(host), urdf.mass(guest)])
    frames = urdf.inertial_frame(host), frame @ urdf.inertial_frame(guest)
    places = np.array([each[:3, 3] for each in frames])
    centre = masses @ places / masses.sum()
    inertia = sum(
        each[:3, :3] @ urdf.inertia(link) @ each[:3, :3].T
        for link, each in zip((host, guest), frames, strict=True)
    )
    for mass, offset in zip(masses, places - centre, strict=True):  # the parallel-axis theorem
        inertia += mass * (offset @ offset * np.eye(3) - np.outer(offset, offset))
    urdf.set_inertial(host, {"xyz": as_text(centre)}, masses.sum(), np.asarray(inertia))

    for shape in (*urdf.links[guest].findall("collision"), *urdf.links[guest].findall("visual")):
        _move(urdf, shape, frame)
        urdf.links[host].append(shape)
    for name, joint in urdf.joints.items():
        if urdf.end(name, "parent") == guest:
            _move(urdf, joint, frame)
            joint.findall("parent")[0].set("link", host)
    urdf.robot.remove(urdf.links.pop(guest))
    urdf.robot.remove(urdf.joints.pop(urdf.joint_above.pop(guest)))


def _move(urdf: Urdf, owner: Element, frame: Floats) -> None:
    origin = frame @ urdf.origin(owner)
    replace_child(owner, "origin", xyz=as_text(origin[:3, 3]), rpy=as_text(roll_pitch_yaw(origin)))
