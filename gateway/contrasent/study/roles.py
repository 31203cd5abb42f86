"""What a set knows of a trial: its item, its role, and the user's columns."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from contrasent.core.columns import CATCH, CONTROL, labelled
from contrasent.core.errors import InputError
from contrasent.documents import Row
from contrasent.io.trials import Trial
from contrasent.study.documents import Item, Manifest
from contrasent.study.matching import bare_words
from contrasent.study.offers import seed_beside
from contrasent.study.rated import Origin

Shown = tuple[str, ...]
Words = tuple[str, ...]

_MOST_LEVELS = 10


class Roles:
    """Sentences that are rated or read come `singly`, and whole. Without a set it knows nothing."""

    def __init__(self, manifest: Manifest | None, *, singly: bool = False) -> None:
        self._singly = singly
        made = manifest.set if manifest else None
        self._names = made.column_names() if made else []
        self._chosen = self._by_key([*made.items, *made.controls] if made else [])
        self._offered = self._by_key(made.pool.candidates if made else [])
        self._sources = made.pool.sources if made else []
        self._catches = set(map(bare_words, manifest.catch_sentences if manifest else ()))
        self._endings = {words[:-1]: words[-1] for words in self._catches}

    def item(self, shown: Shown) -> Item | None:
        return self._chosen.get(key := _key(shown)) or self._offered.get(key)

    def count_chosen(self, shown: Sequence[Shown]) -> int:
        """Of the set's items and controls, how many were shown."""
        keys = self._chosen.keys() & map(_key, set(shown))
        return len({self._chosen[key].id for key in keys})

    def columns(self, shown: Shown) -> Row:
        """A sentence that was shown without its partner has only its own values."""
        own = (item.columns if (item := self.item(shown)) else None) or {}
        if item and self._singly:
            place = place_in(item, shown[0])
            own = {name: values[place : place + 1] for name, values in own.items()}
        return labelled(own, self._names)

    def origin(self, item: Item, sentence: str) -> Origin:
        """An early release's items name no seeds, but its jobs tell what they were given."""
        words, seeds = bare_words(sentence), [*item.seeds, *filter(None, [seed_beside(item)])]
        if words in map(bare_words, seeds):
            return "seed"
        is_new = item.group != CONTROL and self._given and words not in self._given
        return "written" if seeds or is_new else "natural"

    def conditions(self, shown: Sequence[Shown]) -> Iterator[tuple[str, str, list[bool]]]:
        """Each column and level, and which trials have it. Ids, which do not recur, make none."""
        rows = {one: self.columns(one) for one in dict.fromkeys(shown)}
        ids = {one: item.id for one in rows if (item := self.item(one))}
        for name in labelled(None, self._names):
            cells = {one: "" if row[name] is None else str(row[name]) for one, row in rows.items()}
            items = {(ids[one], cell) for one, cell in cells.items() if cell.strip(" |")}
            levels = {cell for _, cell in items}
            if 1 < len(levels) <= min(_MOST_LEVELS, len(items) / 2):
                for level in sorted(levels, key=_numbers_first):
                    yield name, level, [cells[one] == level for one in shown]

    def assigned(self, trials: Sequence[Trial]) -> list[Trial]:
        """Tells items, controls and catch trials apart, whatever the answers' file records.

        If the set has none of the trials, it only lends its models, and they stay as they are.
        """
        labels = {CATCH, CONTROL, *(item.group for item in self._offered.values())}
        found = [self._placed(trial, labels) for trial in trials]
        if not any(one and one.group not in (CATCH, CONTROL) for one in found):
            return [one or trial for one, trial in zip(found, trials, strict=True)]
        if strays := [trial for one, trial in zip(found, trials, strict=True) if one is None]:
            raise InputError(
                f"{len(strays)} trials are not in the set, such as {strays[0].shown[0][:60]!r}. If "
                "they are catch trials, give the export's manifest.json as `set`; or put catch or "
                "control in their column 'group', or leave them out with `where`"
            )
        return list(filter(None, found))

    @cached_property
    def _given(self) -> set[Words]:
        specs = (source.spec or {} for source in self._sources)
        return {bare_words(text) for spec in specs for text in spec.get("sentences", ())}

    def _placed(self, trial: Trial, labels: set[str]) -> Trial | None:
        if trial.group == CONTROL or trial.expected:
            return trial
        if _key(trial.shown) not in self._chosen and (expected := self._expected(trial.shown)):
            return replace(trial, group=CATCH, expected=expected)
        if (item := self.item(trial.shown)) is None:
            return trial if trial.group in labels else None
        return replace(trial, group=CONTROL if item.group == CONTROL else trial.group or item.group)

    def _expected(self, shown: Shown) -> str:
        """A catch trial's right answer. Empty for any other trial."""
        first, *others = texts = list(map(bare_words, shown))
        if self._singly:
            is_like_one = sorted(first) in map(sorted, self._catches)
            return "high" if first in self._catches else "low" if is_like_one else ""
        if not others:
            return self._endings.get(first, "")
        plain = [str(side) for side, words in enumerate(texts, 1) if words in self._catches]
        return plain[0] if plain and sorted(first) == sorted(others[0]) else ""

    def _by_key(self, items: Sequence[Item]) -> dict[frozenset[Words], Item]:
        if self._singly:
            return {_key([text]): item for item in items for text in item.sentences}
        return {_key(item.shown): item for item in items}


def place_in(item: Item, sentence: str) -> int:
    if sentence in item.sentences:
        return item.sentences.index(sentence)
    return list(map(bare_words, item.sentences)).index(bare_words(sentence))


def _key(shown: Sequence[str]) -> frozenset[Words]:
    return frozenset(map(bare_words, shown))


def _numbers_first(level: str) -> tuple[float, str]:
    return (float(level) if level.removeprefix("-").isdecimal() else float("inf"), level)
