"""A model's scoring services, as one scorer of words."""

from collections.abc import Callable, Sequence
from dataclasses import asdict

import numpy as np

from contrasent.core.errors import ModelError
from contrasent.core.protocols import (
    LEFT_TO_RIGHT,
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
from contrasent.http.remote_dreamer import RemoteDreamer
from contrasent.http.replicas import Replicas
from contrasent.http.scoring import (
    FLOAT32,
    VOCABULARY_HEADER,
    Checked,
    Continuations,
    Proposed,
    Verdicts,
    WordLogProbs,
)
from contrasent.http.service_calls import Fields, Post, ServiceCalls
from contrasent.schemas.readouts import ReadoutChoice

# Prefixes times words: a good batch for a GPU, and well within the timeout on a CPU.
_VALUES_PER_REQUEST = 100_000
_SCREENED_VALUES_PER_REQUEST = 1_000_000
_PREFIXES_PER_REQUEST = 1000
_CUES_PER_REQUEST = 512  # with all the words that they can ask, within a body's bound on values


class RemoteScorer:
    """Implements `Scorer`, by replicas of this identity or else of the one that it first finds."""

    def __init__(
        self,
        replicas: Replicas,
        identity: str | None = None,
        give_up: Callable[[], bool] = lambda: False,
    ) -> None:
        self._calls = ServiceCalls(replicas, identity, give_up)

    @property
    def seconds_served(self) -> float:
        return self._calls.seconds_served

    def info(self) -> ModelInfo:
        return self._calls.info

    def check(
        self, sentences: Sequence[Sentence], vocabulary: Vocabulary | None
    ) -> list[list[str]]:
        def ask(post: Post, texts: list[str]) -> list[list[str]]:
            body = {"sentences": texts, "sentences_only": vocabulary is None}
            response = post("/v1/check", *_naming(vocabulary, body))
            return Checked.model_validate_json(response.content).warnings

        if vocabulary is not None and not sentences:  # no text would take it to a replica
            self._calls.send("/v1/check", *_naming(vocabulary, {"sentences": []}))
        return self._calls.scatter([sentence.text for sentence in sentences], ask)

    def next_word(
        self,
        prefixes: Sequence[str],
        vocabulary: Vocabulary,
        tolerance: float = 0,
        normalize: bool = True,
    ) -> LogProbs:
        values = _SCREENED_VALUES_PER_REQUEST if tolerance else _VALUES_PER_REQUEST
        size = min(_PREFIXES_PER_REQUEST, values // len(vocabulary))
        options = {"allow_empty": True, "tolerance": tolerance, "normalize": normalize}

        def ask(post: Post, texts: list[str]) -> list[LogProbs]:
            rows: list[LogProbs] = []
            for start in range(0, len(texts), size):
                body = {"prefixes": texts[start : start + size], **options}
                response = post("/v1/next-word", *_naming(vocabulary, body))
                if (used := response.headers.get(VOCABULARY_HEADER)) != vocabulary.hash:
                    raise ModelError(
                        f"the service for {self._calls.info.name} used the vocabulary {used}, not "
                        f"{vocabulary.hash}; run one version of contrasent everywhere"
                    )
                rows.extend(np.frombuffer(response.content, FLOAT32).reshape(-1, len(vocabulary)))
            return rows

        return np.array(self._calls.scatter(prefixes, ask), np.float32).reshape(-1, len(vocabulary))

    def propose(self, gaps: Sequence[Gap], count: int, masks: int = 1) -> list[list[str]]:
        body = {"gaps": [asdict(gap) for gap in gaps], "count": count, "masks": masks}
        return Proposed.model_validate_json(self._calls.send("/v1/propose", body)).words

    def continuations(self, cues: Sequence[Cue], count: int) -> list[Continuation]:
        def ask(post: Post, share: list[Cue]) -> list[Continuation]:
            found = []
            for start in range(0, len(share), _CUES_PER_REQUEST):
                some = list(map(asdict, share[start : start + _CUES_PER_REQUEST]))
                answer = post("/v1/continue", {"cues": some, "count": count}, None).content
                found += Continuations.model_validate_json(answer).results
            return found

        # A run's drafts go to one replica, which has kept what it read of them.
        return self._calls.scatter(cues, ask, lambda cue: cue.passage)

    def fitness(self, sentences: Sequence[Sentence]) -> list[float]:
        def ask(post: Post, texts: list[str]) -> list[float]:
            answer = post("/v1/fitness", {"sentences": texts}, None).content
            return Verdicts.model_validate_json(answer).fitness

        return self._calls.scatter([sentence.text for sentence in sentences], ask)

    def word_log_probs(
        self, sentences: Sequence[Sentence], readout: WordReadout = LEFT_TO_RIGHT
    ) -> list[list[float]]:
        options = ReadoutChoice.of(readout).model_dump(exclude_defaults=True)

        def ask(post: Post, texts: list[str]) -> list[list[float]]:
            response = post("/v1/word-log-probs?warn=false", {"sentences": texts, **options}, None)
            found = WordLogProbs.model_validate_json(response.content)
            return [[*result.log_probs, result.closing_log_prob] for result in found.results]

        return self._calls.scatter([sentence.text for sentence in sentences], ask)

    def hidden_states(
        self, sentences: Sequence[Sentence], layers: Sequence[int], pooling: Pooling
    ) -> States:
        body = {"sentences": [s.text for s in sentences], "layers": layers, "pooling": pooling}
        content = self._calls.send("/v1/hidden-states", body)
        return np.frombuffer(content, FLOAT32).reshape(len(sentences), len(layers), -1)

    def dreamer(self) -> RemoteDreamer:
        return RemoteDreamer(self._calls)


def _naming(vocabulary: Vocabulary | None, body: Fields) -> tuple[Fields, Fields | None]:
    """The body with the vocabulary's hash, and the words for a service that lacks them."""
    if vocabulary is None:
        return body, None
    return {**body, "vocabulary_hash": vocabulary.hash}, {"vocabulary": vocabulary.words}
