"""`summary.json`: every number of a report. The tables are views of it."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import combinations
from statistics import fmean
from typing import Any

from dogbench_baselines.evaluation import Scores
from dogbench_harness import comparison, statistics
from dogbench_harness.comparison import Axis, Entry, crossing
from dogbench_harness.records import Run
from dogbench_harness.statistics import Estimate

_AXES: dict[str, Axis] = {"steps": "step", "seconds": "seconds"}
_MAX_AGENTS_IN_ALL_PAIRS = 4


def summarise(entries: Sequence[Entry]) -> dict[str, Any]:
    pairs = list(combinations(entries, 2))
    if len(entries) > _MAX_AGENTS_IN_ALL_PAIRS:
        pairs = pairs[: len(entries) - 1]  # each against the first
    return {
        "threshold": statistics.THRESHOLD,
        "agents": {entry.key: _agent(entry) for entry in entries},
        "comparisons": [_compare(first, second) for first, second in pairs],
        "differing_settings": comparison.differing_settings(entries),
        "cautions": comparison.cautions(entries),
    }


def _plain(estimate: Estimate | None) -> dict[str, float | None] | None:
    return asdict(estimate) if estimate else None


def _seed(run: Run) -> dict[str, Any]:
    last = run.curve[-1] if run.curve else None
    crossings = {name: crossing(run, axis) for name, axis in _AXES.items()}
    return {
        "seed": run.config.seed,
        "status": run.status,
        "error": run.error if run.status == "failed" else None,
        "steps": last.step if last else 0,
        "seconds": last.seconds if last else 0.0,
        **{f"{name}_to_threshold": found and found.at for name, found in crossings.items()},
        "final_success": last.eval_success if last and run.result else None,
        "final_return": last.eval_return if last and run.result else None,
        "test": asdict(run.result.test) if run.result else None,
    }


def _pooled(tests: Sequence[Scores]) -> dict[str, float | None] | None:
    """Means over seeds. Time and path exist only for won episodes, so those weigh them."""
    if not tests:
        return None
    pooled: dict[str, float | None] = {
        name: fmean(getattr(test, name) for test in tests)
        for name in ("episodes", "success", "mean_return", "score", "resets")
    }
    winners = [test for test in tests if test.time_to_target is not None]
    for name in ("time_to_target", "path_efficiency"):
        values = [getattr(test, name) for test in winners]
        pooled[name] = fmean(values, [test.success for test in winners]) if winners else None
    shares = [test.head_first for test in tests if test.head_first is not None]
    pooled["head_first"] = fmean(shares) if shares else None
    return pooled


def _thresholds(entry: Entry) -> dict[str, Any]:
    found = {name: entry.crossings(axis) for name, axis in _AXES.items()}
    return {
        f"{name}_to_threshold": _plain(statistics.geometric_mean(each) if each else None)
        for name, each in found.items()
    }


def _agent(entry: Entry) -> dict[str, Any]:
    results = [run.result for run in entry.runs if run.result]
    summary: dict[str, Any] = {
        "label": entry.label,
        "settings": entry.settings(),
        "seeds": [_seed(run) for run in entry.runs],
        "converged": sum(crossing(run, "step") is not None for run in entry.runs),
        "test": _pooled([result.test for result in results]),
        "scripted_test": _pooled([result.scripted_test for result in results]),
        "interquartile_mean": None,
        "with_gait": None,
    }
    summary |= _thresholds(entry)
    if gait := entry.agent.gait:
        charged = entry.with_gait()
        summary["with_gait"] = {
            "label": charged.label,
            "gait": gait.model_dump(),
            "seeds": [_seed(run) for run in charged.runs],
            "converged": summary["converged"],
            **_thresholds(charged),
        }
    if steps := entry.ranked_steps():
        samples = {
            "steps_to_threshold": steps,
            "test_success": [result.test.success for result in results],
            "test_return": [result.test.mean_return for result in results],
        }
        summary["interquartile_mean"] = {
            name: _plain(statistics.interquartile_mean(values)) for name, values in samples.items()
        }
    return summary


def _ratios(first: Entry, second: Entry) -> dict[str, Any]:
    """The second agent's over the first's."""
    ratios = {}
    for name, axis in _AXES.items():
        top, bottom = second.crossings(axis), first.crossings(axis)
        ratios[f"{name}_ratio"] = _plain(statistics.ratio(top, bottom) if top and bottom else None)
    return ratios


def _compare(first: Entry, second: Entry) -> dict[str, Any]:
    result = {"first": first.key, "second": second.key, **_ratios(first, second)}
    charging = first.agent.gait != second.agent.gait
    result["with_gait"] = _ratios(first.with_gait(), second.with_gait()) if charging else None
    ours, theirs = first.ranked_steps(), second.ranked_steps()
    # With unequal budgets, "never" on the shorter one could not be ranked against the longer.
    rankable = ours and theirs and first.agent.steps == second.agent.steps
    improvement = statistics.probability_lower(ours or [], theirs or []) if rankable else None
    return result | {"probability_of_improvement": _plain(improvement)}
