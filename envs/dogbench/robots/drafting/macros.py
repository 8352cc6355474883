"""Expand xacro macros. That runs the file's expressions, so only `bench urdf init` may do it."""

import os
from collections.abc import Mapping
from pathlib import Path
from unittest.mock import patch
from xml.etree import ElementTree

from dogbench.robots.urdf import Urdf
from dogbench.settings import InputError


def expand(path: Path, packages: Mapping[str, Path], folder: Path) -> str:
    """Return the text of a plain URDF, with its mesh paths relative to `folder`."""
    try:
        import xacro
        import xacro.substitution_args
    except ImportError:
        raise InputError(f"{path} holds xacro macros; run `pip install xacro`") from None
    path = path.resolve()

    def find(package: str) -> str:
        """Answer `$(find package)`, in place of ROS's index of installed packages."""
        beside = (p / package for p in path.parents if (p / package).is_dir())
        if not (found := packages.get(package) or next(beside, None)):
            raise InputError(f"package {package} was not found; give --package {package}=FOLDER")
        return str(found.resolve())

    try:
        with patch.object(xacro.substitution_args, "_eval_find", find):
            text = xacro.process_file(str(path)).toxml()
    except Exception as error:  # an expression can raise anything
        raise InputError(f"xacro cannot expand {path}: {' '.join(str(error).split())}") from None
    urdf = Urdf(path, text.encode())
    urdf.resolve_meshes(packages)
    for mesh in urdf.robot.iterfind("link/*/geometry/mesh"):
        mesh.set("filename", relative(Path(mesh.attrib["filename"]), folder))
    ElementTree.indent(urdf.robot)
    return urdf.text() + "\n"


def relative(path: Path, folder: Path) -> str:
    if path.drive != folder.resolve().drive:  # on Windows, no relative path leads there
        return path.as_posix()
    return Path(os.path.relpath(path, folder.resolve())).as_posix()
