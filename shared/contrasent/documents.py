"""What a user gets back: a document that is a table for people, rows for a frame, and a file."""

import codecs
import io
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic import PrivateAttr
from pydantic_core import to_json
from rich.console import Console, RenderableType
from rich.table import Column, Table
from rich.text import Text

from contrasent.io.output import check_output, columns_of, delimited, write_output
from contrasent.schema import Output

if TYPE_CHECKING:
    from pandas import DataFrame

Format = Literal["json", "jsonl", "csv"]
SUFFIXES = (".json", ".jsonl", ".csv")
Row = dict[str, Any]
_UNWRAPPED = 20_000  # columns
_HTML = '<pre style="white-space: pre; overflow-x: auto">{code}</pre>'


class Shown:
    """Give it a `table` and `rows`."""

    def table(self) -> RenderableType:
        raise NotImplementedError

    def rows(self) -> list[Row]:
        raise NotImplementedError

    def to_pandas(self) -> "DataFrame":
        """Its rows, with the columns of its CSV."""
        import pandas  # only those who ask for a frame need it

        columns, rows = self._columns_and_rows()
        return pandas.DataFrame(rows, columns=columns)

    def dumped(self, format: Format) -> bytes:
        if format == "json":
            return to_json(self)
        columns, rows = self._columns_and_rows()
        if format == "csv":
            return delimited(rows, columns)
        return b"".join(to_json(row) + b"\n" for row in rows)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the whole document to a .json file, or its rows to a .jsonl or .csv file."""
        check_output(file := Path(path).expanduser(), "results", *SUFFIXES)
        write_output(file, self.content(file.suffix.lower()))

    def content(self, suffix: str) -> bytes:
        if suffix == ".csv":
            columns, rows = self._columns_and_rows()
            return marked_csv(rows, columns)
        return self.dumped("jsonl") if suffix == ".jsonl" else to_json(self, indent=2) + b"\n"

    def text(self, terminal: bool = False) -> str:
        """Its table. Only for a `terminal` is it wrapped and styled."""
        console = plain_console(width=None if terminal else _UNWRAPPED, force_terminal=terminal)
        with console.capture() as captured:
            console.print(self.table())
        return "\n".join(line.rstrip() for line in captured.get().splitlines())

    def __str__(self) -> str:
        return self.text()

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        """What a notebook shows."""
        console = plain_console(width=_UNWRAPPED, record=True, file=io.StringIO())
        console.print(self.table())
        page = console.export_html(inline_styles=True, code_format=_HTML)
        return {"text/html": page, "text/plain": self.text()}

    def _columns_and_rows(self) -> tuple[list[str], list[Row]]:
        return columns_of(rows := self.rows()), rows


class Origin:
    """The lab that made a document, which the next step of a study asks in its turn.

    It is no part of the document, so it neither tells two apart nor goes into a pickle.
    """

    lab: Any = None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Origin)

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Origin, ()


class Document(Shown, Output):
    _origin: Origin = PrivateAttr(default_factory=Origin)


def marked_csv(rows: Sequence[Row], columns: Sequence[str] = ()) -> bytes:
    """Without the byte order mark, Excel garbles accents."""
    return codecs.BOM_UTF8 + delimited(rows, columns)


def plain_console(**options: Any) -> Console:
    """It shows users' text as it is, and never as markup."""
    return Console(markup=False, emoji=False, highlight=False, force_jupyter=False, **options)


def table_of(*columns: Column) -> Table:
    return Table(*columns, box=None, pad_edge=False)


def numbers(header: str) -> Column:
    return Column(header, justify="right", no_wrap=True)


def prose(header: str) -> Column:
    return Column(header, overflow="fold")


def figure(value: float | None, digits: int) -> str:
    return "" if value is None else f"{value:.{digits}f}"


def table_of_rows(rows: Sequence[Mapping[str, Any]]) -> Table:
    """Without the columns that are empty."""
    names = [name for name in rows[0] if any(row[name] not in (None, []) for row in rows)]
    table = table_of(*map(prose, names))
    for row in rows:
        cells = ("" if row[name] is None else row[name] for name in names)
        table.add_row(*(figure(c, 4) if isinstance(c, float) else str(c) for c in cells))
    return table


def marked(sentence: str, other: str, style: str) -> Text:
    """The sentence, with the style on the words that the other lacks."""
    words = sentence.split()
    blocks = SequenceMatcher(None, words, other.split(), autojunk=False).get_matching_blocks()
    shared = {place for block in blocks for place in range(block.a, block.a + block.size)}
    return Text(" ").join(Text(w, "" if i in shared else style) for i, w in enumerate(words))


def numbered(index: int, id: object) -> str:
    """A sentence's number in its job, after the user's own id if that says more."""
    number = str(index + 1)
    label = "".join(character for character in str(id) if character.isprintable())
    return number if id is None or label in ("", number) else f"{label}  {number}"
