"""Words and phrases that say the same, and that a style reference prefers.

The style loss alone rewards the reference's commonest words anywhere, whatever they mean. So an
edit is only offered if the reference would sooner write it than what stands there, and if every
word that it removes has a substitute among those that it adds.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, compress

import numpy as np

from contrasent.core.protocols import Cue
from contrasent.core.sentence import Gap, bare, capitalised, is_closing, unpunctuated
from contrasent.core.wordlist import in_general
from contrasent.search.aiming.phrasebook import EDGE, Phrase, Phrasebook, ended, tokens
from contrasent.search.asking import Asking
from contrasent.search.part import Context
from contrasent.search.questions import ask_continuations, ask_proposer
from contrasent.search.samplers.base import Sampler
from contrasent.search.together import together

_SUBSTITUTES = 16
_TRUSTED = 3  # among these, a mark of the style may have any part of speech in the lexicon
# In nats, beyond the evidence that every substitute needs: for being e times further down the
# proposer's list, and for having only a stem in common.
_PRICE_OF_RANK, _PRICE_OF_STEM = 2.0, 3.0
# The shares of that evidence which a word before the sentence needs, where it seldom breaks the
# grammar, and which any edit needs with no allowance for its words' being rare elsewhere.
_FOR_OPENING, _FOR_ANY_EDIT = 0.4, 0.2
# The nats by which any word may surprise the judge, and more for each by which it marks the style.
_SURPRISE, _SURPRISE_OF_A_MARK = 1.0, 2.5
_JOLT = 4.0  # the nats by which an edit may make the word after it more of a surprise
# A reference's subject alone makes words like "them" commoner, by up to so many nats.
_UNMARKED = 2.0
_ALIKE = {"to": "preposition", "determiner": "pronoun"}  # parts of speech

_ENDING = re.compile(r"(?<=..)(?:es|s|ed|ing|e)$")
_IRREGULAR = {"can't": "cannot", "won't": "will not", "shan't": "shall not", "let's": "let us"}
_CLITICS = {"n't": "not", "'m": "am", "'re": "are", "'ll": "will", "'ve": "have"}


class ReferenceSampler(Sampler):
    """Its fillings have one or two words, whatever the gap's width.

    If there is a judge, it must expect them after the `passage`.
    """

    widths = (1, 2)

    def __init__(
        self, context: Context, phrasebook: Phrasebook, evidence: float, passage: str | None = None
    ) -> None:
        super().__init__(context)
        self._book = phrasebook
        self._evidence = evidence
        self._passage = passage

    def sample(self, gap: Gap, count: int, rng: np.random.Generator) -> Asking[Sequence[str]]:
        old = tuple(map(bare, gap.replaces.split()))
        if not all(old):
            return []
        lists = yield from together(ask_proposer(one, _SUBSTITUTES, 0) for one in _words_of(gap))
        place = _Place(
            self._book,
            self._evidence,
            (EDGE, *tokens(gap.left)),
            old,
            ended(tokens(f"{gap.replaces} {gap.right}")[len(old) :]),
            [self._prices(word, found or []) for word, found in zip(old, lists, strict=True)],
        )
        merits = {new: place.merit(new) for new in place.rivals() if old or len(new) == gap.width}
        merits = {new: merit for new, merit in merits.items() if merit > 0}
        if self._passage is not None and (gap.left or old):
            expected = yield from together(self._is_expected(gap, old, new) for new in merits)
            merits = dict(compress(merits.items(), expected))
        merits |= {new: place.gain(new) for new in _written_out(old)}
        best = sorted((new for new in merits if merits[new] > 0), key=lambda new: -merits[new])
        return list(map(self._book.written, best[:count]))

    def _is_expected(self, gap: Gap, old: Phrase, new: Phrase) -> Asking[bool]:
        """The judge looks for the seed's own word. One that surprises it must mark the style more.

        Nor may the word that follows become much more of a surprise, as in "said unto go".
        """
        words, left = self._book.written(new).split(), gap.left.split()
        marked = max(map(self._marks, old), default=0)
        found = yield from self._surprisals([(left + words[:at], w) for at, w in enumerate(words)])
        if any(
            nats > _SURPRISE + _SURPRISE_OF_A_MARK * max(0, self._marks(word) - marked)
            for word, nats in zip(new, found, strict=True)
        ):
            return False
        if not re.match(r"\w? \w", f"{gap.replaces[-1:]} {gap.right}"):  # a mark parts them
            return True
        following = unpunctuated(gap.right.split()[0])
        texts = left + gap.replaces.split(), left + words
        before, after = yield from self._surprisals([(text, following) for text in texts])
        return after - before <= _JOLT

    def _surprisals(self, asked: Sequence[tuple[list[str], str]]) -> Asking[list[float]]:
        """Of each word, after its beginning."""
        cues = [Cue(self._passage or "", capitalised(" ".join(ws)), (word,)) for ws, word in asked]
        found = yield from ask_continuations(cues)
        return [-one.log_probs[word] for (_, word), one in zip(asked, found, strict=True)]

    def _marks(self, word: str) -> float:
        return max(0, self._book.marks(word) - _UNMARKED)

    def _prices(self, word: str, substitutes: Sequence[str]) -> dict[str, float]:
        """Its other modern forms would only break the grammar. An old one, as in -eth, may do."""
        stem = _ENDING.sub("", word)
        kin = self._book.beginning_with(stem) if word.endswith("s") else []
        prices = {other: _PRICE_OF_STEM for other in kin if len(other) <= len(stem) + 4}
        others = (other for other in map(bare, substitutes) if other != word)
        for rank, other in enumerate(others, 1):
            if (rank <= _TRUSTED and self._marks(other)) or self._is_like(other, word):
                prices[other] = min(prices.get(other, math.inf), _PRICE_OF_RANK * math.log(rank))
        return {other: price for other, price in prices.items() if _ENDING.sub("", other) != stem}

    def _is_like(self, new: str, old: str) -> bool:
        """In part of speech, as far as the lexicon knows."""
        lexicon = self.context.lexicon
        parts = [lexicon.part_of_speech(word) for word in (new, old)] if lexicon else []
        return len({_ALIKE.get(part, part) for part in parts if part}) < 2


@dataclass(frozen=True)
class _Place:
    """A gap, in bare words. `prices` has the substitutes for each of the `old` ones."""

    book: Phrasebook
    evidence: float
    left: Phrase
    old: Phrase
    right: Phrase
    prices: Sequence[Mapping[str, float]]

    def rivals(self) -> list[Phrase]:
        phrases = [
            *self.book.beside(self.left[-1], self.right[0]),
            *zip(*self.prices[:1], strict=True),
        ]
        return [p for p in phrases if len(p) >= len(self.old) and set(p).isdisjoint(self.old)]

    def gain(self, new: Phrase) -> float:
        fit = self.book.fit
        return fit(self.left, new, self.right) - fit(self.left, self.old, self.right)

    def merit(self, new: Phrase) -> float:
        """Above 0 if it is worth a try. Each word of a phrase must earn its own place."""
        best, opens = -math.inf, self.left == (EDGE,) and not self.old
        for partners in combinations(range(len(new)), len(self.old)):
            bonuses = [-self.evidence * (_FOR_OPENING if opens else 1)] * len(new)
            stays: list[Phrase] = [()] * len(new)
            for at, was, prices in zip(partners, self.old, self.prices, strict=True):
                # A word gains by being rare in general English, or the commonest would always win.
                rarity = math.log(in_general(was) / in_general(new[at]))
                bonuses[at] = rarity - prices.get(new[at], math.inf) - self.evidence
                stays[at] = (was,)
            if (
                min(bonuses) > -math.inf
                and (gain := self.gain(new)) > _FOR_ANY_EDIT * self.evidence
            ):
                without = [(*new[:at], *stays[at], *new[at + 1 :]) for at in range(len(new))]
                own = [gain - self.gain(rest) + b for rest, b in zip(without, bonuses, strict=True)]
                best = max(best, min(gain + sum(bonuses), *own))
        return best


def _words_of(gap: Gap) -> Iterator[Gap]:
    """A gap for each of the words that it replaces."""
    words = gap.replaces.split()
    for place, word in enumerate(words):
        left, right = " ".join([gap.left, *words[:place]]), " ".join(words[place + 1 :])
        space = " " if right and not is_closing(gap.right) else ""
        yield Gap(left.strip(), right + space + gap.right, replaces=word)


def _written_out(old: Phrase) -> list[Phrase]:
    """A contraction, in full. A model reads it in pieces, so it has no substitutes."""
    if len(old) != 1 or old[0] == "ain't":
        return []
    if old[0] in _IRREGULAR:
        return [tuple(_IRREGULAR[old[0]].split())]
    return [
        (old[0].removesuffix(end), full) for end, full in _CLITICS.items() if old[0].endswith(end)
    ]
