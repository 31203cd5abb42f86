"""Whether some rows of a table make one text, whole and in order."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, pairwise

from contrasent.core.errors import InputError
from contrasent.io.cells import STOP
from contrasent.io.contents import NUMBER, POSITION, REGION
from contrasent.io.tables import Table, name_key

_READER = re.compile(rf"(subject|subj|participant|worker|reader|pp|ppt)({NUMBER})?")
_VERSION = re.compile(r"condition|cond|version|list")
_SENTENCE = re.compile(rf"(sent|sentence)({NUMBER})?")
_WHOLE = re.compile(r"(\d{1,9})(\.0)?")
_SHORTEST_REPEAT = 3  # rows


class Ordering:
    """`cells` has the text of each row, which is in the column at `place`."""

    def __init__(self, table: Table, place: int, cells: Mapping[int, str]) -> None:
        self._table, self._cells = table, cells
        names = {p: name_key(name) for p, name in enumerate(table.header) if p != place}
        self._positions, self._regions, self._readers, self._versions, self._sentences = (
            [p for p, name in names.items() if pattern.fullmatch(name)]
            for pattern in (POSITION, REGION, _READER, _VERSION, _SENTENCE)
        )

    def require_one_text(self, rows: Sequence[int]) -> None:
        """Several readers' rows would make a text that repeats itself, and is easy to predict."""
        for row in self._restarts(rows):
            raise InputError(
                f"at {self._table.origin(row)} a text begins again, or its words are out of order; "
                "add the column that tells the texts apart to `by`, such as the subject's or the "
                "condition's, or sort the rows"
            )

    def require_no_gap(self, rows: Sequence[int]) -> None:
        """A phrase's position may count words or phrases."""
        steps = [*self._steps(rows, self._positions), *self._steps(rows, self._regions)]
        for earlier, row, step in steps:
            if step > len(self._cells[earlier].split()):
                raise InputError(
                    f"by its number, a word is missing before {self._table.origin(row)}, which "
                    "would be read without it; add its row, or the text in a column 'sentence'"
                )

    def _restarts(self, rows: Sequence[int]) -> Iterator[int]:
        cells = self._cells
        text = "".join(f"{cells[row]}\n" for row in rows)
        period = text[: (text + text).index(text, 1)].count("\n")
        if _SHORTEST_REPEAT <= period < len(rows) or (period == 1 and len(rows) > 2):
            yield rows[period]
        runs = [len(list(run)) for _, run in groupby(map(cells.get, rows))]
        if len(runs) > 1 and min(runs) > 1:  # sorted by word, and not by reader
            yield rows[1]
        # A story's words may be numbered within its sentences.
        fresh = {row for _, row, step in self._steps(rows, self._sentences) if step > 0}
        yield from (
            row
            for _, row, step in self._steps(rows, self._positions)
            if step < 1 and row not in fresh
        )
        yield from (
            row
            for _, row, step in self._steps(rows, self._regions)
            if step < 0 and row not in fresh
        )
        for earlier, row in pairwise(rows):
            # A condition may also mark the critical word.
            may_begin = cells[row] == cells[rows[0]] or STOP.search(cells[earlier])
            places = self._readers + (self._versions if may_begin else [])
            if any(self._table.rows[earlier][p] != self._table.rows[row][p] for p in places):
                yield row

    def _steps(self, rows: Sequence[int], places: Sequence[int]) -> Iterator[tuple[int, int, int]]:
        """Each two rows that follow each other, and their difference in each column that counts."""
        for place in places:
            found = (_WHOLE.fullmatch(self._table.rows[row][place]) for row in rows)
            numbers = [int(match[1]) for match in found if match]
            if len(numbers) == len(rows) and len(set(numbers)) > 1:
                for (earlier, a), (row, b) in pairwise(zip(rows, numbers, strict=True)):
                    yield earlier, row, b - a
