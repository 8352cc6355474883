"""A study's folder: claiming it, and reading it back."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import Field

from dogbench.settings import InputError, Settings
from dogbench.storage import read_json
from dogbench_baselines import older_formats
from dogbench_harness.store import records
from dogbench_harness.store.records import Config, Run
from dogbench_harness.studies import schedule, suite
from dogbench_harness.studies.study import EvaluationSettings

MANIFEST = "study.json"
REPORT_FILES = (
    *("summary.json", "report.html", "curves.csv"),
    *("convergence.png", "convergence.svg", "convergence.tex"),
)
SUITE_SUFFIXES = (".json", ".html", ".png", ".svg", ".tex")


class Manifest(Settings):
    id: str
    agents: dict[str, list[int]]
    """Each agent's seeds, by its folder's name, in the order of the report."""
    steps: int | None
    """The budget that was last named for the whole study."""
    evaluation: EvaluationSettings
    problem: dict[str, Any] = Field(default_factory=dict)


@dataclass(frozen=True)
class Job:
    folder: Path
    config: Config
    part_of: str = ""
    """Its study, where several run together."""

    @property
    def name(self) -> str:
        return f"{self.part_of} {self.config.agent.label} seed {self.config.seed}".lstrip()

    @property
    def study_folder(self) -> Path:
        return self.folder.parents[1]

    def seconds_left(self, step: int = 0) -> float:
        return schedule.seconds_left(self.config.agent, self.config.evaluation, step)

    @property
    def finished(self) -> bool:
        return (self.folder / records.RESULT).exists()


def make_output_folder(folder: Path) -> None:
    """Create the folder, unless a report written there would replace someone's own files."""
    if suite_folders(folder):
        raise InputError(f"{folder} holds a suite; choose another --out")
    theirs = [name for name in REPORT_FILES if (folder / name).exists()]
    if theirs and not (folder / MANIFEST).exists():
        _check_is_ours(folder / REPORT_FILES[0], "agents", theirs[0])
    if (curves := folder / "curves.csv").exists() and not (folder / "convergence.tex").exists():
        raise InputError(f"{curves} is not a report's, which would replace it; move it away")
    make_folder(folder)


def make_suite_folder(folder: Path) -> None:
    """Likewise, for a suite's report."""
    if (folder / MANIFEST).exists():
        raise InputError(f"{folder} holds a study, and not a suite; choose another --out")
    theirs = [path.name for path in folder.glob("suite.*") if path.suffix in SUITE_SUFFIXES]
    if theirs and not suite_folders(folder):
        _check_is_ours(folder / "suite.json", "tasks", theirs[0])
    make_folder(folder)


def _check_is_ours(summary: Path, key: str, found: str) -> None:
    """A folder with a file by a report's name holds an earlier report if its summary has `key`."""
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
    """The operating system releases the claim however this process ends."""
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


def seed_folder(folder: Path, agent: str, seed: int) -> Path:
    return folder / agent / f"seed-{seed}"


def stored_jobs(folder: Path, agent: str) -> list[Job]:
    """In the order of their seeds. A copy of a seed's folder under another name is no job."""
    numbered = [path for path in _seed_like(folder / agent) if re.fullmatch(r"seed-\d+", path.name)]
    found = [Job(path, records.read_config(path)) for path in numbered]
    jobs = [job for job in found if job.folder == seed_folder(folder, agent, job.config.seed)]
    return sorted(jobs, key=lambda job: job.config.seed)


def job_folders(folder: Path) -> list[list[Path]]:
    """For each agent, its seeds' folders in order."""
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
    prefix: str, stored: Mapping[str, object], asked: Mapping[str, object]
) -> list[str]:
    def shown(value: object) -> object:
        return "the default" if value is None else value

    return [
        f"{prefix}{key} is {shown(stored.get(key))} there, and {shown(value)} here"
        for key, value in asked.items()
        if stored.get(key) != value
    ]
