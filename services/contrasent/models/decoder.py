"""Left-to-right readouts, which can read many nodes of the trie in one row."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from copy import copy
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence
from transformers.modeling_outputs import BaseModelOutput

from contrasent.core.errors import ModelError
from contrasent.core.protocols import ModelSettings
from contrasent.models.devices import Room, fitted
from contrasent.models.readout import Query, Read, Readout, probing
from contrasent.models.rows import Row, batches, padded, shared_length, trees, unpadded, visibility
from contrasent.models.speller import Pieces, Speller
from contrasent.models.trie import WordTrie

# Attention's cost grows with the square of a row's length, so a large tree is cut up.
_NODES_PER_ROW = 128
# A tree mask overrides, or is cut by, these limits on how far back a piece sees.
_WINDOW_SETTINGS = ("sliding_window", "window_size", "attention_chunk_size")
_SENTINEL = "<extra_id_0>"


class DecoderReadout(Readout):
    def decoder_rows(self, paths: Sequence[tuple[Pieces, int]], context: Pieces = ()) -> list[Row]:
        """Paths that begin alike, as sibling candidates do, share those pieces' keys and values."""
        ordered = [(), *sorted(path for path, _ in paths)]
        nodes = sum(len(b) - shared_length(a, b) for a, b in pairwise(ordered))
        even = -(-nodes // -(-nodes // _NODES_PER_ROW))  # so that rows need little padding
        size = min(even + max(map(len, ordered)), self.longest_tree_row)
        return trees(paths, size if self.uses_tree else 0, context)

    def batches(self, rows: Sequence[Row]) -> Iterator[list[Row]]:
        """A row longer than the attention window needs the network's own mask, so meets no tree."""
        for fits in (True, False):
            alike = [row for row in rows if (len(row.pieces) <= self.longest_tree_row) == fits]
            yield from super().batches(alike)

    def tree_inputs(self, rows: Sequence[Row]) -> tuple[torch.Tensor, torch.Tensor] | None:
        """The additive mask, (rows, 1, length, length), and the positions, (rows, length).

        None where the network's own causal mask is right.
        """
        if not any(row.branched for row in rows):
            return None
        visible = self.tensor(visibility(rows))
        mask = torch.zeros_like(visible, dtype=self.network.dtype)
        mask.masked_fill_(~visible, torch.finfo(mask.dtype).min)
        return mask[:, None], visible.sum(-1) - 1

    def choose_method(self) -> None:
        """Use the tree mask only if this network gives the same answer with it as without.

        Recurrent networks ignore the mask and some others ignore the positions, without an error.
        """
        pieces = [piece for word in self.speller.words(list("etaoins")) for piece in word]
        words = [(a, b, c) for a in pieces[:4] for b in pieces[2:5] for c in pieces[3:]]
        probe = [Query(tuple(pieces[:length]), WordTrie(words)) for length in (1, 4)]
        plain, error = np.array(self.read(probe)), np.inf
        self._require_one_way(pieces)
        self.uses_tree = True
        with probing("take a tree mask"):
            error = np.abs(np.array(self.read(probe)) - plain).max()
        # Rounding reaches a thousandth of the spread (Pythia); a misread tree, over a tenth (MPT).
        is_close = error <= (0.05 if self.is_half else 0.01) * plain.std()
        self.uses_tree = bool(is_close or (self.is_half and error < np.inf and self._heeds(pieces)))

    def _heeds(self, pieces: list[int]) -> bool:
        """Whether it takes the mask and the positions, where rounding is as large as misreading.

        Passes of one shape round alike, so here any difference has another cause.
        """

        def after(readout: DecoderReadout, sibling: int) -> Any:
            a, b, c = sorted(set(pieces))[-3:]
            query = Query((a,), WordTrie([(sibling, a, b), (c, b, a)]))
            return readout.read([query])[0][1]

        def stretched(rows: Sequence[Row]) -> Any:
            tree = self.tree_inputs(rows)
            return tree and (tree[0], 2 * tree[1])

        other = copy(self)
        vars(other)["tree_inputs"] = stretched
        first, second = sorted(set(pieces))[:2]
        return bool(after(self, second) == after(self, first) != after(other, first))

    def _require_one_way(self, pieces: list[int]) -> None:
        word, longer = tuple(pieces[:1]), tuple(pieces[1:])
        alone, followed = (
            self.read([Query(word, WordTrie(words))])[0][0] for words in ([word], [word, longer])
        )
        if abs(alone - followed) > (0.2 if self.is_half else 0.02):
            raise ModelError(
                f"its pieces see those that follow them, so it cannot be read as {self.family}; "
                'if it has a mask, choose `family="masked"`'
            )

    @cached_property
    def longest_tree_row(self) -> int:
        config = self.network.config.get_text_config()
        limits = [self.positions, *(getattr(config, name, None) for name in _WINDOW_SETTINGS)]
        return min((n for n in limits if isinstance(n, int) and n > 0), default=2**31)


class SpanReadout(DecoderReadout):
    """T5 and its kin. Encoder: prefix, sentinel 0, EOS. Decoder: start, sentinel 0, pieces."""

    family = "span"
    overhead = 2

    def __init__(self, settings: ModelSettings, network: Any, speller: Speller) -> None:
        super().__init__(settings, network, speller)
        sentinel = speller.tokenizer.get_vocab().get(_SENTINEL)
        start = getattr(network.config, "decoder_start_token_id", None)
        if sentinel is None or start is None:
            raise ModelError(
                f"it lacks the sentinel {_SENTINEL} or a decoder start, so it cannot be read as a "
                'span model; if it has a mask, as BART does, choose `family="masked"`'
            )
        self.encoder = network.get_encoder()
        self._encoder_end = (sentinel, speller.tokenizer.eos_token_id)
        self.frame = (), (speller.tokenizer.eos_token_id,)
        self._decoder_start = (start, sentinel)
        self._biased_layers = [
            module
            for module in network.get_decoder().modules()
            if getattr(module, "has_relative_attention_bias", False)
        ]
        self._encoded: dict[Pieces, torch.Tensor] = {}
        self._encoder_room = Room()
        self.choose_method()

    def rows(self, reads: Sequence[Read]) -> list[Row]:
        paths = defaultdict(list)
        for number, (context, node) in enumerate(reads):
            paths[context + self._encoder_end].append((self._decoder_start + node, number))
        return [row for context, own in paths.items() for row in self.decoder_rows(own, context)]

    def forward(self, rows: Sequence[Row]) -> Any:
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
            return self.network(use_cache=False, **inputs)

    @contextmanager
    def holding(self, contexts: Sequence[Pieces]) -> Iterator[None]:
        """The encoder reads each context once, however many rows and passes its nodes take."""
        rows = [Row.chain(context + self._encoder_end, {}) for context in dict.fromkeys(contexts)]
        grouped = batches(rows, self.batch_pieces, self.padding)
        try:
            for batch, states in fitted(self._encode, grouped, self._encoder_room, Row.size):
                for row, own in zip(batch, states, strict=True):
                    self._encoded[tuple(row.pieces)] = own[: len(row.pieces)]
            yield
        finally:
            self._encoded.clear()

    @torch.inference_mode()
    def _encode(self, rows: Sequence[Row]) -> Any:
        """(rows, length, units)."""
        sequences = [row.pieces for row in rows]
        own = self.tensor(unpadded(sequences))
        return self.encoder(**self.inputs(sequences), attention_mask=own).last_hidden_state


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
