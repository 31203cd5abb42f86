"""A network's hidden states, one vector a sentence and layer."""

import logging
from collections.abc import Sequence
from itertools import takewhile

import numpy as np
import torch

from contrasent.core.errors import one_line
from contrasent.core.protocols import Pooling, States
from contrasent.models.memory import in_order
from contrasent.models.readouts.base import Readout
from contrasent.models.rows import equal_batches, padded
from contrasent.models.speller import Units

logger = logging.getLogger(__name__)


class StateReader:
    """`layers` is None if the network gives no states."""

    def __init__(self, readout: Readout) -> None:
        self._readout = readout
        self.layers: int | None = None
        try:
            self._first, self.layers = self._probe()
        except Exception as refusal:  # each architecture refuses in its own way
            logger.info("the network gives no hidden states: %s", one_line(refusal))

    def read(self, sentences: Sequence[Units], layers: Sequence[int], pooling: Pooling) -> States:
        """Over the sentence's own pieces, closing punctuation included."""
        before, after = self._readout.frame
        rows = [(*before, *sum(units, ()), *after) for units in sentences]

        @torch.inference_mode()
        def pool(batch: Sequence[int]) -> States:
            outputs = self._outputs([rows[number] for number in batch])
            states = torch.stack([outputs[self._first + layer - 1] for layer in layers], 1)
            own = states[:, :, len(before) : states.shape[2] - len(after)].float()
            pooled = own[:, :, -1] if pooling == "last" else own.mean(2)  # (rows, layers, units)
            return pooled.cpu().numpy()

        found = in_order(pool, equal_batches(rows, self._readout.batch_pieces))
        return np.array(found, dtype=np.float32)

    def _outputs(self, sequences: Sequence[Sequence[int]]) -> Sequence[torch.Tensor]:
        """Each is (sequences, length, units)."""
        readout = self._readout
        inputs = readout.with_language({"input_ids": readout.tensor(padded(sequences))})
        outputs: Sequence[torch.Tensor] = readout.encoder(
            **inputs, output_hidden_states=True
        ).hidden_states
        return outputs

    @torch.inference_mode()
    def _probe(self) -> tuple[int, int]:
        """Where block 1's output is among the network's states, and how many blocks there are.

        Most networks list their embeddings first. Mamba and RWKV begin with block 1, and end with
        the last block twice. Embeddings are told apart by not heeding the piece before.
        Only states of one shape are offered: OPT-350m narrows its last, and Funnel pools pieces.
        """
        before, after = self._readout.frame
        a, b, c = (pieces[-1] for pieces in self._readout.speller.words(["it", "we", "go"]))
        outputs = self._outputs([(*before, a, c, *after), (*before, b, c, *after)])
        after_a, after_b = outputs[0][:, len(before) + 1]
        first = int(torch.allclose(after_a, after_b, atol=1e-6))
        blocks = outputs[first:][: len(outputs) - 1]
        return first, len(list(takewhile(lambda one: one.shape == blocks[0].shape, blocks)))
