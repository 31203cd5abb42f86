"""How likely a model is to give a whole word in a cloze trial, at any temperature."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch

from contrasent.core.protocols import Blank, Completions, LogProbs
from contrasent.core.vocabulary import most_frequent
from contrasent.core.wordlist import word_counts
from contrasent.models.readout import Query, Read, Readout
from contrasent.models.speller import Pieces
from contrasent.models.trie import WORD_END, WordTrie

_SELDOM = 0.05  # of the words that begin with some pieces, the share that goes on
# The shipped list counts a contraction under its first part.
_CONTRACTED = ("I", "you", "he", "she", "it", "we", "they", "that", "there", "who", "what", "let")


class Completer:
    """People are asked for a word, so only the pieces that can begin one compete to come first."""

    def __init__(self, readout: Readout) -> None:
        self._readout, self._speller = readout, readout.speller

    def complete(self, blanks: Sequence[Blank], temperatures: Sequence[float]) -> list[Completions]:
        readout, powers = self._readout, np.reciprocal(temperatures, dtype=np.float32)
        contexts = self._speller.starts([blank.prefix.strip() for blank in blanks])
        known = [self._spellings(blank.words) for blank in blanks]
        queries = []
        for blank, context, own in zip(blanks, contexts, known, strict=True):
            spellings = sorted(set().union(*own.values())) or [(0,)]  # a trie cannot be empty
            queries.append(Query(context, WordTrie(spellings)))
            readout.require_room(blank.prefix, len(context) + queries[-1].trie.depth)
        edges = [np.zeros(len(query.trie.edge_pieces), np.float32) for query in queries]
        with readout.holding(contexts):
            readout.read_nodes(queries, [query.trie.nodes[1:] for query in queries], edges)
            firsts = self._firsts(queries, powers)
        found = []
        for own, (_, trie), later, root in zip(known, queries, edges, firsts, strict=True):
            whole = dict(
                zip(trie.spellings, root[1:] + trie.word_sums(later)[:, None], strict=True)
            )
            sums = {word: np.logaddexp.reduce([whole[one] for one in own[word]]) for word in own}
            found.append(Completions(root[0, 0].item(), {w: sums[w].tolist() for w in sums}))
        return found

    def _spellings(self, words: Sequence[str]) -> dict[str, set[Pieces]]:
        """A word that is mostly a name may be meant as none: a fox, a bill."""
        speller, found = self._speller, {}
        lower = speller.words([word.lower() for word in words])
        for word, *forms in zip(words, speller.words(words), lower, strict=True):
            if known := list(filter(speller.spells, forms)):
                found[word] = {one if one in self._whole else (*one, WORD_END) for one in known}
        return found

    def _firsts(self, queries: Sequence[Query], powers: LogProbs) -> list[LogProbs]:
        """For each query, (1 + words, powers): the chance of any word, then first pieces' logs."""
        readout = self._readout
        # A query's first row has no piece of its own.
        firsts = [[-1, *(pieces[0] for pieces in query.trie.spellings)] for query in queries]
        scales = readout.tensor(powers)

        def reduce(numbers: list[int], logits: torch.Tensor) -> torch.Tensor:
            wanted = [(n, piece) for n, number in enumerate(numbers) for piece in firsts[number]]
            owners, pieces = readout.tensor(np.array(wanted).T)
            log_probs = logits.log_softmax(1)
            beginnings = log_probs[:, self._beginnings]  # (reads, pieces)
            # A power at a time, since all at once could take gigabytes.
            totals = torch.stack([(scale * beginnings).logsumexp(1) for scale in scales], 1)
            tempered = (log_probs[owners, pieces, None] * scales - totals[owners]).clamp_max(0)
            return tempered.where(pieces[:, None] >= 0, beginnings.exp().sum(1)[owners, None])

        rows = readout.rows([Read(query.context) for query in queries])
        return readout.gather(rows, reduce, list(map(len, firsts)))

    @cached_property
    def _whole(self) -> set[Pieces]:
        """Words that are taken to end unasked, since each end costs a masked model a whole row."""
        if self._readout.family != "masked":
            return set()
        counts, own, longer = word_counts(), Counter[Pieces](), Counter[Pieces]()
        for pieces, count in zip(self._speller.words(list(counts)), counts.values(), strict=True):
            own[pieces] += count
            longer.update({pieces[:n]: count for n in range(1, len(pieces))})
        whole = {pieces for pieces in own if longer[pieces] < _SELDOM * own[pieces]}
        return whole.difference(self._speller.words(_CONTRACTED))

    @cached_property
    def _beginnings(self) -> torch.Tensor:
        """A space and then a letter, a digit, a byte of either, or nothing yet."""
        speller = self._speller
        texts = enumerate(self._readout.piece_texts)
        spaced = {piece: text[1:2] for piece, text in texts if text.startswith(" ")}
        pieces = {piece for piece, then in spaced.items() if then.isalnum() or then in "\ufffd"}
        # SentencePiece's lone space may decode as nothing.
        pieces |= {own[0] for own in speller.words(most_frequent().words) if speller.spells(own)}
        return self._readout.tensor(np.array(sorted(pieces)))
