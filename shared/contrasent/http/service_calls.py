"""Calls to a model's scoring services: which replica gets each, and how long it takes."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any, TypeVar

import httpx

from contrasent.core.errors import UnavailableError, UnknownStyleError, UnknownVocabularyError
from contrasent.core.protocols import ModelInfo
from contrasent.http.logs import SUBJECT_HEADER, subject
from contrasent.http.replica import Replica
from contrasent.http.replicas import Replicas, ranked
from contrasent.http.scoring import MODEL_HEADER, QUEUED_HEADER

T = TypeVar("T")
Text = TypeVar("Text")
Fields = dict[str, Any]
Post = Callable[[str, Fields, Fields | None], httpx.Response]  # with the arguments of `send`

# Texts that begin alike go to one replica, which has them cached and shares the work on their
# start. With fewer words, every sentence that begins with "The" would.
_ROUTING_WORDS = 3


def _opening(text: str) -> str:
    return " ".join(text.split()[:_ROUTING_WORDS])


class ServiceCalls:
    """To the replicas of this identity, or else of the one that it first finds."""

    def __init__(
        self, replicas: Replicas, identity: str | None, give_up: Callable[[], bool]
    ) -> None:
        self._replicas = replicas
        self._identity = identity
        self._give_up = give_up
        self._headers = {SUBJECT_HEADER: subject()}
        self.seconds_served = 0.0  # without the time spent queueing behind other callers

    @cached_property
    def info(self) -> ModelInfo:
        return next(one.info for one in self._replicas.usable(self._identity) if one.info)

    def scatter(
        self,
        texts: Sequence[Text],
        ask: Callable[[Post, list[Text]], list[T]],
        route: Callable[[Any], str] = _opening,
    ) -> list[T]:
        """An answer for each text, from its own replica. The replicas work at once."""
        usable = self._replicas.usable(self.info.identity())
        keys = list(map(route, texts))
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

    def send(self, path: str, body: Fields, if_unknown: Fields | None = None) -> bytes:
        """To one replica. `if_unknown` holds what the body names by hash, should that lack it."""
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

        return self._replicas.ask(call, key, self.info.identity())

    def _post(
        self, replica: Replica, path: str, body: Fields, if_unknown: Fields | None
    ) -> httpx.Response:
        try:
            response = replica.post(path, self._give_up, json=body, headers=self._headers)
        except (UnknownVocabularyError, UnknownStyleError):
            body = {**body, **(if_unknown or {})}
            response = replica.post(path, self._give_up, json=body, headers=self._headers)
        if response.headers.get(MODEL_HEADER) != self.info.identity():
            raise UnavailableError(f"{replica.peer.name} restarted with another model")
        return response
