"""Choosing a stimulus set from a pool, or saying which constraint forbids it."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from statistics import fmean

from contrasent.core.columns import CONTROL
from contrasent.core.errors import InputError
from contrasent.core.sentence import Sentence
from contrasent.core.typography import tidied
from contrasent.study.documents import GroupSummary, Item, Pool, SelectionSettings, StimulusSet
from contrasent.study.lists import shuffled
from contrasent.study.matching import Group, Program, clashes, features_of
from contrasent.tasks.natural_pairs import NaturalPair
from contrasent.tasks.task import Results

_ALL = "the items"


def select(
    pool: Pool, settings: SelectionSettings, vetoed: Collection[str], kept: Collection[str]
) -> StimulusSet:
    """`vetoed` and `kept` are ids."""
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
    forced = {place for place, item in enumerate(offered) if item.id in kept}
    groups = _groups(pool, offered, forced, settings)
    features = list(map(features_of, offered))
    program = Program(
        features=features,
        tolerances={f: getattr(settings, f"{f}_tolerance") for f in features[0]},
        groups=list(groups.values()),
        clashes=list(clashes(offered, settings.max_overlap)),
        kept=forced,
        seconds=settings.time_limit,
    )
    try:
        solution = program.best([item.controversy or 0 for item in offered])
    except TimeoutError:
        raise InputError(
            f"the solver found no set in {settings.time_limit:g} s, and there may be none; "
            "raise `time_limit`, or widen the tolerances"
        ) from None
    if solution is None:
        raise InputError(_why_not(program, groups, settings))
    chosen = sorted(
        (offered[place] for place in solution.chosen),
        key=lambda item: (item.group == CONTROL, item.group, -(item.controversy or 0), item.id),
    )
    late = f"after {settings.time_limit:g} s a better set was still possible; raise `time_limit`"
    empty = [
        f"no item tells apart {name}; raise `items`"
        for name, group in groups.items()
        if name != CONTROL and not group.size
    ]
    return StimulusSet(
        items=[item for item in chosen if item.group != CONTROL],
        controls=[item for item in chosen if item.group == CONTROL],
        groups=[_summary(list(own)) for _, own in groupby(chosen, lambda item: item.group)],
        settings=settings,
        vetoed=sorted(vetoed),
        kept=sorted(offered[place].id for place in forced),
        warnings=[*([] if solution.proven else [late]), *empty, *biases(chosen, pool)],
        pool=pool,
    )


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
        if item.preferred_by and [text in seeds for text in item.sentences] == [False, True]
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
    for name, group in groups.items():
        if held[name] > group.size:
            raise InputError(
                f"the earlier set has {held[name]} in {name}, where there is now room for "
                f"{group.size}; give `afresh=True`, or ask for more"
            )
    return groups


def _why_not(program: Program, groups: dict[str, Group], settings: SelectionSettings) -> str:
    afresh = ""
    with suppress(TimeoutError):
        if program.kept and replace(program, kept=()).best([0] * len(program.features)):
            afresh = "; or give `afresh=True`, since some set keeps less of the earlier one"
    with suppress(TimeoutError):
        if (loosest := program.loosest()) is not None:
            needed = {f: program.tolerances[f] + x for f, x in loosest.excess.items() if x > 1e-7}
            rounded = {f: math.ceil(100 * x + 1e-3) / 100 for f, x in needed.items()}
            options = " and ".join(f"`{f}_tolerance={x}`" for f, x in rounded.items())
            return (
                f"matching the groups on {' and '.join(needed)} binds; "
                f"add more candidates, or give {options}{afresh}"
            )
        fullest = program.fullest()
        chosen = set(fullest.chosen if fullest else ())
        room = {name: len(chosen.intersection(group.places)) for name, group in groups.items()}
        short = (f"{room[n]} of {g.size} for {n}" for n, g in groups.items() if room[n] < g.size)
        counts = f", leaving {' and '.join(short)}" if fullest else " within the earlier set"
        return (
            f"the ban on near-duplicates binds{counts}; add more results or `natural` sentences "
            "(an item's seed is no control beside it), "
            f"ask for fewer, or raise `max_overlap` from {settings.max_overlap:g}{afresh}"
        )
    return "no set meets the tolerances and the ban on near-duplicates; loosen them" + afresh


def _summary(items: Sequence[Item]) -> GroupSummary:
    group, features = items[0].group, list(map(features_of, items))
    means = {"fluency": None} | {f: fmean(one[f] for one in features) for f in features[0]}
    controversy = None if group == CONTROL else fmean(item.controversy or 0 for item in items)
    return GroupSummary(group=group, items=len(items), controversy=controversy, **means)
