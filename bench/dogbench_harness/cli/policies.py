"""The commands that use a trained policy."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from dogbench_harness.cli.app import app


@app.command(name="eval")
def evaluate(
    policy: str,
    /,
    *,
    task: str | None = None,
    reward: str | None = None,
    boxes: int | None = None,
    arena_size: float | None = None,
    episodes: int = 100,
    seed: int = 0,
    dog: str | None = None,
    obs: str | None = None,
    actions: str | None = None,
    hold: int | None = None,
    engine: Literal["pybullet", "mujoco"] | None = None,
    randomize: bool | None = None,
    body: Path | None = None,
    gait: Path | None = None,
    algo: str | None = None,
    as_json: Annotated[bool, Parameter(name="--json")] = False,
) -> None:
    """Score a policy on fresh episodes.

    Parameters
    ----------
    policy
        A seed's folder, FOLDER@100k, an .onnx file, a shipped policy's name, or `scripted`.
    task
        reach, collect, fetch, obstacles, hoop, maze or module:Class. Default: the one it was
        trained on, as for the next three. Your own code is imported only if you name it here.
    reward
        head-first, dense, sparse or module:function.
    boxes
        How many boxes.
    arena_size
        The arena's side, in metres.
    episodes
        How many episodes.
    seed
        Chooses the episodes.
    dog
        puppo-planner puts a DogBot policy on the physical body. An .onnx file from elsewhere
        needs its dog named.
    obs
        What such a file observes. Default: egocentric.
    actions
        Its kind of actions. Default: the dog's usual ones.
    hold
        For how many steps each is held. Default: 1.
    engine
        The physics of puppo and puppo-planner. mujoco needs `pip install mujoco`.
    randomize
        Vary friction, masses, motor strength and pushes. Default: off, however it trained.
    body
        Where the policy's body.toml is, if it has moved; or the body that --gait is for.
    gait
        Another gait for a planner to drive.
    algo
        The import path of its algorithm, if that defines a network class of its own.
    as_json
        Print JSON.
    """
    from dogbench_harness import api

    options: dict[str, Any] = {"task": task, "boxes": boxes, "arena_size": arena_size}
    options |= {"reward": reward, "dog": dog, "body": body, "gait": gait}
    options |= {"obs": obs, "actions": actions, "hold": hold}
    options |= {"engine": engine, "randomize": randomize}
    scores = api.evaluate(policy, episodes=episodes, seed=seed, algo=algo, **options)
    if as_json:
        print(json.dumps(scores))
        return
    for name, value in scores.items():
        if value is not None:
            print(f"{name:<16}{round(value, 3) if isinstance(value, float) else value}")


@app.command
def play(
    *policies: str,
    task: str | None = None,
    video: Path | None = None,
    motion: Path | None = None,
    rounds: int = 1,
    distance: float = 12.0,
    view: Literal["chase", "side", "high"] = "chase",
    seed: int = 0,
    dog: str | None = None,
    obs: str | None = None,
    actions: str | None = None,
    hold: int | None = None,
    engine: Literal["pybullet", "mujoco"] | None = None,
    randomize: bool | None = None,
    body: Path | None = None,
    gait: Path | None = None,
    algo: str | None = None,
    force: bool = False,
) -> None:
    """Play fetch in a window, or record it with no display.

    Parameters
    ----------
    policies
        As for `bench eval`. Several play side by side.
    task
        As for `bench eval`. Default: fetch, or the first policy's own if that is a course.
    video
        Record to this .mp4 or .gif file instead of opening a window.
    motion
        Likewise, record one policy's motion to this .glb (animated glTF) or .csv file.
    rounds
        How many throws or episodes a video has.
    distance
        Of a throw, in metres.
    view
        Where the spectator's camera is.
    seed
        Chooses a video's throws.
    dog
        As for `bench eval`.
    obs
        As for `bench eval`.
    actions
        As for `bench eval`.
    hold
        As for `bench eval`.
    engine
        As for `bench eval`.
    randomize
        As for `bench eval`.
    body
        As for `bench eval`.
    gait
        As for `bench eval`.
    algo
        As for `bench eval`.
    force
        Replace files that exist.
    """
    from dogbench_harness import api

    api.play(
        *policies,
        task=task,
        video=video,
        motion=motion,
        rounds=rounds,
        distance=distance,
        view=view,
        seed=seed,
        algo=algo,
        force=force,
        dog=dog,
        obs=obs,
        actions=actions,
        hold=hold,
        engine=engine,
        randomize=randomize,
        body=body,
        gait=gait,
    )


@app.command
def export(
    policy: str,
    /,
    *,
    onnx: Path,
    gait_onnx: Path | None = None,
    body: Path | None = None,
    algo: str | None = None,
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
    body
        As for `bench eval`.
    algo
        As for `bench eval`.
    force
        Replace files that exist.
    """
    from dogbench_harness import api

    api.export(policy, onnx, gait_onnx=gait_onnx, body=body, algo=algo, force=force)
