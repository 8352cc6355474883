"""Clocks for work that is compared side by side."""

import time
from collections.abc import Callable, Mapping
from statistics import median
from typing import Any

import numpy as np
from gymnasium import spaces

from dogbench.vector_env import DogVectorEnv

Timer = Callable[[], float]
"""Does some work, and returns the seconds it took for each step of one dog."""


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def stepping(env: Any, dogs: int, steps: int) -> Timer:
    """Under an untrained policy's noise, resets included, the same episodes every time."""
    space, rng = env.action_space, np.random.default_rng(0)
    if isinstance(getattr(env, "single_action_space", space), spaces.Box):
        actions: Any = rng.normal(0, 0.5, (steps, *space.shape)).clip(-1, 1).astype(np.float32)
    else:
        space.seed(0)
        actions = [space.sample() for _ in range(steps)]

    def work() -> None:
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if not isinstance(env, DogVectorEnv) and (terminated or truncated):
                env.reset()

    def timer() -> float:
        env.reset(seed=0)
        return timed(work) / steps / dogs

    return timer


def medians(timers: Mapping[str, Timer], rounds: int = 7) -> dict[str, float]:
    """In microseconds. Taking turns spreads any drift of the machine over all of them."""
    taken = [{name: timer() for name, timer in timers.items()} for _ in range(rounds + 1)]
    return {name: median(times[name] for times in taken[1:]) * 1e6 for name in timers}
