"""Choosing a stimulus set from a pool, or saying which constraint forbids it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby
from statistics import fmean

import numpy as np

from contrasent.core.columns import CONTROL
from contrasent.core.errors import InputError
from contrasent.core.sentence import Sentence
from contrasent.core.typography import tidied
from contrasent.study.criteria import Criterion, criteria_of
from contrasent.study.documents import GroupSummary, Item, Pool, SelectionSettings, StimulusSet
from contrasent.study.lists import shuffled
from contrasent.study.matching import Group, Program, clashes, features_of
from contrasent.study.obstacles import why_not
from contrasent.study.offers import NATURAL
from contrasent.study.partners import Matched, Partners
from contrasent.tasks.natural_pairs import NaturalPair
from contrasent.tasks.task import Results

_ALL = "the items"


def select(
    pool: Pool,
    settings: SelectionSettings,
    vetoed: Collection[str],
    kept: Collection[str],
    rows: Sequence[Collection[str]] = (),
) -> StimulusSet:
    """`vetoed` and `kept` are ids, and so are the `rows` in which an earlier set was matched."""
    # A veto also bars the item's twins in other groups.
    barred = {frozenset(item.sentences) for item in pool.candidates if item.id in vetoed}
    # Controls are all worth the same, so their order decides among them.
    offered = [
        item
        for item in shuffled(pool.candidates, settings.seed)
        if frozenset(item.sentences) not in barred
        and (item.group != CONTROL or settings.control_count)
        and (item.id in kept or _asks_for_a_word(item))
    ]
    criteria = criteria_of(pool.candidates, settings)
    offered, gaps = _matchable(offered, criteria, kept)
    forced = {place for place, item in enumerate(offered) if item.id in kept}
    try:
        groups = _groups(pool, offered, forced, settings)
    except InputError as error:
        raise InputError("; and ".join([str(error), *gaps])) from None
    features = list(map(features_of, offered))
    program = Program(
        features=features,
        tolerances={f: getattr(settings, f"{f}_tolerance") for f in features[0]},
        groups=list(groups.values()),
        clashes=list(clashes(offered, settings.max_overlap)),
        kept=forced,
        seconds=settings.time_limit,
    )
    solver = _Solver(offered, rows)
    try:
        found = solver.best(program, criteria)
    except TimeoutError:
        raise InputError(
            f"the solver found no set in {settings.time_limit:g} s, and there may be none; "
            "raise `time_limit`, or widen the tolerances"
        ) from None
    if found is None:
        cause = why_not(program, groups, settings, criteria, solver.any)
        raise InputError("; and ".join([cause, *gaps]))
    chosen = sorted(
        _numbered([[offered[place] for place in row] for row in found.rows]),
        key=lambda item: (item.group == CONTROL, item.group, -(item.controversy or 0), item.id),
    )
    left = forced.difference(*found.rows)
    late = f"after {settings.time_limit:g} s a better set was still possible; raise `time_limit`"
    lonely = f"{len(left)} of the earlier set left it too, since their rows could not be refilled"
    empty = [
        f"no item tells apart {name}; raise `items`"
        for name, group in groups.items()
        if name != CONTROL and not group.size
    ]
    return StimulusSet(
        items=[item for item in chosen if item.group != CONTROL],
        controls=[item for item in chosen if item.group == CONTROL],
        groups=[_summary(list(own)) for _, own in groupby(chosen, lambda item: item.group)],
        # A default tolerance is written out, or it would shift as the pool grows.
        settings=settings.model_copy(update={"match": [one.entry for one in criteria]}),
        vetoed=sorted(vetoed),
        kept=sorted(offered[place].id for place in forced - left),
        warnings=[
            *chain(*(one.warnings for one in criteria), gaps, [lonely] * bool(left)),
            *chain([late] * (not found.in_time), empty, biases(chosen, pool)),
        ],
        pool=pool,
    )


@dataclass(frozen=True)
class _Solver:
    offered: Sequence[Item]
    earlier: Sequence[Collection[str]]

    def best(self, program: Program, criteria: Sequence[Criterion]) -> Matched | None:
        """What is left of an earlier row may go too, if there is no other way."""
        values = [item.controversy or 0 for item in self.offered]
        if (found := self._solve(program, criteria, values)) or not criteria:
            return found
        rows = zip(self._earlier_places(), self.earlier, strict=True)
        if not (alone := {place for own, ids in rows if len(own) < len(ids) for place in own}):
            return None
        bonus = 3 * max(map(abs, values)) or 1
        values = [value + bonus * (place in alone) for place, value in enumerate(values)]
        return self._solve(replace(program, kept={*program.kept} - alone), criteria, values)

    def any(self, program: Program, criteria: Sequence[Criterion]) -> Matched | None:
        return self._solve(program, criteria, [0] * len(self.offered))

    def _solve(
        self, program: Program, criteria: Sequence[Criterion], values: Sequence[float]
    ) -> Matched | None:
        if not criteria:
            found = program.best(values)
            return found and Matched([(place,) for place in found.chosen], found.proven)
        points = np.array([[one.values[item.id] for item in self.offered] for one in criteria])
        tolerances = [one.tolerance for one in criteria]
        return Partners(program, points, tolerances, self._earlier_places()).best(values)

    def _earlier_places(self) -> list[list[int]]:
        places = {item.id: place for place, item in enumerate(self.offered)}
        return [[places[name] for name in row if name in places] for row in self.earlier]


def vetoed_ids(pool: Pool, vetoes: Iterable[str], jobs: Iterable[Results]) -> set[str]:
    """Of `vetoes`, each an id or a sentence, and of the results that were vetoed on a gateway."""
    named, ids = defaultdict(set), set[str]()
    for item in pool.candidates:
        for text in (item.id, *item.sentences):
            named[_name(text)].add(item.id)
    for veto in vetoes:
        if _name(veto) not in named:
            raise InputError(f"no item has the id or the sentence {veto!r}; copy it from the set")
        ids |= named[_name(veto)]
    for result in (result for found in jobs for result in found.results if result.vetoed):
        texts = result.sentences if isinstance(result, NaturalPair) else [dict(result)["sentence"]]
        ids |= set.intersection(*(named[_name(text)] for text in texts))  # none, if it made no item
    return ids


def biases(chosen: Sequence[Item], pool: Pool) -> Iterator[str]:
    """The ways in which the set would decide its own verdict."""
    seeds = {text for s in pool.sources if s.spec for text in s.spec.get("sentences", ())}
    seeds = {" ".join(text.split()) for text in seeds}
    favoured = Counter(
        tuple(item.preferred_by)
        for item in chosen
        if item.preferred_by
        and not item.group.endswith(NATURAL)  # an edit leaves both its sentences natural
        and [text in seeds for text in item.sentences] == [False, True]
    )
    for (a, b), count in favoured.items():
        if count > favoured[b, a] + 1:
            yield (
                f"{b} prefers the natural sentence in {count} items, and {a} in {favoured[b, a]}, "
                f"so people who choose by naturalness will make {b} win; run pairs both ways round"
            )


def _name(text: str) -> tuple[str, ...]:
    return Sentence.parse(tidied(text), "a veto").words


def _asks_for_a_word(item: Item) -> bool:
    """A stored set may also have cuts after the last word."""
    return item.prefix != Sentence.parse(item.sentences[0]).prefixes()[-1]


def _matchable(
    items: Sequence[Item], criteria: Sequence[Criterion], kept: Collection[str]
) -> tuple[list[Item], list[str]]:
    """With a warning for each column that some lack."""
    gaps = []
    for one in criteria:
        lacking = [item for item in items if item.id not in one.values]
        if count := sum(item.id in kept for item in lacking):
            raise InputError(
                f"{count} of the earlier set have no value for {one.name!r}; give `afresh=True`"
            )
        if lacking:
            controls = sum(item.group == CONTROL for item in lacking)
            gaps.append(
                f"{len(lacking) - controls} candidates and {controls} controls have no value for "
                f"{one.name!r}, and cannot be chosen"
            )
    return [item for item in items if all(item.id in one.values for one in criteria)], gaps


def _groups(
    pool: Pool, offered: Sequence[Item], kept: Collection[int], settings: SelectionSettings
) -> dict[str, Group]:
    def group_of(item: Item) -> str:
        return item.group if settings.balance or item.group == CONTROL else _ALL

    places: dict[str, list[int]] = {group_of(item): [] for item in pool.candidates}
    for place, item in enumerate(offered):
        places[group_of(item)].append(place)
    controls = Group(places.pop(CONTROL, []), settings.control_count)
    held = Counter(group_of(offered[place]) for place in kept)
    share, more = divmod(settings.items, len(places))
    first = sorted(places, key=lambda name: (held[name] <= share, -len(places[name]), name))[:more]
    groups = {name: Group(places[name], share + (name in first)) for name in sorted(places)}

    if (total := sum(map(len, places.values()))) < settings.items:
        raise InputError(
            f"there are {total} candidates for {settings.items} items; "
            "lower `items`, or add more results"
        )
    for name, group in groups.items():
        if len(group.places) < group.size:
            raise InputError(
                f"the balance over models binds: {name} needs {group.size} items, and has "
                f"{len(group.places)}; add results for it, lower `items`, or give `balance=False`"
            )
    if len(controls.places) < controls.size:
        raise InputError(
            f"the natural sentences make {len(controls.places)} controls, not {controls.size}; "
            "add some with `natural`, or lower `controls`"
        )
    groups[CONTROL] = controls
    if settings.match:
        _check_rows(groups, settings)
    for name, group in groups.items():
        if held[name] > group.size:
            raise InputError(
                f"the earlier set has {held[name]} in {name}, where there is now room for "
                f"{group.size}; give `afresh=True`, or ask for more"
            )
    return groups


def _check_rows(groups: dict[str, Group], settings: SelectionSettings) -> None:
    if settings.control_count > settings.items:
        raise InputError(
            "with `match`, each control has an item of its own; "
            f"lower `controls` to {settings.items}"
        )
    if sum(group.size > 0 for group in groups.values()) < 2:
        raise InputError(
            "`match` has no effect on one group without controls; ask for `controls`, "
            'or give `match="none"`'
        )


def _numbered(rows: Sequence[Sequence[Item]]) -> Iterator[Item]:
    """The most controversial row is the first. An item that is alone has no number."""

    def rank(row: Sequence[Item]) -> tuple[bool, float, str]:
        return len(row) == 1, -sum(item.controversy or 0 for item in row), row[0].id

    for number, row in enumerate(sorted(rows, key=rank), 1):
        yield from (one.model_copy(update={"match": number}) if row[1:] else one for one in row)


def _summary(items: Sequence[Item]) -> GroupSummary:
    group, features = items[0].group, list(map(features_of, items))
    means = {"fluency": None} | {f: fmean(one[f] for one in features) for f in features[0]}
    controversy = None if group == CONTROL else fmean(item.controversy or 0 for item in items)
    return GroupSummary(group=group, items=len(items), controversy=controversy, **means)
