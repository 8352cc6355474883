"""The terminal, as every command writes to it."""

from rich.console import Console


def make_console(quiet: bool = False) -> Console:
    """Labels and paths stay text: nothing in them is read as markup."""
    return Console(quiet=quiet, markup=False, emoji=False, highlight=False)
