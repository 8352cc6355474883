"""When a job is evaluated, and roughly how long it has left."""

import itertools
import math

from dogbench.tasks import TASKS
from dogbench_harness.agents import Agent
from dogbench_harness.study import Judging

_DECADE = (100, 125, 160, 200, 250, 320, 400, 500, 640, 800)
"""Ten round numbers to a factor of ten, so that early and late convergence are placed as well."""


def evaluation_steps(budget: int, steps_per_update: int) -> list[int]:
    """From 0 to the budget, each rounded up to a whole update."""
    closest, farthest = min(10_000, math.ceil(budget / 12)), math.ceil(budget / 5)
    series = (mantissa * 10**power for power in itertools.count() for mantissa in _DECADE)
    points = [0]
    for target in (*itertools.takewhile(lambda step: step + closest <= budget, series), budget):
        last = points[-1]
        if target - last >= closest:
            parts = math.ceil((target - last) / farthest)
            points += [last + (target - last) * part // parts for part in range(1, parts + 1)]
    return sorted({math.ceil(point / steps_per_update) * steps_per_update for point in points})


def points_of(agent: Agent) -> list[int]:
    return evaluation_steps(agent.steps, agent.recipe.steps_per_update)


def seconds_left(agent: Agent, judging: Judging, step: int = 0) -> float:
    """On one fast core. It orders jobs and weighs progress; the ETA comes from the real pace."""
    options, recipe = agent.options, agent.recipe
    camera, paper = options.obs == "camera", recipe.network == "paper"
    # Microseconds a step.
    acting = (10 if options.dog == "dogbot" else 170) + 420 * camera / recipe.hold
    learning = (300 if camera else 40) * (6 if paper else 1) * (2 if recipe.curiosity else 1)
    task = TASKS[options.task]

    def episode(point: int) -> float:
        """Won episodes are short, and Puppo starts to win at a few hundred thousand steps."""
        winning = task.winning_score and not camera and point > 300_000
        return task.max_steps / 4 if winning else task.max_steps

    points = points_of(agent)
    evaluating = judging.eval_episodes * sum(episode(p) for p in points if p > step or step == 0)
    testing = judging.test_episodes * episode(points[-1])
    training = (points[-1] - step) * (acting + learning / recipe.hold)
    return (training + (evaluating + testing) * acting) / 1e6
