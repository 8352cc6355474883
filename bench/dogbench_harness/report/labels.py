"""Break a long label into lines, for a legend or a narrow table, and never inside a number."""

import re
import textwrap

_BETWEEN_SETTINGS = r"(?<= )|(?<=[:,+])(?=[^\s\d])"
_BEFORE_A_VALUE = r"(?<==)"


def words_of(label: str) -> list[str]:
    """The shortest parts that a label can be broken into without splitting a word."""
    return [word.strip() for word in re.split(f"{_BETWEEN_SETTINGS}|{_BEFORE_A_VALUE}", label)]


def wrapped(label: str, width: int = 48) -> str:
    """Break between words or settings; if that will not do, before a value; and last in a word."""
    lines = [""]
    for part in re.split(_BETWEEN_SETTINGS, label):
        for word in re.split(_BEFORE_A_VALUE, part) if len(part.rstrip()) > width else [part]:
            if lines[-1] and len(lines[-1] + word.rstrip()) > width:
                lines.append("")
            lines[-1] += word
    return "\n".join(textwrap.fill(line, width, break_on_hyphens=False) for line in lines)
