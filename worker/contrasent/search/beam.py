"""Which drafts go on: the best, but not so alike that one slip would spoil them all."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from contrasent.search.fluency import Fluency
from contrasent.search.scored import NEAR_TIE, Scored

Merit = Callable[[Scored, int], float]  # of a draft, after so many words


def total(draft: Scored, words: int) -> float:
    return sum(draft.positions) - draft.unearned if draft.positions else draft.score


@dataclass(frozen=True)
class Taste:
    """The `merits` take turns to choose. The rest are in SDs of the rivals' newest values.

    They are what a draft pays for a nat of `strain`, for its `risk`, for having nothing of the
    seed's `topic`, and for its `likeness` to each that was chosen before it. A candidate that is
    not yet scored pays for being e times further down its `sampler`'s list.
    """

    merits: Sequence[Merit] = (total,)
    strain: float = 0.3
    risk: float = 12.0
    topic: float = 1.3
    likeness: float = 0.9
    sampler: float = 0.25

    def choose(
        self, drafts: Sequence[Scored], words: int, width: int, fluency: Fluency | None
    ) -> list[Scored]:
        """Up to `width` that differ in their first `words`."""
        if not drafts:
            return []
        unit = float(np.std([d.positions[-1] if d.positions else d.score for d in drafts])) or 1
        heads = [draft.sentence.words[:words] for draft in drafts]
        values = np.array([[merit(d, words) for d in drafts] for merit in self.merits]) / unit
        if fluency:
            values -= self.strain * np.array([draft.strain for draft in drafts])
            values -= self.risk * np.array([draft.risk for draft in drafts])
            values += self.topic * np.array(list(map(fluency.on_topic, heads)))
        chosen = []
        for turn in range(min(width, len(set(heads)))):
            row = values[turn % len(values)]
            place = int(np.argmax(row >= row.max() - NEAR_TIE / unit))
            chosen.append(drafts[place])
            shared = np.array([shared_words(heads[place], head) for head in heads])
            values -= np.where(shared == words, np.inf, self.likeness * shared / words)
        return chosen


def shared_words(a: Sequence[str], b: Sequence[str]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(a, b, strict=False))))
