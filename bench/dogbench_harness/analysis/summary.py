"""Every number of a report. `summary.json` and the tables are views of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from statistics import fmean
from typing import Any, TypeVar

from dogbench_baselines.evaluation import locomotion
from dogbench_baselines.evaluation.episodes import Scores
from dogbench_harness.analysis import comparison, statistics, verdicts
from dogbench_harness.analysis.cautions import cautions
from dogbench_harness.analysis.comparison import Entry, Pretraining
from dogbench_harness.analysis.statistics import Estimate
from dogbench_harness.analysis.sweep import Sweep, find_sweep
from dogbench_harness.store.records import Run

THRESHOLDS = tuple(percent / 100 for percent in range(50, 100, 5))
"""The thresholds over which a report shows how a ratio changes."""
_MAX_AGENTS_IN_ALL_PAIRS = 4
T = TypeVar("T")


@dataclass(frozen=True)
class SeedSummary:
    seed: int
    status: str
    error: str | None
    steps: int
    seconds: float
    steps_to_threshold: int | None
    seconds_to_threshold: float | None
    success_auc: float | None
    final_success: float | None
    final_return: float | None
    test: Scores | None


@dataclass(frozen=True)
class MeanScores:
    """The mean over seeds of each of their `Scores`."""

    episodes: float
    success: float
    mean_return: float
    score: float
    resets: float
    time_to_target: float | None
    path_efficiency: float | None
    head_first: float | None
    falls_per_minute: float | None
    mean_tilt: float | None
    body_contact: float | None
    foot_slip: float | None
    cost_of_transport: float | None


@dataclass(frozen=True)
class Convergence:
    label: str
    unit: str
    """What its figures that are called steps count: "steps", or an offline learner's "updates"."""
    seeds: list[SeedSummary]
    converged: int
    steps_to_threshold: Estimate | None
    seconds_to_threshold: Estimate | None
    success_auc: Estimate | None


@dataclass(frozen=True)
class WithPretraining(Convergence):
    gait: dict[str, Any] | None
    init: dict[str, Any] | None


@dataclass(frozen=True)
class AgentSummary(Convergence):
    settings: dict[str, Any]
    test: MeanScores | None
    scripted_test: MeanScores | None
    interquartile_mean: dict[str, Estimate] | None
    with_gait: WithPretraining | None
    with_init: WithPretraining | None


@dataclass(frozen=True)
class Ratios:
    """What the second agent needs to converge, divided by what the first needs."""

    steps_ratio: Estimate | None
    seconds_ratio: Estimate | None


@dataclass(frozen=True)
class Comparison(Ratios):
    first: str
    second: str
    with_gait: Ratios | None
    with_init: Ratios | None
    probability_of_improvement: Estimate | None
    steps_ratio_by_threshold: dict[str, Estimate | None]
    tasks_to_repay_gait: int | None


@dataclass(frozen=True)
class RankedVariant:
    agent: str
    values: dict[str, Any]
    """Its value of each swept key."""
    steps_ratio: Estimate | None
    """Its steps to converge, divided by those of the variant that ranks first."""


@dataclass(frozen=True)
class Summary:
    threshold: float
    auc_steps: int | None
    """The step that every finished seed reached, up to which the areas are taken."""
    agents: dict[str, AgentSummary]
    comparisons: list[Comparison]
    sweep: dict[str, list[RankedVariant]] | None
    """Each agent's variants, best first, if the agents make up a sweep."""
    differing_settings: dict[str, list[Any]]
    cautions: list[str]
    verdict: str


def summarise(entries: Sequence[Entry], notes: Sequence[str] = ()) -> Summary:
    """Compute a report's numbers. `notes` are added to its cautions."""
    sweep = find_sweep(entries)
    ends = (run.curve[-1].step for e in entries if not e.is_offline for run in e.finished)
    horizon = min(ends, default=None)
    return Summary(
        threshold=entries[0].threshold,
        auc_steps=horizon,
        agents={
            entry.key: _agent(entry, None if entry.is_offline else horizon) for entry in entries
        },
        comparisons=[_compare(*pair) for pair in pairs_of(entries)],
        sweep=_rankings(sweep) if sweep else None,
        differing_settings=comparison.differing_settings(entries),
        cautions=[*cautions(entries), *notes],
        verdict="Verdict: " + "\n".join(_verdicts(entries, sweep)),
    )


def _verdicts(entries: Sequence[Entry], sweep: Sweep | None) -> list[str]:
    """A verdict on each pair. In a sweep, one on each agent's variants, and on pairs of winners."""
    lines = []
    if sweep:
        families = sweep.families.items()
        lines = [verdicts.on_family(name, family) for name, family in families if family[1:]]
        entries = [family[0] for _, family in families]
    lines += [verdicts.on_pair(*pair) for pair in pairs_of(entries)]
    return lines or [verdicts.on_one(entries[0])]


def _rankings(sweep: Sweep) -> dict[str, list[RankedVariant]]:
    return {
        name: [
            RankedVariant(
                entry.key, sweep.values_of(entry), entry.over(family[0]) if rank else None
            )
            for rank, entry in enumerate(family)
        ]
        for name, family in sweep.families.items()
    }


def pairs_of(agents: Sequence[T]) -> list[tuple[T, T]]:
    """The pairs to compare: all of them for a few agents, or else each agent with the first."""
    pairs = list(combinations(agents, 2))
    return pairs[: len(agents) - 1] if len(agents) > _MAX_AGENTS_IN_ALL_PAIRS else pairs


def ratios_by_threshold(first: Entry, second: Entry) -> dict[float, Estimate | None]:
    """The second agent's steps over the first's, at each of `THRESHOLDS`."""
    return {
        threshold: replace(second, threshold=threshold).over(replace(first, threshold=threshold))
        for threshold in THRESHOLDS
    }


def _seed(entry: Entry, run: Run, horizon: int | None) -> SeedSummary:
    last, cost = run.curve[-1] if run.curve else None, entry.pretraining_cost
    steps, seconds = entry.crossing(run, "step"), entry.crossing(run, "seconds")
    return SeedSummary(
        seed=run.config.seed,
        status=run.status,
        error=run.error if run.status == "failed" else None,
        steps=round(cost.get("step", 0)) + (last.step if last else 0),
        seconds=cost.get("seconds", 0) + (last.seconds if last else 0.0),
        steps_to_threshold=None if steps.censored else round(steps.at),
        seconds_to_threshold=None if seconds.censored else seconds.at,
        success_auc=comparison.mean_success(run, horizon) if horizon and run.result else None,
        final_success=last.eval_success if last and run.result else None,
        final_return=last.eval_return if last and run.result else None,
        test=run.result.test if run.result else None,
    )


def _mean_scores(tests: Sequence[Scores]) -> MeanScores | None:
    if not tests:
        return None

    def over_wins(name: str) -> float | None:
        """The mean of a score that only won episodes have, weighted by each seed's success."""
        winners = [test for test in tests if getattr(test, name) is not None]
        values = [getattr(test, name) for test in winners]
        return fmean(values, [test.success for test in winners]) if winners else None

    def where_measured(name: str) -> float | None:
        values = [value for test in tests if (value := getattr(test, name)) is not None]
        return fmean(values) if values else None

    plain = ("episodes", "success", "mean_return", "score", "resets")
    means: dict[str, Any] = {
        name: where_measured(name) for name in (*plain, "head_first", *locomotion.MEASURES)
    }
    means |= {name: over_wins(name) for name in ("time_to_target", "path_efficiency")}
    return MeanScores(**means)


def _convergence(entry: Entry, horizon: int | None) -> Convergence:
    seeds = [_seed(entry, run, horizon) for run in entry.runs]
    areas = [seed.success_auc for seed in seeds if seed.success_auc is not None]
    return Convergence(
        label=entry.label,
        unit=entry.agent.unit,
        seeds=seeds,
        converged=sum(seed.steps_to_threshold is not None for seed in seeds),
        steps_to_threshold=entry.geometric_mean(),
        seconds_to_threshold=entry.geometric_mean("seconds"),
        success_auc=Estimate(fmean(areas)) if len(areas) == len(seeds) else None,
    )


def _agent(entry: Entry, horizon: int | None) -> AgentSummary:
    results = [run.result for run in entry.runs if run.result]
    means = None
    if steps := entry.ranked_steps():
        samples = {
            "steps_to_threshold": steps,
            "test_success": [result.test.success for result in results],
            "test_return": [result.test.mean_return for result in results],
        }
        means = {name: statistics.interquartile_mean(values) for name, values in samples.items()}
    return AgentSummary(
        **vars(_convergence(entry, horizon)),
        settings=entry.settings(),
        test=_mean_scores([result.test for result in results]),
        scripted_test=_mean_scores([r.scripted_test for r in results if r.scripted_test]),
        interquartile_mean=means,
        with_gait=_with_pretraining(entry, "gait"),
        with_init=_with_pretraining(entry, "init"),
    )


def _with_pretraining(entry: Entry, name: Pretraining) -> WithPretraining | None:
    if name not in entry.pretrainings:
        return None
    gait, init = entry.agent.gait, entry.agent.init if name == "init" else None
    return WithPretraining(
        **vars(_convergence(entry.including(name), horizon=None)),
        gait=gait.model_dump() if gait else None,
        init=init.model_dump(exclude={"policy"}) if init else None,
    )


def _ratios(first: Entry, second: Entry) -> Ratios:
    return Ratios(steps_ratio=second.over(first), seconds_ratio=second.over(first, "seconds"))


def _compare(first: Entry, second: Entry) -> Comparison:
    including = {
        name: _ratios(first.including(name), second.including(name))
        for name in comparison.unequal_pretrainings(first, second)
    }
    ours, theirs = first.ranked_steps(), second.ranked_steps()
    crossings = [*first.crossings("step"), *second.crossings("step")]
    # Bounds rank last, or first, only if every crossing that was seen lies between them.
    earliest = max((c.at for c in crossings if c.too_early), default=0)
    latest = min((c.at for c in crossings if c.censored), default=math.inf)
    rankable = all(c.censored or earliest <= c.at <= latest for c in crossings if not c.untrained)
    rankable &= first.agent.unit == second.agent.unit
    return Comparison(
        **vars(_ratios(first, second)),
        first=first.key,
        second=second.key,
        with_gait=including.get("gait"),
        with_init=including.get("init"),
        probability_of_improvement=(
            statistics.probability_lower(ours, theirs) if ours and theirs and rankable else None
        ),
        steps_ratio_by_threshold={
            str(threshold): ratio for threshold, ratio in ratios_by_threshold(first, second).items()
        },
        tasks_to_repay_gait=comparison.tasks_to_repay_gait(first, second),
    )
