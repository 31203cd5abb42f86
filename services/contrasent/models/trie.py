"""The word trie, in which words that begin alike share reads, and which of its nodes to read."""

from collections import Counter
from collections.abc import Callable, Sequence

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
        """A function from (edges,) to the sums along these paths from the root, (paths,)."""
        numbers = [self._edge_numbers[p[:i], p[i]] for p in paths for i in range(len(p))]
        edges, starts = np.array(numbers, dtype=np.intp), np.cumsum([0, *map(len, paths)])[:-1]
        return lambda log_probs: np.add.reduceat(log_probs[edges], starts)


class Screen:
    """`table` holds the edges after one fixed context. It stands in for those that go unread.

    If the words whose nodes were all read have the mass K, and the others can have at most U, then
    the distribution is within U / (K + U) of the exact one in total variation, whatever the table.
    """

    def __init__(self, trie: WordTrie, table: LogProbs) -> None:
        self.table = table
        self.trie = trie
        numbers = {node: number for number, node in enumerate(trie.nodes)}
        self._parents = np.array([numbers[node[:-1]] for node in trie.nodes])
        self._last_nodes = np.array([numbers[word[:-1]] for word in trie.spellings])
        self._node_sums = trie.summing(trie.nodes[1:])
        self._most_words = np.array(_most_words(trie))

    def worth_reading(
        self, edges: LogProbs, read: NDArray[np.bool_], tolerance: float
    ) -> NDArray[np.intp]:
        """The heaviest unread children of the nodes that are `read`; none once the bound holds."""
        frontier = np.flatnonzero(~read & read[self._parents])
        if not len(frontier):
            return frontier
        top = edges[self.trie.edges[()]].max()  # only ratios matter
        words = self.trie.word_sums(edges)[read[self._last_nodes]]
        known = np.exp(words - top, dtype=np.float64).sum()
        nodes = self._node_sums(edges)[frontier - 1]
        ceilings = np.exp(nodes - top, dtype=np.float64) * self._most_words[frontier]
        # With word ends nothing is known at first, and most of the ceilings' mass soon will be.
        known = known or ceilings.sum() * (1 - tolerance)
        order = np.argsort(ceilings, kind="stable")
        too_heavy = np.cumsum(ceilings[order]) * (1 - tolerance) > known * tolerance
        chosen: NDArray[np.intp] = frontier[order[too_heavy]]
        return chosen


def _most_words(trie: WordTrie) -> list[int]:
    """For each node, the most words that one path below it meets, as with `sweet` and `sweetie`.

    The words below a node have at most that many times its mass.
    """
    ending = Counter(trie.spellings)
    most: dict[Pieces, int] = {}
    for node in reversed(trie.nodes):
        pieces = trie.edge_pieces[trie.edges[node]].tolist()
        children = [(*node, piece) for piece in pieces if piece != WORD_END]
        along = (ending[child] + most.get(child, 0) for child in children)
        most[node] = max(along, default=0) + ending[(*node, WORD_END)]
    return [most[node] for node in trie.nodes]
