"""The routes behind `dream`, `restyle` and `excite`. Private to one version of contrasent."""

import threading
import time
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager

from fastapi import APIRouter, Response

from contrasent.core.aims import Aim, Style
from contrasent.core.errors import UnknownStyleError
from contrasent.core.limits import STYLES_KEPT
from contrasent.models.model import LanguageModel
from contrasent.schemas.aiming import (
    ASCEND_PATH,
    CHECK_PATH,
    MEASURE_PATH,
    PROMISE_PATH,
    AimCheck,
    AimRequest,
    AscendRequest,
    MeasureRequest,
    PromiseRequest,
    Reached,
    Rows,
    aim_of,
)
from contrasent.schemas.jobs import Health
from contrasent.schemas.scoring import QUEUED_HEADER


class _Styles:
    """Those that callers have sent, so that later requests can name them by hash."""

    def __init__(self) -> None:
        self._recent: OrderedDict[str, Style] = OrderedDict()
        self._lock = threading.Lock()

    def aim_in(self, request: AimRequest) -> Aim:
        with self._lock:
            if request.style is not None:
                sent = Style(request.style)
                self._recent[sent.hash] = sent
                if len(self._recent) > STYLES_KEPT:
                    self._recent.popitem(last=False)
            return aim_of(request.aim, self._find)

    def _find(self, hash: str) -> Style:
        if hash not in self._recent:
            raise UnknownStyleError(
                f"this service does not hold the style {hash[:64]!r}; send its text in `style`"
            )
        self._recent.move_to_end(hash)
        return self._recent[hash]


def aim_routes(model: LanguageModel) -> APIRouter:
    router, styles = APIRouter(include_in_schema=False), _Styles()

    @contextmanager
    def turn_for(request: AimRequest, response: Response) -> Iterator[Aim]:
        """Reading a style is no part of a run's time, since a cache may or may not hold it."""
        asked, aim = time.monotonic(), styles.aim_in(request)
        model.dreamer().prepare(aim)
        with model.turns.take():
            response.headers[QUEUED_HEADER] = f"{time.monotonic() - asked:.6f}"
            yield aim

    @router.post(CHECK_PATH)
    def check_aims(request: AimCheck) -> Health:
        aims = [aim_of(message, lambda _: Style("")) for message in request.aims]
        model.dreamer().check(aims, request.texts, request.decodes)
        return Health()

    @router.post(MEASURE_PATH)
    def measure(request: MeasureRequest, response: Response) -> Rows:
        with turn_for(request, response) as aim:
            return Rows(rows=model.dreamer().measure(aim, request.texts))

    @router.post(PROMISE_PATH)
    def promise(request: PromiseRequest, response: Response) -> Rows:
        with turn_for(request, response) as aim:
            return Rows(rows=model.dreamer().promise(aim, request.offers))

    @router.post(ASCEND_PATH)
    def ascend(request: AscendRequest) -> Reached:
        return Reached.of(model.dreamer().ascend(styles.aim_in(request), request.stride()))

    return router
