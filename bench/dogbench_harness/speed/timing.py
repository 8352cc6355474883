"""Clocks for work that is compared side by side."""

import time
from collections.abc import Callable, Mapping
from statistics import median
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv

Timer = Callable[[], float]
"""A function that does some work, and returns the seconds that it took per step of one dog."""


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def step_timer(env: Any, steps: int) -> Timer:
    """Return a `Timer` that steps an environment or a batch through the same random actions."""
    space, rng, batched = env.action_space, np.random.default_rng(0), isinstance(env, VectorEnv)
    space.seed(0)
    if np.issubdtype(space.dtype, np.floating):  # as noisy as an untrained policy
        actions = list(rng.normal(0, 0.5, (steps, *space.shape)).clip(-1, 1).astype(np.float32))
    else:
        actions = [space.sample() for _ in range(steps)]

    def timer() -> float:
        env.reset(seed=0)
        started = time.perf_counter()
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if not batched and (terminated or truncated):  # a batch resets itself
                env.reset()
        return (time.perf_counter() - started) / steps / (env.num_envs if batched else 1)

    return timer


def medians(timers: Mapping[str, Timer], rounds: int = 7) -> dict[str, float]:
    """Each timer's median. They take turns, so that any drift of the machine affects them alike."""
    taken = [{name: timer() for name, timer in timers.items()} for _ in range(rounds + 1)]
    return {name: median(times[name] for times in taken[1:]) for name in timers}


def microseconds(seconds: float) -> str:
    """Seconds as a number of microseconds, to four figures."""
    return f"{float(f'{seconds * 1e6:.4g}'):g}"
