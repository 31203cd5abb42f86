"""Words for a gap, from a masked model.

It chooses among the shipped list's sound words alone. That rules out fragments, special pieces and
punctuation, and gives an uncased model's words their usual case.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from contrasent.core.protocols import LogProbs
from contrasent.core.sentence import Gap, bare, capitalised, outer_marks
from contrasent.core.wordlist import sound_words
from contrasent.models.masked import MaskedReadout
from contrasent.models.rows import chains
from contrasent.models.speller import Pieces

# Masks are filled from left to right. This many beginnings of phrases, and of words, go on.
_BEAM = 12
_FIRST_PIECES = 6
# Two masks favour a common word with any ending ("Myst", "sate"), so the rarest are left out.
_TWO_PIECE_RANKS = 20_000
_GAPS_PER_BATCH = 256  # bounds the memory of their log-probabilities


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
            best = _best(totals.ravel(), count if masks == 1 else _BEAM)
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
        return [table.words[i] for i in _best(totals, count)]

    def _likeliest(self, gap: Gap, log_probs: LogProbs, count: int) -> list[str]:
        table = self._table(not gap.left, 1)
        scores = log_probs[table.pieces[:, 0]]
        scores[table.places_of(gap.avoid)] = -np.inf
        return [table.words[i] for i in _best(scores, count)]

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


def _best(scores: NDArray[np.float32], count: int) -> NDArray[np.intp]:
    order = np.argsort(-scores, kind="stable")[:count]
    return order[scores[order] > -np.inf]
