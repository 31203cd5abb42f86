"""Merging the requests that wait for a model into one call, which fills a GPU better.

There is no timer: a request never waits for company, only for the model.
"""

import threading
import time
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Generic, TypeVar

from contrasent.core.errors import UnavailableError
from contrasent.models.turns import Turns

Key = TypeVar("Key", bound=Hashable)
Item = TypeVar("Item")
Answer = TypeVar("Answer")


@dataclass(eq=False)
class _Request(Generic[Key, Item, Answer]):
    key: Key
    items: Sequence[Item]
    pieces: int
    outcome: Sequence[Answer] | Exception | None = None
    seconds: float = 0.0  # its share of the call that answered it


class Merger(Generic[Key, Item, Answer]):
    """`call` gives an answer for each item. Requests of one key share it, up to `budget` pieces."""

    def __init__(
        self, turns: Turns, call: Callable[[Key, Sequence[Item]], Sequence[Answer]], budget: int
    ) -> None:
        self._turns = turns
        self._call = call
        self._budget = budget
        self._unanswered: list[_Request[Key, Item, Answer]] = []  # oldest first
        self._changed = threading.Condition()

    @property
    def unanswered(self) -> int:
        return len(self._unanswered)

    def ask(self, key: Key, items: Sequence[Item], pieces: int) -> tuple[Sequence[Answer], float]:
        """The items' answers, and the seconds that passed less this request's share of the work."""
        asked = time.monotonic()
        request: _Request[Key, Item, Answer] = _Request(key, items, max(1, pieces))
        # Only the oldest queues for the turn. Were all to, an answer would wait out the next call.
        with self._changed:
            self._unanswered.append(request)
            self._changed.wait_for(lambda: request not in self._unanswered[1:])
        if request.outcome is None:
            self._lead(request)
        if isinstance(request.outcome, Exception):
            raise request.outcome
        assert request.outcome is not None
        return request.outcome, max(0.0, time.monotonic() - asked - request.seconds)

    def _lead(self, oldest: _Request[Key, Item, Answer]) -> None:
        try:
            with self._turns.take():
                self._answer(self._batch(oldest.key))
        finally:
            with self._changed:
                self._unanswered = [r for r in self._unanswered[1:] if r.outcome is None]
                self._changed.notify_all()

    def _batch(self, key: Key) -> list[_Request[Key, Item, Answer]]:
        """The oldest requests of this key that fit the budget, and at least one."""
        with self._changed:
            alike = [request for request in self._unanswered if request.key == key]
        fitting = sum(total <= self._budget for total in accumulate(r.pieces for r in alike))
        return alike[: max(1, fitting)]

    def _answer(self, batch: Sequence[_Request[Key, Item, Answer]]) -> None:
        started = time.monotonic()
        try:
            with self._turns.take():  # which turns a device's failure into UnavailableError
                answers = self._call(batch[0].key, [item for r in batch for item in r.items])
        except Exception as error:  # a plug-in can fail on one text in any way
            for request in batch:
                if len(batch) == 1 or isinstance(error, UnavailableError):
                    request.outcome = error
                else:
                    self._answer([request])
            return
        seconds_per_piece = (time.monotonic() - started) / sum(r.pieces for r in batch)
        bounds = pairwise(accumulate((len(r.items) for r in batch), initial=0))
        for request, (start, stop) in zip(batch, bounds, strict=True):
            request.seconds = request.pieces * seconds_per_piece
            request.outcome = answers[start:stop]
