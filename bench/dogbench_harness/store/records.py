"""The files of one job, in `DIR/<agent>/seed-<k>/`. docs/run-folders.md describes each."""

import csv
import os
import platform
import shlex
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field, JsonValue

from dogbench.arrays import Floats
from dogbench.settings import InputError, Settings
from dogbench.storage import read_json, write_json
from dogbench_baselines import older_formats
from dogbench_baselines.evaluation.episodes import Scores
from dogbench_harness.store.spreadsheets import write_csv
from dogbench_harness.studies import convergence, schedule
from dogbench_harness.studies.agents import Agent
from dogbench_harness.studies.study import EvaluationSettings

CONFIG, CURVE, RESULT = "config.json", "curve.csv", "result.json"
CHECKPOINT, LOG, ERROR, PROGRESS = "checkpoint.safetensors", "log.txt", "error.txt", ".progress"
DIAGNOSTICS, CLIP, DIVERGED = "train.csv", "clip.safetensors", ".diverged"
Row = dict[str, float]
"""A row of `train.csv`."""
_PACKAGES = (
    "dogbench",
    "pybullet",
    "gymnasium",
    "numpy",
    "torch",
    "stable-baselines3",
    "sb3-contrib",
)


class DamagedCurveError(InputError):
    """A `curve.csv` that cannot be read, which its job's checkpoint can rebuild."""


class Platform(Settings):
    versions: dict[str, str]
    machine: str


class Provenance(Platform):
    command: str


class Config(Settings):
    """`config.json`: everything that a job needs to run."""

    agent: Agent
    seed: int
    evaluation: EvaluationSettings
    provenance: Provenance


class Point(Settings):
    """A row of `curve.csv`."""

    step: int = Field(ge=0)
    seconds: float = Field(ge=0)
    """The processor time in training, without evaluation; wall-clock if `wall_seconds` is None."""
    train_return: float | None
    eval_return: float
    eval_success: float = Field(ge=0, le=1)
    eval_score: float | None = None
    """The mean score of an episode."""
    time_to_target: float | None = None
    path_efficiency: float | None = None
    eval_seconds: float | None = None
    eval_episodes: int | None = Field(None, ge=1)
    """The episodes that count, which a cutoff makes fewer than were planned."""
    scripted_return: float | None = None
    idle_return: float | None = None
    """The returns of the scripted DogBot and of one that stands still, on the same episodes."""
    wall_seconds: float | None = None
    """The wall-clock time in training, where it was recorded."""

    @property
    def normalised_return(self) -> float | None:
        """The return on a scale where standing still is 0 and the scripted DogBot is 1."""
        best, idle = self.scripted_return, self.idle_return
        if best is None or idle is None or best <= idle:
            return None
        return (self.eval_return - idle) / (best - idle)


class Result(Settings):
    """`result.json`, which is written last: a job that has one is finished."""

    steps: int
    points: int
    test: Scores
    scripted_test: Scores | None
    scripted_curve: Scores | None
    """The scripted DogBot's scores on the first evaluation's episodes; None with no expert."""
    platforms: list[Platform] = Field(default_factory=list)
    """Every platform that a part of the job ran on, where that was recorded."""


class ExtraTest(Settings):
    """A further test of a finished job's policy, with some of its options changed."""

    file: str
    """The name of the file that its `ExtraResult` is written to."""
    options: dict[str, JsonValue]
    blind: bool = False
    """Whether the props are left out of the camera's pictures."""


class ExtraResult(Settings):
    test: Scores
    scripted_test: Scores | None
    steps: int | None = None
    """The steps of the policy that was tested. It is tested again if its training goes on."""


@dataclass(frozen=True)
class Run:
    """What a job has recorded so far."""

    folder: Path
    config: Config
    curve: list[Point]
    result: Result | None
    error: str | None

    def column(self, name: str) -> Floats:
        return np.array([getattr(point, name) for point in self.curve], float)

    @property
    def platforms(self) -> Sequence[Platform]:
        return (self.result and self.result.platforms) or [self.config.provenance]

    @property
    def successes(self) -> list[float]:
        return [point.eval_success for point in self.curve]

    @property
    def stopped_early(self) -> bool:
        """Whether it ended short of its budget, because it had converged."""
        agent = self.config.agent
        return bool(
            agent.stops_early and self.result and self.result.steps < schedule.last_step(agent)
        )

    @property
    def crossing(self) -> float | None:
        """Its steps to converge, by the threshold that it was trained under; None if it has not."""
        found = self.crossing_of(self.config.evaluation.threshold)
        return None if found.censored else found.at

    def crossing_of(self, threshold: float, axis: str = "step") -> convergence.Crossing:
        """Where it reached a threshold, by the curve's `step` or `seconds`.

        A run that stopped early has converged, even if its release stopped sooner than this one.
        """
        return convergence.find_crossing(
            self.column("step").tolist(),
            self.successes,
            threshold,
            places=self.column(axis).tolist(),
            confirmed=self.stopped_early and threshold <= self.config.evaluation.threshold,
        )

    @property
    def diverged(self) -> bool:
        return (self.folder / DIVERGED).exists()

    @property
    def status(self) -> Literal["finished", "failed", "unfinished"]:
        return "finished" if self.result else "failed" if self.error else "unfinished"


def describe_machine() -> str:
    processor = platform.processor() or platform.machine()
    with suppress(OSError, StopIteration):
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        processor = next(x for x in lines if x.startswith("model name")).partition(":")[2].strip()
    return f"{processor}, {os.cpu_count()} cores, {platform.system()} {platform.machine()}"


def this_platform() -> Platform:
    versions = {name: metadata.version(name) for name in _PACKAGES}
    python = {"python": platform.python_version()}
    return Platform(versions=python | versions, machine=describe_machine())


def provenance() -> Provenance:
    command = shlex.join([Path(sys.argv[0]).name, *sys.argv[1:]])
    return Provenance(command=command, **dict(this_platform()))


def read_config(folder: Path) -> Config:
    return Config.parse(read_json(folder / CONFIG, older_formats.config), folder / CONFIG)


def write_config(folder: Path, config: Config) -> None:
    write_json(folder / CONFIG, config.model_dump(mode="json"))


def write_curve(folder: Path, curve: Sequence[Point]) -> None:
    write_csv(folder / CURVE, list(Point.model_fields), (point.model_dump() for point in curve))


def write_diagnostics(folder: Path, rows: Sequence[Row]) -> None:
    names = sorted({name for row in rows for name in row} - {"step"})
    write_csv(folder / DIAGNOSTICS, ["step", *names], rows)


def read_diagnostics(folder: Path) -> list[Row]:
    """The rows of `train.csv`, if there is one. Each has only the metrics with a value in it."""
    if not (path := folder / DIAGNOSTICS).exists():
        return []
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            return [
                {name: float(cell) for name, cell in cells.items() if cell}
                | {"step": int(cells["step"])}
                for cells in csv.DictReader(file, skipinitialspace=True)
                if any(cells.values())
            ]
    except (ValueError, TypeError, KeyError, csv.Error):
        raise InputError(
            f"{path} is damaged: it should be steps and numbers, between commas"
        ) from None


def read_run(folder: Path) -> Run:
    config = read_config(folder)
    # The result first: a job that finishes meanwhile then reads as unfinished, not as damaged.
    result = None
    if (folder / RESULT).exists():
        result = Result.parse(read_json(folder / RESULT), folder / RESULT)
    try:
        curve = _read_curve(folder / CURVE) if (folder / CURVE).exists() else []
        if result and (len(curve) != result.points or curve[-1].step != result.steps):
            raise InputError(f"it should have {result.points} rows, ending at step {result.steps}")
    except (InputError, UnicodeDecodeError, csv.Error) as error:
        raise DamagedCurveError(f"{folder / CURVE} is damaged: {error}") from None
    if not all(point.eval_episodes for point in curve):
        scripted = result.scripted_curve if result else None
        known = older_formats.curve_columns(
            config.agent.options.task,
            config.evaluation.eval_episodes,
            scripted.mean_return if scripted else None,
        )
        curve = [
            point if point.eval_episodes else point.model_copy(update=known) for point in curve
        ]
    failure = None
    with suppress(FileNotFoundError):
        failure = (folder / ERROR).read_text(encoding="utf-8").strip() or "no reason was recorded"
    return Run(folder, config, curve, result, failure)


def _read_curve(path: Path) -> list[Point]:
    curve: list[Point] = []
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.DictReader(file, skipinitialspace=True)
        columns = reader.fieldnames or []
        for name, field in Point.model_fields.items():
            if field.is_required() and columns.count(name) != 1:
                raise InputError(f"its first line should name the column {name}, between commas")
        for cells in reader:
            line = f"line {reader.line_num}"
            if not any(cells.values()):
                continue
            if None in cells or None in cells.values():
                raise InputError(f"{line} does not have {len(columns)} cells")
            values = {k: v.strip() or None for k, v in cells.items() if k in Point.model_fields}
            curve.append(Point.parse(values, line))
            if len(curve) > 1 and curve[-1].step <= curve[-2].step:
                raise InputError(f"{line}: step {curve[-1].step} is out of order")
    return curve


def read_progress(folder: Path) -> int | None:
    """The step that a job has reached, if it has said so."""
    with suppress(OSError, ValueError):
        return int((folder / PROGRESS).read_text())
    return None
