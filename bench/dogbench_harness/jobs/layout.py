"""Lay a study out in its folder: work out its jobs, and only then write anything.

Whatever a command does not name is as the folder has it, so no change of a default alters a run.
"""

import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from dogbench.options import PROBLEM_KEYS, Options
from dogbench.settings import InputError
from dogbench.storage import write_json
from dogbench_harness.jobs import resuming
from dogbench_harness.store import folders, records
from dogbench_harness.store.folders import MANIFEST, Job, Manifest
from dogbench_harness.store.records import Config
from dogbench_harness.studies.agents import Agent
from dogbench_harness.studies.resolution import Resolved, resolve
from dogbench_harness.studies.study import AgentRequest, EvaluationSettings, Extent, Study

Say = Callable[[str], None]


@dataclass(frozen=True)
class Layout:
    """What a study's folder will hold. Working it out reads the folder and changes nothing."""

    folder: Path
    manifest: Manifest
    agents: list[Resolved]
    jobs: list[Job]
    stored: dict[Path, resuming.StoredJob]
    """The jobs that are already there, by their folder."""
    notes: list[str]

    @property
    def waiting(self) -> list[Job]:
        """The jobs that will have work to do."""
        stored = self.stored
        return [j for j in self.jobs if j.folder not in stored or stored[j.folder].has_work(j)]

    def write(self, say: Say) -> None:
        write_json(self.folder / MANIFEST, self.manifest.model_dump(mode="json"))
        for job in self.jobs:
            if job.folder in self.stored:
                self.stored[job.folder].resume_as(job, say)
            else:
                job.folder.mkdir(parents=True, exist_ok=True)
                records.write_config(job.folder, job.config)
        for note in self.notes:
            say(note)


@contextmanager
def laid_out(
    studies: Mapping[Path, Study],
    say: Say,
    check: Callable[[Sequence[Layout]], None] = lambda _: None,
    suite: Path | None = None,
    wait_seconds: float = 0,
) -> Iterator[list[Job]]:
    """Lock the studies' folders and write their jobs, unless any study or `check` is refused."""
    with ExitStack() as locks:
        begun = [folder for folder in studies if (folder / MANIFEST).exists()]
        for folder in begun:
            locks.enter_context(folders.claimed(folder, wait_seconds))
        layouts = {folder: lay_out(study, folder, suite) for folder, study in studies.items()}
        check(list(layouts.values()))
        for folder in (folder for folder in studies if folder not in begun):
            folders.make_folder(folder)
            locks.enter_context(folders.claimed(folder, wait_seconds))
            if (folder / MANIFEST).exists():  # another process has begun it meanwhile
                layouts[folder] = lay_out(studies[folder], folder, suite)
        for layout in layouts.values():
            layout.write(say)
        yield [job for layout in layouts.values() for job in layout.jobs]


def lay_out(study: Study, folder: Path, suite: Path | None = None) -> Layout:
    """Fit a study to its folder. `suite` is the folder of any suite that it is a task of."""
    folders.check_study_folder(folder)
    other_tasks = list(folders.suite_folders(suite).values()) if suite else []
    manifest = _manifest(study, folder, other_tasks)
    evaluation = EvaluationSettings.own_keys(study.asked)
    asked = EvaluationSettings.parse(evaluation).model_dump(include=set(evaluation))
    conflicts = folders.differences("", manifest.evaluation.model_dump(), asked, only_asked=True)
    held = manifest.problem | ({"steps": manifest.steps} if manifest.steps else {})
    if not other_tasks and not (folder / MANIFEST).exists():  # a new study holds nothing yet
        held = {}
    seeds, provenance = dict(manifest.agents), records.provenance()
    agents, jobs, stored, notes = [], [], {}, []
    for request in study.agents:
        name = request.folder_name
        there = {job.config.seed: job for job in folders.stored_jobs(folder, name)}
        # Jobs from before code had fingerprints have none, so any job that has one goes first.
        earlier = max((j.config.agent for j in there.values()), key=_has_code, default=None)
        others = (job for task in other_tasks for job in folders.stored_jobs(task, name))
        elsewhere = next((job.config.agent for job in others), None)
        if elsewhere and not earlier:
            request = _as_asked_for(request, elsewhere)
        resolved = resolve(request, held, earlier)
        if elsewhere:
            conflicts += resuming.edited_code(elsewhere, resolved.agent)
        if earlier:
            notes += resuming.unchecked_code(earlier, resolved.agent)
            conflicts += resuming.conflicts(earlier, resolved.agent)
            resolved = replace(resolved, agent=resuming.resumed(earlier, resolved.agent, request))
            notes += _kept_from_folder(resolved.agent, request, folder)
        agents.append(resolved)
        known = sorted({*seeds.get(name, ()), *there})
        chosen = _seeds(study, known or _usual_seeds(folder, other_tasks))
        seeds[name] = sorted({*known, *chosen})
        for seed in chosen:
            agent, path = resolved.agent, folders.seed_folder(folder, name, seed)
            if seed in there:
                agent = resuming.resumed(there[seed].config.agent, agent, request)
                stored[path] = resuming.StoredJob(there[seed])
                conflicts += stored[path].budget_conflicts(agent)
            config = Config(
                agent=agent, seed=seed, evaluation=manifest.evaluation, provenance=provenance
            )
            jobs.append(job := Job(path, config))
            has_files = any((path / file).exists() for file in (records.CURVE, records.CHECKPOINT))
            if has_files and seed not in there:
                raise InputError(f"{path} holds files that are not {job.name}'s; move it away")
    folders.refuse(folder if stored or not suite else suite, conflicts)
    check_shared_keys(study, [each.agent for each in agents])
    if suite or (folder.parent / "suite.json").exists():
        folders.check_task_of_suite(folder, [each.agent for each in agents])
    steps = Extent.parse(Extent.own_keys(study.asked)).steps or manifest.steps
    manifest = manifest.model_copy(update={"agents": seeds, "steps": steps})
    return Layout(folder, manifest, agents, jobs, stored, notes)


def _has_code(agent: Agent) -> bool:
    return bool(agent.code)


def _manifest(study: Study, folder: Path, other_tasks: Sequence[Path]) -> Manifest:
    """The folder's manifest. A new one follows the suite's other tasks, or else the command."""
    if (folder / MANIFEST).exists():
        return folders.read_manifest(folder)
    problem = {key: study.asked[key] for key in PROBLEM_KEYS if key in study.asked}
    new: dict[str, Any] = {"id": uuid.uuid4().hex[:12], "agents": {}}
    if other_tasks:
        other = folders.read_manifest(other_tasks[0])
        return other.model_copy(update=new | {"problem": _problem(other.problem, problem)})
    evaluation = {"eval_cutoff": "eval_episodes" not in study.asked}
    evaluation |= EvaluationSettings.own_keys(study.asked)
    return Manifest(
        **new,
        steps=None,
        evaluation=EvaluationSettings.parse(evaluation),
        problem=_problem({}, problem),
    )


def _problem(held: Mapping[str, Any], asked: Mapping[str, Any]) -> dict[str, Any]:
    """A study's problem in full, so that later agents get the same even if a default changes."""
    options = Options.parse({"dog": "dogbot", **held}).changed(asked)
    return options.model_dump(include=set(PROBLEM_KEYS))


def _as_asked_for(request: AgentRequest, elsewhere: Agent) -> AgentRequest:
    """An agent of a suite is the same on every task, so it keeps what was asked for on another."""
    keys = elsewhere.asked.keys() - {*PROBLEM_KEYS, "steps"}
    return replace(request, held={key: elsewhere.asked[key] for key in keys})


def _usual_seeds(folder: Path, other_tasks: Sequence[Path]) -> list[int]:
    """The seeds of the first agent that is stored in the folder, or on another task."""
    for study in (each for each in (folder, *other_tasks) if (each / MANIFEST).exists()):
        for name, listed in folders.read_manifest(study).agents.items():
            if seeds := listed or [job.config.seed for job in folders.stored_jobs(study, name)]:
                return seeds
    return []


def _seeds(study: Study, usual: list[int]) -> Sequence[int]:
    """The seeds to run. Whichever of `seed` and `seeds` is not named follows the `usual` ones."""
    asked = Extent.own_keys(study.asked)
    if usual and asked.keys().isdisjoint(("seed", "seeds")):
        return usual
    extent = Extent.parse(({"seed": usual[0], "seeds": len(usual)} if usual else {}) | asked)
    return range(extent.seed, extent.seed + extent.seeds)


def _kept_from_folder(agent: Agent, request: AgentRequest, folder: Path) -> list[str]:
    """A note of the settings in which a resumed agent differs from one that began today."""
    try:
        today = resolve(request, {}).agent.settings()
    except InputError:  # it depends on what the folder holds
        return []
    kept = ", ".join(key for key, value in agent.settings().items() if value != today[key])
    note = f"{agent.label} keeps its settings in {folder}. These are not today's defaults: {kept}."
    return [note] if kept else []


def check_shared_keys(study: Study, agents: Sequence[Agent]) -> None:
    """Refuse a top-level key that changes nothing for any agent."""
    for key, reason in agents[0].unused_keys().items():
        if key in study.asked and all(key in agent.unused_keys() for agent in agents):
            raise InputError(f"{key} would change nothing, because {reason}")
