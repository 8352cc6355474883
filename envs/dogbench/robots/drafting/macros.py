"""Expand xacro macros. That runs the file's expressions, so only `bench urdf init` may do it."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from unittest.mock import patch
from xml.etree import ElementTree

from dogbench.robots.meshes import find_mesh
from dogbench.robots.urdf import Urdf
from dogbench.settings import InputError, unknown


class _Arguments(dict[str, str]):
    """The values of `$(arg NAME)`. It records which names the file declares or reads."""

    def __init__(self, values: Mapping[str, str]) -> None:
        super().__init__(values)
        self.known: set[str] = set()

    def __contains__(self, name: object) -> bool:
        self.known.add(str(name))
        return super().__contains__(name)

    def __getitem__(self, name: str) -> str:
        if name not in self:
            raise InputError(f"the argument {name} has no default; give --arg {name}=VALUE")
        return super().__getitem__(name)


def expand(
    path: Path, packages: Mapping[str, Path], arguments: Mapping[str, str], folder: Path
) -> str:
    """Return the text of a plain URDF, with its mesh paths relative to `folder`.

    A mesh that is not found keeps its name, so that it is reported as in any other URDF.
    """
    urdf = Urdf(path, _run_xacro(path.resolve(), packages, arguments).encode())
    for mesh in urdf.robot.iterfind("link/*/geometry/mesh"):
        filename = mesh.get("filename", "").replace("file://package://", "package://")
        found = find_mesh(urdf, filename, packages)
        mesh.set("filename", relative(found.resolve(), folder) if found else filename)
    ElementTree.indent(urdf.robot)
    return urdf.text() + "\n"


def _run_xacro(path: Path, packages: Mapping[str, Path], arguments: Mapping[str, str]) -> str:
    try:
        import xacro
        import xacro.substitution_args
    except ImportError:
        raise InputError(f"{path} holds xacro macros; run `pip install xacro`") from None

    def find(package: str) -> str:
        """Answer `$(find package)`. A lost package is an error only once a file in it is needed."""
        beside = (p / package for p in path.parents if (p / package).is_dir())
        found = packages.get(package) or next(beside, None)
        return str(found.resolve()) if found else f"package://{package}"

    mappings = _Arguments(arguments)
    try:
        with patch.object(xacro.substitution_args, "_eval_find", find):
            text: str = xacro.process_file(str(path), mappings=mappings).toxml()
    except Exception as error:  # an expression can raise anything
        raise InputError(f"xacro cannot expand {path}: {_reason(error)}") from None
    for name in arguments:
        if not mappings.known:
            raise InputError(f"--arg {name}: {path} takes no arguments")
        if name not in mappings.known:
            raise unknown("xacro argument", name, sorted(mappings.known))
    return text


def _reason(error: Exception) -> str:
    """Word an error once. xacro wraps errors in its own, which often repeat their cause's text."""
    cause = error
    while wrapped := getattr(cause, "exc", None):
        cause = wrapped
    if isinstance(cause, OSError):
        if lost := re.search(r"package:[/\\]+([^/\\]+)", str(cause.filename)):
            return f"package {lost[1]} was not found; give --package {lost[1]}=FOLDER"
        return f"cannot read {cause.filename}: {cause.strerror}"
    is_repeated = f"{type(cause)}:" in str(error)
    return " ".join(str(cause if is_repeated else error).split())


def relative(path: Path, folder: Path) -> str:
    if path.drive != folder.resolve().drive:  # on Windows, no relative path leads there
        return path.as_posix()
    return Path(os.path.relpath(path, folder.resolve())).as_posix()
