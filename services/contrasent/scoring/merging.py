"""Merging the requests that wait for a model into one call, which fills a GPU better.

There is no timer: a request never waits for company, only for the model. Proposals are never
merged: rounding depends on the batch, and could swap two words' ranks.
"""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

from contrasent.core.errors import UnavailableError
from contrasent.models.devices import Turns

# A few of a GPU's passes. More would gain little, and keep the other routes waiting.
_PIECES_PER_CALL = 16_384

Method = Callable[..., Any]  # takes items and then options, and gives an answer for each item


@dataclass(eq=False)
class _Request:
    items: Sequence[Any]
    options: tuple[Any, ...]
    pieces: int
    outcome: Any = None  # the items' answers, or an error
    seconds: float = 0.0  # its share of the call that answered it


class Merger:
    """Requests of one method and the same options share a call, up to `budget` pieces."""

    def __init__(self, turns: Turns, budget: int = _PIECES_PER_CALL) -> None:
        self._turns = turns
        self._budget = budget
        self._lines: dict[Method, list[_Request]] = defaultdict(list)  # each oldest first
        self._changed = threading.Condition()

    @property
    def unanswered(self) -> int:
        with self._changed:
            return sum(map(len, self._lines.values()))

    def ask(self, size: int, method: Method, items: list[Any], *options: Any) -> tuple[Any, float]:
        """Answers to items of `size` pieces, and the time passed less their share of the work."""
        asked, request = time.monotonic(), _Request(items, options, max(1, size))
        # Only the oldest queues for the turn. Were all to, an answer would wait out the next call.
        with self._changed:
            line = self._lines[method]
            line.append(request)
            self._changed.wait_for(lambda: request not in line[1:])
        if request.outcome is None:
            self._lead(method, line)
        if isinstance(request.outcome, Exception):
            raise request.outcome
        return request.outcome, max(0.0, time.monotonic() - asked - request.seconds)

    def _lead(self, method: Method, line: list[_Request]) -> None:
        """Answers the oldest request, with the next ones like it that fit the budget."""
        try:
            with self._turns.take():
                with self._changed:
                    alike = [request for request in line if request.options == line[0].options]
                totals = accumulate(request.pieces for request in alike)
                self._answer(method, alike[: max(1, sum(n <= self._budget for n in totals))])
        finally:
            with self._changed:
                line[:] = [request for request in line[1:] if request.outcome is None]
                self._changed.notify_all()

    def _answer(self, method: Method, batch: Sequence[_Request]) -> None:
        started = time.monotonic()
        try:
            with self._turns.take():  # which turns a device's failure into UnavailableError
                answers = method([item for r in batch for item in r.items], *batch[0].options)
        except Exception as error:  # a plug-in can fail on one text in any way
            for request in batch:
                if len(batch) == 1 or isinstance(error, UnavailableError):
                    request.outcome = error
                else:
                    self._answer(method, [request])
            return
        seconds_per_piece = (time.monotonic() - started) / sum(r.pieces for r in batch)
        bounds = pairwise(accumulate((len(r.items) for r in batch), initial=0))
        for request, (start, stop) in zip(batch, bounds, strict=True):
            request.seconds = request.pieces * seconds_per_piece
            request.outcome = answers[start:stop]
