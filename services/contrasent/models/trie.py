"""The word trie: words that begin with the same pieces share the passes that read them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from contrasent.core.protocols import LogProbs
from contrasent.models.speller import Pieces

WORD_END = -1  # as a word's last piece, it stands for all the pieces that could follow the word


class WordTrie:
    """A node is the pieces of a word so far; an edge is one next piece at a node.

    Only inner nodes are kept, since nothing is read after a word's last piece. They are in
    depth-first order, so the root, `()`, comes first and a node precedes its descendants.
    """

    def __init__(self, spellings: Sequence[Pieces]) -> None:
        edges = sorted({(word[:i], word[i]) for word in spellings for i in range(len(word))})
        self._edge_numbers = {edge: number for number, edge in enumerate(edges)}
        bounds: dict[Pieces, tuple[int, int]] = {}
        for number, (node, _) in enumerate(edges):
            bounds[node] = (bounds[node][0] if node in bounds else number, number + 1)

        self.nodes: list[Pieces] = list(bounds)
        self.depth = max(map(len, self.nodes))
        self.edges = {node: slice(*bound) for node, bound in bounds.items()}
        self.edge_pieces = np.array([piece for _, piece in edges])  # (edges,)
        self.spellings = spellings
        self.words = self.paths(spellings)

    def paths(self, paths: Sequence[Pieces]) -> "Paths":
        edges = [self._edge_numbers[path[:i], path[i]] for path in paths for i in range(len(path))]
        return Paths(np.array(edges, dtype=np.intp), np.cumsum([0, *map(len, paths)])[:-1])


@dataclass(frozen=True, eq=False)
class Paths:
    """Paths from the root: all their edges, end to end, and where each path's begin."""

    edges: NDArray[np.intp]
    starts: NDArray[np.intp]

    def sums(self, edge_log_probs: LogProbs) -> LogProbs:
        """(edges,) to (paths,)."""
        return np.add.reduceat(edge_log_probs[self.edges], self.starts)
