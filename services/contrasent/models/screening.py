"""Which nodes of the word trie must be read to keep a distribution within a stated error."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from contrasent.core.protocols import LogProbs
from contrasent.models.speller import Pieces
from contrasent.models.trie import WORD_END, WordTrie


class Screen:
    """`table` holds the edges after one fixed context. It stands in for those that go unread.

    If the words whose nodes were all read have the mass K, and the others can have at most U, then
    the distribution is within U / (K + U) of the exact one in total variation, whatever the table.
    """

    def __init__(self, trie: WordTrie, table: LogProbs) -> None:
        self.table = table
        self._trie = trie
        numbers = {node: number for number, node in enumerate(trie.nodes)}
        self._parents = np.array([numbers[node[:-1]] for node in trie.nodes])
        self._last_nodes = np.array([numbers[word[:-1]] for word in trie.spellings])
        self._below_root = trie.paths(trie.nodes[1:])
        self._most_words = np.array(_most_words(trie))

    def worth_reading(
        self, edges: LogProbs, read: NDArray[np.bool_], tolerance: float
    ) -> NDArray[np.intp]:
        """The heaviest unread children of the nodes that are `read`; none once the bound holds."""
        frontier = np.flatnonzero(~read & read[self._parents])
        if not len(frontier):
            return frontier
        top = edges[self._trie.edges[()]].max()  # only ratios matter
        words = self._trie.words.sums(edges)[read[self._last_nodes]]
        known = np.exp(words - top, dtype=np.float64).sum()
        nodes = self._below_root.sums(edges)[frontier - 1]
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
