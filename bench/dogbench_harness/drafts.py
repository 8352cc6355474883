"""Write the files of `bench urdf init`: a `body.toml`, a picture, and any expanded xacro."""

import io
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from PIL import Image

from dogbench.arena import Arena
from dogbench.rendering.spectator import SPECTATOR_CAMERA, SpectatorCamera
from dogbench.robots.drafting import macros
from dogbench.robots.drafting.draft import Draft, draft
from dogbench.robots.urdf import Urdf, XacroError
from dogbench.sensors.camera import Scene
from dogbench.settings import InputError
from dogbench.storage import write_atomically
from dogbench_harness.store.folders import make_folder

_CAMERA = replace(
    SPECTATOR_CAMERA, width=640, height=480, behind=1.0, above=0.45, tilt=15, orbit=125
)


def write_draft(
    robot: Path,
    out: Path,
    feet: Sequence[str],
    packages: Mapping[str, Path],
    arguments: Mapping[str, str],
) -> tuple[Draft, list[Path]]:
    """Write a draft, whether or not the robot stands, and return it with the files written."""
    png, expanded = (out.with_name(out.stem + suffix) for suffix in (".png", ".urdf"))
    is_xacro = _is_xacro(robot)
    files = [out, png, expanded] if is_xacro else [out, png]
    if arguments and not is_xacro:
        raise InputError(f"--arg is for a xacro file, and {robot} is a plain URDF")
    if len(set(files)) < len(files):
        raise InputError(f"--out is the body's TOML file, not {out}")
    for file in files:
        if file.exists():
            raise InputError(f"{file} exists; move it away, or choose another --out")
    make_folder(out.parent)
    if is_xacro:
        write_atomically(expanded, macros.expand(robot, packages, arguments, out.parent))
        try:
            drafted = draft(expanded, feet)
        except InputError as error:
            expanded.unlink()  # or it would be in the way of the next try
            raise InputError(str(error).replace(str(expanded.resolve()), str(robot))) from None
    else:
        drafted = draft(robot, feet, packages)
    write_atomically(out, drafted.toml(out.parent))
    with closing(SpectatorCamera(drafted.model, Arena(1000), _CAMERA)) as camera:
        picture = camera.render(Scene(drafted.pose, 0, ()))
    Image.fromarray(picture).save(content := io.BytesIO(), "PNG")
    write_atomically(png, content.getvalue())
    return drafted, files


def _is_xacro(robot: Path) -> bool:
    """The suffix counts too, since a file may use `$(find ...)` and have no xacro element."""
    if robot.suffix == ".xacro":
        return True
    try:
        Urdf(robot)
    except XacroError:
        return True
    return False
