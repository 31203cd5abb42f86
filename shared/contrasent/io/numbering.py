"""Telling a list's numbers and bullets from entries that begin with a number or a dash."""

import re
from collections.abc import Sequence
from itertools import pairwise
from string import ascii_uppercase

from contrasent.io.tables import most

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


def is_marked(text: str) -> bool:
    return _MARK.match(text) is not None


def unnumbered(texts: Sequence[str]) -> tuple[list[str], list[str]]:
    """The entries proper, and their numbers.

    A mark is a list's if it is a bullet, if most entries have one, or if the numbers count on.
    """
    marks = list(map(_WEAK_MARK.match, texts))
    numbers, size = list(map(_number, marks)), len(texts)
    is_lettered = size > 2 and numbers in (list(ascii_uppercase[:size]), _ROMAN[:size])
    are_weak = all(mark and _opens(mark.string[mark.end()]) for mark in marks)
    if most(map(is_marked, texts)) or not (are_weak and (is_lettered or _count_on(numbers))):
        marks = _marks(texts)
    return (
        [text[mark.end() :] if mark else text for text, mark in zip(texts, marks, strict=True)],
        list(map(_number, marks)),
    )


def _opens(character: str) -> bool:
    return character in '"“„«¿¡' or (character.isalpha() and not character.islower())


def _count_on(numbers: Sequence[str]) -> bool:
    """Whether most are next to another, as 2a is to 2b and 3a. Two plain ones may be by chance."""
    keys = {
        tuple(int(part, 10 if part.isdecimal() else 36) for part in re.findall(r"\d+|[a-z]$", one))
        for one in numbers
    }
    is_next = (
        any(
            (*key[:n], key[n] + step, *key[n + 1 :]) in keys
            for n in range(len(key))
            for step in (-1, 1)
        )
        for key in keys
    )
    is_coded = any(re.search(r"^(0\d|1$|1\.1$|\d001$)|[A-Za-z]", one) for one in numbers)
    return most(is_next) and (len(keys) > 2 or is_coded)


def _marks(texts: Sequence[str]) -> list[re.Match[str] | None]:
    marks = list(map(_MARK.match, texts))
    found = list(filter(None, marks))
    if all(_YEAR.match(mark[0]) for mark in found) and not (
        all(re.search(r"[.)\]]", mark[0]) and _opens(mark.string[mark.end()]) for mark in found)
        and _count_on(list(map(_number, found)))
    ):
        return [None] * len(texts)
    # Many languages write an ordinal as "3.", so one or two such are no list unless it starts at
    # 1, or they are all that there is.
    ordinals = [mark[0] for mark in found if _ORDINAL.fullmatch(mark[0])]
    if len(ordinals) in (1, 2) and ordinals[0] != "1. " and not (all(marks) and len(marks) > 1):
        marks = [None if mark and _ORDINAL.fullmatch(mark[0]) else mark for mark in marks]
    counting = {
        place
        for first, (one, other) in enumerate(pairwise(map(_number, marks)))
        if one.isdecimal() and other.isdecimal() and int(other) == int(one) + 1
        for place in (first, first + 1)
    }
    is_list = most(marks)
    return [
        mark
        if mark and (mark["bullet"] or n in counting or (is_list and not _GERMAN_DATE.match(text)))
        else None
        for n, (text, mark) in enumerate(zip(texts, marks, strict=True))
    ]


def _number(mark: re.Match[str] | None) -> str:
    return (mark["number"] or mark.groupdict().get("letter") or "") if mark else ""
