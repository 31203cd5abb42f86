"""The word trie: words that begin with the same pieces share the passes that read them."""

from collections.abc import Sequence

import numpy as np

from contrasent.core.protocols import LogProbs
from contrasent.models.speller import Pieces


class WordTrie:
    """A node is the pieces of a word so far; an edge is one next piece at a node.

    Only inner nodes are kept, since nothing is read after a word's last piece. They are in
    depth-first order, so the root, `()`, comes first and a node precedes its descendants.
    """

    def __init__(self, spellings: Sequence[Pieces]) -> None:
        edges = sorted({(word[:i], word[i]) for word in spellings for i in range(len(word))})
        edge_numbers = {edge: number for number, edge in enumerate(edges)}
        bounds: dict[Pieces, tuple[int, int]] = {}
        for number, (node, _) in enumerate(edges):
            bounds[node] = (bounds[node][0] if node in bounds else number, number + 1)

        self.nodes: list[Pieces] = list(bounds)
        self.depth = max(map(len, self.nodes))
        self.edges = {node: slice(*bound) for node, bound in bounds.items()}
        self.edge_pieces = np.array([piece for _, piece in edges])  # (edges,)
        self._paths = np.array(  # every word's edges, end to end
            [edge_numbers[word[:i], word[i]] for word in spellings for i in range(len(word))]
        )
        self._path_starts = np.cumsum([0, *map(len, spellings)])[:-1]  # (words,)

    def word_log_probs(self, edge_log_probs: LogProbs) -> LogProbs:
        """Sum each word's edges: (edges,) to (words,)."""
        return np.add.reduceat(edge_log_probs[self._paths], self._path_starts)

    def branches(self) -> list[list[Pieces]]:
        """All nodes, in groups that each lie on one path from the root."""
        groups: list[list[Pieces]] = []
        for node in self.nodes:
            if groups and groups[-1][-1] == node[:-1]:
                groups[-1].append(node)
            else:
                groups.append([node])
        return groups

    def subtrees(self, size: int) -> list[list[Pieces]]:
        """All nodes, in nearly equal groups of at most `size` neighbours."""
        count = -(-len(self.nodes) // size)
        bounds = [len(self.nodes) * i // count for i in range(count + 1)]
        return [self.nodes[bounds[i] : bounds[i + 1]] for i in range(count)]
