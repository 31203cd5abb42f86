"""Passes that start from any embeddings, and stop as soon as what is wanted has been read."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from typing import Any

import torch

from contrasent.models.dreaming.blocks import Tap, tensor_in
from contrasent.models.dreaming.products import QuickProducts
from contrasent.models.readouts.base import Readout
from contrasent.models.rows import equal_batches
from contrasent.models.speller import Pieces


class _EnoughError(Exception):
    """Ends a pass."""


class Passes:
    """Rows are texts' own pieces, of one length. The special pieces around them never change."""

    def __init__(self, readout: Readout) -> None:
        self._readout = readout
        self._before, self._after = readout.frame
        self._table: Any = readout.encoder.get_input_embeddings()
        self._products = QuickProducts(readout.encoder)
        self.vocabulary_size: int = self._table.num_embeddings
        self.most_pieces = (readout.positions or 2**31) - len(self._before + self._after)

    def spell(self, texts: Sequence[str]) -> list[Pieces]:
        return self._readout.speller.starts(texts)

    def batches(self, rows: Sequence[Pieces]) -> Iterator[list[int]]:
        return equal_batches(rows, self._readout.batch_pieces)

    def embed(self, pieces: Pieces) -> torch.Tensor:
        """(pieces, width), before positions are added."""
        ids = torch.tensor(pieces, dtype=torch.long, device=self._readout.network.device)
        return _wide(self._table(ids))

    def embed_means(self, words: Sequence[Pieces]) -> torch.Tensor:
        """(words, width): the mean over each word's pieces."""
        parts = self.embed(tuple(chain(*words))).split(list(map(len, words)))
        return torch.stack([part.mean(0) for part in parts])

    def read(
        self, rows: Sequence[Pieces], taps: Sequence[Tap], embeddings: torch.Tensor | None = None
    ) -> list[torch.Tensor]:
        """For each tap, (rows, pieces, units). `embeddings` stand in for the rows' own."""
        found: dict[Tap, torch.Tensor] = {}
        calls: Counter[Tap] = Counter()

        def hook(tap: Tap) -> Callable[..., None]:
            def keep(_: Any, *values: Any) -> None:
                if calls[tap] == tap.call:
                    found[tap] = tensor_in(values[-1]).reshape(len(rows), -1, tap.units)
                calls[tap] += 1
                if len(found) == len(taps):
                    raise _EnoughError

            return keep

        with ExitStack() as hooks, suppress(_EnoughError):
            for tap in taps:
                if tap.reads_input:
                    hooks.enter_context(tap.module.register_forward_pre_hook(hook(tap)))
                else:
                    hooks.enter_context(tap.module.register_forward_hook(hook(tap)))
            hooks.enter_context(self._products.for_rows(sum(map(len, rows))))
            hooks.enter_context(self._standing_in(embeddings))
            self._readout.encoder(**self._inputs(rows))
        return [_wide(self._own(found[tap])) for tap in taps]

    def logits(self, row: Pieces, embeddings: torch.Tensor) -> torch.Tensor:
        """From the whole network and its language head: (pieces, all that it can write)."""
        with self._standing_in(embeddings[None]):
            return self._own(self._readout.network(**self._inputs([row])).logits)[0]

    @contextmanager
    def _standing_in(self, embeddings: torch.Tensor | None) -> Iterator[None]:
        def swap(_: Any, __: Any, output: torch.Tensor) -> torch.Tensor:
            if embeddings is None:
                return output
            swapped = output.clone()
            self._own(swapped)[:] = embeddings
            return swapped

        with self._table.register_forward_hook(swap):
            yield

    def _inputs(self, rows: Sequence[Pieces]) -> dict[str, Any]:
        framed = [(*self._before, *row, *self._after) for row in rows]
        ids = torch.tensor(framed, device=self._readout.network.device)
        no_cache = {"use_cache": False} if self._readout.family == "causal" else {}
        return self._readout.with_language({"input_ids": ids, **no_cache})

    def _own(self, framed: torch.Tensor) -> torch.Tensor:
        return framed[:, len(self._before) : framed.shape[1] - len(self._after)]


def _wide(values: torch.Tensor) -> torch.Tensor:
    """At least float32: small steps and long sums are lost in 16 bits."""
    return values.to(torch.promote_types(values.dtype, torch.float32))
