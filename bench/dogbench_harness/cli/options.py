"""Groups of options that several commands share. A docstring here is the text of `--help`."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

Steps = Annotated[str | None, Parameter(allow_leading_hyphen=True)]
Table = Annotated[dict[str, str] | None, Parameter(allow_leading_hyphen=True)]


def given(*groups: Any) -> dict[str, Any]:
    """The options of these groups that the user gave, as keywords for the API."""
    values = (item for group in groups if group for item in asdict(group).items())
    return {key: value for key, value in values if value is not None}


@Parameter(name="*")
@dataclass(kw_only=True)
class Agents:
    """
    Parameters
    ----------
    agents
        dogbot, puppo or puppo-planner, with any settings: `dogbot:obs=world,reward=sparse`.
        Repeat for each agent.
    config
        A TOML study file. Options given here replace its top-level keys.
    jobs
        How many jobs run at once. Default: one for each core, up to 8, as memory allows.
    threshold
        The held-out success at which a seed has converged. Default: 0.9.
    """

    agents: Annotated[list[str] | None, Parameter(name="--agent")] = None
    config: Path | None = None
    jobs: int | None = None
    threshold: str | None = None


@Parameter(name="*")
@dataclass(kw_only=True)
class Wandb:
    """
    Parameters
    ----------
    wandb_project
        Default: WANDB_PROJECT, or dogbench.
    wandb_entity
        Default: WANDB_ENTITY, or the account's own.
    """

    wandb_project: str | None = None
    wandb_entity: str | None = None


@Parameter(name="*")
@dataclass(kw_only=True)
class Training(Wandb, Agents):
    """
    Parameters
    ----------
    sweep
        KEY=a,b,c runs each agent with each of those values. Repeat for a grid of several keys.
    seeds
        How many seeds. Default: 10.
    seed
        The first seed. Default: 0.
    steps
        Each job's budget, in steps of 1/30 s: 300000, 300k, 1.5M or 1e6. Default: until it is
        well past converging, from 50k to 3M. A larger budget continues a run.
    out
        The folder to write. Default: under runs/, named after the agents or the study file.
    eval_episodes
        Held-out episodes in each evaluation. Default: 24, or fewer once it cannot pass.
    test_episodes
        Fresh episodes for each finished policy. Default: 40.
    keep_policies
        Store the policy of every evaluation, which SEED_FOLDER@100k then names. That of the best
        one is always stored, as SEED_FOLDER@best.
    dry_run
        Check everything, print each agent's settings and where they come from, and write nothing.
    wandb
        Upload to Weights & Biases; offline if there are no credentials.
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

    sweep: list[str] | None = None
    seeds: int | None = None
    seed: int | None = None
    steps: Steps = None
    out: Path | None = None
    eval_episodes: int | None = None
    test_episodes: int | None = None
    keep_policies: bool | None = None
    dry_run: bool = False
    wandb: bool = False
    slurm: bool = False
    slurm_partition: str | None = None
    slurm_qos: str | None = None
    slurm_minutes: int | None = None
    slurm_gpus: int | None = None


@Parameter(name="*")
@dataclass(kw_only=True)
class PolicyOrigin:
    """
    Parameters
    ----------
    body
        Where the policy's body.toml is, if it has moved; or the body that --gait is for.
    algo
        The import path of its algorithm, if that defines a network class of its own.
    """

    body: Path | None = None
    algo: str | None = None


@Parameter(name="*")
@dataclass(kw_only=True)
class PolicyWorld(PolicyOrigin):
    """
    Parameters
    ----------
    task
        reach, collect, fetch, obstacles, hoop, maze, whistle, routine or module:Class. Your own
        code is imported only if you name it here.
    task_kwargs
        A setting of the task, such as `--task-kwargs.difficulty 1`. Repeat for more.
    trick
        In a routine, NAME=POLICY carries out the command fetch, hoop or come. Repeat for more.
    seed
        Chooses the episodes or the throws. Default: 0.
    dog
        puppo-planner puts a DogBot policy on the physical body. An .onnx file from elsewhere
        needs its dog named.
    obs
        What such a file observes, or `scripted` is given. Default: egocentric.
    actions
        Their kind of actions. Default: the dog's usual ones.
    hold
        For how many steps each of their actions is repeated. Default: 1.
    engine
        The physics of puppo and puppo-planner. mujoco needs `pip install mujoco`.
    randomize
        Vary friction, masses, motor strength and pushes. Default: off, however it trained.
    gait
        Another gait for a planner to drive.
    """

    task: str | None = None
    task_kwargs: Table = None
    trick: list[str] | None = None
    seed: int | None = None
    dog: str | None = None
    obs: str | None = None
    actions: str | None = None
    hold: int | None = None
    engine: Literal["pybullet", "mujoco"] | None = None
    randomize: bool | None = None
    gait: Path | None = None


@Parameter(name="*")
@dataclass(kw_only=True)
class ScoredWorld(PolicyWorld):
    """
    Parameters
    ----------
    reward
        head-first, dense, sparse, smooth or module:function.
    reward_weights
        The weight of one of its terms, such as `--reward-weights.tilt -0.1`. Repeat for more.
    boxes
        How many boxes.
    arena_size
        The arena's side, in metres.
    """

    reward: str | None = None
    reward_weights: Table = None
    boxes: int | None = None
    arena_size: float | None = None
