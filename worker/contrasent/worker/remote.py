"""A scoring service, as a scorer of words."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from functools import cached_property
from typing import Any

import httpx
import numpy as np

from contrasent.core.errors import ModelError, UnavailableError, UnknownVocabularyError
from contrasent.core.protocols import LogProbs, ModelInfo, Pooling, States
from contrasent.core.sentence import Gap, Sentence
from contrasent.core.vocabulary import Vocabulary
from contrasent.schemas.scoring import (
    FLOAT32,
    MODEL_HEADER,
    QUEUED_HEADER,
    VOCABULARY_HEADER,
    Checked,
    Proposed,
    WordLogProbs,
)
from contrasent.web.peer import Peer

# Prefixes times words: a good batch for a GPU, and well within the timeout on a CPU.
_VALUES_PER_REQUEST = 100_000
_SCREENED_VALUES_PER_REQUEST = 1_000_000


class RemoteScorer:
    """Implements `Scorer`. It holds the service to the model that it first found there."""

    def __init__(self, name: str, service: Peer) -> None:
        self._name = name
        self._service = service
        self.seconds_served = 0.0  # without the time spent queueing behind other callers

    def info(self) -> ModelInfo:
        return self._info

    def check(
        self, sentences: Sequence[Sentence], vocabulary: Vocabulary | None
    ) -> list[list[str]]:
        body = {"sentences": [s.text for s in sentences], "sentences_only": vocabulary is None}
        response = self._post("/v1/check", body, vocabulary)
        return self._service.parse(response, Checked).warnings

    def next_word(
        self, prefixes: Sequence[str], vocabulary: Vocabulary, tolerance: float = 0
    ) -> LogProbs:
        log_probs = np.empty((len(prefixes), len(vocabulary)), dtype=np.float32)
        values = _SCREENED_VALUES_PER_REQUEST if tolerance else _VALUES_PER_REQUEST
        size = min(1000, values // len(vocabulary))
        screening = {"tolerance": tolerance} if tolerance else {}
        for start in range(0, len(prefixes), size):
            part = slice(start, start + size)
            body = {"prefixes": prefixes[part], "allow_empty": True, **screening}
            response = self._post("/v1/next-word", body, vocabulary)
            if (used := response.headers.get(VOCABULARY_HEADER)) != vocabulary.hash:
                raise ModelError(
                    f"the service for {self._name} used the vocabulary {used}, not "
                    f"{vocabulary.hash}; run one version of contrasent everywhere"
                )
            log_probs[part] = np.frombuffer(response.content, FLOAT32).reshape(-1, len(vocabulary))
        return log_probs

    def propose(self, gaps: Sequence[Gap], count: int, masks: int = 1) -> list[list[str]]:
        body = {"gaps": [asdict(gap) for gap in gaps], "count": count, "masks": masks}
        return self._service.parse(self._post("/v1/propose", body, None), Proposed).words

    def word_log_probs(self, sentences: Sequence[Sentence]) -> list[list[float]]:
        body = {"sentences": [sentence.text for sentence in sentences]}
        response = self._post("/v1/word-log-probs?warn=false", body, None)
        found = self._service.parse(response, WordLogProbs)
        return [[*result.log_probs, result.closing_log_prob] for result in found.results]

    def hidden_states(
        self, sentences: Sequence[Sentence], layers: Sequence[int], pooling: Pooling
    ) -> States:
        body = {"sentences": [s.text for s in sentences], "layers": layers, "pooling": pooling}
        content = self._post("/v1/hidden-states", body, None).content
        return np.frombuffer(content, FLOAT32).reshape(len(sentences), len(layers), -1)

    @cached_property
    def _info(self) -> ModelInfo:
        info = self._service.get("/v1/info", ModelInfo, timeout=10)
        if info.name != self._name:
            raise UnavailableError(
                f"the service given for {self._name} serves {info.name}; correct --service"
            )
        return info

    def _post(
        self, path: str, body: dict[str, Any], vocabulary: Vocabulary | None
    ) -> httpx.Response:
        identity = self._info.identity()
        if vocabulary is not None:
            body = {**body, "vocabulary_hash": vocabulary.hash}
        try:
            response = self._service.send("POST", path, json=body)
        except UnknownVocabularyError:
            body = {**body, "vocabulary": vocabulary and vocabulary.words}
            response = self._service.send("POST", path, json=body)
        if response.headers.get(MODEL_HEADER) != identity:
            raise UnavailableError(f"the service for {self._name} restarted with another model")
        queued = float(response.headers.get(QUEUED_HEADER, 0))
        self.seconds_served += response.elapsed.total_seconds() - queued
        return response


class ServiceClock:
    """Runs only while services work for these scorers. Those asked at once count once."""

    def __init__(self, scorers: Iterable[RemoteScorer]) -> None:
        self._last = {scorer: scorer.seconds_served for scorer in scorers}
        self._now = 0.0

    def __call__(self) -> float:
        self._now += max(scorer.seconds_served - last for scorer, last in self._last.items())
        self._last = {scorer: scorer.seconds_served for scorer in self._last}
        return self._now
