"""Laying sequences of pieces out as rows of a model's input, and rows as batches. No tensors."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from contrasent.models.speller import Pieces


@dataclass
class Row:
    """One input sequence. `context` is what an encoder reads beside it, if the model has one.

    `parents[i]` is the index of the piece that comes before piece i in its own text, or -1.
    `reads` maps the caller's number for each thing that it wants to the index where it is read.
    """

    pieces: list[int] = field(default_factory=list)
    parents: list[int] = field(default_factory=list)
    reads: dict[int, int] = field(default_factory=dict)
    context: Pieces = ()
    branched: bool = False  # an ordinary sequence needs no mask

    def size(self) -> int:
        return len(self.pieces) + len(self.context)

    @classmethod
    def chain(cls, pieces: Pieces, reads: dict[int, int]) -> "Row":
        return cls(list(pieces), list(range(-1, len(pieces) - 1)), reads)


def chains(reads: Iterable[tuple[int, Pieces, int]]) -> list[Row]:
    """Rows that make each numbered read at an index of its sequence, and hold a sequence once."""
    indices: dict[Pieces, dict[int, int]] = defaultdict(dict)
    for number, pieces, index in reads:
        indices[pieces][number] = index
    return [Row.chain(pieces, own) for pieces, own in indices.items()]


def trees(paths: Iterable[tuple[Pieces, int]], size: int, context: Pieces = ()) -> list[Row]:
    """Rows that read each numbered path at its last piece, and hold shared beginnings once.

    A row that branches has at most `size` pieces.
    """
    rows: list[Row] = []
    last: Pieces = ()
    indices: list[int] = []  # of the last path's pieces in its row
    for path, number in sorted(paths):
        shared = shared_length(last, path)
        branches = bool(rows) and (rows[-1].branched or shared < len(last))
        if not rows or (branches and len(rows[-1].pieces) + len(path) - shared > size):
            rows.append(Row(context=context))
            shared, branches = 0, False
        row = rows[-1]
        row.branched = branches
        del indices[shared:]
        for piece in path[shared:]:
            row.parents.append(indices[-1] if indices else -1)
            indices.append(len(row.pieces))
            row.pieces.append(piece)
        row.reads[number] = indices[-1]
        last = path
    return rows


def shared_length(a: Pieces, b: Pieces) -> int:
    pairs = enumerate(zip(a, b, strict=False))
    return next((index for index, (x, y) in pairs if x != y), min(len(a), len(b)))


def batches(rows: Iterable[Row], budget: int, padding: int) -> Iterator[list[Row]]:
    """Group rows of like length, with up to `budget` pieces of which up to `padding` are padding.

    A row beyond the budget goes alone.
    """
    batch: list[Row] = []
    real = longest_context = 0
    for row in sorted(rows, key=lambda row: (len(row.pieces), len(row.context))):
        longest_context = max(longest_context, len(row.context))
        full = (len(batch) + 1) * (len(row.pieces) + longest_context) > budget
        if batch and (full or len(batch) * len(row.pieces) - real > padding):
            yield batch
            batch, real, longest_context = [], 0, len(row.context)
        batch.append(row)
        real += len(row.pieces)
    if batch:
        yield batch


def equal_batches(sequences: Sequence[Pieces], budget: int) -> Iterator[list[int]]:
    """The sequences' numbers, in batches of one length. Padding would leak in some networks."""
    numbered = (Row.chain(pieces, {number: 0}) for number, pieces in enumerate(sequences))
    for batch in batches(numbered, budget, padding=0):
        yield [number for row in batch for number in row.reads]


def padded(sequences: Sequence[Sequence[int]]) -> NDArray[np.int64]:
    """(sequences, length). Each repeats its last piece, which is valid in every model."""
    length = max(map(len, sequences))
    return np.array([[*s, *[s[-1]] * (length - len(s))] for s in sequences], dtype=np.int64)


def unpadded(sequences: Sequence[Sequence[int]]) -> NDArray[np.bool_]:
    """Which places of `padded` hold a sequence's own pieces."""
    lengths = np.array([len(sequence) for sequence in sequences])
    own: NDArray[np.bool_] = np.arange(lengths.max()) < lengths[:, None]
    return own


def visibility(rows: Sequence[Row]) -> NDArray[np.bool_]:
    """(rows, length, length): a piece sees itself and its ancestors; padding sees only itself."""
    length = max(len(row.pieces) for row in rows)
    visible = np.tile(np.eye(length, dtype=np.bool_), (len(rows), 1, 1))
    for matrix, row in zip(visible, rows, strict=True):
        for index, parent in enumerate(row.parents):
            if parent >= 0:
                matrix[index] |= matrix[parent]
    return visible
