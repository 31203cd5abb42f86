"""Masked models (BERT, RoBERTa, XLM): CLS, left, MASK, tail, SEP, read at that MASK."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from contrasent.core.errors import ModelError
from contrasent.core.protocols import LogProbs, ModelSettings, WordReadout
from contrasent.models.readout import Read, Readout, probing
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
