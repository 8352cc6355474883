"""`--dry-run`: every agent's resolved settings, and where each came from. Nothing is written."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rich.console import Console

from dogbench.settings import flattened
from dogbench_harness.jobs.layout import lay_out
from dogbench_harness.jobs.runner import Execution, check_runnable
from dogbench_harness.report.tables import Table
from dogbench_harness.studies.agents import OFF, UNUSED
from dogbench_harness.studies.resolution import Resolved
from dogbench_harness.studies.study import Study


def preview(
    studies: Mapping[Path, Study], suite: Path | None, execution: Execution, console: Console
) -> list[dict[str, Any]]:
    """Check and print the studies. Returns each one's agents by spec, with `_settings` for each."""
    layouts = [lay_out(study, folder, suite) for folder, study in studies.items()]
    check_runnable(layouts, execution, next(iter(studies.values())).slurm)
    for layout in layouts:
        for resolved in layout.agents:
            agent = resolved.agent
            seeds = [job.config.seed for job in layout.jobs if job.config.agent.spec == agent.spec]
            rows = [
                [
                    key,
                    "none" if entry["value"] in (None, "") else str(entry["value"]),
                    entry["source"],
                ]
                for key, entry in _settings(resolved).items()
            ]
            title = f"{agent.label} in {layout.folder}, on seeds {', '.join(map(str, seeds))}"
            Table(title, ("setting", "value", "from"), rows).show(console)
        shown = ", ".join(f"{key}={value}" for key, value in layout.manifest.evaluation)
        console.print(f"Evaluation in {layout.folder}: {shown}.", soft_wrap=True)
    console.print("Nothing was written.")
    return [{each.agent.spec: _settings(each) for each in layout.agents} for layout in layouts]


def _settings(resolved: Resolved) -> dict[str, dict[str, Any]]:
    """The value and the source of each setting that takes effect."""
    agent = resolved.agent
    files = agent.options.model_dump(mode="json", include={"body", "gait"})
    values = agent.settings() | files | {"init": agent.init and agent.init.policy}
    return {
        key: {"value": value, "source": resolved.source_of(key)}
        for key, value in flattened(values | {"steps": agent.budget}).items()
        if value not in (OFF, UNUSED) and key not in agent.unused_keys()
    }
