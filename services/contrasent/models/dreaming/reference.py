"""A style reference's Gram matrices, summed a batch at a time."""

from collections.abc import Sequence

import torch

from contrasent.core.dreaming import Style
from contrasent.core.errors import InputError
from contrasent.models.dreaming.blocks import Tap
from contrasent.models.dreaming.passes import Passes
from contrasent.models.memory import fitted
from contrasent.models.speller import Pieces
from contrasent.models.turns import Turns

_LONGEST_PASSAGE = 510  # pieces. A longer one is read in equal parts


class Reference:
    """A long one takes minutes, so it yields the device between batches. Callers share the work."""

    def __init__(self, style: Style, taps: Sequence[Tap], passes: Passes) -> None:
        self._taps = taps
        self._passes = passes
        longest = min(_LONGEST_PASSAGE, passes.most_pieces)
        rows = [part for row in passes.spell(style.passages) for part in _cut(row, longest)]
        if not rows:
            raise InputError("the model reads no pieces in the style reference; give it some words")
        self._count = sum(map(len, rows))
        self._unread = [[rows[n] for n in batch] for batch in passes.batches(rows)]
        self._grams: list[torch.Tensor] = []

    @torch.no_grad()
    def grams(self, turns: Turns) -> list[torch.Tensor]:
        """For each tap, the mean over all the pieces of h hᵀ: (units, units)."""
        while self._unread:
            with turns.take():
                if self._unread:
                    parts = [shares for _, shares in fitted(self._shares, self._unread[-1:])]
                    terms = zip(*parts, *filter(None, [self._grams]), strict=True)
                    self._grams = [torch.stack(of_tap).sum(0) for of_tap in terms]
                    self._unread.pop()
        return self._grams

    def _shares(self, rows: Sequence[Pieces]) -> list[torch.Tensor]:
        states = (found.flatten(0, 1) for found in self._passes.read(rows, self._taps))
        return [one.T @ one / self._count for one in states]


def _cut(row: Pieces, longest: int) -> list[Pieces]:
    parts = -(-len(row) // longest)
    return [row[n * len(row) // parts : (n + 1) * len(row) // parts] for n in range(parts)]
