"""A loaded model, as a scorer of words: what all share, and a lab's own plugged-in one."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import log_softmax, logsumexp

from contrasent.core import protocols
from contrasent.core.dreaming import Dreamer
from contrasent.core.errors import InputError, ModelError
from contrasent.core.protocols import (
    Cue,
    Excerpt,
    Layers,
    LogProbs,
    ModelInfo,
    Pooling,
    States,
    Stretch,
    WordReadout,
)
from contrasent.core.sentence import Gap, Sentence, Sentences
from contrasent.core.vocabulary import Vocabulary
from contrasent.core.wordlist import words_by_frequency
from contrasent.models.cache import PrefixCache
from contrasent.models.devices import Turns, require_finite

if TYPE_CHECKING:
    from contrasent.models.judge import Judge
    from contrasent.models.masked import Proposer

# Each prefix with its words' log-probabilities, among all that the model can write.
NextWords = Iterator[tuple[str, LogProbs]]

Started = Sequence[tuple[Sentence, int]]  # each with the place of its first word to read
Blanks = Sequence[protocols.Blank]
Completed = list[protocols.Completions]

_PREFIXES_PER_CALL = 64  # to a plug-in


class LanguageModel(ABC):
    """Implements `Scorer`. Threads may share it; they take turns on the device."""

    def __init__(self, info: ModelInfo, cache_bytes: int) -> None:
        self._info = info
        self.cache = PrefixCache(cache_bytes)
        self.turns = Turns(info.name)
        self._proposer: Proposer | None = None

    def info(self) -> ModelInfo:
        return self._info

    def warn(self, warning: str, misread: bool = False) -> None:
        """Every result that the model has a part in will carry this."""
        warnings = (*self._info.warnings, warning)
        self._info = replace(self._info, warnings=warnings, misread=misread or self._info.misread)

    @abstractmethod
    def check(self, sentences: Sentences, vocabulary: Vocabulary | None) -> list[list[str]]: ...

    def word_log_probs(
        self, sentences: Sentences, readout: WordReadout = protocols.LEFT_TO_RIGHT
    ) -> list[list[float]]:
        protocols.require_readout(readout, [self._info])
        with self.turns.take():
            found = self._word_log_probs(sentences, readout)
        require_finite(self._info.name, "log-probabilities", list(map(sum, found)))
        return found

    def read_on(self, excerpts: Sequence[Excerpt], readout: WordReadout) -> list[Stretch]:
        protocols.require_readout(readout, [self._info])
        with self.turns.take():
            found = self._read_on([(one.parsed(), one.start) for one in excerpts], readout)
        require_finite(self._info.name, "log-probabilities", [sum(s.log_probs) for s in found])
        return found

    def complete(self, blanks: Blanks, temperatures: Sequence[float]) -> Completed:
        with self.turns.take():
            found = self._complete(blanks, temperatures)
        sums = [sum(values) for one in found for values in one.log_probs.values()]
        require_finite(self._info.name, "log-probabilities", sums)
        return found

    @abstractmethod
    def cheap_words(self, words: Sequence[str]) -> list[str]:
        """Those of these words that one pass a prefix gives."""

    def variant(self, tail: str | None = None) -> "LanguageModel":
        """The same weights without word ends and, if one is given, with another tail."""
        return self

    def next_word(
        self,
        prefixes: Sequence[str],
        vocabulary: Vocabulary,
        tolerance: float = 0,
        normalize: bool = True,
    ) -> LogProbs:
        texts = [prefix.strip() for prefix in prefixes]
        # An exact entry never stands in for a screened one, or a run would depend on the cache.
        asked = f"{vocabulary.hash} {float(tolerance)}"
        with self.turns.take():
            found = {text: self.cache.get(asked, text) for text in dict.fromkeys(texts)}
            missing = [text for text, row in found.items() if row is None]
            for text, row in self._read(missing, vocabulary, tolerance):
                require_finite(self._info.name, f"log-probabilities after {text!r}", row)
                found[text] = row.copy()  # a view would keep its whole batch in the cache
                self.cache.add(asked, text, found[text])
        rows = [found[text] for text in texts]
        matrix = np.array(rows, dtype=np.float32).reshape(len(texts), len(vocabulary))
        return protocols.normalized(matrix) if normalize else matrix

    def propose(self, gaps: Sequence[Gap], count: int, masks: int = 1) -> list[list[str]]:
        if self._proposer is None:
            raise InputError(
                f"{self._info.name} is a {self._info.family} model and cannot propose words; "
                "choose a masked model as the proposer, or the random sampler"
            )
        if not gaps:
            return []
        with self.turns.take():
            return self._proposer.propose(gaps, count, masks)

    def continuations(self, cues: Sequence[Cue], count: int) -> list[protocols.Continuation]:
        with self.turns.take():
            return self.judge().continuations(cues, count)

    def fitness(self, sentences: Sentences) -> list[float]:
        with self.turns.take():
            return self.judge().fitness(sentences)

    def judge(self) -> "Judge":
        raise InputError(
            f"{self._info.name} cannot judge fluency, which takes a causal model that transformers "
            "loads; choose another judge, or do without by `fluency=False`"
        )

    def dreamer(self) -> Dreamer:
        raise InputError(
            f"{self._info.name} is a plug-in, whose blocks and gradients cannot be read; "
            "choose a model that transformers loads"
        )

    def hidden_states(self, sentences: Sentences, layers: Layers, pooling: Pooling) -> States:
        name, count = self._info.name, self._info.layers
        if not count:
            raise InputError(f"{name} gives no hidden states; choose another model")
        for layer in layers:
            if not 1 <= layer <= count:
                raise InputError(f"{name} has no layer {layer}; choose from 1 to {count}")
        with self.turns.take():
            states = self._states(sentences, layers, pooling)
        require_finite(name, "hidden states", states)
        return states

    @abstractmethod
    def _read(self, prefixes: Sequence[str], vocabulary: Vocabulary, tolerance: float) -> NextWords:
        """In any order."""

    @abstractmethod
    def _complete(self, blanks: Blanks, temperatures: Sequence[float]) -> Completed:
        """Refuses a prefix that is too long."""

    @abstractmethod
    def _word_log_probs(self, sentences: Sentences, readout: WordReadout) -> list[list[float]]:
        """Refuses a sentence that is too long."""

    @abstractmethod
    def _read_on(self, texts: Started, readout: WordReadout) -> list[Stretch]: ...

    @abstractmethod
    def _states(self, sentences: Sentences, layers: Layers, pooling: Pooling) -> States:
        """Refuses a sentence that is too long."""

    def _unspellable(self, sentence: Sentence, known: Sequence[bool]) -> list[str]:
        """`known` is for each word, and then for the closing punctuation."""
        parts = (*sentence.words, sentence.closing.strip())
        words = (word for word, ok in zip(parts, known, strict=True) if not ok)
        return [
            f"{self._info.name} cannot spell {word!r}, and reads it wholly or partly as unknown"
            for word in dict.fromkeys(words)
        ]

    def _require_spelled(self, vocabulary: Vocabulary, known: Sequence[bool]) -> None:
        if unknown := [word for word, ok in zip(vocabulary.words, known, strict=True) if not ok]:
            more = f" and {len(unknown) - 10} more" if len(unknown) > 10 else ""
            raise InputError(
                f"{self._info.name} cannot spell {', '.join(map(repr, unknown[:10]))}{more} "
                "without its unknown token; remove or respell such words in the vocabulary"
            )


class PluggedModel(LanguageModel):
    """A lab's own model, which deals in whole words."""

    def __init__(self, name: str, device: str, model: protocols.WordModel, cache: int) -> None:
        info = ModelInfo(name, model.revision, "causal", None, "float32", device, "plain")
        super().__init__(replace(info, layers=model.layers), cache)
        self._model = model

    def check(self, sentences: Sentences, vocabulary: Vocabulary | None) -> list[list[str]]:
        knows = self._model.knows
        if vocabulary is not None:
            self._require_spelled(vocabulary, list(map(knows, vocabulary.words)))
        return [self._unspellable(s, [*map(knows, s.words), True]) for s in sentences]

    def cheap_words(self, words: Sequence[str]) -> list[str]:
        return list(filter(self._model.knows, words))

    def _read(self, prefixes: Sequence[str], vocabulary: Vocabulary, tolerance: float) -> NextWords:
        self.check([], vocabulary)
        for start in range(0, len(prefixes), _PREFIXES_PER_CALL):
            group = prefixes[start : start + _PREFIXES_PER_CALL]
            yield from zip(group, self._log_probs(group, vocabulary.words), strict=True)

    def _complete(self, blanks: Blanks, temperatures: Sequence[float]) -> Completed:
        """A temperature acts on the shipped words and those asked. All others keep their share."""
        if not any(blank.words for blank in blanks):
            return [protocols.Completions(1, {}) for _ in blanks]
        shipped, found = self.cheap_words(words_by_frequency()), []
        for blank in blanks:
            forms = {word: self.cheap_words([*{word, word.lower()}]) for word in blank.words}
            places = {w: n for n, w in enumerate(dict.fromkeys(chain(*forms.values(), shipped)))}
            (row,) = self._log_probs([blank.prefix], list(places)).astype(np.float64)
            tempered = log_softmax(row[:, None] / temperatures, 0) + min(0, logsumexp(row))
            rows = {
                word: tempered[[places[one] for one in own]] for word, own in forms.items() if own
            }
            sums = {word: np.logaddexp.reduce(own).tolist() for word, own in rows.items()}
            found.append(protocols.Completions(1, sums))
        return found

    def _word_log_probs(self, sentences: Sentences, readout: WordReadout) -> list[list[float]]:
        """Closing punctuation is no word, and counts for nothing."""
        found = (self._log_probs(["", *s.prefixes()[:-1]], s.words) for s in sentences)
        return [[*np.diagonal(values).tolist(), 0.0] for values in found]

    def _read_on(self, texts: Started, readout: WordReadout) -> list[Stretch]:
        found = []
        for text, start in texts:
            stop = start + _PREFIXES_PER_CALL
            prefixes, part = ["", *text.prefixes()[:-1]][start:stop], text.part(start, stop)
            values = np.diagonal(self._log_probs(prefixes, part.words)).tolist()
            found.append(Stretch(values + [0.0] * (stop >= len(text)), *self.check([part], None)))
        return found

    def _states(self, sentences: Sentences, layers: Layers, pooling: Pooling) -> States:
        found = []
        for sentence in sentences:
            states = np.asarray(self._model.hidden_states(sentence.text), dtype=np.float32)
            if states.ndim != 3 or len(states) != self._info.layers:
                raise self._misshapen("hidden_states", states.shape, "(layers, words, units)")
            chosen = states[[layer - 1 for layer in layers]]
            found.append(chosen[:, -1] if pooling == "last" else chosen.mean(1))
        return np.array(found, dtype=np.float32)

    def _log_probs(self, prefixes: Sequence[str], words: Sequence[str]) -> LogProbs:
        values = np.asarray(self._model.log_probs(prefixes, words), dtype=np.float32)
        if values.shape != (len(prefixes), len(words)):
            raise self._misshapen("log_probs", values.shape, str((len(prefixes), len(words))))
        if not np.isfinite(values).all():
            raise ModelError(
                f"log_probs of {self._info.name} gave values that are not finite; mend the plug-in"
            )
        return values

    def _misshapen(self, method: str, shape: tuple[int, ...], wanted: str) -> ModelError:
        return ModelError(
            f"{method} of {self._info.name} gave the shape {shape}, not {wanted}; mend the plug-in"
        )
