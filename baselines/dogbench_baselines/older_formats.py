"""The one place that knows older formats. Files are converted as they are read, never on disk.

Each public function edits the contents of one kind of file into the present format. The values
here are written out, and not imported, because they are what those releases meant.
"""

import csv
import re
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from dogbench.bodies.gait import CORGI_GAIT
from dogbench.options import Options
from dogbench.settings import InputError
from dogbench.storage import read_json
from dogbench.world import World
from dogbench_baselines.seeding import Stream, episode_seed

Json = dict[str, Any]

_DENSE = {"progress": 0.01, "goal": 1.0, "time": -0.0005, "failure": -1.0}
_HEAD_FIRST = _DENSE | {"dawdling": -0.004}
_SMOOTHNESS = {"haste": -0.015, "tilt": -0.04, "rocking": -1e-4, "bounce": -0.004}
_REWARDS = {
    "dense": ("dense", _DENSE),
    "sparse": ("sparse", _DENSE | {"progress": 0.0}),
    "smooth": ("smooth", _HEAD_FIRST | _SMOOTHNESS | {"effort": -0.006, "jerk": -0.001}),
    "head-first-v1": ("dense", _DENSE | {"crabbing": -0.01}),
}
"""Format 2's rewards, as a name and weights. Any other had the weights of `head-first`."""
_SHIPPED_GAIT = CORGI_GAIT.with_name("corgi-gait-0.2.safetensors")
"""The gait of a planner that named none."""
_SHIPPED_GAIT_FINGERPRINT = "8da875165ed5b494"
_EVALUATION_IN_1 = {"eval_cutoff": False, "threshold": 0.9}
_TIME_LIMITS_IN_1 = {"reach": 2500, "collect": 5000, "fetch": 5000, "velocity": 600}


def _options(options: Json, version: int) -> None:
    """Formats 1 and 2 stored a reward's name, and not its weights."""
    name = options["reward"]
    if (name, version) == ("head-first", 1):
        name = "head-first-v1"
    options["reward"], options["reward_weights"] = _REWARDS.get(name, (name, _HEAD_FIRST))


def policy(content: Json, version: int, path: Path, body: Path | None = None) -> None:
    """Convert `policy.json`. `body` says where the policy's `body.toml` has moved to.

    Format 1 stored no observation names, since every task had the standard layout. It left the
    cost of training to the `curve.csv` beside it.
    """
    _options(options := content["options"], version)
    if version == 1:
        senses = {"dog": "dogbot", "obs": options["obs"]}  # a planner observes what DogBot does
        if options["dog"] == "puppo":
            senses |= {"dog": "puppo", "body": body or options["body"]}
        content["observation_names"] = []
        # A body that cannot be read is reported when the policy is loaded.
        with suppress(InputError), closing(World(Options.parse(senses), 1)) as world:
            content["observation_names"] = list(world.observation_names)
        with suppress(OSError, ValueError, KeyError, TypeError):
            *_, last = csv.DictReader(path.with_name("curve.csv").read_text("utf-8-sig").split())
            content |= {"steps": int(last["step"]), "seconds": float(last["seconds"])}


def exported(metadata: Json) -> None:
    """Convert the metadata of an ONNX file, which has no format number."""
    if isinstance(metadata.get("reward"), str) and "reward_weights" not in metadata:
        _options(metadata, version=2)
    if metadata.get("gait_fingerprint") == _SHIPPED_GAIT_FINGERPRINT:
        metadata["gait"] = str(_SHIPPED_GAIT)


def checkpoint(content: Json) -> None:
    """Convert the contents of a checkpoint. Format 1 is known by its having no wall clock.

    It stored only how many episodes each dog had begun, from which their seeds follow.
    """
    if "wall_seconds" not in content:
        content |= {"wall_seconds": content["seconds"], "platforms": []}
        env, seed = content["learner"]["env"], content["learner"]["model"]["seed"]
        env |= {"episode_parameters": {}, "diagnostics": {}}
        env["current"] = [
            {"seed": episode_seed(seed, Stream.TRAINING, env_id, begun - 1)}
            for env_id, begun in enumerate(env["episodes"])
        ]


def config(content: Json, version: int, path: Path) -> None:
    """Convert `config.json`, which did not say which of its settings had been asked for."""
    agent, options = content["agent"], content["agent"]["options"]
    if version == 1:
        agent["stops_early"] = False
        content["evaluation"] = content.pop("judging") | _EVALUATION_IN_1
    begun_in_1 = re.search(r"reward=head-first(?!-)", agent["spec"])
    agent["asked"] = {key: value for key, value in options.items() if value is not None} | {
        "recipe": agent["recipe"]["recipe"],
        "reward": "head-first" if begun_in_1 else options["reward"],
    }
    if agent.get("gait") and not options.get("gait"):
        options["gait"] = str(_SHIPPED_GAIT)
    agent["eval_randomize"] = options.get("randomize", False)
    _options(options, version)


def study(content: Json, version: int, path: Path) -> None:
    """Convert `study.json`. Its problem is that of the agents whose specs do not name their own."""
    if version == 1:
        shared = content.pop("shared")
        content["steps"] = shared.pop("steps")
        content["evaluation"] = shared | _EVALUATION_IN_1
        content["agents"] = {name: [] for name in content["agents"]}  # it listed no seeds
    content["problem"] = {}
    for name in reversed(content["agents"]):
        with suppress(InputError, ValueError):  # no seed is left, or a damaged one
            agent = read_json(min(path.parent.glob(f"{name}/seed-*/config.json")), config)["agent"]
            for key in ("task", "task_kwargs", "reward", "reward_weights", "boxes", "arena_size"):
                names_it = re.search(rf"[:,]\s*{key.partition('_')[0]}[\w.]*\s*=", agent["spec"])
                if key in agent["options"] and not names_it:
                    content["problem"][key] = agent["options"][key]


def search(content: Json, version: int, path: Path) -> None:
    """Convert `tuning.json`."""
    for settings in content["agents"].values():
        _options(settings, version)


def curve_columns(task: str, eval_episodes: int, scripted_return: float | None) -> Json:
    """The columns that format 1's `curve.csv` lacks. Its evaluations all had the same episodes."""
    idle_return = _DENSE["time"] * _TIME_LIMITS_IN_1.get(task, 0)
    return {
        "eval_episodes": eval_episodes,
        "scripted_return": scripted_return,
        "idle_return": idle_return,
    }


def gait_training(content: Json, version: int, path: Path) -> None:
    """Convert `gait.json`, which did not say how the gait was being trained."""
    content |= {"recipe": {"gamma": 0.95, "anneal": True}, "strictness": 1.0}
