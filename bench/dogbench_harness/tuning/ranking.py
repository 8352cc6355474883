"""A search's result: its trials in order, as a table and a file, and the best as a study file."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli_w
from rich.console import Console

from dogbench.storage import write_atomically
from dogbench_baselines.counts import format_steps
from dogbench_harness.report.tables import Table, maybe
from dogbench_harness.store.records import Run
from dogbench_harness.store.spreadsheets import write_csv
from dogbench_harness.studies.agents import Agent
from dogbench_harness.tuning import objective
from dogbench_harness.tuning.search import Trial
from dogbench_harness.tuning.spaces import space_of

BEST, TRIALS = FILES = "best.toml", "trials.csv"
_SHOWN = 5


@dataclass(frozen=True)
class Ranked:
    trial: Trial
    reruns: list[Run]
    """A finalist's runs on new seeds."""
    horizon: int
    """The steps over which runs are scored."""

    @property
    def final_merit(self) -> float | None:
        return objective.merit(self.reruns, self.horizon) if self.reruns else None

    def row(self) -> dict[str, Any]:
        trial, agent = self.trial, self.trial.run.config.agent
        keys = space_of(agent.off_policy).ranges
        crossing = None if trial.pruned_at else trial.run.crossing
        state = "pruned" if trial.pruned_at else "diverged" if trial.run.diverged else "complete"
        return {
            "trial": trial.number,
            "seed": trial.run.config.seed,
            "state": state,
            "pruned_at": trial.pruned_at,
            "score": _score(trial.merit),
            "steps_to_threshold": crossing and round(crossing),
            "final_score": _score(self.final_merit),
            "final_steps_to_threshold": " ".join(
                str(round(run.crossing)) if run.crossing else "never" for run in self.reruns
            ),
            **{key: getattr(agent.recipe, key) for key in keys if key not in agent.unused_keys()},
        }


Ranking = Sequence[tuple[Agent, list[Ranked]]]


def _score(merit: float | None) -> float | None:
    return None if merit is None else round(max(merit, 0.0), 4)


def by_merit(trials: Sequence[Trial]) -> list[Trial]:
    """The completed trials, best first."""
    return sorted((t for t in trials if t.merit is not None), key=lambda t: -(t.merit or 0))


def in_order(trials: Sequence[Ranked]) -> list[Ranked]:
    """Finalists by their new seeds, then the other completed trials, then the pruned ones."""

    def place(ranked: Ranked) -> tuple[float, ...]:
        trial = ranked.trial
        if trial.pruned_at:
            return 0, trial.pruned_at, objective.area(trial.run, trial.pruned_at)
        return (2, ranked.final_merit or 0) if ranked.reruns else (1, trial.merit or 0)

    return sorted(trials, key=place, reverse=True)


def write(folder: Path, ranking: Ranking) -> None:
    rows = [
        {"agent": agent.folder_name, "rank": rank, **trial.row()}
        for agent, trials in ranking
        for rank, trial in enumerate(trials, 1)
    ]
    write_csv(folder / TRIALS, list(dict.fromkeys(key for row in rows for key in row)), rows)

    tables = [
        {"dog": agent.options.dog, "label": agent.label} | _asked(agent) | best.trial.settings
        for agent, (best, *_) in ranking
    ]
    write_atomically(folder / BEST, tomli_w.dumps({"agents": tables}))


def _asked(agent: Agent) -> dict[str, Any]:
    """The settings that the user gave, each as its proper type and not as a spec's text."""
    typed = agent.options.model_dump(mode="json") | agent.recipe.model_dump(mode="json")
    return {k: v if isinstance(v, dict) else typed.get(k, v) for k, v in agent.asked.items()}


def show(folder: Path, ranking: Ranking, console: Console) -> None:
    for agent, trials in ranking:
        rows = [
            [
                str(ranked.trial.number),
                *(maybe(_score(m), str) for m in (ranked.trial.merit, ranked.final_merit)),
                ", ".join(
                    format_steps(run.crossing) if run.crossing else "never" for run in ranked.reruns
                ),
                " ".join(f"{key}={value}" for key, value in ranked.trial.settings.items()),
            ]
            for ranked in trials[:_SHOWN]
        ]
        pruned = sum(ranked.trial.pruned_at is not None for ranked in trials)
        title = f"{agent.label}: the best of {len(trials)} trials, of which {pruned} were pruned"
        header = ("trial", "score", "on new seeds", "their steps to converge", "recipe")
        Table(title, header, rows).show(console)
        if not any(run.crossing for run in trials[0].reruns):
            console.print(f"{agent.label}'s best never converged; try more --steps or --trials.")
    command = shlex.join(["bench", "run", "--config", str(folder / BEST)])
    console.print(f"Every trial is in {folder / TRIALS}.\nNext: {command}", soft_wrap=True)
