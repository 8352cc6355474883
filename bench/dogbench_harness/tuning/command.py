"""Run a search as ordinary jobs, each trial in a run folder of its own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from pydantic import Field
from rich.console import Console

from dogbench.settings import InputError, Settings
from dogbench.storage import read_json, write_json
from dogbench_baselines.counts import Steps
from dogbench_baselines.recipes.presets import may_mask
from dogbench_baselines.recipes.schema import Recipe
from dogbench_baselines.seeding import MAX_SEED
from dogbench_harness.jobs import local, memory, resuming
from dogbench_harness.jobs.processes import run_children
from dogbench_harness.jobs.progress import tracking
from dogbench_harness.jobs.runner import raise_failures
from dogbench_harness.jobs.worker import Worker
from dogbench_harness.store import folders, records
from dogbench_harness.store.folders import Job
from dogbench_harness.store.records import Run
from dogbench_harness.studies import specs
from dogbench_harness.studies.agents import Agent
from dogbench_harness.studies.study import EvaluationSettings, Study
from dogbench_harness.tuning import objective, ranking
from dogbench_harness.tuning.ranking import Ranked
from dogbench_harness.tuning.search import Search, Trial, rounds
from dogbench_harness.tuning.spaces import Space, space_of

PLAN_FILE = "tuning.json"
_MAX_TRIALS = 1000
_FINAL_MULTIPLE = 3
"""Finalists train for this many times the steps that they took to converge."""


class Plan(Settings):
    trials: int = Field(30, ge=1, le=_MAX_TRIALS)
    finalists: int = Field(3, ge=1, le=20)
    seeds: int = Field(3, ge=1, le=100)
    """Of each finalist."""
    seed: int = Field(1_000_000, ge=0, le=MAX_SEED - 2 * _MAX_TRIALS)
    """Trial k has the seed `seed + k`, far from those that results are reported on."""
    steps: Steps = Field(1_000_000, gt=objective.FIRST_STEP)


@dataclass
class _Contest:
    """One agent's search."""

    agent: Agent
    space: Space
    trials: list[Trial] = field(default_factory=list)


class _Prunable(Worker):
    """Stops its job once the search has given it up."""

    def __init__(self, folder: Path, hopeless: Callable[[Run], object]) -> None:
        super().__init__(folder)
        self._hopeless, self._rows = hopeless, 0

    @property
    def running(self) -> bool:
        run = records.read_run(self._folder)
        if len(run.curve) > self._rows and self._hopeless(run):
            self.request_stop()
        self._rows = len(run.curve)
        return super().running


class Tuning:
    def __init__(
        self, study: Study, given: dict[str, Any], out: Path, jobs: int | None, console: Console
    ) -> None:
        self._study, self._out, self._console = study, out, console
        self._contests = [_Contest(agent, _free_space(agent, study)) for agent in study.agents]
        self._jobs = jobs
        local.cores_to_use(jobs)
        stored = read_json(out / PLAN_FILE) if (out / PLAN_FILE).exists() else {}
        self._plan = Plan.parse(stored.get("plan", {}) | given)
        # Few episodes will do, since a score is an area over many points. No test is needed.
        named = study.evaluation.model_dump(include=set(study.named))
        cheap = {
            "eval_episodes": 16,
            "test_episodes": 1,
            "eval_cutoff": study.evaluation.eval_cutoff,
        }
        self._evaluation = EvaluationSettings.parse(stored.get("evaluation", cheap) | named)
        self._record = {
            "plan": self._plan.model_dump(),
            "evaluation": self._evaluation.model_dump(),
            "agents": stored.get("agents", {})
            | {c.agent.folder_name: _fixed(c) for c in self._contests},
        }
        if stored:
            folders.refuse(out, _differences(stored, self._record))
        elif theirs := [name for name in ranking.FILES if (out / name).exists()]:
            raise InputError(f"{out} has a {theirs[0]} of its own; choose another --out")

    def run(self) -> dict[str, list[dict[str, Any]]]:
        """Returns each agent's trials, best first."""
        folders.make_folder(self._out)
        with folders.claimed(self._out):
            provenance = records.provenance().model_dump()
            write_json(self._out / PLAN_FILE, self._record | {"provenance": provenance})
            for numbers in rounds(self._plan.trials):
                self._round(numbers)
            ranked = self._final()
            ranking.write(self._out, ranked, self._study)
        ranking.show(self._out, ranked, self._console)
        return {agent.spec: [trial.row() for trial in trials] for agent, trials in ranked}

    def _round(self, numbers: range) -> None:
        self._console.print(f"Trials {numbers[0]} to {numbers[-1]}, of {self._plan.trials} each.")
        begun: list[tuple[_Contest, Search, int, Job]] = []
        for contest in self._contests:
            search = Search(contest.space, contest.trials, self._plan.steps, self._plan.seed)
            for number, settings in zip(numbers, search.propose(len(numbers)), strict=True):
                seeds = range(self._plan.seed + number, self._plan.seed + number + 1)
                (job,) = self._lay_out(contest.agent, f"trial-{number}", settings, seeds, None)
                begun.append((contest, search, number, job))
        self._train([(job, search.pruned_at) for _, search, _, job in begun])
        for contest, search, number, job in begun:
            contest.trials.append(search.judge(number, records.read_run(job.folder)))

    def _final(self) -> list[tuple[Agent, list[Ranked]]]:
        """One seed can flatter a recipe, so the choice is made on new seeds and longer runs."""
        plan, reruns = self._plan, {}
        seeds = range(plan.seed + _MAX_TRIALS, plan.seed + _MAX_TRIALS + plan.seeds)
        self._console.print(f"The best {plan.finalists} again, on {plan.seeds} new seeds.")
        for contest in self._contests:
            best = ranking.by_merit(contest.trials)[: plan.finalists]
            crossings = [t.run.crossing.step if t.run.crossing else plan.steps for t in best]
            steps = min(max(round(_FINAL_MULTIPLE * median(crossings)), 1), plan.steps)
            for trial in best:
                name = f"trial-{trial.number}-for-{steps}"
                jobs = self._lay_out(contest.agent, name, trial.settings, seeds, steps)
                reruns[contest.agent.spec, trial.number] = jobs
        self._train([(job, lambda _: None) for jobs in reruns.values() for job in jobs])

        def ranked(agent: Agent, trial: Trial) -> Ranked:
            runs = [records.read_run(j.folder) for j in reruns.get((agent.spec, trial.number), ())]
            return Ranked(trial, runs, objective.merit(runs, plan.steps) if runs else None)

        return [
            (c.agent, ranking.in_order([ranked(c.agent, trial) for trial in c.trials]))
            for c in self._contests
        ]

    def _lay_out(
        self, agent: Agent, name: str, settings: dict[str, Any], seeds: range, steps: int | None
    ) -> list[Job]:
        """With no `steps`, the jobs stop once they have converged."""
        changes = {
            "label": f"{agent.label[:150]} {name}",
            "recipe": Recipe.parse(agent.recipe.model_dump() | settings),
            "steps": steps or self._plan.steps,
            "stops_early": steps is None and not agent.recipe.anneal,
        }
        study = replace(
            self._study,
            agents=(agent.model_copy(update=changes),),
            seeds=seeds,
            evaluation=self._evaluation,
            named=frozenset({"seed", "seeds"}),
        )
        folder = self._out / agent.folder_name / name
        folders.make_folder(folder)
        return resuming.prepare(study, folder, partial(self._console.print, soft_wrap=True))

    def _train(self, jobs: Sequence[tuple[Job, Callable[[Run], object]]]) -> None:
        def is_due(job: Job, hopeless: Callable[[Run], object]) -> bool:
            run = records.read_run(job.folder)
            return not (run.result or run.diverged or hopeless(run))

        due = sorted((pair for pair in jobs if is_due(*pair)), key=lambda p: -p[0].seconds_left())
        if not due:
            return
        waiting = [job for job, _ in due]
        chores = [(job.folder, partial(_Prunable, job.folder, hopeless)) for job, hopeless in due]
        agents, cores = [job.config.agent for job in waiting], local.cores_to_use(self._jobs)
        at_once = memory.jobs_at_once(agents, self._evaluation, self._jobs, cores)
        with tracking(waiting, self._console) as tick:
            failures = run_children(chores, at_once, tick, local.PAUSE_PATIENCE)
        raise_failures(waiting, {f: why for f, why in failures.items() if not records.diverged(f)})


def _free_space(agent: Agent, study: Study) -> Space:
    """The keys that the agent uses and that the user has not set."""
    if agent.names("steps"):
        raise InputError(
            f"agent {agent.spec}: every agent gets the same budget; set it with --steps"
        )
    fixed = {*agent.unused_keys(), *study.named, *specs.named_keys(agent.spec)}
    if agent.options.obs == "camera":  # SB3 has no n-step returns beside a body's senses
        fixed.add("return_steps")
    if not may_mask(agent.options):
        fixed.add("mask")
    if not (space := space_of(agent.off_policy).without(fixed)).ranges:
        raise InputError(
            f"agent {agent.spec} sets every key of the search, so none is left to tune"
        )
    return space


def _fixed(contest: _Contest) -> dict[str, Any]:
    return contest.agent.settings() | dict.fromkeys(contest.space.ranges, "searched")


def _differences(stored: dict[str, Any], asked: dict[str, Any]) -> list[str]:
    """More trials, finalists or seeds extend a search. Anything else would change it."""
    plan = {key: asked["plan"][key] for key in ("seed", "steps")}
    found = folders.differences(
        "", stored["plan"] | stored["evaluation"], plan | asked["evaluation"]
    )
    for name, settings in stored["agents"].items():
        found += folders.differences(f"{name}: ", settings, asked["agents"][name])
    return found
