"""A loaded model, as a scorer of words."""

from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np

from contrasent.core.errors import InputError, ModelError, TooLongError
from contrasent.core.protocols import LogProbs, ModelInfo
from contrasent.core.sentence import Gap, Sentence
from contrasent.core.vocabulary import Vocabulary
from contrasent.models.cache import PrefixCache
from contrasent.models.devices import Turns
from contrasent.models.proposer import ProposalTable
from contrasent.models.readouts.base import Query, Readout
from contrasent.models.readouts.masked import MaskedReadout
from contrasent.models.trie import WordTrie

# Prefixes are read in groups of about this many trie nodes, which bounds the memory of their rows.
_NODES_PER_GROUP = 16_384


class LanguageModel:
    """Implements `Scorer`. Threads may share it; they take turns on the network."""

    def __init__(self, name: str, revision: str, readout: Readout, cache_bytes: int) -> None:
        self._name = name
        self._revision = revision
        self._readout = readout
        self._speller = readout.speller
        self._cache = PrefixCache(cache_bytes)
        self._trie = lru_cache(maxsize=8)(self._build_trie)
        self.turns = Turns(name)

    def info(self) -> ModelInfo:
        readout = self._readout
        return ModelInfo(
            name=self._name,
            revision=self._revision,
            family=readout.family,
            tail=None if readout.tail is None else self._speller.names(readout.tail),
            dtype=str(readout.network.dtype).removeprefix("torch."),
            device=str(readout.network.device),
            method="tree" if readout.uses_tree else "plain",
        )

    def check(
        self, sentences: Sequence[Sentence], vocabulary: Vocabulary | None
    ) -> list[list[str]]:
        depth = 0 if vocabulary is None else self._trie(vocabulary).depth
        warnings = []
        for sentence in sentences:
            spelled = self._readout.spell(sentence)
            self._require_room(sentence.text, sum(map(len, spelled)) + depth)
            words = zip(sentence.words, spelled[:-1], strict=True)
            warnings.append(
                [
                    f"{self._name} cannot spell {word!r}, and reads it wholly or partly as unknown"
                    for word in dict.fromkeys(w for w, p in words if not self._speller.spells(p))
                ]
            )
        return warnings

    def next_word(self, prefixes: Sequence[str], vocabulary: Vocabulary) -> LogProbs:
        trie = self._trie(vocabulary)
        texts = [prefix.strip() for prefix in prefixes]
        distinct = list(dict.fromkeys(texts))
        contexts = dict(zip(distinct, self._speller.starts(distinct), strict=True))
        for text, context in contexts.items():
            self._require_room(text, len(context) + trie.depth)

        found: dict[str, LogProbs] = {}
        group_size = max(1, _NODES_PER_GROUP // len(trie.nodes))
        with self.turns.take():
            for text in distinct:
                if (cached := self._cache.get((vocabulary.hash, text))) is not None:
                    found[text] = cached
            missing = [text for text in distinct if text not in found]
            for start in range(0, len(missing), group_size):
                group = missing[start : start + group_size]
                sums = self._readout.read([Query(contexts[text], trie) for text in group])
                for text, log_probs in zip(group, sums, strict=True):
                    found[text] = self._normalised(text, log_probs)
                    self._cache.add((vocabulary.hash, text), found[text])
        rows = [found[text] for text in texts]
        return np.array(rows, dtype=np.float32).reshape(len(texts), len(vocabulary))

    def word_log_probs(self, sentences: Sequence[Sentence]) -> list[list[float]]:
        """Over the model's whole piece vocabulary: each word's, then the closing punctuation's."""
        self.check(sentences, None)
        with self.turns.take():
            return self._readout.word_log_probs(sentences)

    def propose(self, gaps: Sequence[Gap], count: int) -> list[list[str]]:
        readout = self._readout
        if not isinstance(readout, MaskedReadout):
            raise InputError(
                f"{self._name} is a {readout.family} model and cannot propose words; "
                "choose a masked model as the proposer, or the random sampler"
            )
        proposals = []
        # A pass per gap. Rounding depends on a batch's shape and could swap two words' ranks,
        # which would make a run depend on the other runs in its batch.
        for gap in gaps:
            left, right = self._proposal_table.sides(gap)
            self._require_room(f"{gap.left} _ {gap.right}", len(left + right) - len(readout.tail))
            with self.turns.take():
                log_probs = readout.fill(left, right)
            proposals.append(self._proposal_table.best(gap, log_probs, count))
        return proposals

    @cached_property
    def _proposal_table(self) -> ProposalTable:
        return ProposalTable(self._speller)

    def _build_trie(self, vocabulary: Vocabulary) -> WordTrie:
        spellings = self._speller.words(vocabulary.words)
        words = zip(vocabulary.words, spellings, strict=True)
        if unknown := [word for word, pieces in words if not self._speller.spells(pieces)]:
            more = f" and {len(unknown) - 10} more" if len(unknown) > 10 else ""
            raise InputError(
                f"{self._name} cannot spell {', '.join(map(repr, unknown[:10]))}{more} without its "
                "unknown token; remove or respell such words in the vocabulary"
            )
        return WordTrie(spellings)

    def _require_room(self, text: str, pieces: int) -> None:
        needed, limit = pieces + self._readout.overhead, self._readout.positions
        if limit is not None and needed > limit:
            raise TooLongError(
                f"the text that begins {text[:40]!r} needs {needed} positions, "
                f"and {self._name} has {limit}; shorten it"
            )

    def _normalised(self, prefix: str, log_probs: LogProbs) -> LogProbs:
        if not np.isfinite(log_probs).all():
            raise ModelError(
                f"{self._name} gives probabilities that are zero or not numbers after {prefix!r}; "
                "check its weights"
            )
        shifted = log_probs.astype(np.float64) - log_probs.max()
        normalised: LogProbs = (shifted - np.log(np.exp(shifted).sum())).astype(np.float32)
        return normalised
