"""The commands that use a trained policy."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from dogbench_harness.cli.app import app
from dogbench_harness.cli.options import PolicyOrigin, PolicyWorld, ScoredWorld, given


def _with_tables_read(options: dict[str, Any]) -> dict[str, Any]:
    """The options, with each entry of a table read as it is in a spec."""
    from dogbench.settings import InputError, flattened
    from dogbench_harness.studies.specs import gather_tables

    tricks: dict[str, str] = {}
    for written in options.pop("trick", ()):
        command, _, policy = map(str.strip, written.partition("="))
        if not policy:
            raise InputError(f"a trick is written NAME=POLICY, not {written!r}")
        if command in tricks:
            raise InputError(f"--trick {command} is given twice")
        tricks[command] = policy
    return gather_tables(flattened(options)) | ({"tricks": tricks} if tricks else {})


@app.command(name="eval")
def evaluate(
    policy: str,
    /,
    *,
    episodes: int = 100,
    world: ScoredWorld | None = None,
    as_json: Annotated[bool, Parameter(name="--json")] = False,
) -> None:
    """Score a policy on fresh episodes, by default of the task and reward that it trained on.

    Parameters
    ----------
    policy
        A seed's folder, which @best or @100k may follow, an .onnx file, a shipped policy's name, or
        `scripted`.
    episodes
        How many episodes.
    as_json
        Print JSON.
    """
    from dogbench_harness import api

    scores = api.evaluate(policy, episodes=episodes, **_with_tables_read(given(world)))
    if as_json:
        print(json.dumps(scores))
        return
    for name, value in scores.items():
        if value is not None:
            if isinstance(value, dict):
                value = ", ".join(f"{key}={entry}" for key, entry in value.items())
            print(f"{name:<18}{round(value, 3) if isinstance(value, float) else value}")


@app.command
def dataset(
    policy: str,
    /,
    *,
    out: Path,
    episodes: int = 100,
    noise: float = 0.0,
    world: ScoredWorld | None = None,
) -> None:
    """Write a policy's episodes as a Minari dataset, for offline RL and imitation.

    Parameters
    ----------
    policy
        As for `bench eval`.
    out
        A new folder. Minari expects a name that ends in a version, such as expert-v0.
    episodes
        How many episodes.
    noise
        The standard deviation of noise on each action, from 0 to 1. For discrete actions, it is
        the chance that each choice is a random one.
    """
    from dogbench_harness import api

    api.dataset(policy, out=out, episodes=episodes, noise=noise, **_with_tables_read(given(world)))


@app.command
def play(
    *policies: str,
    video: Path | None = None,
    motion: Path | None = None,
    rounds: int = 1,
    distance: float | None = None,
    view: Literal["chase", "side", "high"] = "chase",
    size: str | None = None,
    no_overlay: bool = False,
    force: bool = False,
    world: PolicyWorld | None = None,
) -> None:
    """Watch policies in a window, or record them. They play fetch, or the task that they are for.

    Parameters
    ----------
    policies
        As for `bench eval`. Several play side by side.
    video
        Record to this .mp4, .gif or .webp file instead of opening a window.
    motion
        Record one policy's motion to this .glb (animated glTF) or .csv file.
    rounds
        How many throws or episodes a recording has.
    distance
        The length of a throw in fetch, in metres. Default: 12.
    view
        Where the spectator's camera is.
    size
        The whole picture's width and height in pixels, like 1280x720.
    no_overlay
        Leave out the captions and the dog's own view.
    force
        Replace files that exist.
    """
    from dogbench_harness import api

    options = _with_tables_read(given(world))
    options |= {"rounds": rounds, "distance": distance, "view": view}
    options |= {"size": size, "overlay": not no_overlay}
    api.play(*policies, video=video, motion=motion, force=force, **options)


@app.command
def export(
    policy: str,
    /,
    *,
    onnx: Path,
    gait_onnx: Path | None = None,
    origin: PolicyOrigin | None = None,
    force: bool = False,
) -> None:
    """Write a policy as one ONNX file, with its normalisation and action clipping.

    Parameters
    ----------
    policy
        A seed's folder, or a shipped policy's name.
    onnx
        The file to write.
    gait_onnx
        For a puppo-planner: also write the gait that turns its actions into torques.
    force
        Replace files that exist.
    """
    from dogbench_harness import api

    api.export(policy, onnx, gait_onnx=gait_onnx, force=force, **given(origin))
