"""Reading sentences and words, with the user's other columns or the responses to them."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count

import numpy as np

from contrasent.core.columns import id_column
from contrasent.core.errors import InputError
from contrasent.core.files import Values
from contrasent.core.limits import MAX_SENTENCE_WORDS
from contrasent.core.sentence import Sentence
from contrasent.core.typography import straightened_words, tidied
from contrasent.core.vocabulary import Vocabulary
from contrasent.io.cells import MISSING, as_shown, cloze_prefix, refuse_formula, unnumbered
from contrasent.io.columns import find_columns, find_responses
from contrasent.io.contents import SENTENCES, WORDS, Kind, decimal_marks, is_sparse, numbers_in
from contrasent.io.output import unmarked
from contrasent.io.tables import Table, first_of
from contrasent.io.text import NO_OPTIONS, PASSAGES, SENTENCE_LIST, WORD_LIST, File, Layout, Limit

_NAME_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")  # sentenceID, item_id
_LABELS = {"id", "index", "item", "number", "trial", "row"}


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

    def with_column(self, name: str, cells: list[str]) -> "Listing":
        return replace(self, columns=self.columns | {_unused(name, self.columns): cells})

    def changed(self, texts: list[str], what: str, layout: Layout = NO_OPTIONS) -> "Listing":
        """With these texts, and a warning if a model would read any otherwise than it was typed."""
        places = [n for n, text in enumerate(texts) if text.split() != self.texts[n].split()]
        if not places:
            return replace(self, texts=texts)
        told = f"in {first_of([self.origins[n] for n in places])}, {what}: "
        told += repr(texts[places[0]][:60]) + layout.remedy("as_typed", "; `{}` keeps them")
        return replace(self, texts=texts, warnings=[*self.warnings, told])


@dataclass(frozen=True, eq=False)
class Responses:
    sentences: list[Sentence]
    names: list[str]
    values: Values  # (sentences, responses)
    unused: list[str]  # the table's other columns
    subjects: Sequence[str] = ()  # of the rows
    warnings: Sequence[str] = ()


def read_sentences(
    file: File, layout: Layout = NO_OPTIONS, most: int = MAX_SENTENCE_WORDS
) -> Listing:
    """Of up to so many words each."""
    limit = SENTENCE_LIST if most <= MAX_SENTENCE_WORDS else PASSAGES
    return _of_all_sheets(file, SENTENCES, limit, layout, partial(_checked_sentences, most=most))


def read_corpus(file: File, layout: Layout = NO_OPTIONS, limit: Limit = SENTENCE_LIST) -> Listing:
    """No sentence is refused here: its job leaves out those that it cannot use, and counts them."""
    return _of_all_sheets(file, SENTENCES, limit, layout, _sentences)


def read_words(file: File, layout: Layout = NO_OPTIONS) -> Listing:
    return _of_all_sheets(file, WORDS, WORD_LIST, layout, _words)


def read_vocabulary(file: File, layout: Layout = NO_OPTIONS) -> Listing:
    found = read_words(file, layout)
    try:
        Vocabulary.of(found.texts, [origin.removesuffix(f" of {file}") for origin in found.origins])
    except InputError as error:
        raise InputError(f"{file}: {error}") from error
    return found


def read_responses(
    file: File,
    layout: Layout = NO_OPTIONS,
    names: Sequence[str] | None = None,
    subject_column: str | None = None,
) -> Responses:
    """Without `names`, every column of numbers is a response, but for ids and row numbers."""
    table, texts = find_responses(file, names or (), layout)
    if not any(table.header):
        remedy = layout.remedy("header", ", or give `{}=True` if its first row is one")
        raise InputError(f"{file} has no named column of numbers; add a header{remedy}")
    others = [place for place in range(len(table.header)) if place != texts]
    subject = table.find("subject") if subject_column is None else table.place(subject_column)
    measured = (place for place in others if place != subject and _is_response(table, place))
    if not (places := list(map(table.place, names) if names else measured)):
        raise InputError(f"{file} has no named column of numbers; name some with `responses`")
    found = [table.header[place] for place in places]
    if len(set(found)) < len(found):
        raise InputError(f"a response is named twice among {', '.join(found)}; keep one of each")
    given = _checked_sentences(table, texts, layout)
    values = [numbers_in(table, place, "responses", layout.decimal) for place in places]
    if flat := [name for name, own in zip(found, values, strict=True) if len(set(own)) == 1]:
        cause = f"column {flat[0]!r} of {table.name} has one value throughout"
        remedy = "name other columns with `responses`"
        raise InputError(f"{cause}, so nothing can be fitted to it; {remedy}")
    return Responses(
        list(map(Sentence.parse, given.texts, given.origins)),
        found,
        np.column_stack(values),
        [table.header[p] or "one without a name" for p in sorted(set(others) - set(places))],
        [""] * len(table.rows) if subject is None else table.column(subject),
        given.warnings,
    )


def without_blanks(found: Listing, layout: Layout = NO_OPTIONS) -> Listing:
    """Of prefixes, which people may have been shown with one."""
    cut = partial(cloze_prefix, as_typed=layout.as_typed)
    return replace(found, texts=list(map(cut, found.texts, found.origins)))


def tidy(found: Listing, layout: Layout) -> Listing:
    if layout.as_typed:
        return found
    return found.changed(list(map(tidied, found.texts)), "quotes or spacing were tidied", layout)


def _of_all_sheets(
    file: File, kind: Kind, limit: Limit, layout: Layout, read: Callable[..., Listing]
) -> Listing:
    found = find_columns(file, kind, limit, layout)
    sheets = [table.sheet for table, _ in found for _ in table.rows]
    if len(sheets) > limit.rows:
        raise limit.too_many(str(file))
    whole = Listing.joined([read(table, place, layout) for table, place in found])
    return whole if len(found) == 1 else whole.with_column("sheet", sheets)


def _checked_sentences(
    table: Table, place: int, layout: Layout, most: int = MAX_SENTENCE_WORDS
) -> Listing:
    _require_entries(table, place, layout)
    for number, cell in table.cells(place).items():
        if cell in MISSING:
            cause = f"{table.origin(number)} has {cell} for its sentence"
            raise InputError(f"{cause}; write one or remove it")
    found = _sentences(table, place, layout)
    for text, origin in zip(found.texts, found.origins, strict=True):
        Sentence.parse(text, origin, most)
    return found


def _sentences(table: Table, place: int, layout: Layout) -> Listing:
    found = _listing(table, place)
    found = replace(found, texts=["" if text in MISSING else text for text in found.texts])
    if layout.as_typed:
        return found
    found = found.changed(list(map(as_shown, found.texts)), "HTML was made text", layout)
    return tidy(_unnumbered(found, layout), layout)


def _words(table: Table, place: int, layout: Layout) -> Listing:
    _require_entries(table, place, layout)
    found = _unnumbered(_listing(table, place), NO_OPTIONS)
    for word, origin in zip(found.texts, found.origins, strict=True):
        if len(word.split()) > 1:
            raise InputError(f"{origin} has {word[:40]!r}, not one word; give one word a row")
        if not word:
            raise InputError(f"{origin} has no word; write one there, or remove the row")
    # A spreadsheet saves the words "true" and "false" in capitals.
    is_shouted = table.unit == "row" and not all(map(str.isupper, found.texts))
    quiet = {w.upper(): w for w in ("true", "false") if is_shouted and w not in found.texts}
    words = straightened_words([quiet.get(word, word) for word in found.texts])
    return found.changed(words, "the spelling was tidied")


def _require_entries(table: Table, place: int, layout: Layout) -> None:
    spaces = layout.remedy("separator", ', or give `{}="none"` to read it as a space')
    for number, text in table.cells(place).items():
        origin = table.origin(number)
        if table.form == "sheet" or text.startswith("#"):
            refuse_formula(text, origin)
        if table.unit == "row" and re.fullmatch(r'\[".*"\]|\{".*\}', text):
            raise InputError(f"{origin} has a list or an object, {text[:30]}; give it as one text")
        parts = text.replace("\t", "\n").splitlines()
        if len(parts) > 1 and table.unit == "line" and layout.separator is None:
            cause = f"has a tab, a soft line break or a page break after {parts[0][-20:]!r}"
            raise InputError(f"{origin} {cause}; put a space or a new line there{spaces}")


def _listing(table: Table, place: int) -> Listing:
    columns: dict[str, list[str]] = {}
    for other, given in enumerate(table.header):
        cells = list(map(unmarked, table.column(other)))
        if other != place and (given or any(cells)):
            is_id = other == 0 and not any(table.header) and len(set(cells)) == len(cells)
            name = " ".join(given.split()) or ("id" if is_id else f"column_{other + 1}")
            columns[_unused(name, columns)] = cells
    texts = [cell if table.unit == "line" else unmarked(cell) for cell in table.column(place)]
    return Listing(texts, list(map(table.origin, table.rows)), columns, list(table.warnings))


def _unnumbered(found: Listing, layout: Layout) -> Listing:
    texts, numbers = unnumbered(found.texts)
    found = found.changed(texts, "a list's numbers or bullets were removed", layout)
    are_ids = all(numbers) and len(set(numbers)) == len(numbers) and not id_column(found.columns)
    return found.with_column("id" if are_ids else "list_number", numbers) if any(numbers) else found


def _unused(name: str, taken: Collection[str]) -> str:
    names = (f"{name}_{number}" if number > 1 else name for number in count(1))
    return next(free for free in names if free not in taken)


def _is_response(table: Table, place: int) -> bool:
    name, cells = table.header[place], table.column(place)
    # One number is enough: a stray word in a column must be reported, not drop the column.
    is_numeric = any(map(decimal_marks, cells)) and not is_sparse(cells)
    counts = set(cells) in ({str(first + n) for n in range(len(cells))} for first in (0, 1))
    parts = [part.lower() for part in _NAME_PART.findall(name)]
    is_label = bool(parts) and (parts[-1] in _LABELS or parts[0] == "unnamed")
    return is_numeric and bool(name) and not (counts or is_label)
