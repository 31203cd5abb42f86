"""What a caller gives: sentences as a list, files or a data frame, and files of words."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import replace
from io import IOBase
from pathlib import Path
from typing import Any

from contrasent.core.columns import as_texts, plain_columns
from contrasent.core.errors import InputError, refuse_unused, warn
from contrasent.documents import Shown
from contrasent.io.contents import sentence_column
from contrasent.io.lists import Listing, read_sentences, read_vocabulary, read_words, tidy
from contrasent.io.text import NO_OPTIONS, Decimal, File, InMemory, Layout, Separator
from contrasent.options import Group, VocabularyChoice
from contrasent.schema import Label

_FRAME = "the data frame"
_LIKE_A_FILE = re.compile(r"(\S+|\S*/.*)\.(txt|[ct]sv|xlsx?|jsonl?)", re.IGNORECASE)


class ListLayout(Group):
    TOPIC = "Reading files"
    column: Label | None = None
    """The column of sentences, by name or by number from 1."""
    sheet: Label | None = None
    """The workbook's sheet, by name or by number from 1."""
    header: bool | None = None
    """Whether the file has a header."""
    separator: Separator | None = None
    """What divides the file's columns."""
    as_typed: bool = False
    """Keep curly quotes, and spaces as in "do n't go ."."""

    @property
    def layout(self) -> Layout:
        return Layout(**{f: value for f, value in self if f in TableLayout.model_fields})

    def refuse_layout(self, reason: str, *allowed: str) -> None:
        fields = self.model_fields_set & ListLayout.model_fields.keys() - set(allowed)
        named = ("header=False" if f == "header" and not self.header else f for f in sorted(fields))
        refuse_unused(reason, **dict.fromkeys(named, True))


class TableLayout(ListLayout):
    TOPIC = "Reading files"
    decimal: Decimal | None = None
    """The table's decimal mark, if 1,234 leaves a doubt."""


class VocabularyInput(VocabularyChoice):
    TOPIC = "Vocabulary"
    vocabulary_file: Path | None = None
    """Use these words, in their order and spelling: one a line, or a table's column."""
    vocabulary_column: Label | None = None
    """That file's column of words, by name or by number."""

    def chosen(self) -> dict[str, Any]:
        """The fields of a request that were chosen, with any file read."""
        words, column = self.vocabulary, self.vocabulary_column
        if self.vocabulary_file is None:
            refuse_unused("without `vocabulary_file`", vocabulary_column=column)
        else:
            refuse_unused("with `vocabulary_file`", vocabulary=words)
            layout = Layout(column=column, options={"column": "vocabulary_column"})
            words = texts_of(read_vocabulary(self.vocabulary_file, layout))
        fields = {"vocabulary_size": self.vocabulary_size, "vocabulary": words}
        return {field: value for field, value in fields.items() if value is not None}

    def refuse_vocabulary(self, reason: str) -> None:
        refuse_unused(reason, **{f: getattr(self, f) for f in VocabularyInput.model_fields})


class BlockedWordsInput(Group):
    TOPIC = "Sentences"
    blocked_words_file: Path | None = None
    """More blocked words, one a line."""

    def words(self) -> list[str]:
        file = self.blocked_words_file
        return texts_of(read_words(file, NO_OPTIONS)) if file else []


def texts_of(found: Listing) -> list[str]:
    """Once the user has been told what was guessed about them."""
    warn(*found.warnings)
    return found.texts


def is_frame(given: object) -> bool:
    return hasattr(given, "to_csv") and hasattr(given, "columns")


def path_of(given: str | os.PathLike[str]) -> Path:
    return Path(os.path.expanduser(given))  # noqa: PTH111 (it never raises)


def files_in(given: Any, number: str = "") -> list[File]:
    """Of an argument that takes paths, data frames or documents: one, or several."""
    if isinstance(given, str | os.PathLike):
        return [path_of(given)]
    if isinstance(given, InMemory):
        return [given]
    if isinstance(given, Shown):  # as it would be saved, so that its hash is the file's
        return [InMemory(f"{type(given).__name__.lower()}{number}.json", given.content(".json"))]
    if is_frame(given):  # beside a missing value, pandas holds whole numbers as 1.0
        text = _with_index(given).convert_dtypes().to_csv(index=False)
        return [InMemory(f"{_FRAME}{number}", text.encode())]
    if isinstance(given, Mapping) or not isinstance(given, Iterable) or not (items := list(given)):
        raise InputError(f"there is nothing to read in {given!r:.50}; give files or data frames")
    return [file for n, one in enumerate(items, 1) for file in files_in(one, f"{number} {n}")]


def only(files: list[File]) -> File:
    if len(files) > 1:
        raise InputError(f"there are {len(files)} files where one is taken; give one at a time")
    return files[0]


def normalised(given: Any) -> Any:
    """Sentences as a frame, or as a list in which a file's name has become a path."""
    if is_frame(given):
        return given
    if hasattr(given, "to_frame") and _has_ids(given):  # a series
        return given.to_frame("sentence")
    if isinstance(given, Mapping | Set | Shown | IOBase):  # it would yield keys, or raw lines
        raise InputError(f"this is a {type(given).__name__}; give a list, a file or a data frame")
    items = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return [path_of(one) if _is_file(one, len(items) == 1) else one for one in items]


def read_texts(
    given: Any,
    options: ListLayout,
    noun: str = "sentences",
    read: Callable[[File, Layout], Listing] = read_sentences,
) -> Listing:
    """Of what is `normalised`."""
    if is_frame(given):
        options.refuse_layout("on a data frame", "column", "as_typed")
        found = tidy(_of_frame(given, options.column), options.layout)
    elif any(are_paths := [isinstance(one, Path) for one in given]):
        if not all(are_paths):
            raise InputError(f"give {noun} or files of them, not both")
        found = Listing.joined([read(path, options.layout) for path in given])
    else:
        options.refuse_layout("without a file", "as_typed")
        found = tidy(_of_list(as_texts(given), noun), options.layout)
    warn(*found.warnings)
    return found


def _is_file(given: Any, is_alone: bool) -> bool:
    """A lone name that looks like a file's is one, so that a typing error is not scored."""
    if not isinstance(given, str) or not re.search(r"\.\w+$|/", given):
        return isinstance(given, os.PathLike)
    is_in_folder = "/" in given[:-1] and os.path.isdir(path_of(given).parent)  # noqa: PTH112
    is_like_one = is_in_folder or _LIKE_A_FILE.fullmatch(given) is not None
    return os.path.isfile(path_of(given)) or (is_alone and is_like_one)  # noqa: PTH113


def _of_list(texts: list[str], noun: str) -> Listing:
    if not texts:
        raise InputError(f"there are no {noun}; give each in quotes, or a file as the input")
    if noun == "sentences" and len(texts) > 1 and all(" " not in text for text in texts):
        warn(f"these are {len(texts)} sentences of one word; put a sentence in quotes")
    return Listing(texts, [f"sentence {n}" for n in range(1, len(texts) + 1)])


def _has_ids(table: Any) -> bool:
    """An index holds the user's ids if it has a name, or is more than the rows' numbers."""
    return any(name is not None for name in table.index.names) or table.index.dtype.kind != "i"


def _with_index(frame: Any) -> Any:
    is_kept = _has_ids(frame) and not set(frame.index.names) <= set(frame.columns)
    return frame.reset_index(allow_duplicates=True) if is_kept else frame


def cells_of(frame: Any) -> dict[str, Any]:
    return plain_columns(_with_index(frame))


def _of_frame(frame: Any, column: str | None) -> Listing:
    cells = cells_of(frame)
    names = list(map(str, frame.columns))
    if column is None:
        textual = [name for name in names if any(" " in str(cell) for cell in cells[name])]
        usual = "sentence" if "sentence" in names else sentence_column(names)
        column = usual or (textual[0] if len(textual) == 1 else None)
    elif column not in cells:
        column = {str(number): name for number, name in enumerate(names, 1)}.get(column)
    if column is None:
        raise InputError(f"say which `column` of {_FRAME} has the sentences: {', '.join(cells)}")
    texts = as_texts(cells.pop(column))
    return replace(_of_list(texts, "rows"), columns=cells)
