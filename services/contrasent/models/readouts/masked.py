"""Masked models (BERT, RoBERTa, XLM): CLS, left, MASK, tail, SEP, read at that MASK."""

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
CANDIDATE_TAILS = ("", ".", "...", *(f"{MASK} " * count + "." for count in (1, 2, 3, 4)))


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
        self.frame = (self._cls,), (self._sep,)
        if tail is None:
            tail = _TAILS.get(network.config.model_type, _DEFAULT_TAIL)
        texts = tail.replace(tokenizer.mask_token, MASK).split(MASK)
        first, *rest = speller.starts([text.strip() for text in texts])
        self.tail = sum(((self._mask, *pieces) for pieces in rest), first)
        self.overhead = 3 + len(self.tail)

    def rows(self, number: int, query: Query) -> list[Row]:
        return [self._row(number, query.context + node, node) for node in query.trie.nodes]

    def batches(self, rows: Sequence[Row]) -> Iterator[list[Row]]:
        """Unpadded: padding wastes work, and leaks through convolutions and Fourier layers."""
        return batches(rows, self.batch_pieces, pad=False)

    def logits(self, rows: Sequence[Row], queries: Sequence[Query]) -> torch.Tensor:
        return self.run(rows, input_ids=self.tensor(padded([row.pieces for row in rows])))

    @torch.inference_mode()
    def fill(self, lefts: Sequence[Pieces], masks: int, right: Pieces) -> LogProbs:
        """At masks between each left, all of one length, and `right`: (lefts, masks, pieces)."""
        rows = [
            Row.chain(
                number,
                (self._cls, *left, *[self._mask] * masks, *right, self._sep),
                {(mask,): 1 + len(left) + mask for mask in range(masks)},
            )
            for number, left in enumerate(lefts)
        ]
        logits = torch.cat([self.logits(batch, []) for batch in self.batches(rows)])
        return logits.float().log_softmax(-1).cpu().numpy().reshape(len(lefts), masks, -1)

    def _row(self, number: int, left: Pieces, node: Pieces) -> Row:
        pieces = (self._cls, *left, self._mask, *self.tail, self._sep)
        return Row.chain(number, pieces, {node: 1 + len(left)})
