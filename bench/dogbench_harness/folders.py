"""A study's folder: claiming it, fitting a study into it, and reading it back."""

import os
import uuid
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from dogbench.settings import InputError, Settings
from dogbench.storage import (
    WEIGHTS,
    DamagedError,
    NewerFormatError,
    read_arrays,
    read_json,
    write_json,
)
from dogbench_harness import records, schedule
from dogbench_harness.records import Config, Run
from dogbench_harness.study import Study

MANIFEST = "study.json"
REPORT_FILES = ("summary.json", "convergence.png", "convergence.svg", "report.html")


class Manifest(Settings):
    id: str
    agents: list[str]
    """Folder names, in the order of the report."""
    shared: dict[str, int | None]
    """The settings that hold for the whole study."""


@dataclass(frozen=True)
class Job:
    folder: Path
    config: Config

    @property
    def name(self) -> str:
        return f"{self.config.agent.label} seed {self.config.seed}"

    def seconds_left(self, step: int = 0) -> float:
        return schedule.seconds_left(self.config.agent, self.config.judging, step)

    @property
    def finished(self) -> bool:
        return (self.folder / records.RESULT).exists()


def make_output_folder(folder: Path) -> None:
    """Create the folder, unless a report written there would replace someone's own files."""
    theirs = [name for name in REPORT_FILES if (folder / name).exists()]
    if theirs and not (folder / MANIFEST).exists():
        try:
            read_json(folder / REPORT_FILES[0])["agents"]
        except (InputError, KeyError):
            raise InputError(
                f"{folder} has a {theirs[0]} of its own; choose another --out"
            ) from None
    make_folder(folder)


def output_file(path: Path, suffixes: Collection[str]) -> Path:
    """Check a file's name and make its folder, before any work that a typo would waste."""
    path = path.expanduser()
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path} should end in {' or '.join(suffixes)}")
    if path.is_dir():
        raise InputError(f"{path} is a folder")
    make_folder(path.parent)
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"cannot write to {path.parent}: permission denied")
    return path


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from None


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
    if not (folder / MANIFEST).exists():
        raise InputError(f"{folder} is not a run folder: it has no {MANIFEST}")
    return Manifest.parse(read_json(folder / MANIFEST), folder / MANIFEST)


def job_folders(folder: Path) -> list[list[Path]]:
    """For each agent, its seeds' folders in order."""
    found = [
        [path.parent for path in (folder / name).glob(f"seed-*/{records.CONFIG}")]
        for name in read_manifest(folder).agents
    ]
    return [sorted(seeds, key=lambda p: (len(p.name), p.name)) for seeds in found if seeds]


def read_runs(folder: Path) -> list[list[Run]]:
    return [[records.read_run(seed) for seed in seeds] for seeds in job_folders(folder)]


def prepare(study: Study, folder: Path, say: Callable[[str], None]) -> list[Job]:
    """Lay out the study's jobs beside any that are there. A refusal changes nothing."""
    shared = {"steps": study.steps, **study.judging.model_dump()}
    manifest = Manifest(id=uuid.uuid4().hex[:12], agents=[], shared=shared)
    if (folder / MANIFEST).exists():
        manifest = read_manifest(folder)
        _refuse_differences(study, folder, manifest.shared, shared)
    names = list(dict.fromkeys([*manifest.agents, *(a.folder_name for a in study.agents)]))
    write_json(folder / MANIFEST, manifest.model_dump() | {"agents": names})

    jobs, provenance = [], records.provenance()
    for agent in study.agents:
        for seed in study.seeds:
            config = Config(agent=agent, seed=seed, judging=study.judging, provenance=provenance)
            job = Job(folder / agent.folder_name / f"seed-{seed}", config)
            if (job.folder / records.CONFIG).exists():
                _take_up(job, say)
            else:
                job.folder.mkdir(parents=True, exist_ok=True)
                write_json(job.folder / records.CONFIG, config.model_dump(mode="json"))
            jobs.append(job)
    return jobs


def _refuse_differences(
    study: Study, folder: Path, stored: dict[str, int | None], asked: dict[str, int | None]
) -> None:
    found = differences("", stored, asked)
    wanted = {agent.folder_name: agent for agent in study.agents}
    for seeds in job_folders(folder):
        there, *_ = [records.read_config(seed).agent for seed in seeds]
        if agent := wanted.get(seeds[0].parent.name):
            found += differences(f"{agent.label}: ", there.settings(), agent.settings())
    refuse(folder, found)


def refuse(folder: Path, found: list[str]) -> None:
    if found:
        lines = "".join(f"\n  {difference}" for difference in found)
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


def _take_up(job: Job, say: Callable[[str], None]) -> None:
    """Make a stored job ready to go on, marking for rebuilding whatever is damaged."""
    folder = job.folder
    stored = records.read_config(folder)
    if stored.agent != job.config.agent:  # a new label, or a body that has moved
        renamed = stored.model_copy(update={"agent": job.config.agent})
        write_json(folder / records.CONFIG, renamed.model_dump(mode="json"))
    try:
        records.read_run(folder)
        # With neither weights nor checkpoint, the user has cleared them out; that is no damage.
        if job.finished and any(folder.glob("*.safetensors")):
            read_arrays(folder / WEIGHTS)
    except NewerFormatError:
        raise
    except InputError as error:
        say(f"{job.name}: rebuilding its files, because {str(error).partition('. Repeat')[0]}")
        (folder / records.RESULT).unlink(missing_ok=True)
        if (curve := folder / records.CURVE).exists():
            curve.replace(folder / "curve.damaged")
    if job.finished:
        return
    if stored.provenance.versions != job.config.provenance.versions:
        say(f"{job.name}: begun with other package versions, so it may differ from an unbroken run")
    if (checkpoint := folder / records.CHECKPOINT).exists():
        try:
            read_arrays(checkpoint)
        except DamagedError as error:
            say(f"{job.name}: starting again from step 0, because {error}")
            checkpoint.replace(checkpoint.with_suffix(".damaged"))
    for stale in (records.ERROR, records.PROGRESS):
        (folder / stale).unlink(missing_ok=True)
