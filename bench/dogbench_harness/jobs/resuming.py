"""Fit a study into its folder: which jobs there are, with which settings, and what each must redo.

Whatever a command does not name is as the folder has it, so no change of a default alters a run.
"""

import uuid
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from dogbench.options import PROBLEM_KEYS, Options
from dogbench.settings import InputError
from dogbench.storage import WEIGHTS, DamagedError, NewerFormatError, read_arrays, write_json
from dogbench_baselines.recipes.schema import Recipe, make_recipe
from dogbench_harness.store import folders, records
from dogbench_harness.store.folders import MANIFEST, Job, Manifest
from dogbench_harness.store.records import Config
from dogbench_harness.studies import schedule
from dogbench_harness.studies.agents import Agent
from dogbench_harness.studies.init import inherited
from dogbench_harness.studies.study import EvaluationSettings, Study

Say = Callable[[str], None]


def prepare(study: Study, folder: Path, say: Say) -> list[Job]:
    """Lay out the study's jobs beside any that are there. A refusal changes nothing."""
    manifest = Manifest(
        id=uuid.uuid4().hex[:12], agents={}, steps=None, evaluation=study.evaluation
    )
    if (folder / MANIFEST).exists():
        manifest = folders.read_manifest(folder)
    stored = {name: folders.stored_jobs(folder, name) for name in manifest.agents}
    seeds = {
        name: sorted({*listed, *(job.config.seed for job in stored[name])})
        for name, listed in manifest.agents.items()
    }
    jobs = list(_jobs(study, folder, manifest, stored, seeds))
    earlier = {job.folder: job for each in stored.values() for job in each}
    named = study.evaluation.model_dump(include=set(study.named))
    conflicts = folders.differences("", manifest.evaluation.model_dump(), named)
    for job in jobs:
        if job.folder in earlier:
            conflicts += _conflicts(earlier[job.folder], job)
        elif any((job.folder / name).exists() for name in (records.CURVE, records.CHECKPOINT)):
            raise InputError(f"{job.folder} holds files that are not {job.name}'s; move it away")
    for asked in study.agents:  # a new seed must match the old ones too
        for old in stored.get(asked.folder_name, [])[:1]:
            there, here = old.config.agent, _as_stored(asked, old.config.agent, study)
            conflicts += folders.differences(f"{asked.label}: ", there.settings(), here.settings())
    folders.refuse(folder, conflicts)
    for agent in (job.config.agent for job in jobs):
        for key, code in agent.own_code.items():
            if not _is_named(key, agent, study):  # nothing is imported on a file's word
                raise InputError(
                    f"{folder} has {key}={code}; if you trust that code, name it again"
                )
    damage = {job.folder: _damage(job) for job in jobs if job.folder in earlier}

    for job in jobs:
        name = job.folder.parent.name
        seeds[name] = sorted({*seeds.get(name, ()), job.config.seed})
    changes = {"agents": seeds, "steps": study.steps or manifest.steps}
    write_json(folder / MANIFEST, manifest.model_dump() | changes)
    for job in jobs:
        if job.folder in earlier:
            _take_up(earlier[job.folder], job, damage[job.folder], say)
        else:
            job.folder.mkdir(parents=True, exist_ok=True)
            records.write_config(job.folder, job.config)
    if kept := _kept_from_folder(study, jobs):
        say(f"As {folder} has them, and not as today's defaults: {', '.join(kept)}.")
    return jobs


def _jobs(
    study: Study,
    folder: Path,
    manifest: Manifest,
    stored: dict[str, list[Job]],
    seeds: dict[str, list[int]],
) -> Iterator[Job]:
    provenance = records.provenance()
    elders = [jobs[0].config.agent for jobs in stored.values() if jobs]
    for asked in study.agents:
        name = asked.folder_name
        own = {job.config.seed: job.config.agent for job in stored.get(name, ())}
        for seed in _seeds(study, seeds.get(name) or next(filter(None, seeds.values()), [])):
            if own:
                agent = _as_stored(asked, own.get(seed, own[min(own)]), study)
            else:
                agent = _as_newcomer(asked, elders, manifest.steps, study)
            config = Config(
                agent=agent, seed=seed, evaluation=manifest.evaluation, provenance=provenance
            )
            yield Job(folders.seed_folder(folder, name, seed), config)


def _seeds(study: Study, stored: list[int]) -> Sequence[int]:
    if not stored or study.named.isdisjoint(("seed", "seeds")):
        return stored or study.seeds
    first = study.seeds[0] if "seed" in study.named else stored[0]
    return range(first, first + len(study.seeds if "seeds" in study.named else stored))


def _is_named(key: str, agent: Agent, study: Study) -> bool:
    return key in study.named or agent.names(key)


def _as_stored(asked: Agent, stored: Agent, study: Study) -> Agent:
    """The stored agent, with whatever the command names on top."""

    def named(settings: Options | Recipe) -> dict[str, object]:
        return {key: value for key, value in settings if _is_named(key, asked, study)}

    options = named(asked.options)
    if asked.options.reward == stored.asked.get("reward"):
        options.pop("reward", None)  # the name that the run was begun under
    changes = {
        "spec": asked.spec,
        "options": stored.options.model_copy(update=options),
        "recipe": stored.recipe.model_copy(update=named(asked.recipe)),
    }
    if _is_named("label", asked, study):
        changes["label"] = asked.label
    if _is_named("steps", asked, study):
        changes |= {"steps": asked.steps, "stops_early": False}
    if _is_named("body", asked, study) or not stored.options.body:
        changes["body_fingerprint"] = asked.body_fingerprint
    if _is_named("gait", asked, study) or not stored.options.gait:
        changes["gait"] = asked.gait
    if _is_named("init", asked, study):
        changes["init"] = asked.init
    return stored.model_copy(update=changes)


def _as_newcomer(asked: Agent, elders: list[Agent], steps: int | None, study: Study) -> Agent:
    """An agent that joins a study takes its problem and its budget, and a recipe to suit them."""
    problem = {
        key: getattr(elder.options, key)
        for elder in reversed(elders)
        for key in PROBLEM_KEYS
        if not elder.names(key) and not _is_named(key, asked, study)
    }
    if _is_named("task", asked, study):
        problem.pop("task_kwargs", None)
    options = Options.parse(asked.options.model_dump() | problem)
    changes: dict[str, object] = {"options": options}
    if options.task != asked.options.task and not asked.recorded:
        fixed = inherited(asked.init.policy) if asked.init else {}
        named = {key: value for key, value in asked.recipe if _is_named(key, asked, study)}
        changes["recipe"] = make_recipe(options, asked.family, **(fixed | named))
    if steps and not _is_named("steps", asked, study):
        changes |= {"steps": steps, "stops_early": False}
    return asked.model_copy(update=changes)


def _kept_from_folder(study: Study, jobs: list[Job]) -> list[str]:
    def values(agent: Agent, evaluation: EvaluationSettings) -> dict[str, object]:
        return agent.settings() | evaluation.model_dump() | {"steps": agent.budget}

    asked = {agent.folder_name: values(agent, study.evaluation) for agent in study.agents}
    kept = (
        key
        for job in jobs
        for key, value in values(job.config.agent, job.config.evaluation).items()
        if value != asked[job.folder.parent.name][key] and key not in job.config.agent.unused_keys()
    )
    return list(dict.fromkeys(kept))


def _conflicts(stored: Job, job: Job) -> list[str]:
    """Why a stored job cannot take another budget: it would not equal a run from scratch."""
    there, here = stored.config.agent, job.config.agent
    if there.budget == here.budget:
        return []
    problem = f"{here.label}: steps is {there.budget} there, and {here.budget} here"
    if here.recipe.anneal:
        return [f"{problem}; with anneal=true, the learning rate depends on it"]
    if "algo" in here.own_code:
        return [f"{problem}; an algorithm of your own may depend on it"]
    run, end = records.read_run(stored.folder), schedule.last_step(here)
    if run.result:
        reached = run.result.steps
    else:  # its checkpoint is no further than its next evaluation
        ahead = [p for p in schedule.points_of(there) if not run.curve or p > run.curve[-1].step]
        reached = min([*ahead, schedule.last_step(there)])
    if end < reached:
        return [f"{problem}; a run can only go on, and this one needs at least {reached}"]
    if end > reached and run.result and not (job.folder / records.CHECKPOINT).exists():
        return [f"{problem}; it has no {records.CHECKPOINT} to go on from"]
    return []


def _damage(job: Job) -> InputError | None:
    """What is wrong with a job's records, provided that its checkpoint can rebuild them."""
    folder = job.folder
    try:
        records.read_run(folder)
        if (folder / records.CHECKPOINT).exists():
            records.read_diagnostics(folder)
        # With neither weights nor checkpoint, the user has cleared them out; that is no damage.
        if job.finished and any((folder / name).exists() for name in (WEIGHTS, records.CHECKPOINT)):
            read_arrays(folder / WEIGHTS)
    except NewerFormatError:
        raise
    except InputError as error:
        if job.finished and _checkpoint_damage(folder):
            raise InputError(
                f"{error}. There is no sound checkpoint to rebuild it from, so nothing was "
                f"changed: restore the file, or move {folder} away to train that seed again"
            ) from None
        return error
    return None


def _checkpoint_damage(folder: Path) -> InputError | None:
    try:
        _, notes = read_arrays(folder / records.CHECKPOINT)
        for part in notes.get("parts", ()):
            if not (folder / part).exists():
                raise DamagedError(f"{folder / part} is missing")
            read_arrays(folder / part)
    except NewerFormatError:
        raise
    except InputError as error:
        return error
    return None


def _take_up(stored: Job, job: Job, damage: InputError | None, say: Say) -> None:
    """Make a stored job ready to go on, marking for rebuilding whatever is damaged."""
    folder, agent = job.folder, job.config.agent
    if damage:
        say(f"{job.name}: rebuilding its files from the checkpoint, because {damage}")
        (folder / records.RESULT).unlink(missing_ok=True)
        if (curve := folder / records.CURVE).exists():
            curve.replace(folder / "curve.damaged")
    elif agent.budget != stored.config.agent.budget:
        result = records.read_run(folder).result
        if result and result.steps < schedule.last_step(agent):
            (folder / records.RESULT).unlink()
    if stored.config.agent != agent:  # a new label or budget, or a body that has moved
        records.write_config(folder, stored.config.model_copy(update={"agent": agent}))
    if job.finished:
        return
    if stored.config.provenance.versions != job.config.provenance.versions:
        say(f"{job.name}: begun with other package versions, so it may differ from an unbroken run")
    if isinstance(error := _checkpoint_damage(folder), DamagedError):
        say(f"{job.name}: starting again from step 0, because {error}")
        checkpoint = folder / records.CHECKPOINT
        checkpoint.replace(checkpoint.with_suffix(".damaged"))
    for stale in (records.ERROR, records.PROGRESS):
        (folder / stale).unlink(missing_ok=True)
