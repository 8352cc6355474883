"""Find a URDF's mesh files, and decide which lost ones the robot can do without."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from dogbench.robots.urdf import Urdf
from dogbench.settings import InputError

_MAX_ACCESSORY_MASS = 0.1
"""The largest share of the robot's mass that a link can have without counting as its trunk."""


@dataclass(frozen=True)
class LostMesh:
    """A mesh that was not found, or that `exists` in a format that PyBullet cannot read."""

    link: str
    filename: str
    collides: bool
    exists: bool


def find_mesh(urdf: Urdf, filename: str, packages: Mapping[str, Path]) -> Path | None:
    """Look for a mesh in its given package, or else beside and above the URDF."""
    folders = urdf.path.resolve().parents
    filename = filename.replace("\\", "/")
    package, _, inside = filename.removeprefix("package://").partition("/")
    if not filename.startswith("package://"):
        places = [folder / filename.removeprefix("file://") for folder in folders[:2]]
    elif package in packages:
        places = [packages[package] / inside]
    else:  # A package's folder is often renamed, so the URDF's own and its parent's count too.
        places = [f / package / inside for f in folders] + [f / inside for f in folders[:2]]
    return next(filter(Path.is_file, places), None)


def resolve_meshes(urdf: Urdf, packages: Mapping[str, Path]) -> list[LostMesh]:
    """Make mesh paths absolute, remove each shape whose mesh is lost, and return those meshes."""
    lost = []
    for name, link in urdf.links.items():
        for shape in [*link.findall("collision"), *link.findall("visual")]:
            if (mesh := shape.find("geometry/mesh")) is None:
                continue
            filename = mesh.get("filename", "")
            found = find_mesh(urdf, filename, packages)
            if found and found.suffix.lower() in (".obj", ".stl", ".dae"):
                mesh.set("filename", str(found.resolve()))
            else:
                link.remove(shape)
                lost.append(LostMesh(name, filename, shape.tag == "collision", bool(found)))
    return lost


def check_lost_meshes(
    urdf: Urdf, lost: Collection[LostMesh], feet: Collection[str], driven: Collection[str]
) -> None:
    """Refuse a robot that has lost a collision mesh of a foot, a leg or its trunk.

    The trunk is every other link that carries a leg or is heavy. What remains is an accessory,
    such as a sensor, unless the trunk has no shape of its own: then it may be the trunk's shell.
    """
    to_feet = {joint for foot in feet for joint in urdf.chain(foot)}
    leg_joints = to_feet.intersection(driven)
    legs = {link for link in urdf.links if leg_joints.intersection(urdf.chain(link))}
    heavy = _MAX_ACCESSORY_MASS * sum(map(urdf.mass, urdf.links))
    carriers = {urdf.end(joint, "parent") for joint in to_feet}
    trunk = {link for link in urdf.links if link in carriers or urdf.mass(link) > heavy} - legs
    essential = {*feet, *legs, *trunk} if any(map(urdf.has_collision, trunk)) else urdf.links
    for mesh in lost:
        if mesh.collides and mesh.link in essential:
            raise InputError(f"{urdf.path}: link {mesh.link!r}: {_problem(mesh)}")


def _problem(mesh: LostMesh) -> str:
    if mesh.exists:
        return f"PyBullet cannot read the collision mesh {mesh.filename}; convert it to OBJ or STL"
    problem = f"the collision mesh {mesh.filename} was not found"
    if not mesh.filename.startswith("package://"):
        return f"{problem} (the path is relative to the URDF)"
    package = mesh.filename.split("/")[2]
    return (
        f'{problem}; set packages.{package} = "FOLDER" in body.toml, '
        f"or give `bench urdf init` --package {package}=FOLDER"
    )
