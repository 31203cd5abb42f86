"""A lab's own model, which deals in whole words."""

from collections.abc import Iterator, Sequence

import numpy as np

from contrasent.core.errors import ModelError
from contrasent.core.protocols import LogProbs, ModelInfo, Pooling, States, WordModel, WordReadout
from contrasent.core.sentence import Sentence
from contrasent.core.vocabulary import Vocabulary
from contrasent.models.model import LanguageModel

_PREFIXES_PER_CALL = 64


class PluggedModel(LanguageModel):
    def __init__(self, name: str, device: str, model: WordModel, cache_bytes: int) -> None:
        info = ModelInfo(
            name, model.revision, "causal", None, "float32", device, "plain", layers=model.layers
        )
        super().__init__(info, cache_bytes)
        self._model = model

    def check(
        self, sentences: Sequence[Sentence], vocabulary: Vocabulary | None
    ) -> list[list[str]]:
        knows = self._model.knows
        if vocabulary is not None:
            self._require_spelled(vocabulary, list(map(knows, vocabulary.words)))
        return [self._unspellable(s, [*map(knows, s.words), True]) for s in sentences]

    def cheap_words(self, words: Sequence[str]) -> list[str]:
        return list(filter(self._model.knows, words))

    def _read(
        self, prefixes: Sequence[str], vocabulary: Vocabulary, tolerance: float
    ) -> Iterator[tuple[str, LogProbs]]:
        self.check([], vocabulary)
        for start in range(0, len(prefixes), _PREFIXES_PER_CALL):
            group = prefixes[start : start + _PREFIXES_PER_CALL]
            yield from zip(group, self._log_probs(group, vocabulary.words), strict=True)

    def _word_log_probs(
        self, sentences: Sequence[Sentence], readout: WordReadout
    ) -> list[list[float]]:
        """Closing punctuation is no word, and counts for nothing."""
        found = (self._log_probs(["", *s.prefixes()[:-1]], s.words) for s in sentences)
        return [[*np.diagonal(values).tolist(), 0.0] for values in found]

    def _states(
        self, sentences: Sequence[Sentence], layers: Sequence[int], pooling: Pooling
    ) -> States:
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
