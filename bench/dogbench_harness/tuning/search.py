"""Optuna's part: which recipes to try, and which trials to give up.

Both follow from the earlier rounds' curves alone. So the trials' folders are the search's whole
state, and neither `--jobs` nor an interruption changes its result.
"""

import itertools
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import optuna
from optuna.distributions import BaseDistribution
from optuna.trial import FrozenTrial, TrialState, create_trial

from dogbench.settings import InputError
from dogbench_harness.store.records import Run
from dogbench_harness.studies import schedule
from dogbench_harness.studies.convergence import CONFIRMED_AT
from dogbench_harness.tuning import objective
from dogbench_harness.tuning.spaces import STARTS, Space

Runnable = Callable[[dict[str, Any]], dict[str, Any]]
"""Returns the recipe to run for a proposal, or raises an `InputError`."""

_LARGEST_ROUND = 6
_MAX_REFUSALS = 200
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
    """One recipe, and how it did on one seed."""

    number: int
    settings: dict[str, Any]
    run: Run
    pruned_at: int | None
    merit: float | None
    """Its `objective.merit`, or None if it was pruned."""


class Search:
    """One round of one agent's search."""

    def __init__(self, space: Space, earlier: Sequence[Trial], steps: int, seed: int) -> None:
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        self._space, self._starts, self._steps = space.ranges, space.starts, steps
        self._count = len(earlier)
        pruning_steps = itertools.takewhile(
            lambda step: step <= steps, schedule.evaluation_steps(1)
        )
        self._pruning_steps = [step for step in pruning_steps if step > schedule.FIRST_EVALUATION]
        crossings = [t.run.crossing for t in earlier if not t.pruned_at and t.run.crossing]
        # Success flickers early on, so no trial is given up until the quickest has converged.
        grace = round(CONFIRMED_AT * min(crossings, default=steps))
        with warnings.catch_warnings(action="ignore"):  # that these options are experimental
            sampler = optuna.samplers.TPESampler(
                seed=(seed + self._count) % 2**32,
                n_startup_trials=2 * STARTS,
                multivariate=True,
                constant_liar=True,
            )
        pruner = optuna.pruners.PercentilePruner(
            50 if len(earlier) < _STRICT_FROM else 25, 1, grace
        )
        self._study = optuna.create_study(direction="maximize", sampler=sampler, pruner=pruner)
        self._study.add_trials(map(self._recorded, earlier))

    def propose(self, count: int, runnable: Runnable = dict) -> list[dict[str, Any]]:
        """The next recipes to try. Any that `runnable` refuses is replaced by another."""
        for start in self._starts[self._count :]:
            self._study.enqueue_trial({key: start[key] for key in self._space})
        proposals: list[dict[str, Any]] = []
        refusals = 0
        while len(proposals) < count:
            trial = self._study.ask(self._space)
            try:
                proposals.append(
                    runnable({key: _rounded(trial.params[key]) for key in self._space})
                )
            except InputError as error:
                self._study.tell(trial, state=TrialState.FAIL)
                if (refusals := refusals + 1) == _MAX_REFUSALS:
                    raise InputError(f"the search finds no recipe that can run: {error}") from None
        return proposals

    def pruned_at(self, run: Run) -> int | None:
        """The first step at which the run was too far behind the completed trials."""
        areas = {}
        for step in self._pruning_steps:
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
        reached = [step for step in self._pruning_steps if step <= (trial.pruned_at or self._steps)]
        areas: Mapping[int, float] = {step: objective.area(trial.run, step) for step in reached}
        return create_trial(
            state=TrialState.PRUNED if trial.pruned_at else TrialState.COMPLETE,
            value=trial.merit,
            params={
                key: _in_range(value, self._space[key]) for key, value in trial.settings.items()
            },
            distributions=self._space,
            intermediate_values=dict(areas),
        )


def _in_range(value: Any, distribution: BaseDistribution) -> Any:
    """The value that was proposed, for a batch that was then cut to the size of an update."""
    choices = getattr(distribution, "choices", [value])
    return value if value in choices else min(choice for choice in choices if choice > value)


def _rounded(value: Any) -> Any:
    """A float to three figures, so that a recipe can be read and typed."""
    return float(f"{value:.3g}") if isinstance(value, float) else value
