"""Words and phrases that say the same, and that a style reference prefers.

The style loss alone rewards the reference's commonest words anywhere, whatever they mean. So an
edit is only offered if the reference would sooner write it than what stands there, and if every
word that it removes has a substitute among those that it adds.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from contrasent.core.dreaming import Style
from contrasent.core.limits import MAX_WORD_CHARACTERS
from contrasent.core.protocols import Cue
from contrasent.core.sentence import (
    Edit,
    Gap,
    Sentence,
    bare,
    capitalised,
    is_closing,
    outer_marks,
    unpunctuated,
)
from contrasent.core.wordlist import usual_case
from contrasent.search.asking import Asking, ask_continuations, ask_proposer, together
from contrasent.search.constraints import Rule
from contrasent.search.part import Context
from contrasent.search.phrasebook import EDGE, Phrase, Phrasebook, Place, ended, tokens
from contrasent.search.samplers import Sampler
from contrasent.search.search import Pool

_SUBSTITUTES = 16
_TRUSTED = 3  # among these, a mark of the style may have any part of speech in the lexicon
# In nats, beyond the evidence that every substitute needs: for being e times further down the
# proposer's list, and for having only a stem in common.
_PRICE_OF_RANK, _PRICE_OF_STEM = 2.0, 3.0
# The nats by which any word may surprise the judge, and more for each by which it marks the style.
_SURPRISE, _SURPRISE_OF_A_MARK = 1.0, 2.5
_JOLT = 4.0  # the nats by which an edit may make the word after it more of a surprise
# A reference's subject alone makes words like "them" commoner, by up to so many nats.
_UNMARKED = 2.0
_ALIKE = {"to": "preposition", "determiner": "pronoun"}  # parts of speech
_ENDING = re.compile(r"(?<=..)(?:es|s|ed|ing|e)$")
_IRREGULAR = {"can't": "cannot", "won't": "will not", "shan't": "shall not", "let's": "let us"}
_CLITICS = {"n't": "not", "'m": "am", "'re": "are", "'ll": "will", "'ve": "have"}
_SENTENCE_END = re.compile(r"[.!?]\W*$")
_SAMPLE_WORDS = 100

_PASSAGE = """Each sentence is rewritten in the style of a sample, and keeps its meaning.

Sample: Pursuant to the foregoing, the tenant shall remit payment forthwith.
Plain:
You must tell the owner before you leave.
In that style:
You shall notify the owner prior to your departure.

Sample: Well, I reckon them cows ain't comin' home tonight, nohow.
Plain:
I do not think that he is going to help us.
In that style:
I don't reckon that he's gonna help us none.

"""


@dataclass
class ReferenceSampler(Sampler):
    """Its fillings have one or two words, whatever the gap's width.

    If there is a judge, it must expect them after the `passage`.
    """

    context: Context
    book: Phrasebook
    evidence: float
    passage: str | None = None

    widths = (1, 2)

    def sample(self, gap: Gap, count: int, rng: np.random.Generator) -> Asking[Sequence[str]]:
        old = tuple(map(bare, gap.replaces.split()))
        if not all(old):
            return []
        lists = yield from together(ask_proposer(one, _SUBSTITUTES, 0) for one in _words_of(gap))
        prices = [self._prices(word, found or []) for word, found in zip(old, lists, strict=True)]
        right = ended(tokens(f"{gap.replaces} {gap.right}")[len(old) :])
        place = Place(self.book, self.evidence, (EDGE, *tokens(gap.left)), old, right, prices)
        merits = {new: place.merit(new) for new in place.rivals() if old or len(new) == gap.width}
        merits = {new: merit for new, merit in merits.items() if merit > 0}
        if self.passage is not None and (gap.left or old):
            expected = yield from together(self._is_expected(gap, old, new) for new in merits)
            merits = dict(compress(merits.items(), expected))
        if len(old) == 1:
            merits |= {new: place.gain(new) for new in _written_out(old[0])}
        best = sorted((new for new in merits if merits[new] > 0), key=lambda new: -merits[new])
        return list(map(self.book.written, best[:count]))

    def _is_expected(self, gap: Gap, old: Phrase, new: Phrase) -> Asking[bool]:
        """The judge looks for the seed's own word. One that surprises it must mark the style more.

        Nor may the word that follows become much more of a surprise, as in "said unto go".
        """
        words, left = self.book.written(new).split(), gap.left.split()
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
        cues = [Cue(self.passage or "", capitalised(" ".join(ws)), (word,)) for ws, word in asked]
        found = yield from ask_continuations(cues)
        return [-one.log_probs[word] for (_, word), one in zip(asked, found, strict=True)]

    def _marks(self, word: str) -> float:
        return max(0, self.book.marks(word) - _UNMARKED)

    def _prices(self, word: str, substitutes: Sequence[str]) -> dict[str, float]:
        """Its other modern forms would only break the grammar. An old one, as in -eth, may do."""
        stem = _ENDING.sub("", word)
        kin = self.book.beginning_with(stem) if word.endswith("s") else []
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


class KeepsMarks:
    """No edit swallows a mark, or goes before an opening mark or an inner sentence, or last."""

    def allows(self, sentence: Sentence, edit: Edit) -> bool:
        if edit.position == len(sentence):
            return False
        if edit.kind == "replace":
            return not any(_marks(sentence, edit)[1:-1])
        if edit.kind == "delete" and any(_marks(sentence, edit)):
            return False
        if outer_marks(sentence.words[edit.position])[0]:
            return False
        return edit.position == 0 or not _has_its_places_capital(sentence, edit.position)


@dataclass(frozen=True, kw_only=True)
class RewordingPool(Pool):
    """Its edits leave the text's punctuation and capitals where they are.

    A replacement may have more words than it removes, if `room` would let them be inserted.
    """

    room: Sequence[Rule]

    def fill(self, sentence: Sentence, blank: Edit, rng: np.random.Generator) -> Asking[list[Edit]]:
        edits = yield from super().fill(sentence, blank, rng)
        return [_dressed(sentence, edit) for edit in edits if self._has_room(sentence, edit)]

    def _has_room(self, sentence: Sentence, edit: Edit) -> bool:
        extra = Edit("insert", edit.position, width=len(edit.added) - edit.width)
        return extra.width <= 0 or all(rule.allows(sentence, extra) for rule in self.room)


def passage_for(seed: Sentence, style: Style) -> str:
    """After it, the judge expects the seed's meaning, in the style of a sample."""
    words = style.text.split()
    middle = words[max(0, (len(words) - _SAMPLE_WORDS) // 2) :][:_SAMPLE_WORDS]
    sample = " ".join(w for w in middle if w.isprintable() and len(w) <= MAX_WORD_CHARACTERS)
    return f"{_PASSAGE}Sample: {sample}\nPlain:\n{seed.closed().text}\nIn that style:\n"


def _words_of(gap: Gap) -> Iterator[Gap]:
    """A gap for each of the words that it replaces."""
    words = gap.replaces.split()
    for place, word in enumerate(words):
        left, right = " ".join([gap.left, *words[:place]]), " ".join(words[place + 1 :])
        space = " " if right and not is_closing(gap.right) else ""
        yield Gap(left.strip(), right + space + gap.right, replaces=word)


def _written_out(word: str) -> list[Phrase]:
    """A contraction, in full. A model reads it in pieces, so it has no substitutes."""
    if word in _IRREGULAR:
        return [tuple(_IRREGULAR[word].split())]
    endings = [ending for ending in _CLITICS if word.endswith(ending) and word != "ain't"]
    return [(word.removesuffix(ending), _CLITICS[ending]) for ending in endings]


def _marks(sentence: Sentence, edit: Edit) -> list[str]:
    """Before and after each word that it removes."""
    return [mark for word in sentence.words[edit.removed] for mark in outer_marks(word)[::2]]


def _has_its_places_capital(sentence: Sentence, position: int) -> bool:
    """Whether another word there would have a capital too. That of a name or "I" does not tell."""
    before, word, _ = outer_marks(sentence.words[position])
    opens = bool(before or (position and _SENTENCE_END.search(sentence.words[position - 1])))
    return usual_case(word) != word or (opens and word[:1].isupper())


def _dressed(sentence: Sentence, edit: Edit) -> Edit:
    if edit.kind != "replace":
        return edit
    marks, capital = _marks(sentence, edit), _has_its_places_capital(sentence, edit.position)
    words = capitalised(edit.word) if capital else edit.word
    return replace(edit, word=marks[0] + words + marks[-1])
