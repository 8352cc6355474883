"""Measure the parts that are asked for, and show each as it is done."""

from collections.abc import Callable, Collection
from functools import partial

from dogbench.settings import InputError
from dogbench_harness.console import make_console
from dogbench_harness.report.tables import Table
from dogbench_harness.speed import commands, environments, ratios
from dogbench_harness.store import records


def measure(parts: Collection[str], baseline: bool) -> None:
    """Print the named tables, or all of them if none is named."""
    tables: dict[str, Callable[[], Table]] = {
        "ratios": partial(ratios.table, baseline),
        "steps": environments.steps_table,
        "frames": environments.frames_table,
        "commands": commands.table,
    }
    if baseline and parts and "ratios" not in parts:
        raise InputError("--baseline is one of the ratios; name that part too")
    console = make_console()
    console.print(records.describe_machine())
    for part in dict.fromkeys(parts or tables):
        with console.status(f"Measuring {part}"):
            table = tables[part]()
        table.show(console)
