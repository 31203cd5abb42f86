"""The word trie, in which words that begin alike share reads."""

from collections.abc import Callable, Sequence

import numpy as np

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
        self.edges: dict[Pieces, slice] = {}
        for number, (node, _) in enumerate(edges):
            first = self.edges[node].start if node in self.edges else number
            self.edges[node] = slice(first, number + 1)
        self.nodes = list(self.edges)
        self.depth = max(map(len, self.nodes))
        self.edge_pieces = np.array([piece for _, piece in edges])  # (edges,)
        self.spellings = spellings
        self.word_sums = self.summing(spellings)

    def summing(self, paths: Sequence[Pieces]) -> Callable[[LogProbs], LogProbs]:
        """A function from (..., edges) to the sums along these paths from the root."""
        steps = []  # at each depth: the paths that get there, and their edges
        for depth in range(max(map(len, paths), default=0)):
            long = [number for number, path in enumerate(paths) if len(path) > depth]
            edges = [self._edge_numbers[paths[n][:depth], paths[n][depth]] for n in long]
            steps.append(
                (slice(None) if len(long) == len(paths) else np.array(long), np.array(edges))
            )

        def add_up(log_probs: LogProbs) -> LogProbs:
            sums = np.zeros((*log_probs.shape[:-1], len(paths)), log_probs.dtype)
            for places, edges in steps:
                sums[..., places] += log_probs.take(edges, -1)
            return sums

        return add_up
