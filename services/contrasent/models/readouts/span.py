"""Span models (T5). Encoder: prefix, sentinel 0, EOS. Decoder: start, sentinel 0, pieces."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
import torch
from transformers.modeling_outputs import BaseModelOutput

from contrasent.core.errors import ModelError
from contrasent.models.readouts.base import Query
from contrasent.models.readouts.decoder import DecoderReadout
from contrasent.models.rows import Row, padded
from contrasent.models.speller import Speller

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
        self.choose_method()

    @property
    def encoder(self) -> Any:
        return self.network.get_encoder()

    def rows(self, number: int, query: Query) -> list[Row]:
        return self.decoder_rows(number, self._decoder_start, query.trie)

    def logits(self, rows: Sequence[Row], queries: Sequence[Query]) -> torch.Tensor:
        numbers, owners = np.unique([row.context for row in rows], return_inverse=True)
        contexts = [queries[number].context + self._encoder_end for number in numbers]
        pieces = padded(contexts)  # (contexts, length)
        real = self.tensor(np.arange(pieces.shape[1]) < np.array([[len(c)] for c in contexts]))
        encoded = self.encoder(input_ids=self.tensor(pieces), attention_mask=real)
        of_row = self.tensor(owners)
        inputs = {
            "encoder_outputs": BaseModelOutput(encoded.last_hidden_state[of_row]),
            "attention_mask": real[of_row],
            "decoder_input_ids": self.tensor(padded([row.pieces for row in rows])),
        }
        with ExitStack() as hooks:
            if tree := self.tree_inputs(rows):
                inputs["decoder_attention_mask"], positions = tree
                for layer in self._biased_layers:
                    hooks.enter_context(_bias_by_position(layer, positions))
            return self.run(rows, use_cache=False, **inputs)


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
