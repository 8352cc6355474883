"""What W&B is given: each job's rows, and the study's tables, charts and videos."""

import io
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import wandb

from dogbench.settings import InputError
from dogbench_harness.analysis.comparison import Axis, Entry
from dogbench_harness.analysis.summary import Summary
from dogbench_harness.report import tables
from dogbench_harness.report.clips import clips_of
from dogbench_harness.store import records
from dogbench_harness.store.records import Point, Run
from dogbench_harness.studies import schedule

_NAMES = {
    "seconds": "time/seconds",
    "wall_seconds": "time/wall_seconds",
    "eval_seconds": "time/eval_seconds",
    "train_return": "episodes/return_between_evaluations",
}
_CHARTS: dict[str, tuple[Axis, str]] = {
    "success_by_steps": ("step", "eval_success"),
    "success_by_seconds": ("seconds", "eval_success"),
    "return_by_steps": ("step", "eval_return"),
}


def history(run: Run) -> dict[int, dict[str, float]]:
    """A job's metrics by step, without any step to which an evaluation may still add."""
    rows: dict[int, dict[str, float]] = defaultdict(dict)
    last = run.curve[-1].step
    next_point = schedule.next_stop(run.config.agent, last)
    with suppress(InputError):  # the report names a damaged file
        for row in records.read_diagnostics(run.folder):
            if (step := int(row.pop("step"))) <= last or step < next_point:
                rows[step] |= row
    for point in run.curve:
        rows[point.step] |= _in_sections(point)
    return dict(sorted(rows.items()))


def _in_sections(point: Point) -> dict[str, float]:
    values = point.model_dump(exclude_none=True, exclude={"step"})
    return {_NAMES.get(k, f"eval/{k.removeprefix('eval_')}"): v for k, v in values.items()}


def tables_of(summary: Summary) -> dict[str, wandb.Table]:
    table = tables.convergence(summary)
    lines = [*summary.verdict.splitlines(), *summary.cautions]
    return {
        "summary/verdict": wandb.Table(["verdict"], [[line] for line in lines]),
        "summary/convergence": wandb.Table(list(table.header), [list(row) for row in table.rows]),
    }


def charts(entries: Sequence[Entry]) -> dict[str, Any]:
    """Charts of each agent's mean and quartiles. W&B's own grouping would re-bin the curves."""
    made = {}
    for name, (axis, column) in _CHARTS.items():
        lines = {}
        for entry in entries:
            if not entry.finished or (axis == "step" and entry.is_offline):
                continue
            places, *band = entry.band(axis, column)
            parts = (f"mean of {len(entry.finished)}", "lower quartile", "upper quartile")
            for part, values in zip(parts, band, strict=True):
                if np.isfinite(values).all():
                    lines[f"{entry.label}: {part}"] = places.tolist(), values.tolist()
        if lines:
            xs, ys = map(list, zip(*lines.values(), strict=True))
            title = f"Held-out {name.replace('_', ' ')}"
            unit = "global_step" if axis == "step" else "seconds"
            made[f"summary/{name}"] = wandb.plot.line_series(xs, ys, list(lines), title, unit)
    return made


def videos(entries: Sequence[Entry], folder: Path) -> dict[str, wandb.Video]:
    """The videos of the report in `folder`."""
    return {
        f"video/{clip.run.folder.parent.name}": wandb.Video(
            io.BytesIO(clip.file.read_bytes()), clip.caption, format="mp4"
        )
        for clip in clips_of(entries, folder)
    }
