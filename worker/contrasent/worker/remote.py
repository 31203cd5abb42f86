"""A model's scoring services, as one scorer of words."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import cached_property
from typing import Any, TypeVar

import httpx
import numpy as np

from contrasent.core.errors import (
    ModelError,
    UnavailableError,
    UnknownStyleError,
    UnknownVocabularyError,
)
from contrasent.core.protocols import LogProbs, ModelInfo, Pooling, States
from contrasent.core.readouts import LEFT_TO_RIGHT, WordReadout
from contrasent.core.sentence import Gap, Sentence
from contrasent.core.vocabulary import Vocabulary
from contrasent.schemas.readouts import ReadoutChoice
from contrasent.schemas.scoring import (
    FLOAT32,
    MODEL_HEADER,
    QUEUED_HEADER,
    VOCABULARY_HEADER,
    Checked,
    Proposed,
    WordLogProbs,
)
from contrasent.web.logs import SUBJECT_HEADER, subject
from contrasent.web.replica import Replica
from contrasent.web.replicas import Replicas, ranked
from contrasent.worker.remote_dreamer import RemoteDreamer

T = TypeVar("T")
Fields = dict[str, Any]
Post = Callable[[str, Fields, Fields | None], httpx.Response]

# Prefixes times words: a good batch for a GPU, and well within the timeout on a CPU.
_VALUES_PER_REQUEST = 100_000
_SCREENED_VALUES_PER_REQUEST = 1_000_000
# Texts that begin alike go to one replica, which has them cached and shares the work on their
# start. With fewer words, every sentence that begins with "The" would.
_ROUTING_WORDS = 3


class RemoteScorer:
    """Implements `Scorer`, by replicas of this identity or else of the one that it first finds."""

    def __init__(
        self,
        replicas: Replicas,
        identity: str | None = None,
        give_up: Callable[[], bool] = lambda: False,
    ) -> None:
        self._replicas = replicas
        self._identity = identity
        self._give_up = give_up
        self._headers = {SUBJECT_HEADER: subject()}
        self.seconds_served = 0.0  # without the time spent queueing behind other callers

    def info(self) -> ModelInfo:
        return self._info

    def check(
        self, sentences: Sequence[Sentence], vocabulary: Vocabulary | None
    ) -> list[list[str]]:
        def ask(post: Post, texts: list[str]) -> list[list[str]]:
            body = {"sentences": texts, "sentences_only": vocabulary is None}
            response = post("/v1/check", *_naming(vocabulary, body))
            return Checked.model_validate_json(response.content).warnings

        return self._scatter([sentence.text for sentence in sentences], ask)

    def next_word(
        self, prefixes: Sequence[str], vocabulary: Vocabulary, tolerance: float = 0
    ) -> LogProbs:
        values = _SCREENED_VALUES_PER_REQUEST if tolerance else _VALUES_PER_REQUEST
        size = min(1000, values // len(vocabulary))
        options = {"allow_empty": True} | ({"tolerance": tolerance} if tolerance else {})

        def ask(post: Post, texts: list[str]) -> list[LogProbs]:
            rows: list[LogProbs] = []
            for start in range(0, len(texts), size):
                body = {"prefixes": texts[start : start + size], **options}
                response = post("/v1/next-word", *_naming(vocabulary, body))
                if (used := response.headers.get(VOCABULARY_HEADER)) != vocabulary.hash:
                    raise ModelError(
                        f"the service for {self._info.name} used the vocabulary {used}, not "
                        f"{vocabulary.hash}; run one version of contrasent everywhere"
                    )
                rows.extend(np.frombuffer(response.content, FLOAT32).reshape(-1, len(vocabulary)))
            return rows

        return np.array(self._scatter(prefixes, ask), np.float32).reshape(-1, len(vocabulary))

    def propose(self, gaps: Sequence[Gap], count: int, masks: int = 1) -> list[list[str]]:
        body = {"gaps": [asdict(gap) for gap in gaps], "count": count, "masks": masks}
        return Proposed.model_validate_json(self._whole("/v1/propose", body)).words

    def word_log_probs(
        self, sentences: Sequence[Sentence], readout: WordReadout = LEFT_TO_RIGHT
    ) -> list[list[float]]:
        options = ReadoutChoice.of(readout).model_dump(exclude_defaults=True)

        def ask(post: Post, texts: list[str]) -> list[list[float]]:
            response = post("/v1/word-log-probs?warn=false", {"sentences": texts, **options}, None)
            found = WordLogProbs.model_validate_json(response.content)
            return [[*result.log_probs, result.closing_log_prob] for result in found.results]

        return self._scatter([sentence.text for sentence in sentences], ask)

    def hidden_states(
        self, sentences: Sequence[Sentence], layers: Sequence[int], pooling: Pooling
    ) -> States:
        body = {"sentences": [s.text for s in sentences], "layers": layers, "pooling": pooling}
        content = self._whole("/v1/hidden-states", body)
        return np.frombuffer(content, FLOAT32).reshape(len(sentences), len(layers), -1)

    def dreamer(self) -> RemoteDreamer:
        return RemoteDreamer(self._whole)

    @cached_property
    def _info(self) -> ModelInfo:
        return next(one.info for one in self._replicas.usable(self._identity) if one.info)

    def _scatter(self, texts: Sequence[str], ask: Callable[[Post, list[str]], list[T]]) -> list[T]:
        """An answer for each text, from its own replica. The replicas work at once."""
        usable = self._replicas.usable(self._info.identity())
        keys = [" ".join(text.split()[:_ROUTING_WORDS]) for text in texts]
        homes = {key: ranked(usable, key)[0] for key in set(keys)}
        shares: dict[Replica, list[int]] = defaultdict(list)
        for place, key in enumerate(keys):
            shares[homes[key]].append(place)

        def answer(places: list[int]) -> tuple[list[T], float]:
            return self._timed(lambda post: ask(post, [texts[p] for p in places]), keys[places[0]])

        with ThreadPoolExecutor(len(usable)) as pool:
            answers = list((pool.map if len(shares) > 1 else map)(answer, shares.values()))
        self.seconds_served += max((seconds for _, seconds in answers), default=0)
        by_place: dict[int, T] = {}
        for places, (found, _) in zip(shares.values(), answers, strict=True):
            by_place.update(zip(places, found, strict=True))
        return [by_place[place] for place in range(len(texts))]

    def _whole(self, path: str, body: Fields, if_unknown: Fields | None = None) -> bytes:
        response, seconds = self._timed(lambda post: post(path, body, if_unknown), str(body))
        self.seconds_served += seconds
        return response.content

    def _timed(self, ask: Callable[[Post], T], key: str) -> tuple[T, float]:
        def call(replica: Replica) -> tuple[T, float]:
            seconds = 0.0

            def post(path: str, body: Fields, if_unknown: Fields | None) -> httpx.Response:
                nonlocal seconds
                response = self._post(replica, path, body, if_unknown)
                queued = float(response.headers.get(QUEUED_HEADER, 0))
                seconds += response.elapsed.total_seconds() - queued
                return response

            return ask(post), seconds

        return self._replicas.ask(call, key, self._info.identity())

    def _post(
        self, replica: Replica, path: str, body: Fields, if_unknown: Fields | None
    ) -> httpx.Response:
        """`if_unknown` holds what the body names by hash, in case the service lacks it."""
        try:
            response = replica.post(path, self._give_up, json=body, headers=self._headers)
        except (UnknownVocabularyError, UnknownStyleError):
            body = {**body, **(if_unknown or {})}
            response = replica.post(path, self._give_up, json=body, headers=self._headers)
        if response.headers.get(MODEL_HEADER) != self._info.identity():
            raise UnavailableError(f"{replica.peer.name} restarted with another model")
        return response


def _naming(vocabulary: Vocabulary | None, body: Fields) -> tuple[Fields, Fields | None]:
    if vocabulary is None:
        return body, None
    return {**body, "vocabulary_hash": vocabulary.hash}, {"vocabulary": vocabulary.words}


class ServiceClock:
    """Runs only while services work for these scorers. Those asked at once count once."""

    def __init__(self, scorers: Iterable[RemoteScorer]) -> None:
        self._last = {scorer: scorer.seconds_served for scorer in scorers}
        self._now = 0.0

    def __call__(self) -> float:
        self._now += max(scorer.seconds_served - last for scorer, last in self._last.items())
        self._last = {scorer: scorer.seconds_served for scorer in self._last}
        return self._now
