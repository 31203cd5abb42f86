"""Left-to-right readouts, which can read many nodes of the trie in one row."""

import logging
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
import torch

from contrasent.core.errors import ModelError, one_line
from contrasent.models.readouts.base import Query, Readout
from contrasent.models.rows import Row, batches, shared_length, trees, visibility
from contrasent.models.speller import Pieces
from contrasent.models.trie import WordTrie

logger = logging.getLogger(__name__)

# Attention's cost grows with the square of a row's length, so a large tree is cut up.
_NODES_PER_ROW = 128
# A tree mask overrides, or is cut by, these limits on how far back a piece sees.
_WINDOW_SETTINGS = ("sliding_window", "window_size", "attention_chunk_size")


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
            yield from batches(alike, self.batch_pieces, self.padding)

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
        self.uses_tree = False
        plain = np.array(self.read(probe))
        self._require_one_way(pieces)
        self.uses_tree = True
        try:
            error = np.abs(np.array(self.read(probe)) - plain).max()
        except Exception as refusal:  # each architecture refuses in its own way
            logger.info("the network takes no tree mask: %s", one_line(refusal))
            error = np.inf
        # Rounding reaches a thousandth of the spread (Pythia); a misread tree, over a tenth (MPT).
        self.uses_tree = bool(error <= (0.05 if self.is_half else 0.01) * plain.std())

    def _require_one_way(self, pieces: list[int]) -> None:
        word, longer = tuple(pieces[:1]), tuple(pieces[1:])
        alone, followed = (
            self.read([Query(word, WordTrie(words))])[0][0] for words in ([word], [word, longer])
        )
        if abs(alone - followed) > (0.2 if self.is_half else 0.02):
            raise ModelError(
                f"its pieces see those that follow them, so it cannot be read as {self.family}; "
                "if it has a mask, choose --family masked"
            )

    @cached_property
    def longest_tree_row(self) -> int:
        config = self.network.config.get_text_config()
        limits = [self.positions, *(getattr(config, name, None) for name in _WINDOW_SETTINGS)]
        return min((n for n in limits if isinstance(n, int) and n > 0), default=2**31)
