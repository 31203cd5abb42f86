"""A network of transformers, read piece by piece."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache
from itertools import groupby

from contrasent.core.errors import TooLongError
from contrasent.core.protocols import (
    Continuation,
    Cue,
    LogProbs,
    ModelInfo,
    Pooling,
    States,
    WordReadout,
)
from contrasent.core.sentence import Gap, Sentence
from contrasent.core.vocabulary import Vocabulary
from contrasent.models.dreaming.dreamer import NetworkDreamer
from contrasent.models.judging.judge import Judge
from contrasent.models.model import LanguageModel
from contrasent.models.proposer import Proposer
from contrasent.models.readouts.base import Query, Readout
from contrasent.models.readouts.both_ways import both_ways
from contrasent.models.readouts.causal import CausalReadout
from contrasent.models.readouts.masked import MaskedReadout
from contrasent.models.readouts.piece_sums import piece_sums
from contrasent.models.screening import Screen
from contrasent.models.speller import Units
from contrasent.models.states import StateReader
from contrasent.models.trie import WORD_END, WordTrie

# Prefixes are read in groups of about this many trie edges, which bounds the memory of their rows.
_EDGES_PER_GROUP = 1_000_000
# Screening takes the later pieces of words from their reads after this.
_TABLE_CONTEXT = "And then"


class NetworkModel(LanguageModel):
    def __init__(
        self, name: str, revision: str, readout: Readout, word_end: bool, cache_bytes: int
    ) -> None:
        self._readout = readout
        self._speller = readout.speller
        self._state_reader = StateReader(readout)
        self._trie = lru_cache(maxsize=8)(self._build_trie)
        self._screen = lru_cache(maxsize=8)(self._build_screen)
        self._judge: Judge | None = None
        self._dreamer: NetworkDreamer | None = None
        info = ModelInfo(
            name=name,
            revision=revision,
            family=readout.family,
            tail=None if readout.tail is None else self._speller.names(readout.tail),
            dtype=str(readout.network.dtype).removeprefix("torch."),
            device=str(readout.network.device),
            method="tree" if readout.uses_tree else "plain",
            word_end=word_end,
            layers=self._state_reader.layers,
            start=readout.start_name,
        )
        super().__init__(info, cache_bytes)

    def check(
        self, sentences: Sequence[Sentence], vocabulary: Vocabulary | None
    ) -> list[list[str]]:
        depth = 0 if vocabulary is None else self._trie(vocabulary, False).depth
        spells, spelled = self._speller.spells, self._spell(sentences, depth)
        return [
            self._unspellable(sentence, [*map(spells, words), not closing or spells(closing)])
            for sentence, (*words, closing) in zip(sentences, spelled, strict=True)
        ]

    def cheap_words(self, words: Sequence[str]) -> list[str]:
        spelled = zip(words, self._speller.words(words), strict=True)
        return [word for word, p in spelled if len(p) == 1 and self._speller.spells(p)]

    def variant(self, tail: str | None = None) -> LanguageModel:
        readout = self._readout
        with self.turns.take():
            if isinstance(readout, MaskedReadout):
                readout = readout.with_tail(tail)
            other = NetworkModel(self._info.name, self._info.revision, readout, False, 0)
        other.turns = self.turns
        return other

    def propose(self, gaps: Sequence[Gap], count: int, masks: int = 1) -> list[list[str]]:
        readout = self._readout
        if not isinstance(readout, MaskedReadout):
            return super().propose(gaps, count, masks)
        for gap in gaps:
            left, right = self._speller.sides(gap)
            pieces = len(left + right) + gap.width * max(1, masks) - 1 - len(readout.tail)
            self._require_room(f"{gap.left} _ {gap.right}", pieces)
        if not gaps:
            return []
        with self.turns.take():
            if masks == 0:
                return self._proposer.substitutes(gaps, count)
            if masks == 1 and all(gap.width == 1 for gap in gaps):
                return self._proposer.words(gaps, count)
            fill = self._proposer.phrases if masks == 1 else self._proposer.two_piece_words
            return [fill(gap, count) for gap in gaps]

    def continuations(self, cues: Sequence[Cue], count: int) -> list[Continuation]:
        with self.judging() as judge:
            return judge.continuations(cues, count)

    def fitness(self, sentences: Sequence[Sentence]) -> list[float]:
        with self.judging() as judge:
            return judge.fitness(sentences)

    def dreamer(self) -> NetworkDreamer:
        if self._dreamer is None:
            with self.turns.take():
                self._dreamer = self._dreamer or NetworkDreamer(
                    self._info.name, self._readout, self.turns
                )
        return self._dreamer

    @contextmanager
    def judging(self) -> Iterator[Judge]:
        if not isinstance(self._readout, CausalReadout):
            raise self._no_judge()
        with self.turns.take():
            self._judge = self._judge or Judge(
                self._info, self._readout, self.cache, self._require_room
            )
            yield self._judge

    @cached_property
    def _proposer(self) -> Proposer:
        assert isinstance(self._readout, MaskedReadout)
        return Proposer(self._readout)

    def _read(
        self, prefixes: Sequence[str], vocabulary: Vocabulary, tolerance: float
    ) -> Iterator[tuple[str, LogProbs]]:
        contexts = dict(zip(prefixes, self._speller.starts(prefixes), strict=True))
        for prefix, context in contexts.items():
            self._require_room(prefix, len(context) + self._trie(vocabulary, not prefix).depth)
        # In order, prefixes that begin alike fall in one group. The empty one has its own trie.
        for first, alike in groupby(sorted(prefixes), key=lambda prefix: not prefix):
            trie, texts = self._trie(vocabulary, first), list(alike)
            size = max(1, _EDGES_PER_GROUP // len(trie.edge_pieces))
            for start in range(0, len(texts), size):
                group = [contexts[text] for text in texts[start : start + size]]
                if tolerance:
                    found = self._readout.screen(group, trie, self._screen(trie), tolerance)
                else:
                    found = self._readout.read([Query(context, trie) for context in group])
                yield from zip(texts[start : start + size], found, strict=True)

    def _word_log_probs(
        self, sentences: Sequence[Sentence], readout: WordReadout
    ) -> list[list[float]]:
        spelled = self._spell(sentences)
        if readout.looks_ahead:
            assert isinstance(self._readout, MaskedReadout)
            return both_ways(self._readout, spelled, readout)
        if isinstance(self._readout, CausalReadout) and readout.name != "uncorrected":
            return self._readout.word_log_probs(spelled)
        return piece_sums(self._readout, spelled, self.cache)

    def _states(
        self, sentences: Sequence[Sentence], layers: Sequence[int], pooling: Pooling
    ) -> States:
        return self._state_reader.read(self._spell(sentences), layers, pooling)

    def _spell(self, sentences: Sequence[Sentence], further: int = 0) -> list[Units]:
        """Each must leave room for so many `further` pieces."""
        spelled = self._speller.sentences(sentences)
        for sentence, units in zip(sentences, spelled, strict=True):
            self._require_room(sentence.text, sum(map(len, units)) + further)
        return spelled

    def _build_trie(self, vocabulary: Vocabulary, first: bool) -> WordTrie:
        """`first` spells the words as they begin a sentence."""
        speller = self._speller
        spellings = speller.words(vocabulary.words)
        self._require_spelled(vocabulary, list(map(speller.spells, spellings)))
        if first:
            pairs = zip(speller.firsts(vocabulary.words), spellings, strict=True)
            spellings = [start if speller.spells(start) else later for start, later in pairs]
        end = (WORD_END,) if self._info.word_end else ()
        return WordTrie([pieces + end for pieces in spellings])

    def _build_screen(self, trie: WordTrie) -> Screen:
        (context,) = self._speller.starts([_TABLE_CONTEXT])
        return Screen(trie, self._readout.edges([Query(context, trie)])[0])

    def _require_room(self, text: str, pieces: int) -> None:
        needed, limit = pieces + self._readout.overhead, self._readout.positions
        if limit is not None and needed > limit:
            raise TooLongError(
                f"the text that begins {text[:40]!r} needs {needed} positions, "
                f"and {self._info.name} has {limit}; shorten it"
            )
