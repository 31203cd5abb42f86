"""Words for a gap, from a masked model."""

import numpy as np
from numpy.typing import NDArray

from contrasent.core.sentence import CLOSING_MARKS, Gap, capitalised
from contrasent.core.wordlist import words_by_frequency
from contrasent.models.speller import Pieces, Speller


class ProposalTable:
    """The words of the shipped list that a model spells with one piece.

    Choosing among these alone rules out fragments, special pieces and punctuation, and gives an
    uncased model's words their usual case.
    """

    def __init__(self, speller: Speller) -> None:
        self._speller = speller
        words = words_by_frequency()
        self._first = self._single_pieces(speller.starts([capitalised(word) for word in words]))
        self._later = self._single_pieces(speller.words(words))

    def sides(self, gap: Gap) -> tuple[Pieces, Pieces]:
        """The pieces on each side of the gap."""
        space = " " if gap.right.strip(CLOSING_MARKS) else ""
        (left,) = self._speller.starts([gap.left])
        (right,) = self._speller.continuations([space + gap.right])
        return left, right

    def best(self, gap: Gap, log_probs: NDArray[np.float32], count: int) -> list[str]:
        """The likeliest words, given the log-probability of every piece in the gap."""
        words, pieces = self._later if gap.left else self._first
        return [words[i] for i in np.argsort(-log_probs[pieces], kind="stable")[:count]]

    def _single_pieces(self, spellings: list[Pieces]) -> tuple[list[str], NDArray[np.int64]]:
        words: dict[int, str] = {}
        for word, pieces in zip(words_by_frequency(), spellings, strict=True):
            if len(pieces) == 1 and self._speller.spells(pieces):
                words.setdefault(pieces[0], word)
        return list(words.values()), np.array(list(words), dtype=np.int64)
