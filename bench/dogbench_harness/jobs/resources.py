"""The memory that jobs need, and how many of them this machine can run at once."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import loky
import psutil

from dogbench.sensors.camera import AGENT_CAMERA
from dogbench.settings import InputError
from dogbench_baselines.evaluation.episodes import batch_size
from dogbench_harness.store.folders import Job

GB = 2**30
_MAX_DEFAULT_JOBS = 8
"""A job takes over a gigabyte, so more than this at once is for the user to ask."""
_PROCESS_BYTES = 0.45 * GB
_SIMULATOR_BYTES = 36 * 2**20
_PICTURE_BYTES = 2 * 3 * AGENT_CAMERA.width * AGENT_CAMERA.height
"""A rollout's pictures are copied once, to be shuffled, and a replay buffer keeps each twice."""
_TRANSITION_BYTES = 640
"""Two of the longest built-in vector observations, with an action, a reward and flags."""
_LIMIT_FILES = {"": "memory.max", "memory": "memory.limit_in_bytes"}
"""The file of a cgroup's memory limit, by its controller: none in version 2, one in version 1."""


def memory_needed(job: Job) -> float:
    """Roughly the job's peak, in bytes. A replay buffer is allocated whole, whatever the budget."""
    agent = job.config.agent
    options, recipe, camera = agent.options, agent.recipe, agent.options.obs == "camera"
    dogs = recipe.envs + batch_size(options, job.config.evaluation.eval_episodes)
    simulators = dogs * options.kind.simulated * _SIMULATOR_BYTES
    pictures = recipe.envs * recipe.rollout * camera * _PICTURE_BYTES
    replay = recipe.buffer * agent.off_policy * (_PICTURE_BYTES if camera else _TRANSITION_BYTES)
    weights = 16 * 4 * recipe.hidden**2  # two networks, with gradients, Adam's moments and copies
    return _PROCESS_BYTES + simulators + pictures + replay + weights


def memory_limit(root: Path = Path("/")) -> int:
    """The machine's memory, or that of the container or allocation that this process is in."""
    limits, groups = [psutil.virtual_memory().total], []
    with suppress(OSError):
        groups = (root / "proc/self/cgroup").read_text().splitlines()
    for _, controllers, name in (line.split(":", 2) for line in groups):
        for controller in _LIMIT_FILES.keys() & controllers.split(","):
            mount, group = root / "sys/fs/cgroup" / controller, Path(name.lstrip("/"))
            for folder in (group, *group.parents):
                with suppress(OSError, ValueError):  # no such file, or "max"
                    limits.append(int((mount / folder / _LIMIT_FILES[controller]).read_text()))
    return int(min(limits))


def check_fits(jobs: Sequence[Job], most: float, whose: str) -> None:
    for job in jobs:
        if (need := memory_needed(job)) > most:
            raise InputError(
                f"a job of {job.config.agent.label} needs about {need / GB:.1f} GB, and {whose} "
                f"{most / GB:.1f} GB; lower its envs, rollout or buffer"
            )


def jobs_at_once(jobs: Sequence[Job], asked: int | None) -> int:
    """The number that was asked for, which must fit; or else as many as cores and memory allow."""
    check_fits(jobs, limit := memory_limit(), "this machine has")
    needs = sorted(map(memory_needed, jobs), reverse=True)
    if asked is None:
        cores = min(loky.cpu_count(), _MAX_DEFAULT_JOBS)  # which knows a container's CPU quota
        free = min(psutil.virtual_memory().available, limit)
        return max((n for n in range(1, cores + 1) if sum(needs[:n]) <= free), default=1)
    if sum(needs[:asked]) > limit:
        raise InputError(
            f"{asked} jobs at once need about {sum(needs[:asked]) / GB:.1f} GB, "
            f"and this machine has {limit / GB:.1f} GB; lower --jobs"
        )
    return asked
