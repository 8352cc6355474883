"""Load a URDF into PyBullet, avoiding its parser's faults, and measure collision shapes."""

import copy
import functools
import os
import tempfile
from contextlib import closing, nullcontext
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from dogbench.arrays import Floats
from dogbench.bullet import Client, pybullet, silenced
from dogbench.settings import InputError

_LOADED_QUIETLY: set[tuple[int, int]] = set()
_OUTLINE_POINTS = 200
_UNIT_MASS = (
    '<inertial><mass value="1"/>'
    '<inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>'
)


def load(robot: Element, client: Client, visuals: bool = False) -> int:
    """Load a `<robot>` element, and return PyBullet's body ID."""
    flags = pybullet.URDF_USE_INERTIA_FROM_FILE | pybullet.URDF_USE_IMPLICIT_CYLINDER
    if not visuals:
        flags |= pybullet.URDF_IGNORE_VISUAL_SHAPES
    plain = Element("robot", name="robot")
    plain.extend(copy.deepcopy(e) for e in robot if e.tag in ("material", "link", "joint"))
    ElementTree.indent(plain)  # Bullet breaks a long line wherever its buffer ends
    key = hash(ElementTree.tostring(plain)), flags
    meshes = plain.findall("link/*//mesh" if visuals else "link/collision//mesh")
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as complaints:
        for index, mesh in enumerate(meshes):
            if binary := _as_binary_stl(Path(mesh.attrib["filename"])):
                mesh.set("filename", str(converted := Path(folder, f"{index}.stl")))
                converted.write_bytes(binary)
        ElementTree.ElementTree(plain).write(path := Path(folder, "robot.urdf"), "utf-8")
        try:
            # Silencing takes other threads' output too, so it is kept for files that need it.
            with nullcontext() if key in _LOADED_QUIETLY else silenced(into=complaints):
                body = pybullet.loadURDF(str(path), flags=flags, physicsClientId=client.id)
        except pybullet.error:
            complaints.seek(0)
            reason = " ".join(complaints.read().decode(errors="replace").split())[-300:]
            raise InputError(f"PyBullet cannot load the robot: {reason}") from None
        if not complaints.seek(0, os.SEEK_END):
            _LOADED_QUIETLY.add(key)
    return int(body)


def _as_binary_stl(path: Path) -> bytes | None:
    """Convert an ASCII STL, which Bullet would read as empty. Return None for any other mesh."""
    if path.suffix.lower() != ".stl":
        return None
    with path.open("rb") as file:
        triangles = int.from_bytes(file.read(84)[80:], "little")
    if path.stat().st_size == 84 + 50 * triangles:
        return None
    import trimesh  # slow to import

    return bytes(trimesh.exchange.stl.export_stl(trimesh.load_mesh(path)))


def outline(link: Element) -> Floats:
    """Return points on the convex hull of a link's collision shapes, in the link's frame."""
    shapes = (ElementTree.tostring(shape, "unicode") for shape in link.findall("collision"))
    return _outline("".join(shapes)) if link.findall("collision") else np.zeros((0, 3))


@functools.lru_cache(512)
def _outline(shapes: str) -> Floats:
    """Asking Bullet for the nearest points to planes all around works for every kind of shape."""
    robot = f'<robot><link name="alone">{_UNIT_MASS}{shapes}</link></robot>'
    points = []
    with closing(Client()) as client:
        body = load(ElementTree.fromstring(robot), client)
        shape = pybullet.createCollisionShape(pybullet.GEOM_PLANE, physicsClientId=client.id)
        plane = pybullet.createMultiBody(0, shape, physicsClientId=client.id)
        for turn in np.random.default_rng(0).normal(size=(_OUTLINE_POINTS, 4)):
            turn = (turn / np.linalg.norm(turn)).tolist()
            below = pybullet.rotateVector(turn, (0, 0, -10))
            pybullet.resetBasePositionAndOrientation(plane, below, turn, client.id)
            if gaps := pybullet.getClosestPoints(body, plane, 100, physicsClientId=client.id):
                points.append(min(gaps, key=lambda gap: gap[8])[5])
    return np.reshape(points, (-1, 3))
