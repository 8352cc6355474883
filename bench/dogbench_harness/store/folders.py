"""A study's folder: claiming it, and reading it back."""

import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from filelock import FileLock, Timeout
from pydantic import BeforeValidator

from dogbench.options import with_stored_weights_only
from dogbench.settings import InputError, Settings, flattened
from dogbench.storage import read_json
from dogbench_baselines import older_formats
from dogbench_harness.store import records
from dogbench_harness.store.records import Config, ExtraResult, ExtraTest, Run
from dogbench_harness.studies import schedule, suite
from dogbench_harness.studies.agents import Agent
from dogbench_harness.studies.study import EvaluationSettings

MANIFEST = "study.json"
REPORT_FILES = (
    *("summary.json", "report.html", "curves.csv"),
    *("convergence.png", "convergence.svg", "convergence.tex"),
)
SUITE_SUFFIXES = (".json", ".html", ".png", ".svg", ".tex")


class Manifest(Settings):
    """`study.json`: a study's agents, and the settings that an agent takes when it joins."""

    id: str
    agents: dict[str, list[int]]
    """Each agent's seeds, by its folder's name, in the order of the report."""
    steps: int | None
    """The budget that was last named for the whole study."""
    evaluation: EvaluationSettings
    problem: Annotated[dict[str, Any], BeforeValidator(with_stored_weights_only)]
    """The task, reward and arena that the study began with."""


@dataclass(frozen=True)
class Job:
    """Work on one seed of one agent: its training, or else an extra test of its policy."""

    folder: Path
    config: Config
    extra_test: ExtraTest | None = None

    @property
    def name(self) -> str:
        label, task = self.config.agent.label, self.config.agent.options.task
        where = "" if task == "reach" or task in label else f" on {task}"
        return f"{label} seed {self.config.seed}{where}"

    @property
    def study_folder(self) -> Path:
        return self.folder.parents[1]

    @property
    def result_file(self) -> Path:
        return self.folder / (self.extra_test.file if self.extra_test else records.RESULT)

    def seconds_left(self, step: int = 0) -> float:
        agent = self.config.agent
        step = schedule.last_step(agent) if self.extra_test else step
        return schedule.seconds_left(agent, self.config.evaluation, step)

    @property
    def finished(self) -> bool:
        if not (self.extra_test and self.result_file.exists()):
            return self.result_file.exists()
        tested = ExtraResult.parse(read_json(self.result_file), self.result_file).steps
        return tested in (None, records.read_run(self.folder).curve[-1].step)


def check_study_folder(folder: Path) -> None:
    """Refuse a folder in which a study's report would replace files that are not a report's."""
    if suite_folders(folder):
        raise InputError(f"{folder} holds a suite; choose another --out")
    theirs = [name for name in REPORT_FILES if (folder / name).exists()]
    if theirs and not (folder / MANIFEST).exists():
        _check_is_ours(folder / REPORT_FILES[0], "agents", theirs[0])
    curves = folder / "curves.csv"
    if curves.exists() and not re.match(rb"\W*agent\W+seed\W+step", curves.read_bytes()):
        raise InputError(f"{curves} is not a report's, which would replace it; move it away")


def check_suite_folder(folder: Path) -> None:
    """Refuse a folder in which a suite's report would replace files that are not a report's."""
    if (folder / MANIFEST).exists():
        raise InputError(f"{folder} holds a study, and not a suite; choose another --out")
    theirs = [path.name for path in folder.glob("suite.*") if path.suffix in SUITE_SUFFIXES]
    if theirs and not suite_folders(folder):
        _check_is_ours(folder / "suite.json", "tasks", theirs[0])


def _check_is_ours(summary: Path, key: str, found: str) -> None:
    """Refuse the file `found`, unless the summary beside it has `key`, as one of ours has."""
    try:
        read_json(summary)[key]
    except (InputError, KeyError):
        raise InputError(
            f"{summary.parent} has a {found} of its own; choose another --out"
        ) from None


def output_file(path: Path, suffixes: Collection[str], force: bool) -> Path:
    """Check a file's name and make its folder, before any work that a typo would waste."""
    path = path.expanduser()
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path} should end in {' or '.join(suffixes)}")
    if path.is_dir():
        raise InputError(f"{path} is a folder")
    if path.exists() and not force:
        raise InputError(f"{path} exists; add --force to replace it")
    make_folder(path.parent)
    return path


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from None
    if not os.access(folder, os.W_OK):
        raise InputError(f"cannot write to {folder}: permission denied")


@contextmanager
def claimed(folder: Path, wait_seconds: float = 0) -> Iterator[None]:
    """Lock a folder. The operating system releases the lock however this process ends."""
    lock = FileLock(folder / ".lock", timeout=wait_seconds)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"another process is working in {folder}; wait for it to end") from None
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from None
    try:
        yield
    finally:
        lock.release()


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.exists():
        raise InputError(f"{folder} is not a run folder: it has no {MANIFEST}")
    return Manifest.parse(read_json(path, older_formats.study), path)


def suite_folders(folder: Path) -> dict[str, Path]:
    """The run folders that make this a suite's folder, by task. A study's own folder has none."""
    inside = {task: folder / task for task in suite.TASKS if (folder / task / MANIFEST).exists()}
    return {} if (folder / MANIFEST).exists() else inside


def check_task_of_suite(folder: Path, joining: Sequence[Agent] = ()) -> None:
    """Refuse a suite's folder for one task, if an agent in it or `joining` it has another."""
    names = read_manifest(folder).agents if (folder / MANIFEST).exists() else ()
    stored = [job.config.agent for name in names for job in stored_jobs(folder, name)[:1]]
    for agent in (*stored, *joining):
        if folder.name in suite.TASKS and agent.options.task != folder.name:
            raise InputError(
                f"{folder} is a suite's folder for task={folder.name}, "
                f"and {agent.label} has task={agent.options.task}"
            )


def seed_folder(folder: Path, agent: str, seed: int) -> Path:
    return folder / agent / f"seed-{seed}"


def stored_jobs(folder: Path, agent: str) -> list[Job]:
    """An agent's jobs, by seed. A copy of a seed's folder under another name is not a job."""
    numbered = [path for path in _seed_like(folder / agent) if re.fullmatch(r"seed-\d+", path.name)]
    found = [Job(path, records.read_config(path)) for path in numbered]
    jobs = [job for job in found if job.folder == seed_folder(folder, agent, job.config.seed)]
    return sorted(jobs, key=lambda job: job.config.seed)


def job_folders(folder: Path) -> list[list[Path]]:
    """The seeds' folders of each agent, in order."""
    found = (stored_jobs(folder, agent) for agent in read_manifest(folder).agents)
    return [[job.folder for job in jobs] for jobs in found if jobs]


def read_runs(folder: Path) -> list[list[Run]]:
    try:
        return [[records.read_run(seed) for seed in seeds] for seeds in job_folders(folder)]
    except records.DamagedCurveError as error:
        raise InputError(
            f"{error}. Restore it, or if the seed has its {records.CHECKPOINT}, "
            "repeat the `bench run` command to rebuild it"
        ) from None


def irregularities(folder: Path) -> list[str]:
    """The jobs that a study has lost, and the folders in it that only look like jobs."""
    notes = []
    for agent, seeds in read_manifest(folder).agents.items():
        there = {job.folder for job in stored_jobs(folder, agent)}
        listed = [seed_folder(folder, agent, seed) for seed in seeds] if there else [folder / agent]
        notes += [
            f"{path} is missing, so it is not counted." for path in listed if path not in there
        ]
        notes += [
            f"{path} is not counted, because its name is not that of its seed."
            for path in sorted(set(_seed_like(folder / agent)) - there)
        ]
    return notes


def _seed_like(agent_folder: Path) -> list[Path]:
    return [path.parent for path in agent_folder.glob(f"seed-*/{records.CONFIG}")]


def refuse(folder: Path, found: list[str]) -> None:
    if found:
        lines = "".join(f"\n  {difference}" for difference in dict.fromkeys(found))
        raise InputError(f"{folder} holds a study with other settings; choose another --out{lines}")


def differences(
    prefix: str, stored: Mapping[str, Any], asked: Mapping[str, Any], only_asked: bool = False
) -> list[str]:
    """A line for each setting that differs; with `only_asked`, among the keys of `asked` alone."""
    there, here = flattened(stored), flattened(asked)
    return [
        f"{prefix}{key} is {_shown(there.get(key))} there, and {_shown(here.get(key))} here"
        for key in (here if only_asked else here | there)
        if there.get(key) != here.get(key)
    ]


def _shown(value: object) -> object:
    return "not set" if value in (None, "") else value
