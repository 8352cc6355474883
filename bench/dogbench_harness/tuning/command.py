"""Run a search as ordinary jobs, each trial in a run folder of its own."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import Field
from rich.console import Console

from dogbench.options import PROBLEM_KEYS, with_stored_weights_only
from dogbench.settings import InputError, Layer, Settings
from dogbench.storage import read_json, write_json
from dogbench_baselines import older_formats
from dogbench_baselines.counts import Steps
from dogbench_baselines.recipes.symmetry import why_no_symmetry
from dogbench_baselines.seeding import MAX_SEED
from dogbench_harness.jobs import runner
from dogbench_harness.jobs.layout import check_shared_keys, laid_out
from dogbench_harness.jobs.runner import Execution
from dogbench_harness.store import folders, records
from dogbench_harness.store.folders import Job
from dogbench_harness.store.records import Run
from dogbench_harness.studies.agents import Agent
from dogbench_harness.studies.resolution import Resolved, resolve
from dogbench_harness.studies.study import AgentRequest, EvaluationSettings, Study
from dogbench_harness.tuning import ranking
from dogbench_harness.tuning.ranking import Ranked
from dogbench_harness.tuning.search import Search, Trial, rounds
from dogbench_harness.tuning.spaces import Space, space_of

SEARCH_FILE = "tuning.json"
_MAX_TRIALS = 1000
_CHEAP_EVALUATION = {"eval_episodes": 16, "test_episodes": 1}
"""Few episodes will do, since a score is an area over many evaluations. No test is needed."""


class SearchSettings(Settings):
    trials: int = Field(30, ge=1, le=_MAX_TRIALS)
    finalists: int = Field(4, ge=1, le=20)
    seeds: int = Field(4, ge=1, le=100)
    """The number of new seeds that each finalist is run on."""
    seed: int = Field(1_000_000, ge=0, le=MAX_SEED - 2 * _MAX_TRIALS)
    """Trial k has the seed `seed + k`, far from those that results are reported on."""
    steps: Steps = Field(200_000, gt=1000)
    """The horizon: every trial that is not pruned trains for this long, and is scored over it."""


@dataclass
class _AgentSearch:
    """One agent's search so far."""

    request: AgentRequest
    agent: Agent
    """The agent with its default recipe."""
    space: Space
    trials: list[Trial] = field(default_factory=list)

    def with_recipe(self, settings: Mapping[str, Any]) -> AgentRequest:
        return replace(self.request, shared=(*self.request.shared, Layer("the search", settings)))

    def runnable(self, proposal: dict[str, Any]) -> dict[str, Any]:
        """The proposal with its batch cut to an update. It raises whatever `bench run` would."""
        settings, recipe = dict(proposal), self.agent.recipe.model_copy(update=proposal)
        if "batch" in settings and not self.agent.off_policy:
            settings["batch"] = min(recipe.batch, recipe.envs * recipe.rollout)
        resolve(self.with_recipe(settings), {})
        return settings


class Tuning:
    """The same search for each agent of a study. Constructing it checks everything."""

    def __init__(
        self, study: Study, given: dict[str, Any], out: Path, execution: Execution, console: Console
    ) -> None:
        self._study, self._out, self._execution, self._console = study, out, execution, console
        file = out / SEARCH_FILE
        stored = read_json(file, older_formats.search) if file.exists() else {}
        self._settings = SearchSettings.parse(stored.get("plan", {}) | given)
        begun = {name: with_stored_weights_only(a) for name, a in stored.get("agents", {}).items()}
        self._searches = [self._begin(each, begun.get(each.folder_name)) for each in study.agents]
        check_shared_keys(study, [each.agent for each in self._searches])
        usual = _CHEAP_EVALUATION | {"eval_cutoff": "eval_episodes" not in study.asked}
        asked = EvaluationSettings.own_keys(study.asked)
        self._evaluation = EvaluationSettings.parse(stored.get("evaluation", usual) | asked)
        fixed = {
            each.agent.folder_name: each.agent.settings()
            | dict.fromkeys(each.space.ranges, "searched")
            | {f"{key}_code": code for key, code in each.agent.code.items()}
            for each in self._searches
        }
        self._record = {
            "plan": self._settings.model_dump(),
            "evaluation": self._evaluation.model_dump(),
            "agents": begun | fixed,
        }
        if stored:
            folders.refuse(out, self._conflicts(stored | {"agents": begun}))
        elif theirs := [name for name in ranking.FILES if (out / name).exists()]:
            raise InputError(f"{out} has a {theirs[0]} of its own; choose another --out")

    def run(self) -> dict[str, list[dict[str, Any]]]:
        """Run or resume the search, and return each agent's trials, best first."""
        folders.make_folder(self._out)
        with folders.claimed(self._out):
            provenance = records.provenance().model_dump()
            write_json(self._out / SEARCH_FILE, self._record | {"provenance": provenance})
            for numbers in rounds(self._settings.trials):
                self._run_round(numbers)
            ranked = self._run_finalists()
            ranking.write(self._out, ranked)
        ranking.show(self._out, ranked, self._console)
        return {agent.spec: [trial.row() for trial in trials] for agent, trials in ranked}

    def _begin(self, request: AgentRequest, stored: dict[str, Any] | None) -> _AgentSearch:
        """Check one agent. `stored` holds its settings, if its search has already begun."""
        if "steps" in request.own:
            raise InputError(
                f"agent {request.spec}: every agent gets the same budget; set it with --steps"
            )
        resolved = resolve(request, {})
        if stored and stored["reward_weights"] != resolved.agent.options.reward_weights:
            # It keeps the reward that it began with, even if that reward's default has changed.
            request = replace(request, held={k: stored[k] for k in ("reward", "reward_weights")})
            resolved = resolve(request, {})
        search = _AgentSearch(request, resolved.agent, _free_space(resolved))
        Search(search.space, [], self._settings.steps, self._settings.seed).propose(
            1, search.runnable
        )
        return search

    def _conflicts(self, stored: dict[str, Any]) -> list[str]:
        """More trials, finalists or seeds extend a search. Anything else would change it."""
        fixed = self._settings.model_dump(include={"seed", "steps"})
        found = folders.differences("", stored["plan"], fixed, only_asked=True)
        found += folders.differences("", stored["evaluation"], self._evaluation.model_dump())
        for each in self._searches:
            name, unused = each.agent.folder_name, each.agent.unused_keys()
            there, here = stored["agents"].get(name, {}), self._record["agents"][name]
            there = {key: value for key, value in there.items() if key not in unused}
            here = {key: here.get(key) for key in there}
            found += folders.differences(f"{name}: ", there, here)
        return found

    def _run_round(self, numbers: range) -> None:
        settings = self._settings
        self._console.print(f"Trials {numbers[0]} to {numbers[-1]}, of {settings.trials} each.")
        begun: list[tuple[_AgentSearch, Search, int, Job]] = []
        for each in self._searches:
            search = Search(each.space, each.trials, settings.steps, settings.seed)
            proposals = search.propose(len(numbers), each.runnable)
            for number, recipe in zip(numbers, proposals, strict=True):
                (job,) = self._lay_out(each, f"trial-{number}", recipe, seed=settings.seed + number)
                begun.append((each, search, number, job))
        pruners = {job.folder: search.pruned_at for _, search, _, job in begun}
        self._train([job for *_, job in begun], lambda run: pruners[run.folder](run))
        for each, search, number, job in begun:
            each.trials.append(search.judge(number, records.read_run(job.folder)))

    def _run_finalists(self) -> ranking.Ranking:
        """Run the best trials again on new seeds, since one seed can flatter."""
        settings, reruns = self._settings, {}
        self._console.print(f"The best {settings.finalists} again, on {settings.seeds} new seeds.")
        for each in self._searches:
            for trial in ranking.by_merit(each.trials)[: settings.finalists]:
                name = f"trial-{trial.number}-for-{settings.steps}"
                seed = settings.seed + _MAX_TRIALS
                jobs = self._lay_out(each, name, trial.settings, seed, settings.seeds)
                reruns[each.agent.spec, trial.number] = jobs
        self._train([job for jobs in reruns.values() for job in jobs], lambda _: None)

        def ranked(agent: Agent, trial: Trial) -> Ranked:
            runs = [records.read_run(j.folder) for j in reruns.get((agent.spec, trial.number), ())]
            return Ranked(trial, runs, settings.steps)

        return [
            (each.agent, ranking.in_order([ranked(each.agent, trial) for trial in each.trials]))
            for each in self._searches
        ]

    def _lay_out(
        self,
        search: _AgentSearch,
        name: str,
        recipe: dict[str, Any],
        seed: int,
        seeds: int = 1,
    ) -> list[Job]:
        """Write the jobs of one trial, or of one finalist."""
        agent, folder = search.agent, self._out / search.agent.folder_name / name
        if folders.stored_jobs(folder, agent.folder_name):  # it goes on with the recipe that it has
            recipe = {}
        request = search.with_recipe(recipe | {"steps": self._settings.steps})
        own = {**request.own, "label": f"{agent.label[:150]} {name}"}
        request = replace(request, own=own)
        asked = {key: value for key, value in self._study.asked.items() if key in PROBLEM_KEYS}
        asked |= self._evaluation.model_dump() | {"seed": seed, "seeds": seeds}
        study = replace(self._study, agents=(request,), asked=asked)
        with laid_out({folder: study}, lambda _: None) as jobs:
            return jobs

    def _train(self, jobs: Sequence[Job], is_hopeless: Callable[[Run], object]) -> None:
        evaluations_seen: dict[Path, int] = {}

        def give_up(job: Job) -> bool:
            """Ask the pruner, but only when the curve has grown."""
            run = records.read_run(job.folder)
            seen, evaluations_seen[job.folder] = evaluations_seen.get(job.folder), len(run.curve)
            return run.diverged or (len(run.curve) != seen and bool(is_hopeless(run)))

        due = [job for job in jobs if not (job.finished or give_up(job))]
        failures = runner.run_here(due, self._execution.jobs, self._console, give_up)
        runner.raise_failures([j for j in due if not records.read_run(j.folder).diverged], failures)


def _free_space(resolved: Resolved) -> Space:
    """The search's keys that take effect for the agent, and that only a default has set."""
    agent = resolved.agent
    space = space_of(agent.off_policy)
    fixed = {key for key in space.ranges if not resolved.source_of(key).startswith("default")}
    fixed |= agent.unused_keys().keys()
    if agent.options.obs == "camera":  # SB3 has no n-step returns beside a body's senses
        fixed.add("return_steps")
    if (agent.options.task, agent.options.obs) != ("reach", "egocentric"):
        fixed.add("mask")  # only there is it known which values a dog can do without
    if why_no_symmetry(agent.options, agent.recipe):
        fixed.add("symmetry")
    if not (space := space.without(fixed)).ranges:
        raise InputError(
            f"agent {agent.spec} sets every key of the search, so none is left to tune"
        )
    return space
