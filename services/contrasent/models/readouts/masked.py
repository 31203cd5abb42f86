"""Masked models (BERT, RoBERTa, ALBERT): CLS, left, MASK, tail, SEP, read at that MASK."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch

from contrasent.core.errors import ModelError
from contrasent.core.protocols import LogProbs
from contrasent.models.readouts.base import Query, Readout
from contrasent.models.rows import Row, batches, padded
from contrasent.models.speller import Pieces, Speller

MASK = "[MASK]"  # stands for any model's mask in a tail

# The tail tells the model that the sentence goes on. docs/method.md has the measurements.
_DEFAULT_TAIL = f"{MASK} {MASK} ."
_TAILS = {
    "roberta": f"{MASK} {MASK} {MASK} .",
    "xlm-roberta": f"{MASK} {MASK} {MASK} .",
    "albert": "...",
}


class MaskedReadout(Readout):
    """Every piece sees every other, so nodes share nothing and each needs a row of its own."""

    family = "masked"
    tail: Pieces

    def __init__(self, network: Any, speller: Speller, batch_pieces: int, tail: str | None) -> None:
        super().__init__(network, speller, batch_pieces)
        tokenizer = speller.tokenizer
        specials = (tokenizer.cls_token_id, tokenizer.mask_token_id, tokenizer.sep_token_id)
        if None in specials:
            raise ModelError("its tokenizer lacks CLS, MASK or SEP, so it cannot be read as masked")
        self._cls, self._mask, self._sep = specials
        if tail is None:
            tail = _TAILS.get(network.config.model_type, _DEFAULT_TAIL)
        texts = tail.replace(tokenizer.mask_token, MASK).split(MASK)
        first, *rest = speller.starts([text.strip() for text in texts])
        self.tail = sum(((self._mask, *pieces) for pieces in rest), first)
        self.overhead = 3 + len(self.tail)

    def rows(self, number: int, query: Query) -> list[Row]:
        return [
            self._row(number, query.context + node, self.tail, node) for node in query.trie.nodes
        ]

    def batches(self, rows: Sequence[Row]) -> Iterator[list[Row]]:
        """Unpadded: padding wastes work, and leaks through convolutions and Fourier layers."""
        return batches(rows, self.batch_pieces, pad=False)

    def logits(self, rows: Sequence[Row], queries: Sequence[Query]) -> torch.Tensor:
        return self.run(rows, input_ids=self.tensor(padded([row.pieces for row in rows])))

    @torch.inference_mode()
    def fill(self, left: Pieces, right: Pieces) -> LogProbs:
        """The log-probability of every piece between `left` and `right`."""
        logits = self.logits([self._row(0, left, right, ())], [])
        return logits[0].float().log_softmax(-1).cpu().numpy()

    def _row(self, number: int, left: Pieces, right: Pieces, node: Pieces) -> Row:
        pieces = (self._cls, *left, self._mask, *right, self._sep)
        return Row.chain(number, pieces, {node: 1 + len(left)})
