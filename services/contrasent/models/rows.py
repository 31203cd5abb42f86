"""Laying trie nodes out as rows of a model's input, and rows as batches. No tensors here."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from contrasent.models.speller import Pieces


@dataclass(frozen=True)
class Row:
    """One input sequence, made for the context with the number `context`.

    `parents[i]` is the index of the piece that comes before piece i in its own text, or -1.
    The distribution that follows a node is read at the index `reads[node]`.
    """

    context: int
    pieces: Pieces
    parents: tuple[int, ...]
    reads: dict[Pieces, int]

    @classmethod
    def chain(cls, context: int, pieces: Pieces, reads: dict[Pieces, int]) -> "Row":
        return cls(context, pieces, tuple(range(-1, len(pieces) - 1)), reads)

    @classmethod
    def tree(cls, context: int, left: Pieces, nodes: Sequence[Pieces]) -> "Row":
        """`left`, then one piece for each node and each of their ancestors.

        Nodes on one branch make an ordinary sequence, which needs no mask.
        """
        pieces, parents = list(left), list(range(-1, len(left) - 1))
        indices: dict[Pieces, int] = {(): len(left) - 1}
        for node in nodes:
            for depth in range(1, len(node) + 1):
                if node[:depth] not in indices:
                    indices[node[:depth]] = len(pieces)
                    pieces.append(node[depth - 1])
                    parents.append(indices[node[: depth - 1]])
        return cls(context, tuple(pieces), tuple(parents), {node: indices[node] for node in nodes})


def batches(rows: Iterable[Row], budget: int, *, pad: bool) -> Iterator[list[Row]]:
    """Group rows of like length, up to `budget` pieces a batch. A longer row goes alone."""
    batch: list[Row] = []
    for row in sorted(rows, key=lambda row: len(row.pieces)):
        full = (len(batch) + 1) * len(row.pieces) > budget
        if batch and (full or (not pad and len(row.pieces) != len(batch[0].pieces))):
            yield batch
            batch = []
        batch.append(row)
    if batch:
        yield batch


def padded(sequences: Sequence[Pieces]) -> NDArray[np.int64]:
    """(sequences, length). Each repeats its last piece, which is valid in every model."""
    length = max(map(len, sequences))
    return np.array([s + s[-1:] * (length - len(s)) for s in sequences], dtype=np.int64)


def visibility(rows: Sequence[Row]) -> NDArray[np.bool_]:
    """(rows, length, length): a piece sees itself and its ancestors; padding sees only itself."""
    length = max(len(row.pieces) for row in rows)
    visible = np.tile(np.eye(length, dtype=np.bool_), (len(rows), 1, 1))
    for matrix, row in zip(visible, rows, strict=True):
        for index, parent in enumerate(row.parents):
            if parent >= 0:
                matrix[index] |= matrix[parent]
    return visible
