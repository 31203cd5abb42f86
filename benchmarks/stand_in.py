"""A scoring service that computes nothing, and answers after a fixed time however busy it is.

It stands in for as many GPUs as the workers can use. Arguments: name, seconds, port.
"""

import asyncio
import sys
import time
import zlib
from itertools import islice
from typing import Any

import numpy as np
from fastapi import FastAPI, Request, Response
from pydantic_core import to_json
from scipy.special import log_softmax

from contrasent.core.protocols import ModelInfo
from contrasent.core.vocabulary import most_frequent
from contrasent.core.wordlist import sound_words
from contrasent.http.access import LOOPBACK, bind
from contrasent.http.scoring import FLOAT32, MODEL_HEADER, VOCABULARY_HEADER
from contrasent.http.server import serve

WORDS = most_frequent(3000)  # the default vocabulary
_ROWS, _OFFERED = 1009, 200


def create_app(name: str, latency: float) -> FastAPI:
    info = ModelInfo(name, "0", "masked", (), "float32", "cpu", "plain")
    rng = np.random.default_rng(_number(name))
    rows, offers = _distributions(rng), _offers(rng)
    app = FastAPI()

    @app.get("/v1/info")
    async def describe() -> ModelInfo:
        return info

    @app.post("/v1/{route}")
    async def answer(route: str, request: Request) -> Response:
        due, body = time.monotonic() + latency, await request.json()
        if route == "next-word":
            content = b"".join(rows[_number(prefix) % _ROWS] for prefix in body["prefixes"])
        elif route == "continue":
            found = [_continued(offers, cue, body["count"]) for cue in body["cues"]]
            content = to_json({"results": found})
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


def _zipf(rng: np.random.Generator, words: int) -> Any:
    """Log-probabilities that follow word frequency, loosely: (rows, words)."""
    logits = 2 * rng.normal(size=(_ROWS, words)) - np.log(np.arange(words) + 3)
    return log_softmax(logits, axis=-1)


def _distributions(rng: np.random.Generator) -> list[bytes]:
    coverage = rng.beta(3, 1, size=(_ROWS, 1))
    return [row.tobytes() for row in (_zipf(rng, len(WORDS)) + np.log(coverage)).astype(FLOAT32)]


def _offers(rng: np.random.Generator) -> list[dict[str, float]]:
    """The judge's likeliest words, of about as many as it has in one piece."""
    words = sound_words()[:10_000]
    table = _zipf(rng, len(words))
    best = np.argsort(-table)[:, :_OFFERED]
    return [{words[i]: float(row[i]) for i in own} for row, own in zip(table, best, strict=True)]


def _continued(offers: list[dict[str, float]], cue: dict[str, Any], count: int) -> dict[str, Any]:
    number = _number(cue["beginning"])
    own = offers[number % _ROWS]
    found = dict(islice(own.items(), count))
    for word in cue["asked"]:
        worst = 12 if word[0].isalnum() else 8
        found[word] = own.get(word) or -worst * (_number(f"{number}{word}") + 1) / 2**32
    return {"log_probs": found, "prospect": 0.5 + number % 101 / 202}


def _word_log_probs(text: str) -> dict[str, Any]:
    words = text.split()
    values = [-1 - _number(" ".join(words[: n + 1])) % 600 / 100 for n in range(len(words))]
    closing = {"closing": ".", "closing_log_prob": -1, "log_prob": sum(values) - 1}
    return {"words": words, "log_probs": values, "warnings": [], **closing}


if __name__ == "__main__":
    serve(create_app(sys.argv[1], float(sys.argv[2])), bind(LOOPBACK, int(sys.argv[3])))
