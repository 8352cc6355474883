"""Read a URDF as it is found in the wild, and repair what PyBullet would silently get wrong."""

import math
import os
import tempfile
from collections.abc import Collection, Mapping
from contextlib import nullcontext
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from dogbench.arrays import Floats
from dogbench.bullet import Client, pybullet, silenced
from dogbench.settings import InputError, unknown

HINGES = ("revolute", "continuous")
_MOMENTS = ("ixx", "ixy", "ixz", "ixy", "iyy", "iyz", "ixz", "iyz", "izz")
_FRAME_MASS = 1e-6
"""Of a link that is only a frame. PyBullet would give it 1 kg, and welds a root of 0 kg."""
MAX_LINKS, MAX_CHAIN, MAX_NESTING = 500, 50, 32
"""Links in a robot, joints from its root to a link, and XML elements within each other."""
_LOADED_QUIETLY: set[tuple[int, int]] = set()


class Urdf:
    """A checked tree of links and joints, which the methods edit in memory."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.robot = ElementTree.parse(path).getroot()
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None
        except (ElementTree.ParseError, ValueError, LookupError) as error:
            raise InputError(f"{path} is not valid XML: {error}") from None
        level = [self.robot]
        for _ in range(MAX_NESTING):
            level = [child for element in level for child in element]
        if level:
            raise InputError(f"{path} nests its elements more than {MAX_NESTING} deep")
        if any("xacro" in element.tag for element in self.robot.iter()):
            raise InputError(f"{path} holds xacro macros; expand it first with `xacro`")
        self.links = {link.get("name", ""): link for link in self.robot.findall("link")}
        self.joints = {joint.get("name", ""): joint for joint in self.robot.findall("joint")}
        if self.robot.tag != "robot" or not self.links:
            raise InputError(f"{path} is not a URDF: it has no <robot> with links")
        if len(self.links) > MAX_LINKS:
            raise InputError(f"{path} has {len(self.links)} links, and the limit is {MAX_LINKS}")
        self.joint_above = {self.end(joint, "child"): joint for joint in self.joints}
        roots = [link for link in self.links if link not in self.joint_above]
        if len(roots) != 1 or len(self.robot.findall("joint")) != len(self.links) - 1:
            raise InputError(f"{path}: the links must form one tree, but its roots are {roots}")
        self.root = roots[0]
        for link in self.links:
            self.chain(link)

    def end(self, joint: str, side: str) -> str:
        """The name of a joint's "parent" or "child" link."""
        element = self.joints[joint].find(side)
        link = "" if element is None else element.get("link", "")
        if link not in self.links:
            raise InputError(f"{self.path}: joint {joint!r}: {unknown(side, link, self.links)}")
        return link

    def chain(self, link: str) -> list[str]:
        """The joints from the root down to `link`."""
        joints: list[str] = []
        while link != self.root:
            if self.joint_above[link] in joints:
                raise InputError(f"{self.path}: link {link!r} is part of a loop")
            if len(joints) == MAX_CHAIN:
                raise InputError(f"{self.path} has a chain of over {MAX_CHAIN} joints, the limit")
            joints.insert(0, self.joint_above[link])
            link = self.end(joints[0], "parent")
        return joints

    def is_hinge(self, joint: str) -> bool:
        return self.joints[joint].get("type") in HINGES

    def number(self, owner: Element, tag: str, attribute: str) -> float:
        """An attribute of a link's or joint's sub-element; 0 if absent, as in ROS."""
        element = owner.find(tag)
        text = "0" if element is None else element.get(attribute, "0")
        try:
            if math.isfinite(value := float(text)):
                return value
        except ValueError:
            pass
        where = f"{owner.tag} {owner.get('name')!r}"
        raise InputError(f"{self.path}: {where}: {tag} {attribute}={text!r} is not a number")

    def angle_range(self, joint: str) -> tuple[float, float]:
        element = self.joints[joint]
        lower, upper = (self.number(element, "limit", side) for side in ("lower", "upper"))
        bounded = element.get("type") == "revolute" and lower < upper
        return (lower, upper) if bounded else (-math.inf, math.inf)

    def limit(self, joint: str, kind: str) -> float:
        """A joint's "effort" or "velocity" limit; infinite if the file gives none."""
        value = self.number(self.joints[joint], "limit", kind)
        return value if value > 0 else math.inf

    def mass(self, link: str) -> float:
        return max(self.number(self.links[link], "inertial/mass", "value"), 0.0)

    def origin(self, owner: Element, attribute: str) -> Floats:
        """The "xyz" or "rpy" of an element's `<origin>`."""
        element = owner.find("origin")
        text = "0 0 0" if element is None else element.get(attribute, "0 0 0")
        try:
            return np.array(text.split(), float).reshape(3)
        except ValueError:
            raise InputError(f"{self.path}: origin {attribute}={text!r} is not 3 numbers") from None

    def inertia(self, link: str) -> Floats:
        moments = [self.number(self.links[link], "inertial/inertia", name) for name in _MOMENTS]
        return np.reshape(moments, (3, 3))

    def has_usable_inertia(self, link: str) -> bool:
        return bool(np.linalg.eigvalsh(self.inertia(link))[0] > 0)

    def set_inertial(self, link: str, origin: dict[str, str], mass: float, inertia: Floats) -> None:
        for element in self.links[link].findall("inertial"):
            self.links[link].remove(element)
        inertial = SubElement(self.links[link], "inertial")
        SubElement(inertial, "origin", origin)
        SubElement(inertial, "mass", value=str(mass))
        moments = zip(_MOMENTS, inertia.ravel().tolist(), strict=True)
        SubElement(inertial, "inertia", {name: str(value) for name, value in moments})

    def rigid_group(self, link: str, driven: Collection[str]) -> list[str]:
        """The links that move as one with `link` when only the `driven` joints turn."""

        def moved_by(name: str) -> list[str]:
            return [joint for joint in self.chain(name) if joint in driven]

        return [name for name in self.links if moved_by(name) == moved_by(link)]

    def weightless_parts(self, driven: Collection[str]) -> list[str]:
        """For each rigid part without mass, the link that should carry one."""
        tops = [self.root, *(self.end(joint, "child") for joint in driven)]
        groups = [self.rigid_group(top, driven) for top in tops]
        return [
            next((link for link in group if self.is_solid(link)), top)
            for top, group in zip(tops, groups, strict=True)
            if not any(map(self.mass, group))
        ]

    def is_solid(self, link: str) -> bool:
        return self.links[link].find("collision") is not None

    def drive_only(self, ranges: Mapping[str, tuple[float, float]]) -> None:
        """Give these joints these ranges, and lock every other joint."""
        for name, joint in self.joints.items():
            for tag in ("limit", "dynamics", "mimic"):
                for element in joint.findall(tag):
                    joint.remove(element)
            if name not in ranges:
                joint.set("type", "fixed")
            elif all(map(math.isinf, ranges[name])):
                joint.set("type", "continuous")
            else:
                joint.set("type", "revolute")
                lower, upper = np.clip(ranges[name], -1e6, 1e6)
                SubElement(joint, "limit", lower=str(lower), upper=str(upper))

    def complete_inertials(self, masses: Mapping[str, float]) -> list[str]:
        """Give every link a mass and an inertia; return those whose inertia is a placeholder."""
        placeholders = []
        for name, link in self.links.items():
            stated = self.mass(name)
            mass = masses.get(name, stated) or _FRAME_MASS
            if stated and self.has_usable_inertia(name):
                inertia = self.inertia(name) * mass / stated
            else:  # a ball of radius 5 cm
                inertia = mass * 1e-3 * np.eye(3)
                if mass > _FRAME_MASS:
                    placeholders.append(name)
            origin = link.find("inertial/origin" if stated else "collision/origin")
            self.set_inertial(name, {} if origin is None else origin.attrib, mass, inertia)
        return placeholders

    def resolve_meshes(self, packages: Mapping[str, Path]) -> list[str]:
        """Make mesh paths absolute; drop and return the visuals that PyBullet cannot draw."""
        dropped = []
        for name, link in self.links.items():
            for shape in [*link.findall("collision"), *link.findall("visual")]:
                if (mesh := shape.find("geometry/mesh")) is None:
                    continue
                written = mesh.get("filename", "")
                found = next((p for p in self._places(written, packages) if p.is_file()), None)
                if found and found.suffix.lower() in (".obj", ".stl", ".dae"):
                    mesh.set("filename", str(found.resolve()))
                elif shape.tag == "visual":
                    link.remove(shape)
                    dropped.append(written)
                else:
                    problem = _mesh_problem(written, found is not None)
                    raise InputError(f"{self.path}: link {name!r}: {problem}")
        return dropped

    def _places(self, filename: str, packages: Mapping[str, Path]) -> list[Path]:
        folders = self.path.resolve().parents
        filename = filename.replace("\\", "/")
        if not filename.startswith("package://"):
            return [folder / filename.removeprefix("file://") for folder in folders[:2]]
        package, _, inside = filename.removeprefix("package://").partition("/")
        if package in packages:
            return [packages[package] / inside]
        # A package's folder is often renamed, so the URDF's own and its parent's count too.
        return [f / package / inside for f in folders] + [f / inside for f in folders[:2]]

    def text(self) -> str:
        return ElementTree.tostring(self.robot, encoding="unicode")

    def load(self, client: Client, visuals: bool = False) -> int:
        flags = pybullet.URDF_USE_INERTIA_FROM_FILE | pybullet.URDF_USE_IMPLICIT_CYLINDER
        if not visuals:
            flags |= pybullet.URDF_IGNORE_VISUAL_SHAPES
        with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as complaints:
            path, text = Path(folder, "robot.urdf"), self.text()
            path.write_text(text, encoding="utf-8")
            # Silencing takes other threads' output too, so it is kept for files that need it.
            quiet = (hash(text), flags) in _LOADED_QUIETLY
            try:
                with nullcontext() if quiet else silenced(into=complaints):
                    body = pybullet.loadURDF(str(path), flags=flags, physicsClientId=client.id)
            except pybullet.error:
                complaints.seek(0)
                reason = " ".join(complaints.read().decode(errors="replace").split())[-300:]
                raise InputError(f"PyBullet cannot load {self.path}: {reason}") from None
            if not complaints.seek(0, os.SEEK_END):
                _LOADED_QUIETLY.add((hash(text), flags))
        return int(body)


def _mesh_problem(filename: str, exists: bool) -> str:
    if exists:
        return f"PyBullet cannot read the collision mesh {filename}; convert it to OBJ or STL"
    problem = f"the collision mesh {filename} was not found"
    if not filename.startswith("package://"):
        return f"{problem} (the path is relative to the URDF)"
    package = filename.split("/")[2]
    return (
        f'{problem}; set packages.{package} = "FOLDER" in body.toml, '
        f"or give `bench urdf init` --package {package}=FOLDER"
    )
