"""Text as LaTeX that needs no package: ASCII, accented Latin letters, Greek and common symbols."""

import re
import unicodedata

from pylatexenc.latexencode import unicode_to_latex

_ACCENTS = {
    "\N{COMBINING GRAVE ACCENT}": r"\`",
    "\N{COMBINING ACUTE ACCENT}": r"\'",
    "\N{COMBINING CIRCUMFLEX ACCENT}": r"\^",
    "\N{COMBINING TILDE}": r"\~",
    "\N{COMBINING MACRON}": r"\=",
    "\N{COMBINING BREVE}": r"\u",
    "\N{COMBINING DOT ABOVE}": r"\.",
    "\N{COMBINING DIAERESIS}": r"\"",
    "\N{COMBINING RING ABOVE}": r"\r",
    "\N{COMBINING DOUBLE ACUTE ACCENT}": r"\H",
    "\N{COMBINING CARON}": r"\v",
    "\N{COMBINING DOT BELOW}": r"\d",
    "\N{COMBINING COMMA BELOW}": r"\textcommabelow",
    "\N{COMBINING CEDILLA}": r"\c",
    "\N{COMBINING OGONEK}": r"\k",
}
_OWN_COMMANDS = {
    "|": r"{\textbar}",
    '"': r"{\textquotedbl}",
    "`": r"{\textasciigrave}",
    "\N{CEDILLA}": r"\c{}",
    "×": r"\ensuremath{\times}",
}
"""The commands for characters that pylatexenc lacks, or would have printed badly."""
_KNOWN = re.compile(
    r"[\x20-\x7e\xa0-\xffıŁłŒœĐđŊŋΑ-ΡΣ-Ωα-ω–—‘’‚“”„‹›†‡•…‰€™←↑→↓↔⇒−∑√∞≈≠≤≥∈∼∂∇∝ℓ\u2009]"  # noqa: RUF001
)
"""The characters for which pylatexenc's command is part of LaTeX itself."""
_ONLY_IN_T1 = re.compile('["«»‹›‚„ÐðÞþĐđŊŋďťĽľ]|.\N{COMBINING OGONEK}')  # noqa: RUF001
"""The characters that LaTeX's default font encoding, OT1, lacks."""


def escape(text: str) -> str:
    """Return LaTeX that prints this text, except for the characters of `left_as_they_are`."""
    escaped = "".join(_command(each) or each for each in unicodedata.normalize("NFC", text))
    return re.sub(r"([-',])(?=\1)", r"\1{}", escaped)  # a pair would print as a dash or a quote


def left_as_they_are(text: str) -> list[str]:
    """Return the characters that LaTeX alone cannot print, such as Chinese or Cyrillic ones."""
    return sorted({each for each in unicodedata.normalize("NFC", text) if not _command(each)})


def _command(character: str) -> str | None:
    parts = unicodedata.normalize("NFD", character)
    letter, accent = parts[0], parts[1:]
    if letter.isascii() and letter.isalpha() and accent in _ACCENTS:
        is_above = unicodedata.combining(accent) == 230  # Unicode's class for marks above
        base = rf"\{letter}" if letter in "ij" and is_above else letter  # without its dot
        command = f"{_ACCENTS[accent]}{{{base}}}"
    elif _KNOWN.match(character):
        command = _OWN_COMMANDS.get(character) or unicode_to_latex(character)
    else:
        return None
    if _ONLY_IN_T1.match(character) or _ONLY_IN_T1.match(parts):
        return rf"{{\fontencoding{{T1}}\selectfont{command}}}"
    return command
