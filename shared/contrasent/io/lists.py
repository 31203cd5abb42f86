"""Reading sentences and words, from any form of file, with the user's other columns."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from pathlib import Path

from contrasent.core.errors import InputError
from contrasent.core.sentence import Sentence
from contrasent.core.typography import straightened_words, tidied
from contrasent.core.vocabulary import Vocabulary
from contrasent.io.cells import as_shown, refuse_formula
from contrasent.io.columns import find_columns
from contrasent.io.layout import NO_FLAGS, Layout
from contrasent.io.limits import SENTENCE_LIST, WORD_LIST, Limit
from contrasent.io.numbering import unnumbered
from contrasent.io.prefixes import cloze_prefix
from contrasent.io.sheets import unmarked
from contrasent.io.subjects import SENTENCES, WORDS, Subject, word_count
from contrasent.io.tables import MISSING, Table
from contrasent.io.text import read_bytes
from contrasent.schemas.columns import id_column


@dataclass(frozen=True)
class Listing:
    texts: list[str]
    origins: list[str]  # such as "line 14 of corpus.txt"
    columns: dict[str, list[str]] = field(default_factory=dict)  # the others, as they were typed
    warnings: list[str] = field(default_factory=list)

    @classmethod
    def joined(cls, parts: Sequence["Listing"]) -> "Listing":
        names = dict.fromkeys(name for part in parts for name in part.columns)
        return cls(
            [text for part in parts for text in part.texts],
            [origin for part in parts for origin in part.origins],
            {n: [c for p in parts for c in p.columns.get(n, [""] * len(p.texts))] for n in names},
            [warning for part in parts for warning in part.warnings],
        )


def read_sentences(path: Path, layout: Layout = NO_FLAGS) -> Listing:
    return parse_sentences(read_bytes(path, SENTENCE_LIST.size), str(path), layout)


def without_blanks(found: Listing, layout: Layout = NO_FLAGS) -> Listing:
    """Of prefixes, which people may have been shown with one."""
    cut = partial(cloze_prefix, as_typed=layout.as_typed)
    return replace(found, texts=list(map(cut, found.texts, found.origins)))


def read_corpus(path: Path, layout: Layout = NO_FLAGS, limit: Limit = SENTENCE_LIST) -> Listing:
    """No sentence is refused here: its job leaves out those that it cannot use, and counts them."""
    data = read_bytes(path, limit.size)
    return _of_all_sheets(data, str(path), SENTENCES, limit, layout, _sentences)


def parse_sentences(data: bytes, name: str, layout: Layout) -> Listing:
    return _of_all_sheets(data, name, SENTENCES, SENTENCE_LIST, layout, checked_sentences)


def checked_sentences(table: Table, place: int, layout: Layout) -> Listing:
    _require_entries(table, place, layout)
    for number, row in table.rows.items():
        if row[place] in MISSING:
            raise InputError(
                f"{table.origin(number)} has {row[place]} for its sentence; write one or remove it"
            )
    found = _sentences(table, place, layout)
    for text, origin in zip(found.texts, found.origins, strict=True):
        Sentence.parse(text, origin)
    return found


def parse_words(data: bytes, name: str, layout: Layout) -> Listing:
    return _of_all_sheets(data, name, WORDS, WORD_LIST, layout, _words)


def parse_vocabulary(data: bytes, name: str, layout: Layout) -> Listing:
    found = parse_words(data, name, layout)
    try:
        Vocabulary.of(found.texts, [origin.removesuffix(f" of {name}") for origin in found.origins])
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    return found


def _of_all_sheets(
    data: bytes,
    name: str,
    subject: Subject,
    limit: Limit,
    layout: Layout,
    entries: Callable[[Table, int, Layout], Listing],
) -> Listing:
    found = find_columns(data, name, subject, limit, layout)
    limit.require_rows(sum(len(table.rows) for table, _ in found), name)
    whole = Listing.joined([entries(table, place, layout) for table, place in found])
    if len(found) == 1:
        return whole
    return _with_column(whole, "sheet", [table.sheet for table, _ in found for _ in table.rows])


def _sentences(table: Table, place: int, layout: Layout) -> Listing:
    found = _listing(table, place)
    found = replace(found, texts=["" if text in MISSING else text for text in found.texts])
    if layout.as_typed:
        return found
    keep = layout.remedy("as-typed", "; {} keeps them", "")
    found = _changed(found, list(map(as_shown, found.texts)), "HTML was made text", keep)
    found = _unnumbered(found, keep)
    return tidy(found, layout)


def tidy(found: Listing, layout: Layout) -> Listing:
    if layout.as_typed:
        return found
    keep = layout.remedy("as-typed", "; {} keeps them", "")
    return _changed(found, list(map(tidied, found.texts)), "quotes or spacing were tidied", keep)


def _words(table: Table, place: int, layout: Layout) -> Listing:
    _require_entries(table, place, layout)
    found = _unnumbered(_listing(table, place), "")
    # A spreadsheet saves the words "true" and "false" in capitals.
    is_shouted = table.unit == "row" and not all(map(str.isupper, found.texts))
    shouted = {"TRUE": "true", "FALSE": "false"} if is_shouted else {}
    quiet = {word: plain for word, plain in shouted.items() if plain not in found.texts}
    for word, origin in zip(found.texts, found.origins, strict=True):
        if word_count(word) > 1:
            raise InputError(f"{origin} has {word[:40]!r}, not one word; give one word a row")
        if not word:
            raise InputError(f"{origin} has no word; write one there, or remove the row")
    words = straightened_words([quiet.get(word, word) for word in found.texts])
    return _changed(found, words, "the spelling was tidied", "")


def _require_entries(table: Table, place: int, layout: Layout) -> None:
    for number, row in table.rows.items():
        text, origin = row[place], table.origin(number)
        if table.form == "sheet" or text.startswith("#"):
            refuse_formula(text, origin)
        if table.unit == "row" and re.fullmatch(r'\[".*"\]|\{".*\}', text):
            raise InputError(f"{origin} has a list or an object, {text[:30]}; give it as one text")
        if table.unit == "line" and layout.separator is None:
            spaces = layout.remedy("separator", ", or give {} none to read it as a space", "")
            if "\t" in text:
                raise InputError(f"{origin} has a tab, and most have none; remove it{spaces}")
            if len(text.splitlines()) > 1:
                raise InputError(
                    f"{origin} has a soft line break or a page break after "
                    f"{text.splitlines()[0][-20:]!r}; put a space or a new line there{spaces}"
                )


def _listing(table: Table, place: int) -> Listing:
    texts = table.column(place)
    return Listing(
        texts if table.unit == "line" else list(map(unmarked, texts)),
        list(map(table.origin, table.rows)),
        _other_columns(table, place),
        list(table.warnings),
    )


def _unnumbered(found: Listing, remedy: str) -> Listing:
    texts, numbers = unnumbered(found.texts)
    found = _changed(found, texts, "a list's numbers or bullets were removed", remedy)
    if not any(numbers):
        return found
    are_ids = all(numbers) and len(set(numbers)) == len(numbers) and not id_column(found.columns)
    return _with_column(found, "id" if are_ids else "list_number", numbers)


def _with_column(found: Listing, name: str, cells: list[str]) -> Listing:
    free = next(n for n in _numbered(name) if n not in found.columns)
    return replace(found, columns=found.columns | {free: cells})


def _other_columns(table: Table, own: int) -> dict[str, list[str]]:
    columns: dict[str, list[str]] = {}
    for place, given in enumerate(table.header):
        cells = list(map(unmarked, table.column(place)))
        if place != own and (given or any(cells)):
            is_id = place == 0 and not any(table.header) and len(set(cells)) == len(cells)
            name = " ".join(given.split()) or ("id" if is_id else f"column_{place + 1}")
            columns[next(n for n in _numbered(name) if n not in columns)] = cells
    return columns


def _numbered(name: str) -> Iterator[str]:
    return (f"{name}_{number}" if number > 1 else name for number in count(1))


def _changed(found: Listing, texts: list[str], what: str, remedy: str) -> Listing:
    """With these texts, and a warning if a model would read any otherwise than it was typed."""
    places = [n for n, text in enumerate(texts) if _differ(text, found.texts[n])]
    if not places:
        return replace(found, texts=texts)
    more = f" and {len(places) - 1} more" if len(places) > 1 else ""
    warning = f"in {found.origins[places[0]]}{more}, {what}: {texts[places[0]][:60]!r}{remedy}"
    return replace(found, texts=texts, warnings=[*found.warnings, warning])


def _differ(text: str, other: str) -> bool:
    return text != other and text.split() != other.split()
