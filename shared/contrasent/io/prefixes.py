"""From a cloze item as people saw it, with its blank, to the words that a model is to continue."""

import re

from contrasent.core.errors import InputError

_LINE = r"""
    (?:\\_)+ | _+(?:\ _+)* | \uff3f+
  | (?<!\S)(?: -{3,} | [–—]{2,} | \*{3,} | \?{2,} | %(?:\s*|[^\W\d][^%]*)% )
  | [\[(<{]\s*(?i:blank|mask|gap|answer|\?+)?\s*[\])>}] | (?<!\S)(?:BLANK|X{3,})\b
"""
_DOTS = r"\.{2,} | \.\ \.\ \. | […⋯]+"
_AT_END = re.compile(rf"""(?:(?<!\S)["'“‘(\[]+\ ?)? (?:{_LINE}|{_DOTS}) [\W_]*+$""", re.VERBOSE)
_WITHIN = re.compile(rf"__ | (?<!\S)(?:{_LINE})(?!\w)", re.VERBOSE)
_DOTS_WITHIN = re.compile(rf"(?<!\S)(?:{_DOTS}) | (?:{_DOTS}).*[.!?]\W*$", re.VERBOSE)
ABBREVIATED = re.compile(r"\b([^\W\d]\.[^\W\d]|Mrs?|Ms|Dr|Prof|St)$")  # but for its last stop
_FIRST_LETTER = re.compile(r"(?<!\S)[b-hj-z]_+\W*$")


def has_blank(text: str) -> bool:
    return bool(_AT_END.search(text) or _WITHIN.search(text))


def before_blank(text: str) -> str:
    """Without a final blank and the punctuation after it."""
    if not (blank := _AT_END.search(text)):
        return text
    start = text[: blank.start()]
    return f"{start}." if blank[0][0] == "." and ABBREVIATED.search(start) else start.rstrip()


def cloze_prefix(text: str, name: str, *, as_typed: bool = False) -> str:
    """What is before the blank, if that is all. With `as_typed`, inner dots are text."""
    prefix = before_blank(text)
    blank = prefix != text
    if _WITHIN.search(prefix) or _FIRST_LETTER.search(text):
        raise InputError(
            f"{name}, {text[:60]!r}, shows more than the words before its blank, and a model "
            "would read only those; if that will do, cut it there"
        )
    if not (blank or as_typed) and _DOTS_WITHIN.search(prefix):
        raise InputError(
            f"{name}, {text[:60]!r}, has dots that may be its blank; if so cut it there, and if "
            "not end it with ___"
        )
    if blank and not prefix:
        raise InputError(f"{name} has no words before its blank; write some or remove it")
    return prefix
