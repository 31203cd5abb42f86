"""A scoring service that computes nothing, and answers after a fixed time however busy it is.

It stands in for as many GPUs as the workers can use. Arguments: name, seconds, port.
"""

import asyncio
import sys
import time
import zlib
from typing import Any

import numpy as np
from fastapi import FastAPI, Request, Response
from pydantic_core import to_json
from scipy.special import log_softmax

from contrasent.core.protocols import ModelInfo
from contrasent.core.vocabulary import most_frequent
from contrasent.http.access import LOOPBACK, bind
from contrasent.http.scoring import FLOAT32, MODEL_HEADER, VOCABULARY_HEADER
from contrasent.http.server import serve

WORDS = most_frequent(3000)  # the default vocabulary
_ROWS = 251


def create_app(name: str, latency: float) -> FastAPI:
    info = ModelInfo(name, "0", "masked", (), "float32", "cpu", "plain")
    logits = 2 * np.random.default_rng(_number(name)).normal(size=(_ROWS, len(WORDS)))
    table = log_softmax(logits, axis=-1).astype(FLOAT32)
    app = FastAPI()

    @app.get("/v1/info")
    async def describe() -> ModelInfo:
        return info

    @app.post("/v1/{route}")
    async def answer(route: str, request: Request) -> Response:
        due, body = time.monotonic() + latency, await request.json()
        if route == "next-word":
            content = table[[_number(prefix) % _ROWS for prefix in body["prefixes"]]].tobytes()
        elif route == "continue":
            content = to_json({"results": [_continued(c, body["count"]) for c in body["cues"]]})
        elif route == "fitness":
            content = to_json({"fitness": [_number(s) % 100 / 100 for s in body["sentences"]]})
        elif route == "word-log-probs":
            content = to_json({"results": list(map(_word_log_probs, body["sentences"]))})
        else:  # a check needs no GPU
            due, content = 0, to_json({"warnings": [[] for _ in body["sentences"]]})
        await asyncio.sleep(due - time.monotonic())
        headers = {MODEL_HEADER: info.identity(), VOCABULARY_HEADER: WORDS.hash}
        return Response(content, headers=headers)

    return app


def _number(text: str) -> int:
    return zlib.crc32(text.encode())


def _continued(cue: dict[str, Any], count: int) -> dict[str, Any]:
    first = 100 + _number(cue["beginning"]) % 1000
    words = (*WORDS.words[first : first + count], *cue["asked"])
    return {"log_probs": {word: -(_number(cue["beginning"] + word) % 60) / 10 for word in words}}


def _word_log_probs(text: str) -> dict[str, Any]:
    words = text.split()
    values = [-1 - _number(" ".join(words[: n + 1])) % 600 / 100 for n in range(len(words))]
    closing = {"closing": ".", "closing_log_prob": -1, "log_prob": sum(values) - 1}
    return {"words": words, "log_probs": values, "warnings": [], **closing}


if __name__ == "__main__":
    serve(create_app(sys.argv[1], float(sys.argv[2])), bind(LOOPBACK, int(sys.argv[3])))
