"""Hand a robot to PyBullet in a form that it reads rightly, and ask it about shapes."""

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
_DIRECTIONS = 200
_UNIT_MASS = (
    '<inertial><mass value="1"/>'
    '<inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>'
)


def load(robot: Element, client: Client, visuals: bool = False) -> int:
    flags = pybullet.URDF_USE_INERTIA_FROM_FILE | pybullet.URDF_USE_IMPLICIT_CYLINDER
    if not visuals:
        flags |= pybullet.URDF_IGNORE_VISUAL_SHAPES
    plain = Element("robot", name="robot")
    plain.extend(copy.deepcopy(e) for e in robot if e.tag in ("material", "link", "joint"))
    ElementTree.indent(plain)  # Bullet breaks a long line wherever its buffer ends
    key = hash(ElementTree.tostring(plain)), flags
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as complaints:
        for index, mesh in enumerate(
            plain.iterfind(f"link/{'*' if visuals else 'collision'}//mesh")
        ):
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
    """None for a mesh that Bullet reads as it is. It takes an ASCII STL for an empty one."""
    if path.suffix.lower() != ".stl":
        return None
    with path.open("rb") as file:
        triangles = int.from_bytes(file.read(84)[80:], "little")
    if path.stat().st_size == 84 + 50 * triangles:
        return None
    import trimesh  # which takes a while

    return bytes(trimesh.exchange.stl.export_stl(trimesh.load_mesh(path)))


def outline(link: Element) -> Floats:
    """The points of a link's collision shapes that can touch a floor, in its frame."""
    shapes = (ElementTree.tostring(shape, "unicode") for shape in link.findall("collision"))
    return _outline("".join(shapes))


@functools.lru_cache(512)
def _outline(shapes: str) -> Floats:
    """As Bullet has them, whatever their kind: the nearest points to floors at many angles."""
    points = []
    if shapes:
        with closing(Client()) as client:
            robot = f'<robot><link name="alone">{_UNIT_MASS}{shapes}</link></robot>'
            body = load(ElementTree.fromstring(robot), client)
            plane = pybullet.createCollisionShape(pybullet.GEOM_PLANE, physicsClientId=client.id)
            floor = pybullet.createMultiBody(0, plane, physicsClientId=client.id)
            for turn in np.random.default_rng(0).normal(size=(_DIRECTIONS, 4)):
                turn = (turn / np.linalg.norm(turn)).tolist()
                below = pybullet.rotateVector(turn, (0, 0, -10))
                pybullet.resetBasePositionAndOrientation(floor, below, turn, client.id)
                if gaps := pybullet.getClosestPoints(body, floor, 100, physicsClientId=client.id):
                    points.append(min(gaps, key=lambda gap: gap[8])[5])
    return np.reshape(points, (-1, 3))
