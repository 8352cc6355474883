"""The commands that deal with a robot's files."""

import shlex
from pathlib import Path

from dogbench_harness.cli.app import urdf


@urdf.command(name="export")
def export_corgi(folder: Path, /) -> None:
    """Write the corgi as a folder that stands alone: URDF, MJCF, a gait and a script that walks.

    Parameters
    ----------
    folder
        Where to write.
    """
    import dogbench_urdf

    files = dogbench_urdf.export(folder.expanduser())
    print(f"Wrote {', '.join(file.name for file in files)} to {folder}")


@urdf.command(name="init")
def draft_body(
    robot: Path,
    /,
    *,
    out: Path = Path("body.toml"),
    foot: list[str] | None = None,
    package: list[str] | None = None,
    arg: list[str] | None = None,
) -> None:
    """Draft a body.toml for a quadruped's URDF, and see whether it stands.

    Parameters
    ----------
    robot
        The URDF, or a xacro file, whose expressions are then evaluated.
    out
        The file to write, which must be new. A picture of the robot goes beside it.
    foot
        A foot's link, if the guess is wrong. Give all four.
    package
        NAME=FOLDER, for `package://NAME` meshes that are not found near the URDF.
    arg
        NAME=VALUE, for a xacro file's `$(arg NAME)`. It may be repeated.
    """
    from dogbench.settings import InputError
    from dogbench_harness.drafts import write_draft

    folders = _pairs(package or [], "--package is written NAME=FOLDER")
    packages = {name: Path(folder).expanduser() for name, folder in folders.items()}
    arguments = _pairs(arg or [], "--arg is written NAME=VALUE", allow_empty=True)
    robot, out = robot.expanduser(), out.expanduser()
    drafted, files = write_draft(robot, out, foot or (), packages, arguments)
    print(*drafted.notes, f"Wrote {', '.join(map(str, files))}.", sep="\n")
    if not drafted.passed:
        raise InputError(drafted.verdict)
    print(drafted.verdict)
    print(f"Next: bench run --agent puppo --agent {shlex.quote(f'puppo:body={out}')}")


def _pairs(items: list[str], usage: str, allow_empty: bool = False) -> dict[str, str]:
    """Parse NAME=VALUE options. ROS's NAME:=VALUE is taken too."""
    from dogbench.settings import InputError

    pairs = {}
    for item in items:
        name, equals, value = item.partition("=")
        if not (name and equals and (value or allow_empty)):
            raise InputError(f"{usage}, not {item!r}")
        pairs[name.removesuffix(":")] = value
    return pairs
