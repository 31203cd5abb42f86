"""What `match` names: features and the user's columns, each with a tolerance and its values."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from statistics import fmean, pstdev
from typing import NamedTuple, get_args

from contrasent.core.columns import Cell, squashed
from contrasent.core.errors import InputError
from contrasent.io.cells import most
from contrasent.io.contents import decimal_marks
from contrasent.study.documents import Feature, Item, SelectionSettings
from contrasent.study.labels import level_of
from contrasent.study.matching import features_of

FEATURES: tuple[Feature, ...] = get_args(Feature)

_SHARE_OF_SD = 0.25
_WIDENINGS = (0.25, 0.5, 1, 2, 4)  # in SDs
_LARGEST = 1e30


class Wish(NamedTuple):
    """An entry of `match`. A feature has no `column`."""

    name: str
    column: str | None
    tolerance: float | None


@dataclass(frozen=True)
class Criterion:
    """`values` are by id, without the items that have none. With `levels`, they number these."""

    name: str
    values: Mapping[str, float]
    tolerance: float
    entry: str  # of `match`, which asks for just this
    levels: Sequence[str] = ()
    warnings: Sequence[str] = ()

    def widened(self) -> Iterator["Criterion"]:
        """Ever further."""
        spread = pstdev(self.values.values())
        for step in () if self.levels or not spread else _WIDENINGS:
            yield self.within(_rounded(self.tolerance + step * spread))

    def within(self, tolerance: float) -> "Criterion":
        return replace(self, tolerance=tolerance, entry=f"{self.name}={tolerance:.12g}")


def wishes_of(match: Sequence[str], columns: Iterable[str], is_judged: bool) -> list[Wish]:
    """A column that has a feature's name is called input_ and that name."""
    own = {name: re.sub("[,=`]", " ", name).strip() for name in columns if squashed(name)}
    own = {column: "input_" * (squashed(name) in FEATURES) + name for column, name in own.items()}
    choices: dict[str, str | None] = dict.fromkeys(FEATURES)
    choices |= {name: column for column, name in own.items()}
    keyed = {squashed(f"input_{name}"): name for name in own.values()}  # as a table may call it
    keyed |= {squashed(name): name for name in reversed(choices)}
    wishes: dict[str, Wish] = {}
    for entry in match:
        typed, equals, number = (part.strip() for part in entry.partition("="))
        if (name := typed if typed in choices else keyed.get(squashed(typed))) is None:
            raise InputError(
                f"`match` names {typed[:50]!r}, which is no feature and no column of the "
                f"sentences; choose from {', '.join(choices)}"
            )
        if name in wishes:
            raise InputError(f"`match` names {name!r} twice; give it one tolerance")
        if name == "fluency" and not is_judged:
            raise InputError("`match` names fluency, which is a judge's loss; name a `judge`")
        wishes[name] = Wish(name, choices[name], _tolerance(number, name) if equals else None)
    return list(wishes.values())


def criteria_of(items: Sequence[Item], settings: SelectionSettings) -> list[Criterion]:
    columns = dict.fromkeys(name for item in items for name in item.columns or ())
    found, features = [], cache(lambda: [features_of(item) for item in items])
    for wish in wishes_of(settings.match, columns, items[0].loss is not None):
        if wish.column is not None:
            found.append(_of_column(wish, wish.column, items))
            continue
        feature = next(feature for feature in FEATURES if feature == wish.name)
        values = {item.id: own[feature] for item, own in zip(items, features(), strict=True)}
        doubts = [
            f"`match` takes {feature} for the built-in feature; your column is input_{column}"
            for column in columns
            if squashed(column) == feature
        ]
        usual = getattr(settings, f"{feature}_tolerance")
        made = Criterion(feature, values, usual, feature, warnings=doubts)
        found.append(made if wish.tolerance is None else made.within(wish.tolerance))
    return found


def _of_column(wish: Wish, column: str, items: Sequence[Item]) -> Criterion:
    """A pair has the mean of its two numbers, or both its levels."""
    given = {item.id: (item.columns or {}).get(column, [None]) for item in items}
    cells = {name: own for name, own in given.items() if all(map(level_of, own))}
    if not cells:
        raise InputError(f"no candidate has a value for {wish.name!r}; drop it from `match`")
    distinct = list(dict.fromkeys(cell for own in cells.values() for cell in own))
    numbers, warnings = _numbers(distinct, wish.name)
    if len(numbers) == len(distinct):
        values = {name: fmean(numbers[cell] for cell in own) for name, own in cells.items()}
        usual = _rounded(_SHARE_OF_SD * pstdev(values.values()))
        made = Criterion(wish.name, values, usual, wish.name, warnings=warnings)
        return made.within(usual if wish.tolerance is None else wish.tolerance)
    odd = next(str(cell)[:30] for cell in distinct if cell not in numbers)
    cause = f"the column {wish.name!r} has {odd!r}, which is no number"
    if wish.tolerance:
        raise InputError(f"{cause}; mend or empty that cell, or give `match` no tolerance for it")
    is_odd = wish.tolerance is None and most(cell in numbers for cell in distinct)
    named = {name: " | ".join(sorted({*map(level_of, own)})) for name, own in cells.items()}
    places = {level: place for place, level in enumerate(sorted({*named.values()}))}
    values = {name: places[level] for name, level in named.items()}
    warnings = [f"{cause}, so its values must be equal"] * is_odd
    made = Criterion(wish.name, values, 0, wish.name, list(places), warnings)
    return made if wish.tolerance is None else made.within(0)


def _numbers(cells: Sequence[Cell], name: str) -> tuple[dict[Cell, float], list[str]]:
    """Of the cells that are numbers, with any warning. The others tell how to read 1,234."""
    spelt = {cell: decimal_marks(cell.strip()) for cell in cells if isinstance(cell, str)}
    sure = {mark for marks in spelt.values() if len(marks) == 1 for mark in marks}
    found: dict[Cell, float] = {c: c for c in cells if type(c) is int or type(c) is float}
    guessed = []
    for cell, marks in spelt.items():
        if len(marks) > 1 and len(sure) != 1:
            text = marks["comma" if "," in cell else "point"]
            guessed += [cell] * ("," in cell and not sure)
        else:
            text = next((marks[mark] for mark in marks if mark in sure), "")
        if text:
            found[cell] = float(re.sub("[, ']", "", text))
    warnings = [f"in the column {name!r}, {cell} is read with a decimal comma" for cell in guessed]
    return {cell: value for cell, value in found.items() if abs(value) < _LARGEST}, warnings[:1]


def _tolerance(text: str, name: str) -> float:
    with suppress(ValueError):
        if 0 <= (value := float(text)) < math.inf:
            return value
    raise InputError(f"`match` gives {name!r} the tolerance {text[:30]!r}; give a number from 0 up")


def _rounded(value: float) -> float:
    return float(f"{value:.2g}")
