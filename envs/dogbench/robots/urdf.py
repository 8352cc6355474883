"""A URDF as it is found in the wild: its tree, its numbers and its meshes."""

import math
from collections.abc import Collection, Mapping
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement
from xml.parsers import expat

import numpy as np

from dogbench.arrays import Floats
from dogbench.robots.frames import rotation_about, transform
from dogbench.settings import InputError, unknown

HINGES = ("revolute", "continuous")
_MOMENTS = ("ixx", "ixy", "ixz", "ixy", "iyy", "iyz", "ixz", "iyz", "izz")
FRAME_MASS = 1e-6
"""Of a link that is only a frame. PyBullet would give it 1 kg, and welds a root of 0 kg."""
MAX_LINKS, MAX_CHAIN, MAX_NESTING = 500, 50, 32
"""Links in a robot, joints from its root to a link, and XML elements within each other."""
_NUMBERS = {
    "origin": {"xyz": 3, "rpy": 3},
    "axis": {"xyz": 3},
    "box": {"size": 3},
    "sphere": {"radius": 1},
    "cylinder": {"radius": 1, "length": 1},
    "mesh": {"scale": 3},
}
"""How many each attribute holds. Bullet reads up to the first odd character, and says nothing."""


class XacroError(InputError):
    """A file with macros, which only `bench urdf init` expands."""


def _parse(content: bytes) -> Element:
    try:
        robot = ElementTree.fromstring(content)
    except ElementTree.ParseError as error:
        if expat.errors.messages[error.code] != expat.errors.XML_ERROR_UNBOUND_PREFIX:
            raise
        # ROS and PyBullet know no namespaces, so Gazebo's prefixes often go undeclared.
        parser, builder = expat.ParserCreate(), ElementTree.TreeBuilder()
        parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
        parser.Parse(content, True)
        robot = builder.close()
    default = robot.tag[: robot.tag.find("}") + 1]
    for element in robot.iter():
        element.tag = element.tag.removeprefix(default)
    return robot


class Urdf:
    """A checked tree of links and joints, which the methods edit in memory."""

    def __init__(self, path: Path, content: bytes | None = None) -> None:
        """`content` stands in for the file's."""
        self.path = path
        try:
            self.robot = _parse(path.read_bytes() if content is None else content)
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None
        except (ElementTree.ParseError, expat.error, ValueError, LookupError) as error:
            raise InputError(f"{path} is not valid XML: {error}") from None
        level = [self.robot]
        for _ in range(MAX_NESTING):
            level = [child for element in level for child in element]
        if level:
            raise InputError(f"{path} nests its elements more than {MAX_NESTING} deep")
        if any("xacro" in element.tag for element in self.robot.iter()):
            raise XacroError(f"{path} holds xacro macros, which `bench urdf init` expands")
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
        for owner in (*self.links.values(), *self.joints.values()):
            self._check_numbers(owner)

    def _check_numbers(self, owner: Element) -> None:
        for element in (each for part in owner if part.tag != "visual" for each in part.iter()):
            for attribute, count in _NUMBERS.get(element.tag, {}).items():
                if (text := element.get(attribute)) is not None and not _are_numbers(text, count):
                    wanted = f"{count} numbers between spaces" if count > 1 else "a number"
                    raise InputError(
                        f"{self.path}: {owner.tag} {owner.get('name')!r}: "
                        f"{element.tag} {attribute}={text!r} is not {wanted}"
                    )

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

    def origin(self, owner: Element) -> Floats:
        """An element's `<origin>`, as a 4×4 transform."""
        element = owner.find("origin")
        texts = ("0 0 0" if element is None else element.get(a, "0 0 0") for a in ("xyz", "rpy"))
        try:
            xyz, rpy = (np.array(text.split(), float).reshape(3) for text in texts)
        except ValueError:
            raise InputError(f"{self.path}: the origin of a {owner.tag} is not numbers") from None
        return transform(xyz, rpy)

    def axis(self, joint: str) -> Floats:
        """As a unit vector."""
        element = self.joints[joint].find("axis")
        axis = np.array(
            ("1 0 0" if element is None else element.get("xyz", "1 0 0")).split(), float
        )
        if not axis.any():
            raise InputError(f"{self.path}: joint {joint!r}: its axis has no length")
        return np.asarray(axis / np.linalg.norm(axis))

    def frames(self, angles: Mapping[str, float] | None = None) -> dict[str, Floats]:
        """Each link's, in the root's, with the joints at these angles and otherwise at zero."""
        frames: dict[str, Floats] = {self.root: np.eye(4)}
        for link in sorted(self.joint_above, key=lambda link: len(self.chain(link))):
            joint = self.joint_above[link]
            frames[link] = frames[self.end(joint, "parent")] @ self.origin(self.joints[joint])
            if angles and joint in angles:
                frames[link] = frames[link] @ rotation_about(self.axis(joint), angles[joint])
        return frames

    def inertia(self, link: str) -> Floats:
        moments = [self.number(self.links[link], "inertial/inertia", name) for name in _MOMENTS]
        return np.reshape(moments, (3, 3))

    def inertial_frame(self, link: str) -> Floats:
        inertial = self.links[link].find("inertial")
        return np.eye(4) if inertial is None else self.origin(inertial)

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
            mass = masses.get(name, stated) or FRAME_MASS
            if stated and np.linalg.eigvalsh(self.inertia(name))[0] > 0:
                inertia = self.inertia(name) * mass / stated
            else:  # a ball of radius 5 cm
                inertia = mass * 1e-3 * np.eye(3)
                if mass > FRAME_MASS:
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


def _are_numbers(text: str, count: int) -> bool:
    try:
        return len(parts := text.split()) == count and all(math.isfinite(float(p)) for p in parts)
    except ValueError:
        return False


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
