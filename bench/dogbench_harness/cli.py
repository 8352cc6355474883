"""The `bench` command. Commands import what they need, so that `--help` is instant."""

import json
import os
import shlex
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import App, Parameter

from dogbench_harness.environ import ONE_THREAD

app = App(
    name="bench",
    help="How much faster does a character learn a task when it only plans?",
    default_parameter=Parameter(negative=()),
    result_action="return_none",
    suppress_keyboard_interrupt=False,
)
urdf = App(name="urdf", help="Take the corgi to other projects, or bring another quadruped here.")
app.command(urdf)
Steps = Annotated[str | None, Parameter(allow_leading_hyphen=True)]


@app.command
def run(
    *,
    agent: list[str] | None = None,
    seeds: int | None = None,
    seed: int | None = None,
    steps: Steps = None,
    jobs: int | None = None,
    out: Path | None = None,
    config: Path | None = None,
    eval_episodes: int | None = None,
    test_episodes: int | None = None,
    threshold: str | None = None,
    reference: bool = False,
    wandb: bool = False,
    wandb_project: str | None = None,
    wandb_entity: str | None = None,
    slurm: bool = False,
    slurm_partition: str | None = None,
    slurm_qos: str | None = None,
    slurm_minutes: int | None = None,
    slurm_gpus: int | None = None,
) -> None:
    """Train agents and compare how fast they converge. Repeating a command resumes it.

    Parameters
    ----------
    agent
        dogbot, puppo or puppo-planner, with any settings: `dogbot:obs=world,reward=sparse`.
        Repeat for each agent.
    seeds
        How many seeds. Default: 5.
    seed
        The first seed. Default: 0.
    steps
        Each job's budget, in steps of 1/30 s: 300000, 300k, 1.5M or 1e6. Default: until it has
        converged and levelled off, up to 3M. A larger budget continues a run.
    jobs
        How many jobs run at once. Default: one for each core, up to 8, as memory allows.
    out
        The run folder. Default: under runs/, named after the agents or the study file.
    config
        A TOML study file. Options given here replace its top-level keys.
    eval_episodes
        Held-out episodes behind each point of a curve. Default: 40, or fewer once it has failed.
    test_episodes
        Fresh episodes for each finished policy. Default: 100.
    threshold
        The held-out success at which a seed has converged. Default: 0.9.
    reference
        Draw the project's reference curves behind yours.
    wandb
        Mirror the study to Weights & Biases; offline if there are no credentials.
    wandb_project
        Default: WANDB_PROJECT, or dogbench.
    wandb_entity
        Default: WANDB_ENTITY, or the account's own.
    slurm
        Submit the jobs as a Slurm array, and wait for them.
    slurm_partition
        Default: the cluster's.
    slurm_qos
        The quality of service. Default: the cluster's.
    slurm_minutes
        The time limit, at which a job saves itself and is requeued. Default: 60.
    slurm_gpus
        GPUs for each job. Default: 0.
    """
    from dogbench_harness import api

    cluster = {
        "partition": slurm_partition,
        "qos": slurm_qos,
        "minutes": slurm_minutes,
        "gpus": slurm_gpus,
    }
    cluster = {key: value for key, value in cluster.items() if value is not None}
    if cluster and not slurm:
        raise api.InputError(f"--slurm-{next(iter(cluster))} needs --slurm")
    api.run(
        agent or (),
        config=config,
        out=out,
        jobs=jobs,
        slurm=cluster if slurm else False,
        reference=reference,
        wandb=wandb,
        wandb_project=wandb_project,
        wandb_entity=wandb_entity,
        seeds=seeds,
        seed=seed,
        steps=steps,
        eval_episodes=eval_episodes,
        test_episodes=test_episodes,
        threshold=threshold,
    )


@app.command
def tune(
    *,
    out: Path,
    agent: list[str] | None = None,
    trials: int | None = None,
    finalists: int | None = None,
    seeds: int | None = None,
    seed: int | None = None,
    steps: Steps = None,
    jobs: int | None = None,
    config: Path | None = None,
    eval_episodes: int | None = None,
    threshold: str | None = None,
) -> None:
    """Search for each agent's best recipe, with equal effort. Repeating a command resumes it.

    Parameters
    ----------
    out
        The folder for the trials, and for best.toml, a study file of the winners.
    agent
        As for `bench run`. A recipe key that the spec sets is not searched.
    trials
        For each agent. Default: 30.
    finalists
        How many of the best trials are run again before the choice. Default: 3.
    seeds
        How many new seeds each finalist gets. Default: 3.
    seed
        The first trial's seed. Default: 1000000, far from those that results are reported on.
    steps
        The most that a trial trains for. Default: 320k.
    jobs
        As for `bench run`.
    config
        A TOML study file that lists the agents.
    eval_episodes
        Held-out episodes behind each point of a curve. Default: up to 16.
    threshold
        As for `bench run`.
    """
    from dogbench_harness import api

    api.tune(
        agent or (),
        out=out,
        config=config,
        jobs=jobs,
        trials=trials,
        finalists=finalists,
        seeds=seeds,
        seed=seed,
        steps=steps,
        eval_episodes=eval_episodes,
        threshold=threshold,
    )


@app.command
def report(
    *folders: Path, out: Path | None = None, reference: bool = False, threshold: str | None = None
) -> None:
    """Rebuild a run folder's report, or compare several folders.

    Parameters
    ----------
    folders
        Run folders.
    out
        Where to write. Default: the folder itself; for several, a new one beside the first.
    reference
        Draw the project's reference curves behind yours.
    threshold
        The held-out success at which a seed has converged. Default: the study's own.
    """
    from dogbench_harness import api

    api.report(*folders, out=out, reference=reference, threshold=threshold)


@app.command(name="eval")
def evaluate(
    policy: str,
    /,
    *,
    task: str | None = None,
    boxes: int | None = None,
    arena_size: float | None = None,
    episodes: int = 100,
    seed: int = 0,
    dog: str | None = None,
    body: Path | None = None,
    gait: Path | None = None,
    algo: str | None = None,
    as_json: Annotated[bool, Parameter(name="--json")] = False,
) -> None:
    """Score a policy on fresh episodes.

    Parameters
    ----------
    policy
        A seed's folder, a shipped policy's name (or `shipped:NAME`), or `scripted`.
    task
        reach, collect or fetch. Default: the one it was trained on, as for boxes and arena size.
    boxes
        How many boxes.
    arena_size
        The arena's side, in metres.
    episodes
        How many episodes.
    seed
        Chooses the episodes.
    dog
        puppo-planner puts a DogBot policy on the physical body.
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
    options |= {"dog": dog, "body": body, "gait": gait}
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
    video: Path | None = None,
    rounds: int = 1,
    distance: float = 12.0,
    view: Literal["chase", "side", "high"] = "chase",
    seed: int = 0,
    dog: str | None = None,
    body: Path | None = None,
    gait: Path | None = None,
    algo: str | None = None,
    force: bool = False,
) -> None:
    """Play fetch in a window, or record it with no display.

    Parameters
    ----------
    policies
        Seeds' folders, shipped policies' names, or `scripted`. Several play side by side.
    video
        Record to this .mp4 or .gif file instead of opening a window.
    rounds
        How many throws a video has.
    distance
        Of a throw, in metres.
    view
        Where the spectator's camera is.
    seed
        Chooses a video's throws.
    dog
        As for `bench eval`.
    body
        As for `bench eval`.
    gait
        As for `bench eval`.
    algo
        As for `bench eval`.
    force
        Replace the video if it exists.
    """
    from dogbench_harness import api

    api.play(
        *policies,
        video=video,
        rounds=rounds,
        distance=distance,
        view=view,
        seed=seed,
        algo=algo,
        force=force,
        dog=dog,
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


@app.command(name="gait")
def train_gait(
    *,
    body: Path | None = None,
    out: Path = Path("runs/gait"),
    steps: Steps = None,
    seed: int | None = None,
    top_speed: float | None = None,
) -> None:
    """Train the gait that puppo-planner plans on. Repeating a command resumes it.

    Parameters
    ----------
    body
        A body.toml. Default: the corgi's.
    out
        The folder to write.
    steps
        The budget. Default: 2M.
    seed
        Default: 0.
    top_speed
        The m/s that full forward input asks for. Default: 1.5.
    """
    from dogbench_harness import api

    api.gait(out, body=body, steps=steps, seed=seed, top_speed=top_speed)


@app.command
def publish(
    folder: Path, /, *, wandb_project: str | None = None, wandb_entity: str | None = None
) -> None:
    """Upload a finished study to Weights & Biases. Safe to repeat.

    Parameters
    ----------
    folder
        A run folder.
    wandb_project
        Default: WANDB_PROJECT, or dogbench.
    wandb_entity
        Default: WANDB_ENTITY, or the account's own.
    """
    from dogbench_harness import api

    api.publish(folder, wandb_project=wandb_project, wandb_entity=wandb_entity)


@app.command
def paper(
    *,
    exp: Annotated[list[int] | None, Parameter(consume_multiple=True)] = None,
    recipe: Literal["default", "paper"] = "default",
    seeds: int | None = None,
    seed: int | None = None,
    steps: Steps = None,
    jobs: int | None = None,
    out: Path | None = None,
) -> None:
    """Reproduce the paper's Tables 1 and 2 and Figure 6. Repeating a command resumes it.

    Parameters
    ----------
    exp
        Experiment numbers, 1 to 11. Default: all.
    recipe
        `default` is tuned for a laptop; `paper` is Table 4 and Appendix B.
    seeds
        How many seeds. Default: 3 for vector observations and 1 for the camera.
    seed
        The first seed. Default: 0.
    steps
        Each training's budget. Default: 3M, or 10M with the paper's recipe.
    jobs
        How many jobs run at once. Default: one for each core, up to 8, as memory allows.
    out
        Default: runs/paper-RECIPE.
    """
    from dogbench_harness import api

    api.paper(exp or (), recipe=recipe, out=out, jobs=jobs, seeds=seeds, seed=seed, steps=steps)


@urdf.command(name="export")
def export_corgi(folder: Path, /) -> None:
    """Write the corgi as a folder that stands alone: URDF, MJCF, body.toml, README and licence.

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
        The URDF.
    out
        The file to write, which must be new.
    foot
        A foot's link, if the guess is wrong. Give all four.
    package
        NAME=FOLDER, for `package://NAME` meshes that are not found near the URDF.
    """
    from dogbench.bodies.draft import draft
    from dogbench.settings import InputError
    from dogbench.storage import write_atomically

    out = out.expanduser()
    if out.exists():
        raise InputError(f"{out} exists; move it away, or choose another --out")
    pairs = [item.partition("=") for item in package or ()]
    if not all(name and folder for name, _, folder in pairs):
        raise InputError("--package is written NAME=FOLDER")
    packages = {name: Path(folder).expanduser() for name, _, folder in pairs}
    drafted = draft(robot.expanduser(), foot or (), packages)
    out.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(out, drafted.toml(out.parent))
    print(*drafted.notes, f"Wrote {out}.", sep="\n")
    if drafted.stood:
        print(f"Next: bench run --agent puppo --agent {shlex.quote(f'puppo:body={out}')}")


@app.command
def speed(*, baseline: bool = False) -> None:
    """Measure speed against a peer and against PyBullet's limit. Leave the machine idle.

    Parameters
    ----------
    baseline
        Also race Stable-Baselines3's default PPO to 90% success, which adds about eight minutes.
    """
    from dogbench_harness.speed import measure

    measure(baseline)


def main() -> None:
    os.environ.update(ONE_THREAD)
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]  # not every log is UTF-8
    try:
        app()
    except KeyboardInterrupt:
        print("Interrupted. Repeating a command that trains resumes it.", file=sys.stderr)
        sys.exit(130)
    except Exception as error:
        from dogbench.settings import InputError
        from dogbench_harness.children import describe
        from dogbench_harness.runner import JobsFailedError

        if not isinstance(error, InputError | JobsFailedError | OSError):
            raise
        sys.exit(f"bench: {describe(error)}")
