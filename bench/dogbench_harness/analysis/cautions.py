"""What a reader must know before trusting a comparison."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from dogbench_baselines.counts import format_steps
from dogbench_harness.analysis.comparison import PROBLEM, Entry, differences_in
from dogbench_harness.store.records import Run
from dogbench_harness.studies import convergence, schedule

TEST = (*PROBLEM, "engine", "eval_randomize", "eval_episodes")
"""The settings that must agree for agents to have had the same test."""
_SAME_BUDGET = 1.05
"""The largest ratio of budgets that count as equal, since each is rounded up to whole updates."""
_BUSY = 1.3
"""The ratio of wall-clock time to processor time above which a machine counts as busy."""
_CRAWLING = 0.05
"""The share of steps with more than the feet on the ground, above which a dog is not walking."""


def cautions(entries: Sequence[Entry]) -> list[str]:
    runs = [run for entry in entries for run in entry.runs]
    notes = [f"Not like for like: the {what} differs ({how})." for what, how in unlike(entries)]
    if len({tuple(run.config.seed for run in entry.runs) for entry in entries}) > 1:
        seeds = (_in_ranges([run.config.seed for run in entry.runs]) for entry in entries)
        notes.append(f"The agents have different seeds ({_by_agent(entries, seeds)}).")
    notes += [
        f"{entry.label} had help in training, and none in evaluation: {'; '.join(kinds)}."
        for entry in entries
        if (kinds := entry.agent.recipe.help)
    ]
    notes += [*_platforms(runs), *_clocks(runs)]
    return notes + [note for entry in entries for note in (*_crawling(entry), *_seeds(entry))]


def unlike(entries: Sequence[Entry]) -> list[tuple[str, str]]:
    """What keeps a comparison from being like for like, each with every agent's value."""
    differing = differences_in(TEST, entries)
    found = [(key, _by_agent(entries, values)) for key, values in differing.items()]
    entries = [entry for entry in entries if not entry.is_offline] or entries
    agents = [run.config.agent for entry in entries for run in entry.runs]
    ends = list(map(schedule.last_step, agents))
    if max(ends) > _SAME_BUDGET * min(ends) or len({agent.stops_early for agent in agents}) > 1:
        budgets = (" ".join(dict.fromkeys(map(_budget, entry.runs))) for entry in entries)
        found.append(("budget", _by_agent(entries, budgets)))
    return found


def _budget(run: Run) -> str:
    agent = run.config.agent
    return "up to " * agent.stops_early + format_steps(schedule.last_step(agent))


def _in_ranges(seeds: Sequence[int]) -> str:
    """Sorted seeds in words, such as "0 to 19 and 25"."""
    # Along a range, a seed and its place in the list grow together.
    groups = groupby(enumerate(seeds), key=lambda placed: placed[1] - placed[0])
    ranges = ([seed for _, seed in group] for _, group in groups)
    return " and ".join(f"{first} to {rest[-1]}" if rest else str(first) for first, *rest in ranges)


def _by_agent(entries: Sequence[Entry], values: Iterable[object]) -> str:
    return ", ".join(f"{e.label}: {value}" for e, value in zip(entries, values, strict=True))


def _platforms(runs: Sequence[Run]) -> Iterator[str]:
    platforms = [platform for run in runs for platform in run.platforms]
    if len(machines := dict.fromkeys(platform.machine for platform in platforms)) > 1:
        listed = "; ".join(machines)
        yield f"The runs are from different machines ({listed}), so their seconds do not compare."
    versions = {
        package: sorted({platform.versions.get(package, "none") for platform in platforms})
        for package in sorted({package for platform in platforms for package in platform.versions})
    }
    if mixed := [f"{name} {' and '.join(used)}" for name, used in versions.items() if used[1:]]:
        yield f"The runs are from different package versions ({', '.join(mixed)})."


def _clocks(runs: Sequence[Run]) -> Iterator[str]:
    ends = [run.curve[-1] for run in runs if run.curve[1:]]
    if any(point.wall_seconds is None for run in runs for point in run.curve):
        yield "Some runs recorded only wall-clock seconds, which a busy machine inflates."
    slowdowns = [(end.wall_seconds or 0) / end.seconds for end in ends if end.seconds > 1]
    if max(slowdowns, default=0) > _BUSY:
        yield (
            f"The machine was busy: training took up to {max(slowdowns):.1f}× its processor time. "
            "Seconds here are the processor's, which that affects much less."
        )


def _crawling(entry: Entry) -> Iterator[str]:
    tests = [run.result.test for run in entry.runs if run.result]
    shares = [test.body_contact or 0 for test in tests if test.success >= 0.5]
    if crawlers := [share for share in shares if share > _CRAWLING]:
        yield (
            f"{entry.label} wins most episodes but crawls on {len(crawlers)} of {len(entry.runs)} "
            f"seeds: more than its feet is on the ground in up to {max(crawlers):.0%} of its steps."
        )


def _seeds(entry: Entry) -> Iterator[str]:
    total, crossings = len(entry.runs), entry.crossings("step")
    if untrained := sum(crossing.untrained for crossing in crossings):
        yield (
            f"{entry.label} passed before any training on {untrained} of {total} seeds. "
            "Beside other seeds, each counts as its next evaluation, which gives a bound."
        )
    if early := sum(crossing.too_early for crossing in crossings) - untrained:
        yield (
            f"{entry.label} had passed by its first evaluation in training on {early} of {total} "
            "seeds. Each counts as that evaluation, which gives a bound."
        )
    if short := sum(map(_stopped_short, entry.runs)):
        yield (
            f"{entry.label} stopped sooner than a job does today on {short} of {total} seeds. "
            "They may have collapsed later, and then needed more steps than are given here."
        )
    for run, crossing in zip(entry.runs, crossings, strict=True):
        name = f"{entry.label} seed {run.config.seed}"
        if run.status == "failed":
            yield f"{name} failed: {run.error}"
        elif run.status == "unfinished":
            yield f"{name} is unfinished."
        elif crossing.censored and run.stopped_early:
            yield f"{name} stopped at its own threshold of {run.config.evaluation.threshold:.0%}."
        elif crossing.censored and crossing.after < crossing.by:
            yield f"{name} got there too near its end to count; more --steps would settle it."


def _stopped_short(run: Run) -> bool:
    """Whether an older release stopped it where today's rule would have trained on."""
    steps, threshold = run.column("step").tolist(), run.config.evaluation.threshold
    return run.stopped_early and not convergence.may_stop(steps, run.successes, threshold)
