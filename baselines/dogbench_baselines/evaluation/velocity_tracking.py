"""The recipe and the options with which a gait is trained, and the test of a finished gait."""

from contextlib import closing
from pathlib import Path

import numpy as np

from dogbench.bodies.gait import Gait
from dogbench.options import Options
from dogbench.tasks.velocity import VelocityTracking
from dogbench.world import Episode, World
from dogbench_baselines.evaluation.episodes import Rollout
from dogbench_baselines.policies.function_policy import FunctionPolicy
from dogbench_baselines.recipes.schema import Recipe
from dogbench_baselines.seeding import Stream, episode_seeds

RECIPE = Recipe(
    rollout=64,
    batch=256,
    epochs=8,
    learning_rate=0.001,
    anneal=True,
    gamma=0.9,
    gae_lambda=0.8,
    log_std=-0.6,
    symmetry=True,
)
STRICTNESS = 1.7


def options_for(body: Path | None, top_speed: float, strictness: float = STRICTNESS) -> Options:
    of_task = {"top_speed": top_speed, "strictness": strictness}
    return Options(dog="puppo", task="velocity", task_kwargs=dict(of_task), body=body)


def evaluate_gait(gait: Gait, body: Path | None, seed: int, episodes: int) -> dict[str, float]:
    """Return the mean absolute tracking errors, in m/s and rad/s, and the share of falls."""
    seeds, errors, steps, falls = episode_seeds(seed, Stream.TEST, episodes), np.zeros(2), 0, 0
    with closing(World(options_for(body, gait.metadata.top_speed), min(episodes, 10))) as world:
        assert isinstance(world.task, VelocityTracking)
        rollout = Rollout(FunctionPolicy(gait.torques, hold=1), world)
        for first in range(0, episodes, world.count):
            batch = seeds[first : first + world.count]
            for env_id, episode in enumerate(batch):
                rollout.start(env_id, Episode(episode))
            while rollout.playing.any():
                falls += int(rollout.step().failed.sum())
            errors += world.task.total_errors[:, : len(batch)].sum(axis=1)
            steps += int(world.steps[: len(batch)].sum())
    speed, turn = (errors / steps).tolist()
    return {"speed_error": speed, "turn_error": turn, "falls": falls / episodes}
