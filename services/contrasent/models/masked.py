"""Masked models (BERT, RoBERTa, XLM): what they read at a mask, and the words that they propose.

A text is CLS, left, MASK, tail, SEP. Proposals come from the shipped list's sound words alone. That
rules out fragments, special pieces and punctuation, and gives uncased words their usual case.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from contrasent.core.errors import ModelError
from contrasent.core.protocols import LogProbs, ModelSettings, WordReadout
from contrasent.core.sentence import Gap, bare, capitalised, outer_marks
from contrasent.core.wordlist import sound_words
from contrasent.models.readout import Read, Readout, highest, probing
from contrasent.models.rows import Row, chains, unpadded
from contrasent.models.speller import Pieces, Speller, Units

MASK = "[MASK]"  # stands for any model's mask in a tail

# The tail tells the model that the sentence goes on. docs/method.md has the measurements.
_DEFAULT_TAIL = f"{MASK} {MASK} ."
_KNOWN_TAILS = {
    "bert": _DEFAULT_TAIL,
    "distilbert": _DEFAULT_TAIL,
    "roberta": f"{MASK} {MASK} {MASK} .",
    "xlm-roberta": f"{MASK} {MASK} {MASK} .",
    "albert": "...",
    "modernbert": "...",
}
CANDIDATE_TAILS = ("", ".", "...", *(f"{MASK} " * count + "." for count in (1, 2, 3, 4)))

_Read = tuple[Pieces, int, int]  # a whole input, the index of a mask, and the piece wanted there
# Masks are filled from left to right. This many beginnings of phrases, and of words, go on.
_BEAM = 12
_FIRST_PIECES = 6
# Two masks favour a common word with any ending ("Myst", "sate"), so the rarest are left out.
_TWO_PIECE_RANKS = 20_000
_GAPS_PER_BATCH = 256  # bounds the memory of their log-probabilities


class MaskedReadout(Readout):
    """Every piece sees every other, so nodes share nothing and each needs a row of its own."""

    family = "masked"
    tail: Pieces

    def __init__(self, settings: ModelSettings, network: Any, speller: Speller) -> None:
        super().__init__(settings, network, speller)
        self._settings, tokenizer, tail = settings, speller.tokenizer, settings.tail
        self.mask = tokenizer.mask_token_id
        cls, sep = tokenizer.cls_token_id, tokenizer.sep_token_id
        if None in (cls, self.mask, sep):
            raise ModelError("its tokenizer lacks CLS, MASK or SEP, so it cannot be read as masked")
        self.frame = (cls,), (sep,)
        self.is_guess = tail is None and network.config.model_type not in _KNOWN_TAILS
        if tail is None:
            tail = _KNOWN_TAILS.get(network.config.model_type, _DEFAULT_TAIL)
        texts = tail.replace(tokenizer.mask_token, MASK).split(MASK)
        first, *rest = speller.starts([text.strip() for text in texts])
        self.tail = sum(((self.mask, *pieces) for pieces in rest), first)
        self.overhead = 3 + len(self.tail)
        if not self._ignores_padding():
            self.padding = 0

    def with_tail(self, tail: str | None) -> "MaskedReadout":
        """Itself, unless one is given."""
        if tail is None:
            return self
        return MaskedReadout(replace(self._settings, tail=tail), self.network, self.speller)

    def rows(self, reads: Sequence[Read]) -> list[Row]:
        lefts = (context + node for context, node in reads)
        return [self._row(number, left, 1, self.tail) for number, left in enumerate(lefts)]

    def forward(self, rows: Sequence[Row]) -> Any:
        sequences = [row.pieces for row in rows]
        inputs = self.inputs(sequences)
        if not (own := unpadded(sequences)).all():
            inputs["attention_mask"] = self.tensor(own).long()
        return self.network(**inputs)

    def fill(self, sides: Sequence[tuple[Pieces, Pieces]], masks: int) -> LogProbs:
        """At masks between each left and its right: (sides, masks, pieces)."""
        rows = [self._row(n * masks, left, masks, right) for n, (left, right) in enumerate(sides)]
        found = dict(self.distributions(rows))
        return np.stack([found[number] for number in sorted(found)]).reshape(len(sides), masks, -1)

    def both_ways(self, sentences: Sequence[Units], how: WordReadout) -> list[list[float]]:
        """Each word's log-probability, given words on both sides. The closing is one more word."""
        numbers: dict[_Read, int] = {}
        terms = []  # for each sentence and unit: the numbers of its reads
        for units in sentences:
            own: list[list[int]] = [[] for _ in units]
            for place, hidden in _visits([n for n, unit in enumerate(units) if unit], how):
                reads = self._word_reads(units, place, hidden)
                own[place] += [numbers.setdefault(read, len(numbers)) for read in reads]
            terms.append(own)
        rows = chains((number, pieces, index) for (pieces, index, _), number in numbers.items())
        found = [one.item() for one in self.pick(rows, [np.array([p]) for *_, p in numbers])]
        return [[sum(found[n] for n in reads) / how.rounds for reads in own] for own in terms]

    def _word_reads(self, units: Units, place: int, hidden: Collection[int]) -> Iterator[_Read]:
        """A word's pieces are read from left to right, with its later ones masked.

        A hidden word is one mask, since more would give away that it is rare.
        """
        mask, word = (self.mask,), units[place]
        shown = [mask if n in hidden else unit for n, unit in enumerate(units)]
        left, right = sum(shown[:place], ()), sum(shown[place + 1 :], ())
        for n, piece in enumerate(word):
            text = left + word[:n] + mask * (len(word) - n) + right
            yield self.framed(text), 1 + len(left) + n, piece

    def _row(self, number: int, left: Pieces, masks: int, right: Pieces) -> Row:
        pieces = self.framed(left + (self.mask,) * masks + right)
        return Row.chain(pieces, {number + mask: 1 + len(left) + mask for mask in range(masks)})

    def _ignores_padding(self) -> bool:
        """Padding leaks through convolutions and Fourier layers, without an error."""
        (pieces,) = self.speller.starts(["it is"])
        short, longer = (pieces, ()), (pieces, pieces)
        alone, error = self.fill([short], 1)[0], np.inf
        with probing("take padding"):
            error = np.abs(self.fill([short, longer], 1)[0] - alone).max()
        return bool(error <= (0.05 if self.is_half else 1e-4) * alone.std())


def _visits(places: list[int], how: WordReadout) -> Iterator[tuple[int, Collection[int]]]:
    """Each word to read, with the others that are hidden meanwhile."""
    if how.name == "pll":
        yield from ((place, ()) for place in places)
        return
    # Sentences of one length get the same orders, so that chance plays less part in a difference.
    rng = np.random.default_rng([how.order_seed, len(places)])
    for _ in range(how.orders):
        order = rng.permutation(places).tolist()
        yield from ((place, order[n + 1 :]) for n, place in enumerate(order))


class _Table(NamedTuple):
    """The words that the model spells in one given number of pieces."""

    words: list[str]
    pieces: NDArray[np.int64]  # (words, that number)
    places: dict[str, int]  # by bare form

    def places_of(self, words: Iterable[str]) -> list[int]:
        return [self.places[word] for word in map(bare, words) if word in self.places]


class Proposer:
    def __init__(self, readout: MaskedReadout) -> None:
        self._readout = readout
        self._speller = readout.speller
        self._spellings = cache(lambda first: self._speller.words(sound_words(), first))
        self._table = cache(self._build_table)

    def propose(self, gaps: Sequence[Gap], count: int, masks: int) -> list[list[str]]:
        for gap in gaps:
            pieces = sum(map(len, self._speller.sides(gap))) + gap.width * max(1, masks)
            # The readout counts a mask and its tail, whose place the masks and the right side take.
            pieces -= 1 + len(self._readout.tail)
            self._readout.require_room(f"{gap.left} _ {gap.right}", pieces)
        if masks == 0:
            return self._substitutes(gaps, count)
        if masks == 1 and all(gap.width == 1 for gap in gaps):
            return self._words(gaps, count)
        fill = self._phrases if masks == 1 else self._two_piece_words
        return [fill(gap, count) for gap in gaps]

    def _words(self, gaps: Sequence[Gap], count: int) -> list[list[str]]:
        """The likeliest words of one piece for each gap, in one batch."""
        found = []
        for start in range(0, len(gaps), _GAPS_PER_BATCH):
            some = gaps[start : start + _GAPS_PER_BATCH]
            filled = self._readout.fill(list(map(self._speller.sides, some)), 1)
            found += [self._likeliest(g, f[0], count) for g, f in zip(some, filled, strict=True)]
        return found

    def _substitutes(self, gaps: Sequence[Gap], count: int) -> list[list[str]]:
        """What the model takes each replaced word for, left in place: words of a like sense.

        A word of several pieces has none, since its first alone would be read.
        """
        found: list[list[str]] = [[] for _ in gaps]
        speller, reads = self._speller, []
        for number, gap in enumerate(gaps):
            left, right = speller.sides(gap)
            before, word, after = outer_marks(gap.replaces)
            (opening,) = (speller.words if left and before else speller.starts)([before])
            spell = speller.words if left and not before else speller.starts
            (own,) = spell([word if left else capitalised(word)])
            if len(own) == 1 and speller.spells(own):
                (closing,) = speller.continuations([after])
                row = self._readout.framed(left + opening + own + closing + right)
                reads.append((number, row, 1 + len(left + opening)))
        for number, log_probs in self._readout.distributions(chains(reads)):
            found[number] = self._likeliest(gaps[number], log_probs, count)
        return found

    def _phrases(self, gap: Gap, count: int) -> list[str]:
        """The likeliest `gap.width` distinct words of one piece each, by a beam search."""
        left, right = self._speller.sides(gap)
        beam: list[tuple[tuple[str, ...], Pieces]] = [((), left)]
        scores = np.zeros(1, dtype=np.float32)
        for masks in range(gap.width, 0, -1):
            table = self._table(not gap.left and masks == gap.width, 1)
            log_probs = self._readout.fill([(pieces, right) for _, pieces in beam], masks)
            totals = scores[:, None] + log_probs[:, 0, table.pieces[:, 0]]  # (beam, words)
            for row, (words, _) in zip(totals, beam, strict=True):
                row[table.places_of((*gap.avoid, *words))] = -np.inf
            best = highest(totals.ravel(), count if masks == 1 else _BEAM)
            rows, columns = np.unravel_index(best, totals.shape)
            scores = totals[rows, columns]
            beam = [
                ((*beam[i][0], table.words[j]), (*beam[i][1], int(table.pieces[j, 0])))
                for i, j in zip(rows, columns, strict=True)
            ]
            if not beam:
                break
        return [" ".join(words) for words, _ in beam]

    def _two_piece_words(self, gap: Gap, count: int) -> list[str]:
        """Two masks alone make pieces that do not belong together, so the second is read again."""
        left, right = self._speller.sides(gap)
        table = self._table(not gap.left, 2)
        if not table.words:
            return []
        firsts, seconds = table.pieces.T
        ((first, second),) = self._readout.fill([(left, right)], 2)
        promising = firsts[np.argsort(-(first[firsts] + second[seconds]), kind="stable")]
        beam = list(dict.fromkeys(promising.tolist()))[:_FIRST_PIECES]
        after = self._readout.fill([((*left, piece), right) for piece in beam], 1)[:, 0]
        totals = np.full(len(table.words), -np.inf, dtype=np.float32)
        for piece, log_probs in zip(beam, after, strict=True):
            totals[firsts == piece] = first[piece] + log_probs[seconds[firsts == piece]]
        totals[table.places_of(gap.avoid)] = -np.inf
        return [table.words[i] for i in highest(totals, count)]

    def _likeliest(self, gap: Gap, log_probs: LogProbs, count: int) -> list[str]:
        table = self._table(not gap.left, 1)
        scores = log_probs[table.pieces[:, 0]]
        scores[table.places_of(gap.avoid)] = -np.inf
        return [table.words[i] for i in highest(scores, count)]

    def _build_table(self, first: bool, length: int) -> _Table:
        """`first` spells the words as they begin a sentence."""
        words: dict[Pieces, str] = {}
        spelled = zip(sound_words(), self._spellings(first), strict=True)
        for word, pieces in islice(spelled, None if length == 1 else _TWO_PIECE_RANKS):
            if len(pieces) == length and self._speller.spells(pieces):
                words.setdefault(pieces, word)
        return _Table(
            list(words.values()),
            np.array(list(words), dtype=np.int64).reshape(-1, length),
            {word.casefold(): place for place, word in enumerate(words.values())},
        )
