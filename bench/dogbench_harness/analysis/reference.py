"""The project's published curves, for a user's figure to draw behind its own."""

from collections.abc import Sequence
from pathlib import Path

from dogbench_harness.analysis.comparison import Entry, entry_of, share_a_problem
from dogbench_harness.store.folders import job_folders
from dogbench_harness.store.records import read_run

CURVES = Path(__file__).parents[1] / "curves"
FOLDERS = sorted(path.parent for path in CURVES.glob("*/study.json"))
_DESCRIBED = ("task", "reward", "boxes", "arena_size", "obs")


def references_for(entries: Sequence[Entry]) -> tuple[list[Entry], list[str]]:
    """The published agents to draw behind a report's own, and a caution if there is none."""
    found, problems = [], []
    for seeds in (seeds for folder in FOLDERS for seeds in job_folders(folder)):
        sample = entry_of([read_run(seeds[0])], entries[0].threshold)
        problems.append(",".join(f"{k}={getattr(sample.agent.options, k)}" for k in _DESCRIBED))
        if _suits(sample, entries):
            found.append(entry_of(list(map(read_run, seeds)), sample.threshold))
    listed = " or ".join(dict.fromkeys(problems))
    caution = f"No reference curves are drawn. They are for {listed}, with unchanged weights."
    return found, [] if found else [caution]


def _suits(published: Entry, entries: Sequence[Entry]) -> bool:
    """Whether a published agent has the entries' problem and frame (egocentric for a camera)."""
    frames = {entry.agent.options.obs for entry in entries} - {"camera"} or {"egocentric"}
    return published.agent.options.obs in frames and share_a_problem([published, *entries])
