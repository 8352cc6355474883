"""Resume what a folder holds: whether a stored agent or job may go on, and what it must redo."""

from collections.abc import Callable
from pathlib import Path

from dogbench.bodies.gait import GAIT_FILE
from dogbench.settings import InputError
from dogbench.storage import (
    WEIGHTS,
    DamagedError,
    NewerFormatError,
    read_arrays,
)
from dogbench_baselines.policies.files import read_metadata
from dogbench_baselines.recipes.schema import ALGORITHMS
from dogbench_harness.store import folders, records
from dogbench_harness.store.folders import Job
from dogbench_harness.studies import schedule
from dogbench_harness.studies.agents import Agent
from dogbench_harness.studies.study import AgentRequest


def conflicts(stored: Agent, asked: Agent) -> list[str]:
    """Each way in which the agent that is asked for is not the one that is stored."""
    found = folders.differences(f"{asked.label}: ", stored.settings(), asked.settings())
    return found + edited_code(stored, asked)


def edited_code(stored: Agent, asked: Agent) -> list[str]:
    return [
        f"{asked.label}: the code of its {key} has been edited since the study began; "
        "undo that to go on here"
        for key, fingerprint in stored.code.items()
        if asked.code.get(key) != fingerprint and stored.settings()[key] == asked.settings()[key]
    ]


def unchecked_code(stored: Agent, asked: Agent) -> list[str]:
    """A note for each piece of the user's code that the stored agent has no fingerprint of."""
    return [
        f"{asked.label} has no fingerprint of its {key}, so that code is assumed to be unchanged."
        for key in asked.code.keys() - stored.code.keys()
    ]


def resumed(stored: Agent, asked: Agent, request: AgentRequest) -> Agent:
    """The stored agent, with what a command may change: its label, budget and files' places."""
    keys = ["spec", "label", "options", "init", "code"]
    if "steps" in request.asked:
        keys += ["steps", "stops_early"]
    return stored.model_copy(update={key: getattr(asked, key) for key in keys})


class StoredJob:
    """A job that is already in its folder. Only `resume_as` changes anything there."""

    def __init__(self, job: Job) -> None:
        self._job, self._folder = job, job.folder
        self._damage = _error_of(self._read_records)
        if self._damage and job.finished and _error_of(self._read_checkpoint):
            raise InputError(
                f"{self._damage}. There is no sound checkpoint to rebuild it from, so nothing was "
                f"changed: restore the file, or move {job.folder} away to train that seed again"
            )

    def budget_conflicts(self, asked: Agent) -> list[str]:
        """Why it cannot take another budget, since it would not equal a run from scratch."""
        stored = self._job.config.agent
        if stored.budget == asked.budget:
            return []
        problem = f"{asked.label}: steps is {stored.budget} there, and {asked.budget} here"
        if asked.recipe.anneal:
            return [f"{problem}; with anneal=true, the learning rate depends on it"]
        if asked.recipe.algo not in ALGORITHMS:
            return [f"{problem}; an algorithm of your own may depend on it"]
        end, reached = schedule.last_step(asked), self._reached()
        if end < reached:
            return [f"{problem}; a run can only go on, and this one needs at least {reached}"]
        has_checkpoint = (self._folder / records.CHECKPOINT).exists()
        if end > reached and self._job.finished and not has_checkpoint:
            return [f"{problem}; it has no {records.CHECKPOINT} to go on from"]
        return []

    def has_work(self, job: Job) -> bool:
        """Whether it is unfinished, damaged, or short of the budget that `job` has."""
        if self._damage or not self._job.finished:
            return True
        agent = job.config.agent
        is_new_budget = agent.budget != self._job.config.agent.budget
        return is_new_budget and self._reached() < schedule.last_step(agent)

    def resume_as(self, job: Job, say: Callable[[str], None]) -> None:
        """Make the folder ready for `job` to go on, and set aside whatever is damaged."""
        folder, stored, has_work = self._folder, self._job.config, self.has_work(job)
        agent = job.config.agent
        if not has_work:  # nothing is known of the code that a finished job ran but what it stored
            agent = agent.model_copy(update={"code": stored.agent.code})
        if agent != stored.agent:
            records.write_config(folder, stored.model_copy(update={"agent": agent}))
        if not has_work:
            return
        if self._damage:
            say(f"{job.name}: rebuilding its files from the checkpoint, because {self._damage}")
            if (curve := folder / records.CURVE).exists():
                curve.replace(folder / "curve.damaged")
        if stored.provenance.versions != job.config.provenance.versions:
            say(f"{job.name}: begun with other package versions, so it may not repeat exactly")
        if isinstance(error := _error_of(self._read_checkpoint), DamagedError):
            say(f"{job.name}: starting again from step 0, because {error}")
            (folder / records.CHECKPOINT).replace(folder / "checkpoint.damaged")
        for stale in (records.RESULT, records.ERROR, records.PROGRESS):
            (folder / stale).unlink(missing_ok=True)

    def _reached(self) -> int:
        """The furthest step that its checkpoint can be at."""
        agent = self._job.config.agent
        if self._damage:
            return 0 if _error_of(self._read_checkpoint) else self._checkpoint_step()
        run = records.read_run(self._folder)
        if run.result:
            return run.result.steps
        ahead = [p for p in schedule.points_of(agent) if not run.curve or p > run.curve[-1].step]
        return min([*ahead, schedule.last_step(agent)])

    def _checkpoint_step(self) -> int:
        from dogbench_baselines.sb3 import checkpoint  # loads torch

        return int(checkpoint.load(self._folder / records.CHECKPOINT)["learner"]["steps"])

    def _read_records(self) -> None:
        folder = self._folder
        records.read_run(folder)
        if has_checkpoint := (folder / records.CHECKPOINT).exists():
            records.read_diagnostics(folder)
        # With neither weights nor checkpoint, the user has cleared them out, which is no damage.
        if self._job.finished and (has_checkpoint or (folder / WEIGHTS).exists()):
            _read_policy_files(folder, has_gait=bool(self._job.config.agent.gait))

    def _read_checkpoint(self) -> None:
        _, notes = read_arrays(self._folder / records.CHECKPOINT)
        for part in (self._folder / name for name in notes.get("parts", ())):
            if not part.exists():
                raise DamagedError(f"{part} is missing")
            read_arrays(part)


def _read_policy_files(folder: Path, has_gait: bool) -> None:
    read_metadata(folder)
    for name in (WEIGHTS, GAIT_FILE) if has_gait else (WEIGHTS,):
        read_arrays(folder / name)


def _error_of(read: Callable[[], None]) -> InputError | None:
    """What is wrong with the files that `read` opens. A newer format is not damage, and raises."""
    try:
        read()
    except NewerFormatError:
        raise
    except InputError as error:
        return error
    return None
