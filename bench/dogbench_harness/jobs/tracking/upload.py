"""The process that copies a run folder to W&B. Its arguments are FOLDER, PROJECT and ENTITY.

The files are the record. Each row of a `curve.csv` or `train.csv` is logged with its training step
as W&B's own. A resumed W&B run ignores steps that its history already has, so offering every row
again leaves no gap and no duplicate.
"""

import hashlib
import os
import re
import shlex
import shutil
import sys
import tempfile
import threading
import time
from contextlib import chdir
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import wandb

from dogbench.settings import InputError
from dogbench_harness.analysis.comparison import load_entries
from dogbench_harness.analysis.summary import summarise
from dogbench_harness.jobs.processes import serve
from dogbench_harness.jobs.tracking import contents
from dogbench_harness.store import folders, records
from dogbench_harness.store.records import Run

_POLL_SECONDS = 2.0
_OF_ANOTHER_RUN = ("SWEEP_ID", "SWEEP_PARAM_PATH", "RUN_ID", "LAUNCH", "CONFIG_PATHS", "SERVICE")
"""The WANDB_ variables of a calling sweep or script, which would merge our runs into its own."""
_MAX_DELETIONS = 10
_CHECKS = 3
"""How many times to ask whether a run has arrived, which can take the server a few seconds."""


@dataclass
class _Upload:
    """An open W&B run, for a job or for the study's summary."""

    part: str
    details: dict[str, Any]
    remote: wandb.Run
    first_step: int
    """The first step that the run's history on W&B lacked when it was opened."""
    offered: int = -1
    """The last training step that has been offered."""


class Uploader:
    def __init__(self, folder: Path, project: str, entity: str) -> None:
        self._folder = folder
        self._study = folders.read_manifest(folder).id
        self._project = project or os.environ.get("WANDB_PROJECT") or "dogbench"
        self._entity = entity or None
        self._group = os.environ.get("WANDB_RUN_GROUP") or f"{folder.name[:100]}-{self._study[:6]}"
        # Without credentials `init` would prompt or raise, not go offline.
        self._online = wandb.login(prompt=False, verify=False)
        self._open: dict[Path, _Upload] = {}
        self._waiting = {run.folder: e.label for e in load_entries([folder]) for run in e.runs}
        """The label of each job whose upload is not complete, by its folder."""
        self._url: str | None = None
        self._deletions: dict[str, int] = {}
        self._incomplete: list[str] = []

    def catch_up(self, last_time: bool) -> None:
        for folder, label in list(self._waiting.items()):
            if (run := records.read_run(folder)).curve:
                self._copy(run, label, last_time)

    def add_summary(self) -> None:
        entries = load_entries([self._folder])
        summary = summarise(entries)
        digest = hashlib.sha256(repr(summary).encode()).hexdigest()
        upload = self._begin("summary", {"name": "summary", "job_type": "summary"})
        remote = upload.remote
        if remote.summary.get("digest") != digest or upload.first_step == 0:
            tables, charts = contents.tables_of(summary), contents.charts(entries)
            if not self._online:
                # Else each goes into an artifact, which is staged outside the recording.
                chart_tables = {f"{key}_table": chart.table for key, chart in charts.items()}
                for key, table in (tables | chart_tables).items():
                    table.bind_to_run(remote, key, 0)
            figure = {"summary/figure": wandb.Image(str(self._folder / "convergence.png"))}
            videos = contents.videos(entries, self._folder)
            remote.log({"digest": digest, **tables, **figure, **charts, **videos})
            remote.notes = summary.verdict
            shown = ("comparisons", "cautions", "verdict")
            remote.summary.update({k: v for k, v in asdict(summary).items() if k in shown})
        self._url = remote.project_url if self._online else None
        self._end(upload)

    def closing_words(self) -> str:
        if self._incomplete:
            raise InputError(f"the server did not take every row of {', '.join(self._incomplete)}")
        if self._online:
            return f"W&B is up to date: {self._url}, group {self._group}"
        recordings = f"{shlex.quote(str(self._folder / 'wandb'))}/offline-run-*"
        return f"W&B recorded offline. After `wandb login`, upload with\n  wandb sync {recordings}"

    def _copy(self, run: Run, label: str, last_time: bool) -> None:
        config, agent = run.config, run.config.agent
        axis = "global_step" if agent.unit == "steps" else agent.unit
        if run.folder not in self._open:
            settings = {"agent": label, "seed": config.seed, "steps": agent.steps}
            details = {
                "name": f"{label} seed {config.seed}",
                "job_type": run.folder.parent.name[:64],
                "config": settings | agent.settings(),
            }
            upload = self._begin(run.folder.relative_to(self._folder).as_posix(), details)
            upload.remote.define_metric(axis)
            upload.remote.define_metric("*", step_metric=axis)
            # Points without wall_seconds went up under their row numbers, and must not go again.
            old = [point.step for point in run.curve if point.wall_seconds is None]
            if 0 < upload.first_step <= len(old):
                upload.offered = old[upload.first_step - 1]
            self._open[run.folder] = upload
        upload = self._open[run.folder]
        for step, values in contents.history(run).items():
            if step > upload.offered:
                upload.remote.log({axis: step, **values}, step=step, commit=True)
                upload.offered = step
        if run.result or last_time:
            if run.result:
                test = {f"test/{k}": v for k, v in vars(run.result.test).items() if v is not None}
                upload.remote.summary.update(test)
            self._end(self._open.pop(run.folder), exit_code=int(run.status == "failed"))
            del self._waiting[run.folder]

    def _begin(self, part: str, details: dict[str, Any]) -> _Upload:
        """Open or resume a run. W&B refuses the id of a deleted run, so it then gets a new id."""
        while True:
            deletions = self._deletions.setdefault(part, 0)
            name = f"{self._study}/{part}" + "/again" * deletions
            try:
                run_id = hashlib.sha256(name.encode()).hexdigest()[:16]
                remote = self._init(run_id, details)
                remote.log({}, step=0, commit=False)  # until something is logged, `step` says 0
                return _Upload(part, details, remote, remote.step)
            except wandb.Error as error:  # which has the server's status only in its text
                gone = re.search(r"\b(409|410|deleted)\b", str(error))
                if not gone or deletions == _MAX_DELETIONS:
                    raise
                self._deletions[part] += 1

    def _init(self, run_id: str, details: dict[str, Any]) -> wandb.Run:
        return wandb.init(
            id=run_id,
            project=self._project,
            entity=self._entity,
            group=self._group,
            dir=self._folder,
            mode=None if self._online else "offline",
            resume="allow" if self._online else None,
            reinit="create_new",
            # Curves and settings only: no console, code, git state or details of this machine.
            settings=wandb.Settings(
                console="off",
                disable_git=True,
                host="",
                save_code=False,
                x_disable_meta=True,
                x_disable_stats=True,
                x_save_requirements=False,
                x_graphql_retry_max=2,  # or a deleted id's 409 is tried until time is up
                symlink=False,
            ),
            **details,
        )

    def _end(self, upload: _Upload, exit_code: int = 0) -> None:
        remote = upload.remote
        recording, run_id, next_step = Path(remote.dir).parent, remote.id, remote.step
        remote.finish(exit_code)
        if not self._online:
            # W&B cannot resume offline, so each recording is whole and replaces the one before.
            for older in (self._folder / "wandb").glob(f"offline-run-*-{run_id}"):
                if older != recording:
                    shutil.rmtree(older)
        elif not self._has_arrived(upload, next_step, exit_code):
            self._incomplete.append(upload.details["name"])

    def _has_arrived(self, upload: _Upload, next_step: int, exit_code: int) -> bool:
        """Whether the server has every row. Only resuming the run shows if any was refused."""
        for attempt in range(1 if self._incomplete else _CHECKS):
            time.sleep(_POLL_SECONDS * attempt)
            resumed = self._begin(upload.part, upload.details)
            resumed.remote.finish(exit_code)
            if resumed.first_step >= next_step:
                return True
        return False


def _work(stop_requested: threading.Event) -> str:
    os.environ["WANDB_ERROR_REPORTING"] = "false"
    for name in _OF_ANOTHER_RUN:
        os.environ.pop(f"WANDB_{name}", None)
    try:
        if wandb.setup().settings.mode == "disabled":
            return "W&B is disabled, so it recorded nothing."
        # The working folder's settings are read by now. Its config-defaults.yaml would be sent.
        with tempfile.TemporaryDirectory() as empty, chdir(empty):
            uploader = Uploader(Path(sys.argv[1]), sys.argv[2], sys.argv[3])
            while not stop_requested.wait(_POLL_SECONDS):
                uploader.catch_up(last_time=False)
            uploader.catch_up(last_time=True)
            uploader.add_summary()
    except wandb.Error as error:
        raise InputError(str(error).rstrip(". \n")) from None
    return uploader.closing_words()


if __name__ == "__main__":
    serve(_work)
