"""A network of transformers, read piece by piece."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from importlib.metadata import version
from itertools import chain, groupby, takewhile
from typing import Any

import numpy as np
import torch

from contrasent.core.protocols import LogProbs, ModelInfo, Pooling, States, Stretch, WordReadout
from contrasent.core.sentence import Sentence, Sentences
from contrasent.core.vocabulary import Vocabulary
from contrasent.core.wordlist import in_general, words_by_frequency
from contrasent.models import windows
from contrasent.models.causal import CausalReadout
from contrasent.models.completing import Completer
from contrasent.models.devices import Room, by_item
from contrasent.models.drafts import DraftReader
from contrasent.models.dreamer import NetworkDreamer
from contrasent.models.judge import Judge
from contrasent.models.masked import MaskedReadout, Proposer
from contrasent.models.model import Blanks, Completed, LanguageModel, NextWords, Started
from contrasent.models.readout import Query, Readout, probing
from contrasent.models.rough import rough_readout
from contrasent.models.rows import equal_batches
from contrasent.models.screening import Screen
from contrasent.models.speller import Pieces, Units
from contrasent.models.trie import WORD_END, WordTrie

# Prefixes are read in groups of about this many trie edges, which bounds the memory of their rows.
_EDGES_PER_GROUP = 1_000_000
_SCREENED_EDGES_PER_GROUP = 4_000_000  # with no bound, few edges have rows
_KEPT_BYTES = 128 * 2**20  # of keys and values: for GPT-2, the last step of a slice
_COMMON_WORDS = 6000  # by which screening guesses how words go on
_LIBRARIES = ("torch", "transformers", "tokenizers")


class NetworkModel(LanguageModel):
    def __init__(
        self, readout: Readout, revision: str, word_end: bool = False, cache_bytes: int = 0
    ) -> None:
        self._readout = readout
        self._speller = readout.speller
        self._layers = _find_layers(readout)
        self._trie = lru_cache(maxsize=8)(self._build_trie)
        self._screen = lru_cache(maxsize=8)(self._build_screen)
        self._completer = Completer(readout)
        self._room = Room()  # for hidden states
        self._judge: Judge | None = None
        self._dreamer: NetworkDreamer | None = None
        info = ModelInfo(
            name=readout.name,
            revision=revision,
            family=readout.family,
            tail=None if readout.tail is None else self._speller.names(readout.tail),
            dtype=str(readout.network.dtype).removeprefix("torch."),
            device=str(readout.network.device),
            method="tree" if readout.uses_tree else "plain",
            word_end=word_end,
            layers=len(self._layers) or None,
            start=readout.start_name,
            libraries=tuple(f"{name} {version(name)}" for name in _LIBRARIES),
        )
        super().__init__(info, cache_bytes)
        if isinstance(readout, MaskedReadout):
            self._proposer = Proposer(readout)

    def check(self, sentences: Sentences, vocabulary: Vocabulary | None) -> list[list[str]]:
        depth = 0 if vocabulary is None else self._trie(vocabulary, False).depth
        return list(map(self._warnings, sentences, self._spell(sentences, depth)))

    def cheap_words(self, words: Sequence[str]) -> list[str]:
        spelled = zip(words, self._speller.words(words), strict=True)
        return [word for word, p in spelled if len(p) == 1 and self._speller.spells(p)]

    def variant(self, tail: str | None = None) -> LanguageModel:
        readout = self._readout
        with self.turns.take():
            if isinstance(readout, MaskedReadout):
                readout = readout.with_tail(tail)
            other = NetworkModel(readout, self._info.revision)
        other.turns = self.turns
        return other

    def judge(self) -> Judge:
        if not isinstance(self._readout, CausalReadout):
            return super().judge()
        with self.turns.take():
            self._judge = self._judge or Judge(self._readout, self.cache)
        return self._judge

    def dreamer(self) -> NetworkDreamer:
        if self._dreamer is None:
            with self.turns.take():
                self._dreamer = self._dreamer or NetworkDreamer(self._readout, self.turns)
        return self._dreamer

    def _read(self, prefixes: Sequence[str], vocabulary: Vocabulary, tolerance: float) -> NextWords:
        contexts = dict(zip(prefixes, self._speller.starts(prefixes), strict=True))
        for prefix, context in contexts.items():
            depth = self._trie(vocabulary, not prefix).depth
            self._readout.require_room(prefix, len(context) + depth)
        # In order, prefixes that begin alike fall in one group. The empty one has its own trie.
        for first, alike in groupby(sorted(prefixes), key=lambda prefix: not prefix):
            trie, texts = self._trie(vocabulary, first), list(alike)
            edges = _SCREENED_EDGES_PER_GROUP if tolerance == 1 else _EDGES_PER_GROUP
            size = max(1, edges // len(trie.edge_pieces))
            for start in range(0, len(texts), size):
                group = [contexts[text] for text in texts[start : start + size]]
                found = self._read_group(group, vocabulary, first, tolerance)
                yield from zip(texts[start : start + size], found, strict=True)

    def _read_group(
        self, contexts: list[Pieces], vocabulary: Vocabulary, first: bool, tolerance: float
    ) -> Iterable[LogProbs]:
        if not tolerance:
            return self._readout.read([Query(c, self._trie(vocabulary, first)) for c in contexts])
        screen = self._screen(vocabulary, first)
        if tolerance == 1:
            found = screen.read(self._rough, contexts, tolerance, self._drafts)
            if np.isfinite(found).all():  # unless float16 has overflowed
                return found
        return screen.read(self._readout, contexts, tolerance)

    @cached_property
    def _rough(self) -> Readout:
        return rough_readout(self._readout) or self._readout

    @cached_property
    def _drafts(self) -> DraftReader | None:
        if not isinstance(self._rough, CausalReadout):
            return None
        reader = DraftReader(self._rough, _KEPT_BYTES)
        return reader if reader.keeps else None

    def _complete(self, blanks: Blanks, temperatures: Sequence[float]) -> Completed:
        return self._completer.complete(blanks, temperatures)

    def _word_log_probs(self, sentences: Sentences, readout: WordReadout) -> list[list[float]]:
        spelled = self._spell(sentences)
        if readout.looks_ahead:
            assert isinstance(self._readout, MaskedReadout)
            return self._readout.both_ways(spelled, readout)
        if isinstance(self._readout, CausalReadout) and readout.name != "uncorrected":
            return self._readout.word_log_probs(spelled)
        return self._piece_sums(
            [[(u, sum(units[:i], ())) for i, u in enumerate(units)] for units in spelled]
        )

    def _read_on(self, texts: Started, readout: WordReadout) -> list[Stretch]:
        own = self._readout
        room = windows.room_in(own.positions, own.overhead)
        spelled = self._speller.sentences([text for text, _ in texts])
        keys, framed, skipped = [], [], []
        for (text, start), units in zip(texts, spelled, strict=True):
            lengths = list(map(len, units))
            if isinstance(own, CausalReadout):
                window = windows.window(lengths, start, room)
                spans = [slice(window.start, place) for place in range(start, window.stop)]
                # A word's end is read as within a text only if another word follows.
                framed.append(units[window] + [(), ()] * (window.stop < len(units)))
                skipped.append(start - window.start)
            else:
                spans = list(windows.contexts(lengths, start, room))
            keys.append([(units[span.stop], tuple(chain(*units[span]))) for span in spans])
            longest = max(len(unit) + len(context) for unit, context in keys[-1])
            own.require_room(" ".join(text.words[start : start + 9]), longest)
        if isinstance(own, CausalReadout) and readout.name != "uncorrected":
            whole = zip(own.word_log_probs(framed), skipped, keys, strict=True)
            found = [values[skip : skip + len(asked)] for values, skip, asked in whole]
        else:
            found = self._piece_sums(keys)
        warnings = map(self._warnings, (text for text, _ in texts), spelled)
        return list(map(Stretch, found, warnings))

    def _warnings(self, sentence: Sentence, units: Units) -> list[str]:
        (*words, closing), spells = units, self._speller.spells
        return self._unspellable(sentence, [*map(spells, words), not closing or spells(closing)])

    def _piece_sums(self, keys: Sequence[list[tuple[Pieces, Pieces]]]) -> list[list[float]]:
        """For each text's words and closing: the sum over its own pieces, after its context.

        A search asks about the same beginnings again and again, and each takes a masked model a
        row. So words that follow one prefix share its read, and are kept in the cache.
        """
        known = {key: self.cache.get(*key) for own in keys for key in own if key[0]}
        missing: dict[Pieces, list[Pieces]] = defaultdict(list)
        for (unit, context), value in known.items():
            if value is None:
                missing[context].append(unit)
        queries = [Query(context, WordTrie(units)) for context, units in missing.items()]
        for (context, trie), values in zip(queries, self._readout.read(queries), strict=True):
            for unit, value in zip(trie.spellings, values[:, None], strict=True):
                known[unit, context] = value
                self.cache.add(unit, context, value)
        return [[known[key].item() if key in known else 0.0 for key in own] for own in keys]

    def _states(self, sentences: Sentences, layers: Sequence[int], pooling: Pooling) -> States:
        """Over the sentence's own pieces, closing punctuation included."""
        readout = self._readout
        rows = [readout.framed(sum(units, ())) for units in self._spell(sentences)]

        def pool(batch: Sequence[int]) -> States:
            outputs = _all_states(readout, [rows[number] for number in batch])
            states = torch.stack([outputs[self._layers[layer - 1]] for layer in layers], 1)
            own = readout.unframed(states).float()  # (rows, layers, pieces, units)
            return (own[:, :, -1] if pooling == "last" else own.mean(2)).cpu().numpy()

        found = by_item(
            pool, equal_batches(rows, readout.batch_pieces), self._room, lambda n: len(rows[n])
        )
        return np.array([found[number] for number in range(len(rows))], np.float32)

    def _spell(self, sentences: Sentences, further: int = 0) -> list[Units]:
        """Each must leave room for so many `further` pieces."""
        spelled = self._speller.sentences(sentences)
        for sentence, units in zip(sentences, spelled, strict=True):
            self._readout.require_room(sentence.text, sum(map(len, units)) + further)
        return spelled

    def _build_trie(self, vocabulary: Vocabulary, first: bool) -> WordTrie:
        spellings = self._speller.words(vocabulary.words)
        self._require_spelled(vocabulary, list(map(self._speller.spells, spellings)))
        return WordTrie(self._paths(vocabulary.words, spellings, first))

    def _build_screen(self, vocabulary: Vocabulary, first: bool) -> Screen:
        words = list(dict.fromkeys((*vocabulary.words, *words_by_frequency()[:_COMMON_WORDS])))
        paths = self._paths(words, self._speller.words(words), first)
        shares = (in_general(word.casefold()) for word in words)
        return Screen(self._trie(vocabulary, first), zip(paths, shares, strict=True))

    def _paths(self, words: Sequence[str], spellings: list[Pieces], first: bool) -> list[Pieces]:
        """In a trie, from their `spellings` in mid-sentence. `first` is for a sentence's start."""
        speller = self._speller
        if first:
            pairs = zip(speller.words(words, first), spellings, strict=True)
            spellings = [start if speller.spells(start) else later for start, later in pairs]
        end = (WORD_END,) if self._info.word_end else ()
        return [pieces + end for pieces in spellings]


@torch.inference_mode()
def _all_states(readout: Readout, rows: Sequence[Pieces]) -> Any:
    """As the network lists them. Each is (rows, pieces, units)."""
    return readout.encoder(**readout.inputs(rows), output_hidden_states=True).hidden_states


def _find_layers(readout: Readout) -> list[int]:
    """Where each block's output is among the network's states, if it gives any.

    Most networks list their embeddings first. Mamba and RWKV begin with block 1, and end with
    the last block twice. Embeddings are told apart by not heeding the piece before.
    Only states of one shape are offered: OPT-350m narrows its last, and Funnel pools pieces.
    """
    with probing("give hidden states"):
        a, b, c = (pieces[-1] for pieces in readout.speller.words(["it", "we", "go"]))
        outputs = _all_states(readout, [readout.framed((a, c)), readout.framed((b, c))])
        after_a, after_b = readout.unframed(outputs[0])[:, 1]
        first = int(torch.allclose(after_a, after_b, atol=1e-6))
        places = range(first, first + len(outputs) - 1)
        return list(takewhile(lambda n: outputs[n].shape == outputs[first].shape, places))
    return []
