"""A loaded model, as a scorer of words: all that does not depend on how it is built."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from contrasent.core.errors import InputError, ModelError
from contrasent.core.protocols import (
    LEFT_TO_RIGHT,
    Continuation,
    Cue,
    LogProbs,
    ModelInfo,
    Pooling,
    States,
    WordReadout,
    normalized,
    require_readout,
)
from contrasent.core.sentence import Gap, Sentence
from contrasent.core.vocabulary import Vocabulary
from contrasent.models.cache import PrefixCache
from contrasent.models.dreaming.dreamer import NetworkDreamer
from contrasent.models.turns import Turns


class LanguageModel(ABC):
    """Implements `Scorer`. Threads may share it; they take turns on the device."""

    def __init__(self, info: ModelInfo, cache_bytes: int) -> None:
        self._info = info
        self.cache: PrefixCache[LogProbs] = PrefixCache(cache_bytes)
        self.turns = Turns(info.name)

    def info(self) -> ModelInfo:
        return self._info

    def warn(self, warning: str, misread: bool = False) -> None:
        """Every result that the model has a part in will carry this."""
        warnings = (*self._info.warnings, warning)
        self._info = replace(self._info, warnings=warnings, misread=misread or self._info.misread)

    @abstractmethod
    def check(
        self, sentences: Sequence[Sentence], vocabulary: Vocabulary | None
    ) -> list[list[str]]: ...

    def word_log_probs(
        self, sentences: Sequence[Sentence], readout: WordReadout = LEFT_TO_RIGHT
    ) -> list[list[float]]:
        require_readout(readout, [self._info])
        with self.turns.take():
            found = self._word_log_probs(sentences, readout)
        if not all(math.isfinite(sum(values)) for values in found):
            raise ModelError(
                f"{self._info.name} gives probabilities that are zero or not numbers; "
                "check its weights and its precision"
            )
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
        found: dict[str, LogProbs] = {}
        # An exact entry never stands in for a screened one, or a run would depend on the cache.
        kind = f"{vocabulary.hash} {float(tolerance)}"
        with self.turns.take():
            for text in dict.fromkeys(texts):
                if (cached := self.cache.get((kind, text))) is not None:
                    found[text] = cached
            missing = [text for text in dict.fromkeys(texts) if text not in found]
            for text, log_probs in self._read(missing, vocabulary, tolerance):
                found[text] = self._checked(text, log_probs)
                self.cache.add((kind, text), found[text])
        rows = [found[text] for text in texts]
        matrix = np.array(rows, dtype=np.float32).reshape(len(texts), len(vocabulary))
        return normalized(matrix) if normalize else matrix

    def propose(self, gaps: Sequence[Gap], count: int, masks: int = 1) -> list[list[str]]:
        raise InputError(
            f"{self._info.name} is a {self._info.family} model and cannot propose words; "
            "choose a masked model as the proposer, or the random sampler"
        )

    def continuations(self, cues: Sequence[Cue], count: int) -> list[Continuation]:
        raise self._no_judge()

    def fitness(self, sentences: Sequence[Sentence]) -> list[float]:
        raise self._no_judge()

    def dreamer(self) -> NetworkDreamer:
        raise InputError(
            f"{self._info.name} is a plug-in, whose blocks and gradients cannot be read; "
            "choose a model that transformers loads"
        )

    def hidden_states(
        self, sentences: Sequence[Sentence], layers: Sequence[int], pooling: Pooling
    ) -> States:
        name, count = self._info.name, self._info.layers
        if not count:
            raise InputError(f"{name} gives no hidden states; choose another model")
        for layer in layers:
            if not 1 <= layer <= count:
                raise InputError(f"{name} has no layer {layer}; choose from 1 to {count}")
        with self.turns.take():
            states = self._states(sentences, layers, pooling)
        if not np.isfinite(states).all():
            raise ModelError(f"{name} gives hidden states that are not numbers; check its weights")
        return states

    @abstractmethod
    def _read(
        self, prefixes: Sequence[str], vocabulary: Vocabulary, tolerance: float
    ) -> Iterator[tuple[str, LogProbs]]:
        """Each prefix with its words' log-probabilities, among all that the model can write."""

    @abstractmethod
    def _word_log_probs(
        self, sentences: Sequence[Sentence], readout: WordReadout
    ) -> list[list[float]]:
        """Refuses a sentence that is too long."""

    @abstractmethod
    def _states(
        self, sentences: Sequence[Sentence], layers: Sequence[int], pooling: Pooling
    ) -> States:
        """Refuses a sentence that is too long."""

    def _no_judge(self) -> InputError:
        return InputError(
            f"{self._info.name} cannot judge fluency, which takes a causal model that transformers "
            "loads; choose another judge, or do without by --no-fluency"
        )

    def _checked(self, prefix: str, log_probs: LogProbs) -> LogProbs:
        if not np.isfinite(log_probs).all():
            raise ModelError(
                f"{self._info.name} gives probabilities that are zero or not numbers after "
                f"{prefix!r}; check its weights"
            )
        return log_probs.copy()  # a view would keep its whole batch in the cache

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
