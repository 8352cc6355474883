"""What a comparison allows one to say, in plain words."""

from collections.abc import Callable, Sequence
from itertools import pairwise

from dogbench_baselines.counts import format_steps
from dogbench_harness.analysis.comparison import Entry, tasks_to_repay_gait, unequal_pretrainings
from dogbench_harness.analysis.statistics import Bound, Estimate

_PRETRAINED = {"gait": "a gait", "init": "a policy to start from"}
_WIDEST = 1000
"""The factor between a value and an end of its interval beyond which the end is not printed."""
_ONE_SEED = "one seed shows nothing of how much seeds differ"


def times(ratio: float) -> str:
    return f"{float(f'{ratio:.3g}'):g}×"


def in_words(estimate: Estimate, show: Callable[[float], str]) -> str:
    """An estimate as text, such as "3k (2k to 4.5k)" or "at least 4× (2.1× or more)"."""
    numbers = (estimate.value, estimate.low, estimate.high)
    value, low, high = ("never" if number is None else show(number) for number in numbers)
    ends = f"{low} to {high}"
    if isinstance(estimate, Bound):
        value = f"{estimate.bound} {value}"
        ends = f"{low} or more" if estimate.bound == "at least" else f"{high} or less"
    if estimate.low is estimate.high is None:
        return value
    positive = [number for number in numbers if number and number > 0]
    if any(larger > _WIDEST * smaller for smaller, larger in pairwise(sorted(positive))):
        ends = "very uncertain"
    return f"{value} ({ends})"


def on_one(entry: Entry) -> str:
    """The verdict of a report that has only one agent."""
    crossings = entry.crossings("step")
    steps = entry.geometric_mean()
    if all(crossing.untrained for crossing in crossings):
        return f"{entry.label} passed before any training, on every seed."
    if len(crossings) == 1:
        return f"inconclusive, because {_ONE_SEED}."
    if not all(crossing.counted for crossing in crossings):
        return f"inconclusive, because a seed of {entry.label} has not trained yet."
    converged = sum(not crossing.censored for crossing in crossings)
    unit = entry.agent.unit
    needs = (
        f"needs {in_words(steps, format_steps)} {unit}" if steps else f"has no mean of its {unit}"
    )
    return f"{entry.label} converged on {converged} of {len(crossings)} seeds, and {needs}."


def on_pair(first: Entry, second: Entry) -> str:
    """The verdict on which of two agents converges sooner."""
    ours, theirs = first.crossings("step"), second.crossings("step")
    ratio = second.over(first)
    if first.agent.unit != second.agent.unit:
        reason = "one counts updates on a dataset, and the other steps in the environment"
    elif all(crossing.untrained for crossing in (*ours, *theirs)):
        reason = "both passed before any training, on every seed"
    elif min(len(ours), len(theirs)) == 1:
        reason = _ONE_SEED
    elif ratio is None:
        reason = "their curves give no ratio, nor a bound on it"
    elif ratio.low and ratio.low > 1:
        return _sooner(first, second)
    elif ratio.high and ratio.high < 1:
        return _sooner(second, first)
    else:
        advice = "more --steps" if any(c.censored for c in (*ours, *theirs)) else "more --seeds"
        reason = f"the interval of their ratio includes 1; {advice} may settle it"
    return f"inconclusive between {first.label} and {second.label}, because {reason}."


def on_family(name: str, variants: Sequence[Entry]) -> str:
    """The verdict on one agent's variants in a sweep, which are given best first."""
    first, *others = variants
    these = f"the {len(variants)} variants of {name}"
    if all(crossing.censored for crossing in first.crossings("step")):
        return f"inconclusive among {these}, because none converged; more --steps may settle it."
    if len(first.runs) == 1:
        return f"inconclusive among {these}, because {_ONE_SEED}."
    ratios = [other.over(first) for other in others]
    slower = sum(bool(ratio and ratio.low and ratio.low > 1) for ratio in ratios)
    if not slower:
        return f"inconclusive among {these}. {first.label} ranks first; more --seeds may settle it."
    return (
        f"{first.label} ranks first of {these}, and is clearly quicker than {slower} of the other "
        f"{len(others)}. The first of several is partly lucky, so confirm it on other seeds."
    )


def _sooner(quick: Entry, slow: Entry) -> str:
    ratio = slow.over(quick)
    assert ratio
    earlier = " or ".join(_PRETRAINED[name] for name in unequal_pretrainings(quick, slow))
    unpaid = f", not counting the training of {earlier}" if earlier else ""
    repaid = ""
    if (tasks := tasks_to_repay_gait(quick, slow)) and quick.agent.gait:
        repaid = (
            f" The gait's {format_steps(quick.agent.gait.steps)} steps have paid for themselves "
            f"after {tasks} such task{'s' * (tasks > 1)}."
        )
    return (
        f"{quick.label} converges sooner. "
        f"{slow.label} needs {in_words(ratio, times)} as many {slow.agent.unit}{unpaid}.{repaid}"
    )
