"""One scoring service, and whether it answers.

A long computation and a frozen service look the same to the request that waits for them. So a
thread keeps asking the service what it serves, which it answers however busy it is.
"""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any

import httpx

from contrasent.core.errors import ContrasentError, CutOffError, TokenError, UnavailableError
from contrasent.core.protocols import ModelInfo
from contrasent.http.peer import SCORING_SECONDS, Peer

logger = logging.getLogger(__name__)

_LOOK_EVERY_SECONDS = 1
_CHECK_EVERY_SECONDS = 0.2


class Replica:
    """It counts as down once it has been silent for `patience` seconds.

    What it served is remembered for as long again, so that a restart changes nothing.
    """

    def __init__(self, model: str, url: str, token: str | None, patience: float) -> None:
        self.peer = Peer(f"the service for {model}", url, SCORING_SECONDS, token)
        self.url = self.peer.url
        self.info: ModelInfo | None = None  # as it last answered, even if it is down now
        self.trouble: str | None = None  # why it cannot be used
        self._model = model
        self._silences = 0
        self._down_since = 0.0
        self._closed = threading.Event()
        threading.Thread(target=self._watch, args=(patience,), daemon=True).start()

    def close(self) -> None:
        self._closed.set()

    def is_new(self) -> bool:
        return self.info is None and self.trouble is None

    def identity(self) -> str | None:
        return info.identity() if (info := self.info) else None

    def look(self, seconds: float) -> bool:
        """Ask what it serves, and note the answer."""
        try:
            info = self.peer.get("/v1/info", ModelInfo, timeout=seconds)
            if info.name != self._model:
                raise UnavailableError(
                    f"the service given for {self._model} serves {info.name}; correct --service"
                )
        except ContrasentError as error:
            self._note(self._explain(error))
            return False
        self.info = info
        self._note(None)
        return True

    def post(
        self, path: str, give_up: Callable[[], bool] = lambda: False, **options: Any
    ) -> httpx.Response:
        """Raises UnavailableError as soon as the service is found silent, or `give_up` says so."""
        self._require_wanted(give_up)
        answer: Future[httpx.Response] = Future()
        silences = self._silences

        def ask() -> None:
            try:
                answer.set_result(self.peer.send("POST", path, **options))
            except Exception as error:
                answer.set_exception(error)

        # A request cannot be interrupted, only left to end by itself.
        threading.Thread(target=ask, daemon=True).start()
        while not wait([answer], _CHECK_EVERY_SECONDS).done:
            self._require_wanted(give_up)
            if self._silences != silences:
                raise CutOffError(self.trouble or f"{self.peer.name} fell silent")
        try:
            return answer.result()
        except TokenError as error:  # no fault of the request's, and one that can be mended
            raise UnavailableError(self._explain(error)) from error

    def _require_wanted(self, give_up: Callable[[], bool]) -> None:
        if self._closed.is_set():
            raise UnavailableError(f"{self.peer.name} has left")
        if give_up():
            raise UnavailableError(f"the request to {self.peer.name} was given up")

    def _explain(self, error: ContrasentError) -> str:
        return f"{self.peer.name} says: {error}" if isinstance(error, TokenError) else str(error)

    def _note(self, trouble: str | None) -> None:
        if trouble and not self.trouble:
            self._down_since = time.monotonic()
            if self.info:
                logger.warning("%s", trouble)
        elif self.trouble and not trouble:
            logger.info("%s answers", self.peer.name)
        self.trouble = trouble

    def _watch(self, patience: float) -> None:
        while not self._closed.wait(_LOOK_EVERY_SECONDS):
            self._silences += not self.look(patience)
            if self.trouble and time.monotonic() - self._down_since > patience:
                self.info = None
        self.peer.close()
