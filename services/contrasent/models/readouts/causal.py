"""Causal models (GPT-2, Llama, Mamba, RWKV): one BOS, then the text, read at its end."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np
import torch

from contrasent.core.errors import ModelError
from contrasent.core.sentence import CLOSING_MARKS, Sentence
from contrasent.models.readouts.base import Query
from contrasent.models.readouts.decoder import DecoderReadout
from contrasent.models.rows import Row, padded
from contrasent.models.speller import Pieces, Speller

_JOINER = re.compile(r"['’-](\w|$)")


class CausalReadout(DecoderReadout):
    family = "causal"
    overhead = 1

    def __init__(self, network: Any, speller: Speller, batch_pieces: int) -> None:
        super().__init__(network, speller, batch_pieces)
        tokenizer = speller.tokenizer
        start = tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id
        if start is None:
            raise ModelError("its tokenizer has no BOS or EOS, so it cannot be read as causal")
        self._start: int = start
        self.frame = (start,), ()
        self.choose_method()

    def rows(self, number: int, query: Query) -> list[Row]:
        return self.decoder_rows(number, (self._start, *query.context), query.trie)

    def logits(self, rows: Sequence[Row], queries: Sequence[Query]) -> torch.Tensor:
        inputs = {"input_ids": self.tensor(padded([row.pieces for row in rows]))}
        if tree := self.tree_inputs(rows):
            inputs["attention_mask"], inputs["position_ids"] = tree
        return self.run(rows, use_cache=False, **inputs)

    def word_end_log_probs(self, log_probs: torch.Tensor) -> torch.Tensor:
        return log_probs[:, self._word_enders].logsumexp(-1, keepdim=True)

    @torch.inference_mode()
    def word_log_probs(self, sentences: Sequence[Sentence]) -> list[list[float]]:
        """One pass a sentence, with the probability that each word ends where it does."""
        spelled = [self.spell(sentence) for sentence in sentences]
        rows = []
        for number, units in enumerate(spelled):
            pieces: Pieces = sum(units, ())
            reads = {pieces[:index]: index for index in range(len(pieces) + 1)}
            rows.append(Row.chain(number, (self._start, *pieces), reads))
        found: dict[int, list[float]] = {}
        for batch in self.batches(rows):
            log_probs = self.logits(batch, []).float().log_softmax(-1)
            parts = log_probs.split([len(row.reads) for row in batch])
            for row, part in zip(batch, parts, strict=True):
                found[row.context] = self._with_word_ends(spelled[row.context], part)
        return [found[number] for number in range(len(sentences))]

    def _with_word_ends(self, units: list[Pieces], log_probs: torch.Tensor) -> list[float]:
        """Pimentel and Meister (2024): P(pieces) * P(boundary after) / P(boundary before).

        A piece's leading space says that the word before it has ended, so its probability is moved
        to that word. `log_probs` is (pieces of the sentence + 1, pieces of the model).
        """
        spaced, closing, final = self._boundaries
        pieces: Pieces = sum(units, ())
        ends = list(accumulate(map(len, units)))
        boundaries = [spaced | final] * len(units)
        if units[-1]:
            boundaries[-2] = spaced | final | closing
        # A first word has no space, unless the tokenizer puts one before every text.
        opening = spaced if pieces and spaced[pieces[0]] else ~spaced

        def mass(index: int, allowed: torch.Tensor) -> float:
            return float(log_probs[index, : len(allowed)][allowed].logsumexp(0))

        own = log_probs[range(len(pieces)), list(pieces)].tolist()
        totals = [mass(0, opening | final)]
        totals += [sum(own[:end]) + mass(end, b) for end, b in zip(ends, boundaries, strict=True)]
        return [float(difference) for difference in np.diff(totals)]

    @cached_property
    def _word_enders(self) -> torch.Tensor:
        """The pieces that follow only a whole word. An apostrophe or hyphen may continue one."""
        spaced, closing, final = self._boundaries
        texts = self.speller.piece_texts[: len(spaced)]
        joins = self.tensor(np.array([_JOINER.match(text) is not None for text in texts]))
        return (spaced | final | (closing & ~joins)).nonzero()[:, 0]

    @cached_property
    def _boundaries(self) -> tuple[torch.Tensor, ...]:
        """Which pieces begin with white space, begin with closing punctuation, and end the text."""
        texts = self.speller.piece_texts[: self.network.config.get_text_config().vocab_size]
        end = self.speller.tokenizer.eos_token_id
        masks = (
            [text[:1].isspace() for text in texts],
            [text.startswith(tuple(CLOSING_MARKS)) for text in texts],
            [piece == end for piece in range(len(texts))],
        )
        return tuple(self.tensor(np.array(mask)) for mask in masks)
