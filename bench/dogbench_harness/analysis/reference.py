"""The project's published curves, for a user's figure to draw behind its own."""

from collections.abc import Sequence
from pathlib import Path

from dogbench.bodies.dogs import DOGS
from dogbench.options import PROBLEM_KEYS
from dogbench_harness.analysis.comparison import Entry, load_entries, share_a_problem

CURVES = Path(__file__).parents[1] / "curves"
FOLDERS = sorted(path.parent for path in CURVES.glob("*/study.json"))


def _variant(entry: Entry) -> str:
    options = entry.agent.options
    return "drive" if options.actions == "drive" else options.dog if options.springs else "limp"


def references_for(entries: Sequence[Entry]) -> tuple[list[Entry], list[str]]:
    """Those for the user's problem and frames (the default one for a camera), and any caution.

    A Puppo with other motors or no springs is drawn only behind one of its kind.
    """
    threshold = entries[0].threshold
    published = [entry for folder in FOLDERS for entry in load_entries([folder], threshold)]
    frames = {e.agent.options.obs for e in entries} - {"camera"} or {"egocentric"}
    variants = {*DOGS, *(_variant(entry) for entry in entries)}
    found = [
        entry
        for entry in published
        if entry.agent.options.obs in frames
        and _variant(entry) in variants
        and share_a_problem([entry, *entries])
    ]
    if found:
        return found, []
    keys = [key for key in (*PROBLEM_KEYS, "obs") if published[0].settings()[key]]
    kinds = (",".join(f"{key}={entry.settings()[key]}" for key in keys) for entry in published)
    return [], [f"No reference curves are drawn. They are for {' or '.join(dict.fromkeys(kinds))}."]
