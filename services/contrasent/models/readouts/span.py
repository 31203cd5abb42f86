"""Span models (T5). Encoder: prefix, sentinel 0, EOS. Decoder: start, sentinel 0, pieces."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers.modeling_outputs import BaseModelOutput

from contrasent.core.errors import ModelError
from contrasent.core.protocols import LogProbs
from contrasent.models.memory import fitted
from contrasent.models.readouts.base import Query, Read
from contrasent.models.readouts.decoder import DecoderReadout
from contrasent.models.rows import Row, batches, padded, unpadded
from contrasent.models.screening import Screen
from contrasent.models.speller import Pieces, Speller
from contrasent.models.trie import WordTrie

_SENTINEL = "<extra_id_0>"


class SpanReadout(DecoderReadout):
    family = "span"
    overhead = 2

    def __init__(self, network: Any, speller: Speller, batch_pieces: int) -> None:
        super().__init__(network, speller, batch_pieces)
        sentinel = speller.tokenizer.get_vocab().get(_SENTINEL)
        start = getattr(network.config, "decoder_start_token_id", None)
        if sentinel is None or start is None:
            raise ModelError(
                f"it lacks the sentinel {_SENTINEL} or a decoder start, so it cannot be read as a "
                "span model; if it has a mask, as BART does, choose --family masked"
            )
        self._encoder_end = (sentinel, speller.tokenizer.eos_token_id)
        self.frame = (), (speller.tokenizer.eos_token_id,)
        self._decoder_start = (start, sentinel)
        self._biased_layers = [
            module
            for module in network.get_decoder().modules()
            if getattr(module, "has_relative_attention_bias", False)
        ]
        self._encoded: dict[Pieces, torch.Tensor] = {}
        self.choose_method()

    @property
    def encoder(self) -> Any:
        return self.network.get_encoder()

    def edges(self, queries: Sequence[Query]) -> list[LogProbs]:
        with self._encoding([query.context for query in queries]):
            return super().edges(queries)

    def screen(
        self, contexts: Sequence[Pieces], trie: WordTrie, screen: Screen, tolerance: float
    ) -> list[LogProbs]:
        with self._encoding(contexts):
            return super().screen(contexts, trie, screen, tolerance)

    def rows(self, reads: Sequence[Read]) -> list[Row]:
        paths = defaultdict(list)
        for number, read in enumerate(reads):
            paths[read.context + self._encoder_end].append(
                (self._decoder_start + read.node, number)
            )
        return [row for context, own in paths.items() for row in self.decoder_rows(own, context)]

    def forward(self, rows: Sequence[Row]) -> torch.Tensor:
        encoded = pad_sequence([self._encoded[row.context] for row in rows], batch_first=True)
        inputs = {
            "encoder_outputs": BaseModelOutput(encoded),
            "attention_mask": self.tensor(unpadded([row.context for row in rows])),
            "decoder_input_ids": self.tensor(padded([row.pieces for row in rows])),
        }
        with ExitStack() as hooks:
            if tree := self.tree_inputs(rows):
                inputs["decoder_attention_mask"], positions = tree
                for layer in self._biased_layers:
                    hooks.enter_context(_bias_by_position(layer, positions))
            logits: torch.Tensor = self.network(use_cache=False, **inputs).logits
        return logits

    @contextmanager
    def _encoding(self, contexts: Sequence[Pieces]) -> Iterator[None]:
        """The encoder reads each context once, however many rows and passes its nodes take."""
        rows = [Row.chain(context + self._encoder_end, {}) for context in dict.fromkeys(contexts)]
        try:
            for batch, states in fitted(
                self._encode, batches(rows, self.batch_pieces, self.padding)
            ):
                for row, own in zip(batch, states, strict=True):
                    self._encoded[tuple(row.pieces)] = own[: len(row.pieces)]
            yield
        finally:
            self._encoded.clear()

    @torch.inference_mode()
    def _encode(self, rows: Sequence[Row]) -> torch.Tensor:
        """(rows, length, units)."""
        sequences = [row.pieces for row in rows]
        states: torch.Tensor = self.encoder(
            input_ids=self.tensor(padded(sequences)),
            attention_mask=self.tensor(unpadded(sequences)),
        ).last_hidden_state
        return states


def _bias_by_position(layer: Any, positions: torch.Tensor) -> Any:
    """T5 takes no positions: it biases attention by the distance between indices in the row.

    This hook hands the layer the bias for the distances within each node's own text instead.
    """
    length = int(positions.max()) + 1
    by_position = layer.compute_bias(length, length)[0]  # (heads, positions, positions)
    bias = by_position[:, positions[:, :, None], positions[:, None, :]].transpose(0, 1).contiguous()
    return layer.register_forward_pre_hook(
        lambda _, arguments, keywords: (arguments, {**keywords, "position_bias": bias}),
        with_kwargs=True,
    )
