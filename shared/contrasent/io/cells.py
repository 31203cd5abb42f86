"""A cell's text: its looks, and the HTML, blank or list's mark that is no part of its entry."""

import datetime
import html
import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from html.entities import html5
from itertools import pairwise, product
from string import ascii_uppercase

from contrasent.core.errors import InputError

MISSING = ("NA", "N/A", "n/a", "NaN")  # "none" and "null" are words
STOP = re.compile(r"[.!?…。\uff01\uff1f؟।]\W*$")
LETTER = re.compile(r"[^\W\d_]")
DIGIT = re.compile(r"\d")
UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")  # Thai, Lao, kana and Han
ABBREVIATED = re.compile(r"\b([^\W\d]\.[^\W\d]|Mrs?|Ms|Dr|Prof|St)$")  # but for its last stop

_SPREADSHEET_ERRORS = ("#NAME?", "#REF!", "#VALUE!", "#N/A", "#ERROR!", "#DIV/0!")
_FORMULA = re.compile(r"=(\S*![A-Z$]|\$?[A-Z]+\$?\d|[A-Za-z_.]+\(|\".*&|$)")
_BLOCK = re.compile(r"</?(p|div|br|input|h\d)\b[^<>]*>", re.IGNORECASE)
_INLINE = re.compile(r"</?(span|b|i|u|em|strong|font|center|label|big|small)\b[^<>]*>", re.I)
_FIELD = re.compile(
    r"""<input\b(?![^<>]*type=["']?(hidden|submit|button))[^<>]*> | <textarea\b[^<>]*>\s*</textarea>
      | <u>(\s|&nbsp;)*</u> | <span\b[^<>]*>(\s|&nbsp;){3,}</span>""",
    re.IGNORECASE | re.VERBOSE,
)
_ELEMENT = re.compile(r"^<|</|<(br|input)\b", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w+;")

_LINE = r"""
    (?:\\_)+ | _+(?:\ _+)* | \uff3f+
  | (?<!\S)(?: -{3,} | [–—]{2,} | \*{3,} | \?{2,} | %(?:\s*|[^\W\d][^%]*)% )
  | [\[(<{]\s*(?i:blank|mask|gap|answer|\?+)?\s*[\])>}] | (?<!\S)(?:BLANK|X{3,})\b
"""
_DOTS = r"\.{2,} | \.\ \.\ \. | […⋯]+"
_AT_END = re.compile(rf"""(?:(?<!\S)["'“‘(\[]+\ ?)? (?:{_LINE}|{_DOTS}) [\W_]*+$""", re.VERBOSE)
_WITHIN = re.compile(rf"__ | (?<!\S)(?:{_LINE})(?!\w)", re.VERBOSE)
_DOTS_WITHIN = re.compile(rf"(?<!\S)(?:{_DOTS}) | (?:{_DOTS}).*[.!?]\W*$", re.VERBOSE)
_FIRST_LETTER = re.compile(r"(?<!\S)[b-hj-z]_+\W*$")

_MARK = re.compile(
    r"""
    (?: (?P<bullet> [•◦▪●○■‣·\u2043\uf0b7] ) \s*
      | [-*–] \s+
      | [(\[]? (?P<number> \d{1,5} (?:\.\d+)*? [a-z]? )
        (?: \.?[)\]] | \.- | [.:、\uff0e\uff09] | \s[-–](?=\s\D) )
        (?: \s+ | (?=["“„«¿¡]|[^\W\d_]) ) (?: \(?[a-h][.)]\s+ )?
      | \(? (?P<letter> [a-z] | [ivx]+ | [A-Z](?=\)) ) [.)] \s+
    ) (?=\S)
    """,
    re.VERBOSE,
)
_YEAR = re.compile(r"\W?(1\d|20)\d\d\b")
_ORDINAL = re.compile(r"\d+\. ")
_GERMAN_DATE = re.compile(
    r"\d+\. (Januar|Februar|März|April|Mai|Juni|Juli|August|September|Oktober|November|Dezember"
    r"|Jahrhundert)\b"
)
# These are marks only if every entry has one before a capital, and they count on.
_WEAK_MARK = re.compile(
    r"#?(?P<number>([A-Z]{1,2}|Item ?)?\d{1,5}(\.\d{1,3})*[a-z]?|[A-Z]+(?=\.))[.:)]?\s+(?=\S)"
)
_ONES = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")
_ROMAN = ["X" * (n // 10) + _ONES[n % 10] for n in range(1, 40)]


def cell_text(cell: object) -> str:
    if isinstance(cell, bool | list | dict):  # spreadsheets turn the word "true" into the first
        return json.dumps(cell, ensure_ascii=False, default=float)  # for a number kept as typed
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        cell = cell.date()
    text = "" if cell is None else str(cell).replace("_x000D_", "\r")  # as Excel stores it
    return unicodedata.normalize("NFC", text).strip()


def word_count(cell: str) -> int:
    return len(cell.split())


def most(votes: Iterable[object]) -> bool:
    cast = list(map(bool, votes))
    return 2 * sum(cast) > len(cast)


def refuse_formula(cell: str, origin: str) -> None:
    if cell in _SPREADSHEET_ERRORS:
        raise InputError(f"{origin} has a spreadsheet's error, {cell}; type it again as text")
    if _FORMULA.match(cell):
        cause = f"{origin} has a formula without a value, {cell[:30]}"
        raise InputError(f"{cause}; open the file in a spreadsheet, and save it again")


def as_shown(cell: str) -> str:
    """The text that a browser makes of a cell that is HTML. A field to fill in is a blank."""
    text = cell
    if _ELEMENT.search(cell):
        text = _INLINE.sub("", _BLOCK.sub(" ", _FIELD.sub(" ___", cell)))
    text = _ENTITY.sub(_character, text)
    return cell if text == cell else " ".join(text.split())


def _character(entity: re.Match[str]) -> str:
    is_known = entity[0][1] == "#" or entity[0][1:] in html5
    return html.unescape(entity[0]) if is_known else entity[0]


def has_blank(text: str) -> bool:
    return bool(_AT_END.search(text) or _WITHIN.search(text))


SIGNS: Sequence[Callable[[str], object]] = (STOP.search, _MARK.match, has_blank)  # of an entry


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
        cause = "shows more than the words before its blank, and a model would read only those"
        raise InputError(f"{name}, {text[:60]!r}, {cause}; if that will do, cut it there")
    if not (blank or as_typed) and _DOTS_WITHIN.search(prefix):
        cause = f"{name}, {text[:60]!r}, has dots that may be its blank"
        raise InputError(f"{cause}; if so cut it there, and if not end it with ___")
    if blank and not prefix:
        raise InputError(f"{name} has no words before its blank; write some or remove it")
    return prefix


def unnumbered(texts: Sequence[str]) -> tuple[list[str], list[str]]:
    """The entries proper, and their numbers.

    A mark is a list's if it is a bullet, if most entries have one, or if the numbers count on.
    """
    marks = list(map(_WEAK_MARK.match, texts))
    numbers, size = list(map(_number, marks)), len(texts)
    is_lettered = size > 2 and numbers in (list(ascii_uppercase[:size]), _ROMAN[:size])
    are_weak = all(map(_is_before_a_start, marks)) and (is_lettered or _count_on(numbers))
    if most(map(_MARK.match, texts)) or not are_weak:
        marks = _marks(texts)
    entries = [mark.string[mark.end() :] if mark else texts[n] for n, mark in enumerate(marks)]
    return entries, list(map(_number, marks))


def _is_before_a_start(mark: re.Match[str] | None) -> bool:
    character = mark.string[mark.end()] if mark else " "
    return character in '"“„«¿¡' or (character.isalpha() and not character.islower())


def _count_on(numbers: Sequence[str]) -> bool:
    """Whether most are next to another, as 2a is to 2b and 3a. Two plain ones may be by chance."""
    keys = {
        tuple(int(part, 10 if part.isdecimal() else 36) for part in re.findall(r"\d+|[a-z]$", one))
        for one in numbers
    }

    def has_neighbour(key: tuple[int, ...]) -> bool:
        steps = product(range(len(key)), (-1, 1))
        return any((*key[:n], key[n] + step, *key[n + 1 :]) in keys for n, step in steps)

    is_coded = any(re.search(r"^(0\d|1$|1\.1$|\d001$)|[A-Za-z]", one) for one in numbers)
    return most(map(has_neighbour, keys)) and (len(keys) > 2 or is_coded)


def _marks(texts: Sequence[str]) -> list[re.Match[str] | None]:
    marks = list(map(_MARK.match, texts))
    found = list(filter(None, marks))
    if all(_YEAR.match(mark[0]) for mark in found):
        are_closed = all(re.search(r"[.)\]]", m[0]) and _is_before_a_start(m) for m in found)
        if not (are_closed and _count_on(list(map(_number, found)))):
            return [None] * len(texts)
    # Many languages write an ordinal as "3.", so one or two such are no list unless it starts at
    # 1, or they are all that there is.
    ordinals = [mark[0] for mark in found if _ORDINAL.fullmatch(mark[0])]
    if len(ordinals) in (1, 2) and ordinals[0] != "1. " and not (all(marks) and len(marks) > 1):
        marks = [None if mark and mark[0] in ordinals else mark for mark in marks]
    is_list = most(marks)
    counts = {n for n, text in enumerate(texts) if is_list and not _GERMAN_DATE.match(text)}
    for n, (one, other) in enumerate(pairwise(map(_number, marks))):
        if one.isdecimal() and other.isdecimal() and int(other) == int(one) + 1:
            counts |= {n, n + 1}
    return [m if m and (m["bullet"] or n in counts) else None for n, m in enumerate(marks)]


def _number(mark: re.Match[str] | None) -> str:
    return (mark["number"] or mark.groupdict().get("letter") or "") if mark else ""
