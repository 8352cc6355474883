"""Copy a run folder to W&B: `python -m dogbench_harness.mirror FOLDER PROJECT ENTITY`.

The files are the record. Each row of a `curve.csv` is logged with its training step as W&B's own
step. A resumed W&B run ignores steps that its history already has, so offering every row again
leaves no gap and no duplicate.
"""

import hashlib
import os
import shlex
import shutil
import sys
import threading
from dataclasses import asdict
from pathlib import Path
from typing import Any

import wandb

from dogbench.settings import InputError
from dogbench_harness import folders, records, tables
from dogbench_harness.children import serve
from dogbench_harness.comparison import Entry, load_entries
from dogbench_harness.records import Run
from dogbench_harness.summary import summarise

_POLL_SECONDS = 2.0


class Mirror:
    def __init__(self, folder: Path, project: str, entity: str) -> None:
        self._folder = folder
        self._study = folders.read_manifest(folder).id
        self._project = project or os.environ.get("WANDB_PROJECT") or "dogbench"
        self._entity = entity or None
        self._group = os.environ.get("WANDB_RUN_GROUP") or f"{folder.name[:100]}-{self._study[:6]}"
        # Without credentials `init` would prompt or raise, not go offline.
        self._online = wandb.login(prompt=False, verify=False)
        self._open: dict[Path, tuple[wandb.Run, int]] = {}
        self._done: set[Path] = set()
        self._url: str | None = None

    def catch_up(self, last_time: bool) -> None:
        for folder in (seed for seeds in folders.job_folders(self._folder) for seed in seeds):
            if folder not in self._done and (run := records.read_run(folder)).curve:
                self._copy(run, last_time)

    def add_summary(self) -> None:
        summary = summarise(load_entries([self._folder]))
        digest = hashlib.sha256(repr(summary).encode()).hexdigest()
        remote = self._begin("summary", name="summary", job_type="summary", config={})
        if remote.summary.get("digest") != digest:
            entries = [entry for entry in load_entries([self._folder]) if entry.finished]
            table = tables.convergence(summary)
            logged = {
                "digest": digest,
                "convergence": wandb.Table(list(table.header), [list(row) for row in table.rows]),
                "figure": wandb.Image(str(self._folder / "convergence.png")),
            }
            for column in ("eval_return", "eval_success") if entries else ():
                logged[f"{column}_chart"] = _chart(entries, column)
            remote.log(logged)
            shown = ("comparisons", "cautions", "verdict")
            remote.summary.update({k: v for k, v in asdict(summary).items() if k in shown})
        self._url = remote.project_url if self._online else None
        self._end(remote)

    def closing_words(self) -> str:
        if self._online:
            return f"W&B is up to date: {self._url}, group {self._group}"
        if os.environ.get("WANDB_MODE") == "disabled":
            return "WANDB_MODE is disabled, so W&B recorded nothing."
        recordings = f"{shlex.quote(str(self._folder / 'wandb'))}/offline-run-*"
        return f"W&B recorded offline. After `wandb login`, upload with\n  wandb sync {recordings}"

    def _copy(self, run: Run, last_time: bool) -> None:
        config, agent = run.config, run.config.agent
        if run.folder not in self._open:
            remote = self._begin(
                run.folder.relative_to(self._folder).as_posix(),
                name=f"{agent.label} seed {config.seed}",
                job_type=run.folder.parent.name[:64],
                config={
                    "agent": agent.label,
                    "seed": config.seed,
                    "steps": agent.steps,
                    **agent.settings(),
                },
            )
            remote.define_metric("global_step")
            remote.define_metric("*", step_metric="global_step")
            # Format 1 logged row numbers as W&B's steps, and those rows must not go again.
            numbered = remote.step <= len(run.curve)
            self._open[run.folder] = remote, remote.step if numbered else 0
        remote, sent = self._open[run.folder]
        for point in run.curve[sent:]:
            values = point.model_dump(exclude_none=True, exclude={"step"})
            remote.log({"global_step": point.step, **values}, step=point.step, commit=True)
        self._open[run.folder] = remote, max(sent, len(run.curve))
        if run.result or last_time:
            if run.result:
                test = vars(run.result.test)
                remote.summary.update({f"test_{k}": v for k, v in test.items() if v is not None})
            self._end(remote, exit_code=int(run.status == "failed"))
            self._done.add(run.folder)
            del self._open[run.folder]

    def _begin(self, part: str, **details: Any) -> wandb.Run:
        return wandb.init(
            id=hashlib.sha256(f"{self._study}/{part}".encode()).hexdigest()[:16],
            project=self._project,
            entity=self._entity,
            group=self._group,
            dir=self._folder,
            mode=None if self._online or os.environ.get("WANDB_MODE") == "disabled" else "offline",
            resume="allow" if self._online else None,
            reinit="create_new",
            # Curves and settings only: no console, code, git state or details of this machine.
            settings=wandb.Settings(
                console="off",
                disable_git=True,
                save_code=False,
                x_disable_meta=True,
                x_disable_stats=True,
                x_save_requirements=False,
                symlink=False,
            ),
            **details,
        )

    def _end(self, remote: wandb.Run, exit_code: int = 0) -> None:
        recording, run_id = Path(remote.dir).parent, remote.id
        remote.finish(exit_code)
        # W&B cannot resume offline, so each recording is whole and replaces the one before.
        for older in (self._folder / "wandb").glob(f"offline-run-*-{run_id}"):
            if older != recording and not self._online:
                shutil.rmtree(older)


def _chart(entries: list[Entry], column: str) -> Any:
    """Means are taken here, because W&B's grouped charts re-bin the curves."""
    aligned = [entry.aligned("step", column) for entry in entries]
    return wandb.plot.line_series(
        xs=[steps.tolist() for steps, _ in aligned],
        ys=[curves.mean(axis=0).tolist() for _, curves in aligned],
        keys=[f"{entry.label} ({len(entry.finished)} seeds)" for entry in entries],
        title=f"Held-out {column.removeprefix('eval_')}, mean over seeds",
        xname="global_step",
    )


def _work(winding_up: threading.Event) -> str:
    os.environ["WANDB_ERROR_REPORTING"] = "false"
    try:
        mirror = Mirror(Path(sys.argv[1]), sys.argv[2], sys.argv[3])
        while not winding_up.wait(_POLL_SECONDS):
            mirror.catch_up(last_time=False)
        mirror.catch_up(last_time=True)
        mirror.add_summary()
    except wandb.Error as error:
        raise InputError(str(error).rstrip(". \n")) from None
    return mirror.closing_words()


if __name__ == "__main__":
    serve(_work)
