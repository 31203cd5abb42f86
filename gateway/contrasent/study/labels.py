"""The user's own ids and conditions, on their way from seeds and natural sentences to items."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from contrasent.core.columns import CONTROL, Cell, squashed
from contrasent.core.sentence import plain_form
from contrasent.io.cells import MISSING
from contrasent.study.documents import Item, Pool

Cells = Mapping[str, Cell]  # of one sentence
Columns = dict[str, list[Cell]]  # of an item


def columns_of(rows: Sequence[Cells]) -> Columns | None:
    """Of an item, from a row for each of its sentences."""
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name) for row in rows] for name in names} or None


def level_of(cell: Cell) -> str:
    """Cells that mean the same have one. That of a missing value is empty."""
    text = "" if cell is None else str(cell).strip()
    return "" if text in MISSING else re.sub(r"^(-?\d+)\.0$", r"\1", text).casefold()


class Labels:
    """A sentence that comes twice has its first value in each column, and later ones fill gaps.

    What is given now corrects an earlier set. Two files' columns, such as ID and id, become one.
    """

    def __init__(self) -> None:
        self.names: dict[str, None] = {}
        self._spellings: dict[str, str] = {}
        self._given: dict[str, Cells] = {}  # by a natural sentence's plain form
        self._earlier: dict[str, Cells] = {}
        self._conflicts: dict[str, str] = {}  # by sentence, a column

    def note(self, text: str, cells: Cells) -> None:
        if cells:
            key = plain_form(text)
            self._given[key] = self._first(text, self._given.get(key, {}), self._spelt(cells))

    def recall(self, pool: Pool) -> None:
        """Its jobs hold the columns too, which the sets of early releases did not take over."""
        for item in pool.candidates:
            for text, cells in zip(item.sentences, map(self._spelt, _rows(item)), strict=True):
                if cells and item.group == CONTROL:
                    self._earlier[plain_form(text)] = cells
        for spec in (s.spec for s in pool.sources if s.spec and s.spec.get("columns")):
            for place, text in enumerate(spec["sentences"]):
                cells = {name: own[place] for name, own in spec["columns"].items()}
                self._earlier.setdefault(plain_form(text), self._spelt(cells))

    def respelt(self, item: Item) -> Item:
        return item.model_copy(update={"columns": columns_of([*map(self._spelt, _rows(item))])})

    def merged(self, known: Item, again: Item, corrects: bool) -> Columns | None:
        both = zip(known.sentences, _rows(known), strict=True)
        new = dict(zip(again.sentences, _rows(again), strict=True))  # a pair may come reversed
        return columns_of(
            [_over(old, new[t]) if corrects else self._first(t, old, new[t]) for t, old in both]
        )

    def filled(self, item: Item, seed: str | None) -> Item:
        """With what is known of its sentences or, if they were written, of their `seed`."""
        if not self.names:
            return item
        known = (self._of(seed or text) for text in item.sentences)
        both = zip(known, _rows(item), strict=True)
        rows = [_over(own, new) if item.group == CONTROL else _over(new, own) for new, own in both]
        return item.model_copy(update={"columns": columns_of(rows)})

    def kinds(self, columns: Sequence[str]) -> Callable[[str], tuple[str, ...]]:
        """Of a natural sentence: its levels in those of the columns that hold words."""
        worded = [c for c in columns if _has_words(own.get(c) for own in self._given.values())]
        return lambda text: tuple(level_of(self._of(text).get(column)) for column in worded)

    def warnings(self) -> list[str]:
        return [
            f"{len(self._conflicts)} sentences come twice with different values, and have the "
            f"first; one is {text[:60]!r}, in the column {column!r}"
            for text, column in list(self._conflicts.items())[:1]
        ]

    def _of(self, text: str) -> Cells:
        key = plain_form(text)
        return _over(self._earlier.get(key, {}), self._given.get(key, {}))

    def _spelt(self, cells: Cells) -> Cells:
        found: dict[str, Cell] = {}
        for name, cell in cells.items():
            if name not in self.names:
                usual = self._spellings.setdefault(squashed(name), name)
                self.names[name := name if usual in cells or usual in found else usual] = None
            found[name] = None if cell == "" else cell
        return found

    def _first(self, text: str, first: Cells, second: Cells) -> Cells:
        for name in (name for name in first if first[name] != second.get(name)):
            if len({level_of(first[name]), level_of(second.get(name))} - {""}) > 1:
                self._conflicts.setdefault(text, name)
        return dict(first) | dict(_over(second, first))


def _rows(item: Item) -> list[Cells]:
    columns = (item.columns or {}).items()
    return [{name: own[n] for name, own in columns} for n in range(len(item.sentences))]


def _over(weak: Cells, strong: Cells) -> Cells:
    """The strong one's values, but for those that it lacks."""
    gaps = {name: weak[name] for name in weak if not level_of(strong.get(name))}
    return {**weak, **strong, **gaps}


def _has_words(cells: Iterable[Cell]) -> bool:
    return any(re.search(r"[^\W\d]", level_of(cell)) for cell in cells)
