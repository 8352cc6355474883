"""The project's published curves, for a user's figure to draw behind its own."""

from collections.abc import Sequence
from pathlib import Path

from dogbench.options import PROBLEM_KEYS
from dogbench_harness.comparison import Entry, load_entries

FOLDERS = [Path(__file__).with_name("curves") / name for name in ("three-agents", "world-frame")]


def references_for(entries: Sequence[Entry]) -> tuple[list[Entry], list[str]]:
    """Those in the user's observation frames, or else the default one; and any caution."""
    published = [entry for folder in FOLDERS for entry in load_entries([folder])]
    problem = {key: published[0].settings()[key] for key in PROBLEM_KEYS}
    if any(entry.settings()[key] != problem[key] for entry in entries for key in problem):
        stated = ", ".join(f"{key}={value}" for key, value in problem.items())
        return [], [f"The reference curves are not drawn, because they are for {stated}."]
    frames = {e.agent.options.obs for e in entries} - {"camera"} or {"egocentric"}
    return [entry for entry in published if entry.agent.options.obs in frames], []
