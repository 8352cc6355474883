"""Counts of steps as people write them: 300000, 300k, 1.5M, 1e6."""

import re
from decimal import Decimal
from typing import Annotated

from pydantic import BeforeValidator

MAX_STEPS = 10**10
_SUFFIXES = {"": 1, "k": 10**3, "m": 10**6}


def parse_steps(written: object) -> int:
    text = str(written).strip().lower().replace("_", "")
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text):
        raise ValueError(f"{written} is ambiguous; leave out the separator, or use k or M")
    match = re.fullmatch(r"(\d+\.?\d*(?:e\+?\d{1,2})?) ?([km]?)", text)
    steps = Decimal(match[1]) * _SUFFIXES[match[2]] if match else 0
    if not 1 <= steps <= MAX_STEPS or steps % 1:
        raise ValueError(
            f"should be a whole number from 1 to {MAX_STEPS:.0e}, "
            f"written like 300000, 300k, 1.5M or 1e6, not {written!r}"
        )
    return int(steps)


def parse_steps_or_zero(written: object) -> int:
    return 0 if str(written).strip() == "0" else parse_steps(written)


Steps = Annotated[int, BeforeValidator(parse_steps)]
StepsOrZero = Annotated[int, BeforeValidator(parse_steps_or_zero)]


def format_steps(steps: float) -> str:
    """Write a count of steps to three significant figures, such as 1.25M."""
    steps = float(f"{steps:.3g}")
    for suffix, size in (("M", 1e6), ("k", 1e3)):
        if steps >= size:
            return f"{steps / size:g}{suffix}"
    return f"{steps:g}"
