"""Which items are too alike to be in one set."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse

from contrasent.core.columns import CONTROL
from contrasent.core.sentence import bare
from contrasent.study.stimuli.documents import Item

_ROWS_AT_ONCE = 500


def clashes(items: Sequence[Item], max_overlap: float) -> Iterator[set[int]]:
    """Sets of places, from each of which one item at most may be chosen."""
    holders: dict[tuple[str, ...], set[int]] = defaultdict(set)
    cut_at: dict[tuple[str, ...], set[int]] = defaultdict(set)
    for place, item in enumerate(items):
        for text in item.sentences:
            holders[bare_words(text)].add(place)
        if item.prefix:
            cut_at[bare_words(item.prefix)].add(place)
    places = list(holders.values())
    near = (places[a] | places[b] for a, b in _overlapping(list(holders), max_overlap))
    # A prefix shows the answer to any that it begins with.
    begun = (
        {place for end in range(len(words)) for place in cut_at.get(words[: end + 1], ())}
        for words in cut_at
    )
    seeded = (
        {place} | {n for n in holders.get(bare_words(seed), ()) if items[n].group == CONTROL}
        for place, item in enumerate(items)
        for seed in item.seeds
    )
    return (clash for clash in (*places, *begun, *seeded, *near) if len(clash) > 1)


def _overlapping(sentences: Sequence[Sequence[str]], most: float) -> Iterator[tuple[int, int]]:
    """Those of which one has more than this share of its distinct words in the other."""
    numbers: dict[str, int] = {}
    cells = {
        (row, numbers.setdefault(word, len(numbers)))
        for row, words in enumerate(sentences)
        for word in words
    }
    rows, columns = np.array(sorted(cells)).T
    holds = sparse.csr_array((np.ones(len(cells), np.float32), (rows, columns)))
    sizes = np.bincount(rows)
    for start in range(0, len(sentences), _ROWS_AT_ONCE):
        some = slice(start, start + _ROWS_AT_ONCE)
        shared = (holds[some] @ holds.T).toarray()
        near = shared / np.minimum(sizes[some, None], sizes) > most
        yield from ((start + a, b) for a, b in np.argwhere(np.triu(near, start + 1)).tolist())


def bare_words(text: str) -> tuple[str, ...]:
    return tuple(word for word in map(bare, text.split()) if word) or (text,)
