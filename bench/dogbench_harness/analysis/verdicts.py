"""What a comparison allows one to say, in plain words."""

from collections.abc import Callable

from dogbench_baselines.counts import format_steps
from dogbench_harness.analysis import statistics
from dogbench_harness.analysis.comparison import Entry, unequal_priors
from dogbench_harness.analysis.statistics import Bound, Estimate

_PRIORS = {"gait": "a gait", "init": "a policy to start from"}


def times(ratio: float) -> str:
    return f"{float(f'{ratio:.3g}'):g}×"


def in_words(estimate: Estimate, show: Callable[[float], str], interval: bool = True) -> str:
    value, low, high = (
        "never" if number is None else show(number)
        for number in (estimate.value, estimate.low, estimate.high)
    )
    if isinstance(estimate, Bound):
        end = f" ({low} or more)" if estimate.low else f" ({high} or less)" if estimate.high else ""
        return f"{estimate.bound} {value}{end * interval}"
    return f"{value} ({low} to {high})" if interval and estimate.low is not None else value


def on_one(entry: Entry) -> str:
    crossings = entry.crossings("step")
    steps = statistics.geometric_mean(crossings)
    if len(crossings) == 1:
        return "Verdict: inconclusive, because one seed shows nothing of how much seeds differ."
    if steps is None:
        return f"Verdict: inconclusive, because a seed of {entry.label} has not trained yet."
    converged = sum(not crossing.censored for crossing in crossings)
    return (
        f"Verdict: {entry.label} converged on {converged} of {len(crossings)} seeds, "
        f"and needs {in_words(steps, format_steps)} steps."
    )


def on_pair(first: Entry, second: Entry) -> str:
    ratio = statistics.ratio(second.crossings("step"), first.crossings("step"))
    if min(len(first.runs), len(second.runs)) == 1:
        reason = "one seed shows nothing of how much seeds differ"
    elif ratio is None:
        reason = "their curves give no ratio, nor a bound on it"
    elif ratio.low and ratio.low > 1:
        return _sooner(first, second)
    elif ratio.high and ratio.high < 1:
        return _sooner(second, first)
    else:
        advice = "more --steps" if isinstance(ratio, Bound) else "more --seeds"
        reason = f"the interval of their ratio includes 1; {advice} may settle it"
    return f"Verdict: inconclusive between {first.label} and {second.label}, because {reason}."


def _sooner(quick: Entry, slow: Entry) -> str:
    ratio = statistics.ratio(slow.crossings("step"), quick.crossings("step"))
    assert ratio
    priors = " or ".join(_PRIORS[prior] for prior in unequal_priors(quick, slow))
    unpaid = f", not counting the training of {priors}" if priors else ""
    return (
        f"Verdict: {quick.label} converges sooner. "
        f"{slow.label} needs {in_words(ratio, times)} as many steps{unpaid}."
    )
