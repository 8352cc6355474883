"""Optuna's part: which recipes to try, and which trials to give up.

Both follow from the earlier rounds' curves alone. So the trials' folders are the search's whole
state, and neither `--jobs` nor an interruption changes its result.
"""

import itertools
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import optuna
from optuna.trial import FrozenTrial, TrialState, create_trial

from dogbench_harness.store.records import Run
from dogbench_harness.studies import schedule
from dogbench_harness.tuning import objective
from dogbench_harness.tuning.spaces import STARTS, Space

_LARGEST_ROUND = 6
_STRICT_FROM = 18
"""With this many trials to go by, one has to keep up with their best quarter, not their median."""


def rounds(trials: int) -> Iterator[range]:
    """The trials that are proposed together, and can run at once. The first ones teach the most."""
    first = 0
    while first < trials:
        size = min(max(first, STARTS), _LARGEST_ROUND)
        yield range(first, min(first + size, trials))
        first += size


@dataclass(frozen=True)
class Trial:
    number: int
    settings: dict[str, Any]
    run: Run
    pruned_at: int | None
    merit: float | None
    """None if it was pruned."""


class Search:
    """One round of one agent's search."""

    def __init__(self, space: Space, earlier: Sequence[Trial], steps: int, seed: int) -> None:
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        self._space, self._starts, self._steps = space.ranges, space.starts, steps
        self._count = len(earlier)
        rungs = itertools.takewhile(lambda step: step <= steps, schedule.evaluation_steps(1))
        self._rungs = [step for step in rungs if step > objective.FIRST_STEP]
        curves = (trial.run.curve for trial in earlier if not trial.pruned_at)
        halfway = [p.step for curve in curves for p in curve if p.eval_success >= 0.5]
        with warnings.catch_warnings(action="ignore"):  # that these options are experimental
            sampler = optuna.samplers.TPESampler(
                seed=(seed + self._count) % 2**32,
                n_startup_trials=2 * STARTS,
                multivariate=True,
                constant_liar=True,
            )
        # No trial is given up before the step by which the quickest so far won half its episodes.
        pruner = optuna.pruners.PercentilePruner(
            50 if len(earlier) < _STRICT_FROM else 25, 1, min(halfway, default=steps + 1)
        )
        self._study = optuna.create_study(direction="maximize", sampler=sampler, pruner=pruner)
        self._study.add_trials(map(self._recorded, earlier))

    def propose(self, count: int) -> list[dict[str, Any]]:
        for start in self._starts[self._count :]:
            self._study.enqueue_trial({key: start[key] for key in self._space})
        proposals = [self._study.ask(self._space).params for _ in range(count)]
        for values in proposals:
            if {"batch", "envs", "rollout", "gae_lambda"} <= values.keys():  # no more to draw on
                values["batch"] = min(values["batch"], values["envs"] * values["rollout"])
        return [{key: _rounded(values[key]) for key in self._space} for values in proposals]

    def pruned_at(self, run: Run) -> int | None:
        """The first step at which the run was too far behind the completed trials."""
        areas = {}
        for step in self._rungs:
            if not run.curve or step > run.curve[-1].step:
                break
            areas[step] = objective.area(run, step)
            so_far = create_trial(state=TrialState.RUNNING, intermediate_values=areas)
            if self._study.pruner.prune(self._study, so_far):
                return step
        return None

    def judge(self, number: int, run: Run) -> Trial:
        settings = {key: getattr(run.config.agent.recipe, key) for key in self._space}
        pruned_at = self.pruned_at(run)
        merit = None if pruned_at else objective.merit([run], self._steps)
        return Trial(number, settings, run, pruned_at, merit)

    def _recorded(self, trial: Trial) -> FrozenTrial:
        reached = [step for step in self._rungs if step <= (trial.pruned_at or self._steps)]
        areas: Mapping[int, float] = {step: objective.area(trial.run, step) for step in reached}
        return create_trial(
            state=TrialState.PRUNED if trial.pruned_at else TrialState.COMPLETE,
            value=trial.merit,
            params=trial.settings,
            distributions=self._space,
            intermediate_values=dict(areas),
        )


def _rounded(value: Any) -> Any:
    """To three figures, so that a recipe can be read and typed."""
    return float(f"{value:.3g}") if isinstance(value, float) else value
