"""When a job is evaluated, and roughly how long it has left."""

import itertools
import math
from collections.abc import Iterator

from dogbench.tasks import Task
from dogbench.tasks.catalogue import COURSES, TASKS
from dogbench_harness.studies.agents import STEP_CAP, Agent
from dogbench_harness.studies.convergence import MIN_STEPS, STOP_AT, failures_that_decide
from dogbench_harness.studies.study import EvaluationSettings

_DECADE = (100, 125, 160, 200, 250, 320, 400, 500, 640, 800)
"""Ten round numbers to a factor of ten, so that early and late convergence are placed as well."""
FIRST_EVALUATION = 250
"""The step of the first evaluation after the one of the untrained policy."""
_USUAL_CROSSING = {"dogbot": 4000, "puppo-planner": 1500, "puppo": 80_000}
"""Each dog's usual steps to converge with the default settings, for estimates of time alone."""
_COURSE_CROSSING = {
    "obstacles": {"dogbot": 500_000, "puppo-planner": 125_000, "puppo": 800_000},
    "hoop": {"dogbot": 200_000},
    "maze": {"dogbot": 500_000},
}
"""The same on each course. A dog that is not listed is expected to use its whole budget."""
_GRADIENT_STEP = 4000
"""The time of an off-policy algorithm's gradient step, in microseconds."""


def whole_updates(steps: int, steps_per_update: int) -> int:
    return math.ceil(steps / steps_per_update) * steps_per_update


def evaluation_steps(steps_per_update: int) -> Iterator[int]:
    """The steps of all evaluations, rounded up to whole updates. No budget changes them."""
    series = (mantissa * 10**power for power in itertools.count() for mantissa in _DECADE)
    steps = itertools.chain([0], (step for step in series if step >= FIRST_EVALUATION))
    rounded = (whole_updates(step, steps_per_update) for step in steps)
    return (step for step, _ in itertools.groupby(rounded))


def next_point(step: int, parts: int = 1) -> int:
    """The first round number after `step`; with `parts`, each gap is divided into so many."""
    for before, after in itertools.pairwise(evaluation_steps(1)):
        if after > step:
            gap = (after - before) / parts
            return before + math.ceil(gap * ((step - before) // gap + 1))
    raise AssertionError("the series has no end")


def last_step(agent: Agent) -> int:
    return whole_updates(agent.steps, agent.recipe.steps_per_update)


def next_stop(agent: Agent, step: int) -> int:
    """Where a job that was evaluated at `step` is evaluated next."""
    return min(next_point(step), last_step(agent))


def points_of(agent: Agent) -> list[int]:
    """The regular evaluations within its budget. One more follows if that ends between two."""
    end, steps = last_step(agent), evaluation_steps(agent.recipe.steps_per_update)
    return list(itertools.takewhile(lambda step: step <= end, steps))


def expected_steps(agent: Agent, step: int = 0) -> int:
    """Where a job that has reached `step` is likely to end."""
    if not agent.stops_early:
        return agent.steps
    return min(agent.steps, round(max(MIN_STEPS, STOP_AT * _usual_crossing(agent), 1.25 * step)))


def seconds_left(agent: Agent, evaluation: EvaluationSettings, step: int = 0) -> float:
    """On one fast core. It orders jobs and weighs progress; the ETA comes from the real pace."""
    options, recipe = agent.options, agent.recipe
    camera, paper = options.obs == "camera", recipe.network == "paper"
    simulated = options.kind.simulated
    # Microseconds a step.
    acting = (190 if simulated else 5) + 420 * camera / recipe.hold
    acting += 30 * (options.task in COURSES)
    learning = (
        300 if camera else 300 / recipe.envs + 10_000 * recipe.epochs / recipe.batch / 6
    ) * ((6 if paper else 1) * (2 if recipe.curiosity else 1))
    if recipe.algo == "recurrent-ppo":
        learning += 90 * recipe.epochs
    if agent.off_policy:
        learning = recipe.replay_ratio * _GRADIENT_STEP * (10 if camera else 1)
    task = TASKS.get(options.task, Task)  # the user's own is not imported

    def steps_played(point: int, episodes: int, cutoff: bool) -> float:
        """Won episodes are short, and a failing evaluation may be cut off."""
        if task.winning_score and point >= _usual_crossing(agent):
            return episodes * task.max_steps / 3
        deciding = failures_that_decide(episodes, evaluation.threshold)
        return task.max_steps * (min(deciding, episodes) if cutoff and simulated else episodes)

    end = expected_steps(agent, step)
    ahead = [point for point in points_of(agent) if step < point <= end]
    played = sum(
        steps_played(point, evaluation.eval_episodes, evaluation.eval_cutoff) for point in ahead
    )
    played += steps_played(end, evaluation.test_episodes, cutoff=False)
    return (max(end - step, 0) * (acting + learning / recipe.hold) + played * acting) / 1e6


def _usual_crossing(agent: Agent) -> int:
    options = agent.options
    usual = _COURSE_CROSSING.get(options.task, _USUAL_CROSSING).get(options.dog, STEP_CAP)
    return usual * (1 if options.obs == "egocentric" else 10)
