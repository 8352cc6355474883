"""Parse and check a URDF, and query and edit its tree of links."""

import math
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement
from xml.parsers import expat

import numpy as np

from dogbench.arrays import Floats
from dogbench.robots.frames import rotation_about, transform
from dogbench.settings import InputError, unknown

FRAME_MASS = 1e-6
"""The kilograms given to a massless link. PyBullet would give it 1 kg, or weld it if the root."""
MAX_LINKS = 500
MAX_CHAIN_JOINTS = 50
MAX_XML_DEPTH = 32
_MOMENTS = ("ixx", "ixy", "ixz", "ixy", "iyy", "iyz", "ixz", "iyz", "izz")
_NUMBERS = {
    "origin": {"xyz": 3, "rpy": 3},
    "axis": {"xyz": 3},
    "box": {"size": 3},
    "sphere": {"radius": 1},
    "cylinder": {"radius": 1, "length": 1},
    "mesh": {"scale": 3},
}
"""How many numbers each attribute must hold. Bullet silently stops at a bad character."""


class XacroError(InputError):
    """The file holds xacro macros, which only `bench urdf init` expands."""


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
        """Read the file at `path`, or parse `content` as if it were that file."""
        self.path = path
        try:
            self.robot = _parse(path.read_bytes() if content is None else content)
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None
        except (ElementTree.ParseError, expat.error, ValueError, LookupError) as error:
            raise InputError(f"{path} is not valid XML: {error}") from None
        level = [self.robot]
        for _ in range(MAX_XML_DEPTH):
            level = [child for element in level for child in element]
        if level:
            raise InputError(f"{path} nests its elements more than {MAX_XML_DEPTH} deep")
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
        self.descendants()  # which refuses loops and long chains
        for owner in (*self.links.values(), *self.joints.values()):
            for element in (each for part in owner if part.tag != "visual" for each in part.iter()):
                for attribute, count in _NUMBERS.get(element.tag, {}).items():
                    self._numbers(owner, element, attribute, default="0 " * count)

    def _numbers(
        self, owner: Element, element: Element | None, attribute: str, default: str = "0"
    ) -> Floats:
        """Parse an attribute of one of `owner`'s elements, as many numbers as `default` has."""
        if element is None:
            return np.array(default.split(), float)
        text, count = element.get(attribute, default), len(default.split())
        with suppress(ValueError):
            if np.isfinite(values := np.array(text.split(), float).reshape(count)).all():
                return values
        wanted = f"{count} numbers between spaces" if count > 1 else "a number"
        raise InputError(
            f"{self.path}: {owner.tag} {owner.get('name')!r}: "
            f"{element.tag} {attribute}={text!r} is not {wanted}"
        )

    def _number(self, owner: Element, tag: str, attribute: str) -> float:
        """Parse a single number, which is 0 if it is absent, as in ROS."""
        return float(self._numbers(owner, owner.find(tag), attribute)[0])

    def end(self, joint: str, side: str) -> str:
        """Return the name of a joint's "parent" or "child" link."""
        element = self.joints[joint].find(side)
        link = "" if element is None else element.get("link", "")
        if link not in self.links:
            raise InputError(f"{self.path}: joint {joint!r}: {unknown(side, link, self.links)}")
        return link

    def chain(self, link: str) -> list[str]:
        """Return the joints from the root down to `link`."""
        joints: list[str] = []
        while link != self.root:
            if self.joint_above[link] in joints:
                raise InputError(f"{self.path}: link {link!r} is part of a loop")
            if len(joints) == MAX_CHAIN_JOINTS:
                raise InputError(f"{self.path} has a chain of over {MAX_CHAIN_JOINTS} joints")
            joints.insert(0, self.joint_above[link])
            link = self.end(joints[0], "parent")
        return joints

    def is_hinge(self, joint: str) -> bool:
        return self.joints[joint].get("type") in ("revolute", "continuous")

    def descendants(self) -> list[str]:
        """Return every link but the root, each after its parent."""
        return sorted(self.joint_above, key=lambda link: len(self.chain(link)))

    def angle_range(self, joint: str) -> tuple[float, float]:
        element = self.joints[joint]
        lower, upper = (self._number(element, "limit", side) for side in ("lower", "upper"))
        bounded = element.get("type") == "revolute" and lower < upper
        return (lower, upper) if bounded else (-math.inf, math.inf)

    def limit(self, joint: str, kind: str) -> float:
        """Return a joint's "effort" or "velocity" limit, which is infinite if none is given."""
        value = self._number(self.joints[joint], "limit", kind)
        return value if value > 0 else math.inf

    def mass(self, link: str) -> float:
        return max(self._number(self.links[link], "inertial/mass", "value"), 0.0)

    def origin(self, owner: Element) -> Floats:
        """Return an element's `<origin>` as a 4×4 transform."""
        origin = owner.find("origin")
        return transform(*(self._numbers(owner, origin, name, "0 0 0") for name in ("xyz", "rpy")))

    def axis(self, joint: str) -> Floats:
        """Return a joint's axis as a unit vector, in the frame of its child link."""
        axis = self._numbers(self.joints[joint], self.joints[joint].find("axis"), "xyz", "1 0 0")
        if not axis.any():
            raise InputError(f"{self.path}: joint {joint!r}: its axis has no length")
        return np.asarray(axis / np.linalg.norm(axis))

    def frames(self, angles: Mapping[str, float] | None = None) -> dict[str, Floats]:
        """Return each link's pose in the root's frame. A joint not in `angles` is at zero."""
        frames: dict[str, Floats] = {self.root: np.eye(4)}
        for link in self.descendants():
            joint = self.joint_above[link]
            frames[link] = frames[self.end(joint, "parent")] @ self.origin(self.joints[joint])
            if angles and joint in angles:
                frames[link] = frames[link] @ rotation_about(self.axis(joint), angles[joint])
        return frames

    def inertia(self, link: str) -> Floats:
        moments = [self._number(self.links[link], "inertial/inertia", name) for name in _MOMENTS]
        return np.reshape(moments, (3, 3))

    def inertial_frame(self, link: str) -> Floats:
        inertial = self.links[link].find("inertial")
        return np.eye(4) if inertial is None else self.origin(inertial)

    def set_inertial(self, link: str, origin: dict[str, str], mass: float, inertia: Floats) -> None:
        inertial = replace_child(self.links[link], "inertial")
        SubElement(inertial, "origin", origin)
        SubElement(inertial, "mass", value=str(mass))
        moments = zip(_MOMENTS, inertia.ravel().tolist(), strict=True)
        SubElement(inertial, "inertia", {name: str(value) for name, value in moments})

    def massless_parts(self, driven: Collection[str], masses: Collection[str] = ()) -> list[str]:
        """Return one link of each rigid part that has no mass, in the URDF or from `masses`.

        A rigid part is the links that move as one when only the `driven` joints turn.
        """
        parts: dict[str | None, list[str]] = {joint: [] for joint in (None, *driven)}
        for link in (self.root, *self.descendants()):
            moved_by = [joint for joint in self.chain(link) if joint in driven]
            parts[moved_by[-1] if moved_by else None].append(link)
        return [
            next(filter(self.has_collision, part), part[0])
            for part in parts.values()
            if not any(self.mass(link) or link in masses for link in part)
        ]

    def has_collision(self, link: str) -> bool:
        return self.links[link].find("collision") is not None

    def drive_only(self, ranges: Mapping[str, tuple[float, float]]) -> None:
        """Give these joints these ranges, and lock every other joint."""
        for name, joint in self.joints.items():
            joint[:] = [each for each in joint if each.tag not in ("limit", "dynamics", "mimic")]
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

    def text(self) -> str:
        return ElementTree.tostring(self.robot, encoding="unicode")


def replace_child(owner: Element, tag: str, **attributes: str) -> Element:
    """Replace all of `owner`'s children with this tag by a new one, and return that."""
    owner[:] = [child for child in owner if child.tag != tag]
    return SubElement(owner, tag, attributes)
