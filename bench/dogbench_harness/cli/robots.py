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
    """
    from dogbench.settings import InputError
    from dogbench_harness.drafts import write_draft

    pairs = [item.partition("=") for item in package or ()]
    if not all(name and folder for name, _, folder in pairs):
        raise InputError("--package is written NAME=FOLDER")
    packages = {name: Path(folder).expanduser() for name, _, folder in pairs}
    drafted, files = write_draft(robot.expanduser(), out.expanduser(), foot or (), packages)
    print(*drafted.notes, f"Wrote {', '.join(map(str, files))}.", sep="\n")
    if not drafted.passed:
        raise InputError(drafted.verdict)
    print(drafted.verdict)
    print(f"Next: bench run --agent puppo --agent {shlex.quote(f'puppo:body={out}')}")
