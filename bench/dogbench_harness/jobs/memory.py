"""How much memory jobs need, and how many fit."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from dogbench.sensors.camera import AGENT_CAMERA
from dogbench.settings import InputError
from dogbench_baselines.evaluation.episodes import batch_size
from dogbench_harness.studies.agents import Agent
from dogbench_harness.studies.study import EvaluationSettings

GB = 2**30
_PROCESS, _SIMULATOR = 0.45 * GB, 36 * 2**20
_PICTURE = 2 * 3 * AGENT_CAMERA.width * AGENT_CAMERA.height
"""A rollout's pictures are copied once, to be shuffled, and a replay buffer keeps each twice."""
_TRANSITION = 500


def needed(agent: Agent, evaluation: EvaluationSettings) -> float:
    """Roughly the peak of one job, in bytes."""
    options, recipe = agent.options, agent.recipe
    dogs = recipe.envs + batch_size(options, evaluation.eval_episodes)
    simulators = dogs * options.kind.simulated
    pictures = recipe.envs * recipe.rollout * (options.obs == "camera")
    replay = min(recipe.buffer, agent.steps / recipe.hold) * agent.off_policy
    replay *= _PICTURE if options.obs == "camera" else _TRANSITION
    weights = 16 * 4 * recipe.hidden**2  # two networks, with gradients, Adam's moments and copies
    return _PROCESS + simulators * _SIMULATOR + pictures * _PICTURE + replay + weights


def limit() -> int:
    """The machine's memory, or that of the container or allocation that this process is in."""
    limits = [psutil.virtual_memory().total]
    with suppress(OSError):
        group = Path(Path("/proc/self/cgroup").read_text().split("::")[-1].strip().lstrip("/"))
        for folder in (group, *group.parents):
            with suppress(OSError, ValueError):  # no such file, or "max"
                limits.append(int(Path("/sys/fs/cgroup", folder, "memory.max").read_text()))
    return int(min(limits))


def check_fits(
    agents: Sequence[Agent], evaluation: EvaluationSettings, most: float, whose: str
) -> None:
    for agent in agents:
        if (need := needed(agent, evaluation)) > most:
            raise InputError(
                f"a job of {agent.label} needs about {need / GB:.1f} GB, and {whose} "
                f"{most / GB:.1f} GB; lower its envs, rollout or buffer"
            )


def jobs_at_once(
    agents: Sequence[Agent], evaluation: EvaluationSettings, asked: int | None, cores: int
) -> int:
    """`agents` has one entry for each job. The default fits what is free, and `asked` must fit."""
    check_fits(agents, evaluation, limit(), "this machine has")
    needs = sorted((needed(agent, evaluation) for agent in agents), reverse=True)
    if asked is None:
        free = min(psutil.virtual_memory().available, limit())
        return max((n for n in range(1, cores + 1) if sum(needs[:n]) <= free), default=1)
    if sum(needs[:asked]) > limit():
        raise InputError(
            f"{asked} jobs at once need about {sum(needs[:asked]) / GB:.1f} GB, "
            f"and this machine has {limit() / GB:.1f} GB; lower --jobs"
        )
    return asked
