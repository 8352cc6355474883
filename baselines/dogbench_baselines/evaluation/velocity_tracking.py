"""How a gait is learned from the velocity-tracking task, and how it is examined."""

from contextlib import closing
from pathlib import Path

import numpy as np

from dogbench.bodies.gait import Gait
from dogbench.options import Options
from dogbench.tasks.velocity import VelocityTracking
from dogbench.world import Episode, World
from dogbench_baselines.recipes.schema import Recipe
from dogbench_baselines.seeding import Stream, episode_seeds

RECIPE = Recipe(gamma=0.95, anneal=True)


def options_for(body: Path | None, top_speed: float) -> Options:
    return Options(dog="puppo", task="velocity", task_kwargs={"top_speed": top_speed}, body=body)


def examine(gait: Gait, body: Path | None, seed: int, episodes: int) -> dict[str, float]:
    """Mean absolute errors on fresh episodes, in m/s and rad/s, and the share of falls."""
    seeds, errors, steps, falls = episode_seeds(seed, Stream.TEST, episodes), np.zeros(2), 0, 0
    with closing(World(options_for(body, gait.metadata.top_speed), min(episodes, 10))) as world:
        assert isinstance(world.task, VelocityTracking)
        for first in range(0, episodes, world.count):
            batch = seeds[first : first + world.count]
            for dog, episode in enumerate(batch):
                world.reset(dog, Episode(episode))
            playing = np.arange(world.count) < len(batch)
            while playing.any():
                outcome = world.step(gait.torques(world.observe()), playing)
                falls += int(outcome.failed.sum())
                playing = playing & ~outcome.failed & ~outcome.truncated
            errors += world.task.total_errors[:, : len(batch)].sum(axis=1)
            steps += int(world.steps[: len(batch)].sum())
    speed, turn = (errors / steps).tolist()
    return {"speed_error": speed, "turn_error": turn, "falls": falls / episodes}
