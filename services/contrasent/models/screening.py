"""Reading only the nodes of a trie that hold enough of the probability to matter."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from contrasent.core.protocols import LogProbs
from contrasent.models.drafts import DraftReader
from contrasent.models.readout import Query, Readout
from contrasent.models.speller import Pieces
from contrasent.models.trie import WORD_END, WordTrie

_Marks = NDArray[np.bool_]  # (contexts, nodes)
# With no bound to keep, a node is still read if the table gives its words this share. Or a search
# would chase what the table makes up, such as "arena" where the model expects "aren't".
_HEAVY = 0.05
# A model knows many words that the list lacks, so it takes a listed word's second piece less often.
_SECOND_PIECE = 0.2


class Screen:
    """A table, drawn from the `shares` of words in ordinary text, stands in for unread edges.

    If the words whose nodes were all read have the mass K, and the others can have at most U, then
    the distribution is within U / (K + U) of the exact one in total variation, whatever the table.
    """

    def __init__(self, trie: WordTrie, shares: Iterable[tuple[Pieces, float]]) -> None:
        self._trie = trie
        table = _table(trie, shares)
        numbers = {node: number for number, node in enumerate(trie.nodes)}
        self._parents = np.array([numbers[node[:-1]] for node in trie.nodes])
        self._last_nodes = np.array([numbers[word[:-1]] for word in trie.spellings])
        self._node_sums = trie.summing(trie.nodes)
        self._most_words = _most_words(trie)
        # By frequency alone, the mass of the words below each node, given the node.
        self._guesses, masses = np.zeros(len(trie.nodes)), np.exp(trie.word_sums(table))
        for word, mass in zip(trie.spellings, masses.tolist(), strict=True):
            self._guesses[[numbers[word[:depth]] for depth in range(len(word))]] += mass
        self._guesses /= np.exp(self._node_sums(table))
        for node, span in trie.edges.items():
            if len(node) == 1:
                table[span][trie.edge_pieces[span] != WORD_END] += np.log(_SECOND_PIECE)
        self._table = table

    def read(
        self,
        readout: Readout,
        contexts: Sequence[Pieces],
        tolerance: float,
        drafts: DraftReader | None = None,
    ) -> LogProbs:
        """Each word's log-probability after each context: (contexts, words).

        `drafts` may hold the keys and values of the contexts' beginnings.
        """
        trie, root = self._trie, self._trie.edges[()]
        queries = [Query(context, trie) for context in contexts]
        edges = np.tile(self._table, (len(contexts), 1))
        is_read = np.zeros((len(contexts), len(trie.nodes)), dtype=np.bool_)
        is_read[:, 0] = True
        with readout.holding(contexts):
            edges[:, root] = (drafts or readout).first_pieces(contexts, trie.edge_pieces[root])
            while (chosen := self.worth_reading(edges, is_read, tolerance)).any():
                nodes = [[trie.nodes[number] for number in np.flatnonzero(row)] for row in chosen]
                readout.read_nodes(queries, nodes, list(edges))
                is_read |= chosen
        return trie.word_sums(edges)

    def worth_reading(self, edges: LogProbs, is_read: _Marks, tolerance: float) -> _Marks:
        """The heaviest unread children of the nodes that are read; none once the bound holds."""
        frontier = ~is_read & is_read[:, self._parents]
        top = edges[:, self._trie.edges[()]].max(1, keepdims=True)  # only ratios matter
        words = np.exp(self._trie.word_sums(edges) - top)
        nodes = np.exp(np.where(frontier, self._node_sums(edges) - top, -np.inf), dtype=np.float64)
        if tolerance == 1:
            return np.asarray(nodes * self._guesses > _HEAVY * words.sum(1, keepdims=True))
        known = (words * is_read[:, self._last_nodes]).sum(1, np.float64, keepdims=True)
        ceilings = nodes * self._most_words
        # With word ends nothing is known at first, and most of the ceilings' mass soon will be.
        known = np.where(known > 0, known, ceilings.sum(1, keepdims=True) * (1 - tolerance))
        order = np.argsort(ceilings, kind="stable")
        lighter = np.take_along_axis(ceilings, order, 1).cumsum(1)
        chosen = np.empty_like(frontier)
        np.put_along_axis(chosen, order, lighter * (1 - tolerance) > known * tolerance, 1)
        return chosen


def _table(trie: WordTrie, shares: Iterable[tuple[Pieces, float]]) -> LogProbs:
    """For each edge: of the words that reach its node, the share that go on by it."""
    through: dict[Pieces, float] = defaultdict(float)
    for word, share in shares:
        for depth in range(len(word) + 1):
            through[word[:depth]] += share
    ratios = [
        through[(*node, piece)] / through[node]
        for node, span in trie.edges.items()
        for piece in trie.edge_pieces[span].tolist()
    ]
    return np.log(ratios).astype(np.float32)


def _most_words(trie: WordTrie) -> NDArray[np.int64]:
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
    return np.array([most[node] for node in trie.nodes])
