"""Bounds on a request's body. They come before parsing, which makes a few bytes into a hundred."""

import json
import re
from dataclasses import dataclass

import anyio.to_thread
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import Message, Receive

from contrasent.core.errors import InputError
from contrasent.core.limits import (
    MAX_BODY_BYTES,
    MAX_BODY_DEPTH,
    MAX_BODY_KEYS,
    MAX_BODY_VALUES,
    MAX_FIELDS,
    MAX_ITEMS,
)

# A string and any colon that makes it a key, or else one mark. An unclosed string ends the text.
_TOKEN = re.compile(r'("(?:[^"\\]++|\\.)*+"?)(\s*+:)?|[,\[\]{}]', re.DOTALL)
_TOKENS_PER_VALUE = 4  # a comma or an opening mark, a key, a string, and a closing mark
_AT_ONCE_BYTES = 2**14  # a thread would take longer to start on these


def bounded(receive: Receive, headers: Headers, longest_text: int) -> Receive:
    """Refuses by HTTPException, which alone FastAPI lets through while it reads a body."""
    declared, size = int(headers.get("content-length", 0)), 0
    is_json = headers.get("content-type", "").partition(";")[0].strip().lower().endswith("json")
    pieces: list[bytes] = []

    async def checked() -> Message:
        nonlocal size
        _require_size(declared)
        message = await receive()
        size += len(piece := message.get("body", b""))
        _require_size(size)
        if is_json:
            pieces.append(piece)
            if not message.get("more_body"):
                await _check(pieces, longest_text)
        return message

    return checked


def _require_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise HTTPException(413, f"the body is over {MAX_BODY_BYTES >> 20} MiB, so split it")


async def _check(pieces: list[bytes], longest_text: int) -> None:
    body = b"".join(pieces)
    pieces.clear()
    try:
        if len(body) <= _AT_ONCE_BYTES:
            require_modest(body, longest_text)
        else:
            await anyio.to_thread.run_sync(require_modest, body, longest_text)
    except InputError as error:
        raise HTTPException(error.status) from error


@dataclass(slots=True)
class _Open:
    """A list or an object that has not ended yet."""

    name: str
    most: int
    items: int = 1


def require_modest(body: bytes, longest_text: int) -> None:
    """Reads JSON's marks alone, up to the first excess. Bad syntax is left to the parser."""
    text = body.decode(json.detect_encoding(body), "surrogatepass")
    within, name, values, keys = [_Open("body", MAX_ITEMS)], "body", 0, 0
    for count, token in enumerate(_TOKEN.finditer(text)):
        start, end = token.span()
        match text[start]:
            case '"' if end - start > longest_text:
                raise InputError(f"{name}: a text is over {longest_text} characters; shorten it")
            case '"' if token.lastindex == 2:
                name, keys = text[start + 1 : min(token.end(1) - 1, start + 50)], keys + 1
            case ",":
                values, inner = values + 1, within[-1]
                inner.items += 1
                if inner.items > inner.most:
                    raise InputError(f"{inner.name}: it has over {inner.most} items; send fewer")
            case "[" | "{" as mark:
                values += 1
                within.append(_Open(name, MAX_ITEMS if mark == "[" else MAX_FIELDS))
                if len(within) > MAX_BODY_DEPTH + 1:
                    raise InputError(f"{name}: it is nested over {MAX_BODY_DEPTH} deep; flatten it")
            case "]" | "}":
                name = within.pop().name
        if values > MAX_BODY_VALUES or keys > MAX_BODY_KEYS:
            raise InputError(
                f"the body has over {MAX_BODY_VALUES} values or {MAX_BODY_KEYS} keys; split it"
            )
        if not within or count > _TOKENS_PER_VALUE * (values + 1):
            return  # this is no JSON, and the parser stops here at the latest
