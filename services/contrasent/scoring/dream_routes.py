"""The routes behind `dream`, `restyle` and `excite`. Private to one version of contrasent."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from cachetools import LRUCache
from fastapi import APIRouter, Response

from contrasent.core.dreaming import Neuron, Restyling, Style, Target
from contrasent.core.errors import UnknownStyleError
from contrasent.core.limits import STYLES_KEPT
from contrasent.http.dreaming import (
    ASCEND_PATH,
    CHECK_PATH,
    MEASURE_PATH,
    PROMISE_PATH,
    AscendRequest,
    MeasureRequest,
    PromiseRequest,
    Reached,
    Rows,
    TargetCheck,
    TargetMessage,
    TargetRequest,
)
from contrasent.http.scoring import QUEUED_HEADER
from contrasent.jobs.status import Health
from contrasent.models.model import LanguageModel


def dream_routes(model: LanguageModel) -> APIRouter:
    router = APIRouter(include_in_schema=False)
    styles, lock = LRUCache[str, Style](STYLES_KEPT), threading.Lock()

    def kept_style(hash: str) -> Style:
        if hash not in styles:
            raise UnknownStyleError(
                f"this service does not hold the style {hash[:64]!r}; send its text in `style`"
            )
        return styles[hash]

    def target_in(request: TargetRequest) -> Target:
        with lock:
            if request.style is not None:
                style = Style(request.style)
                styles[style.hash] = style
            return _target_of(request.target, kept_style)

    @contextmanager
    def turn_for(request: TargetRequest, response: Response) -> Iterator[Target]:
        """Reading a style is no part of a run's time, since a cache may or may not hold it."""
        asked, target = time.monotonic(), target_in(request)
        model.dreamer().prepare(target)
        with model.turns.take():
            response.headers[QUEUED_HEADER] = f"{time.monotonic() - asked:.6f}"
            yield target

    @router.post(CHECK_PATH)
    def check_targets(request: TargetCheck) -> Health:
        targets = [_target_of(message, lambda _: Style("")) for message in request.targets]
        model.dreamer().check(targets, request.texts, request.decodes)
        return Health()

    @router.post(MEASURE_PATH)
    def measure(request: MeasureRequest, response: Response) -> Rows:
        with turn_for(request, response) as target:
            return Rows(rows=model.dreamer().measure(target, request.texts))

    @router.post(PROMISE_PATH)
    def promise(request: PromiseRequest, response: Response) -> Rows:
        with turn_for(request, response) as target:
            return Rows(rows=model.dreamer().promise(target, request.offers))

    @router.post(ASCEND_PATH)
    def ascend(request: AscendRequest) -> Reached:
        return Reached.of(model.dreamer().ascend(target_in(request), request.stride()))

    return router


def _target_of(message: TargetMessage, find_style: Callable[[str], Style]) -> Target:
    if isinstance(message, Neuron):
        return message
    fields = dict(message)
    return Restyling(style=find_style(fields.pop("style_hash")), **fields)
