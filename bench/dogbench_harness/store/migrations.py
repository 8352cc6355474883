"""How the files of older run folders are read. Policies are migrated where they are loaded."""

from typing import Any

from dogbench.options import options_from_format_1
from dogbench.storage import Migrations
from dogbench.tasks import Task
from dogbench.tasks.catalogue import TASKS
from dogbench.tasks.rules import STEP_PENALTY
from dogbench_baselines.evaluation.episodes import Scores
from dogbench_harness.studies.agents import Agent
from dogbench_harness.studies.study import EvaluationSettings

_FORMAT_1_EVALUATION = {"eval_cutoff": False, "threshold": 0.9}


def _config_from_1(config: dict[str, Any]) -> None:
    options_from_format_1(config["agent"]["options"])
    config["agent"] |= {"stops_early": False}
    config["evaluation"] = config.pop("judging") | _FORMAT_1_EVALUATION


def _manifest_from_1(manifest: dict[str, Any]) -> None:
    """It did not list seeds, so each agent's are those whose folders are there."""
    shared = manifest.pop("shared")
    manifest["steps"] = shared.pop("steps")
    manifest["evaluation"] = shared | _FORMAT_1_EVALUATION
    manifest["agents"] = {name: [] for name in manifest["agents"]}


def curve_from_1(
    agent: Agent, evaluation: EvaluationSettings, scripted: Scores | None
) -> dict[str, Any]:
    """The columns that its rows lack. Every point had the same episodes, and played them all."""
    return {
        "eval_episodes": evaluation.eval_episodes,
        "scripted_return": scripted and scripted.mean_return,
        "idle_return": STEP_PENALTY * TASKS.get(agent.options.task, Task).max_steps,
    }


CONFIG: Migrations = {1: _config_from_1}
MANIFEST: Migrations = {1: _manifest_from_1}
