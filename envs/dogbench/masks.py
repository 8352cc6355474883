"""Masks, which name the observed values that a learner is not shown, as `centre_*+target_z`."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from dogbench.settings import InputError, unknown


def masked(mask: str, names: Sequence[str]) -> list[bool]:
    """Flag the names that a mask hides."""
    return [any(fnmatchcase(name, pattern) for pattern in _patterns(mask)) for name in names]


def check_mask(mask: str, names: Sequence[str]) -> None:
    """Refuse a mask with a pattern that hides nothing."""
    for pattern in _patterns(mask):
        if not any(masked(pattern, names)):
            raise unknown("value to mask", pattern, names)


def _patterns(mask: str) -> list[str]:
    if not isinstance(mask, str):
        raise InputError(f'a mask is text, such as "centre_*+target_z", not {mask!r}')
    return [] if mask == "none" else mask.replace("+", " ").replace(",", " ").split()
