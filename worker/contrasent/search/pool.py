"""The candidates of one iteration: lines 6 to 19 of Algorithm 1."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from contrasent.core.limits import MAX_OFFERS, MAX_SENTENCE_WORDS
from contrasent.core.sentence import EDIT_KINDS, Edit, Sentence
from contrasent.search.asking import Asking
from contrasent.search.constraints import NoRepeats, Rule
from contrasent.search.part import answered
from contrasent.search.samplers.base import Sampler


@dataclass(frozen=True)
class Pool:
    """`proposals` is the thesis's K. `spares` more make up for the words that are blocked.

    The rules of `scope` ignore an edit's words, so they apply before any are sampled.
    """

    sampler: Sampler
    scope: Sequence[Rule]
    repeats: NoRepeats
    rules: Sequence[Rule]
    proposals: int
    spares: int = 0

    def draw(self, sentence: Sentence, rng: np.random.Generator) -> Asking[list[Edit]]:
        """At a random position: K replacements, K insertions and the deletion, as rules allow."""
        if not (by_width := self._openings(sentence)):
            return []
        places = by_width[rng.integers(len(by_width)) if len(by_width) > 1 else 0]
        pool: list[Edit] = []
        for blank in places[rng.integers(len(places))]:
            pool += yield from self.fill(sentence, blank, rng)
        return pool

    def blanks(self, sentence: Sentence, position: int, width: int) -> list[Edit]:
        """The edits in scope at this position, still without words."""
        edits = (Edit(kind, position, width=width) for kind in EDIT_KINDS)
        return [e for e in edits if all(rule.allows(sentence, e) for rule in self.scope)]

    def fill(self, sentence: Sentence, blank: Edit, rng: np.random.Generator) -> Asking[list[Edit]]:
        """Up to K edits that the rules allow, the sampler's favourite first."""
        edits = yield from self._offers(sentence, blank, rng)
        return list(islice((e for e in edits if self._words_pass(sentence, e)), self.proposals))

    def allows(self, sentence: Sentence, edit: Edit) -> bool:
        in_scope = all(rule.allows(sentence, edit) for rule in self.scope)
        return in_scope and self._words_pass(sentence, edit)

    def _openings(self, sentence: Sentence) -> list[list[list[Edit]]]:
        """All the blanks, by width and position. No list is empty."""
        by_width = (
            [found for at in range(len(sentence)) if (found := self.blanks(sentence, at, width))]
            for width in self.sampler.widths
        )
        return [places for places in by_width if places]

    def _words_pass(self, sentence: Sentence, edit: Edit) -> bool:
        return all(rule.allows(sentence, edit) for rule in (self.repeats, *self.rules))

    def _offers(
        self, sentence: Sentence, blank: Edit, rng: np.random.Generator
    ) -> Asking[Iterable[Edit]]:
        if blank.kind == "delete":
            return [blank]
        # A sampler may offer the words that the sentence already has, which are passed over.
        count = min(MAX_OFFERS, self.proposals + self.spares + MAX_SENTENCE_WORDS)
        gap = sentence.gap(blank.kind, blank.position, blank.width)
        gap = replace(gap, avoid=self.repeats.taken(sentence))
        offers = yield from answered(self.sampler.sample(gap, count, rng))
        return (
            Edit(blank.kind, blank.position, str(w), blank.width) for w in dict.fromkeys(offers)
        )
