"""The terminal or the notebook, as every command writes to it."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

_LOG_SECONDS = 30
"""The time between lines of progress, where the output is a file."""
_REFRESHES_PER_SECOND = 2


def make_console(quiet: bool = False) -> Console:
    """Labels and paths stay text: nothing in them is read as markup."""
    return Console(quiet=quiet, markup=False, emoji=False, highlight=False)


@contextmanager
def progress_bars(console: Console) -> Iterator[tuple[Progress, Callable[[str], None]]]:
    """Yield bars, whose tasks have a `note`, and a function to call after updating them.

    That function takes a line for a log. It is printed now and then, where bars cannot be drawn.
    """
    bars = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(bar_width=24),
        TextColumn("{task.fields[note]}", markup=False),
        console=console,
        refresh_per_second=_REFRESHES_PER_SECOND,
        transient=True,
    )
    if console.is_jupyter and not console.quiet:  # where rich's own display needs ipywidgets
        from IPython.display import Pretty, display

        output = display(Pretty(""), display_id=True)

        def redraw(_: str) -> None:
            output.update(bars.make_tasks_table(bars.tasks))

        try:
            yield bars, _at_most_every(1 / _REFRESHES_PER_SECOND, redraw)
        finally:
            output.update(Pretty(""))
    elif console.is_terminal:
        with bars:
            yield bars, lambda _: None
    else:
        yield bars, _at_most_every(_LOG_SECONDS, console.print)


def _at_most_every(seconds: float, show: Callable[[str], None]) -> Callable[[str], None]:
    shown_at = time.monotonic()

    def throttled(line: str) -> None:
        nonlocal shown_at
        if time.monotonic() > shown_at + seconds:
            shown_at = time.monotonic()
            show(line)

    return throttled
