"""Reading the files that a job names, and holding them to what its parts need."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import Any, TypeVar

from contrasent.core.errors import InputError, NotFoundError
from contrasent.core.maps import ResponseMap
from contrasent.core.materials import Fetch, FileKind, Materials, file_hash
from contrasent.files.lexicons import parse_lexicon
from contrasent.files.maps import parse_map
from contrasent.schemas.specs import JobSpec

T = TypeVar("T")

_KEPT = 16
# Every slice needs its job's files, and a hash always means the same content.
_recent: OrderedDict[tuple[Any, str], Any] = OrderedDict()
_lock = threading.Lock()


def read_materials(spec: JobSpec, fetch: Fetch) -> Materials:
    maps = tuple(
        _parsed(parse_map, hash, f"map {number}", fetch)
        for number, hash in enumerate(spec.maps or (), 1)
    )
    for measure in spec.measures():
        if measure.response is not None:
            _require_response(maps, measure.response)
        if measure.objective in ("brain", "brain-rms"):
            _require_same_responses(maps, cosine=measure.objective == "brain")
    lexicon = spec.lexicon_in_use()
    if lexicon is None:
        return Materials(maps)
    return Materials(maps, _parsed(parse_lexicon, lexicon, "the lexicon", fetch))


def check_file(kind: FileKind, content: bytes, name: str) -> None:
    """Refuse a file that no job could use."""
    parse: Callable[[bytes, str], object] = parse_map if kind == "maps" else parse_lexicon
    _parsed(parse, file_hash(content), name, lambda _: content)


def _parsed(parse: Callable[[bytes, str], T], hash: str, name: str, fetch: Fetch) -> T:
    with _lock:
        found: T | None = _recent.get((parse, hash))
    if found is None:
        try:
            found = parse(fetch(hash), name)
        except NotFoundError as error:
            raise InputError(f"{name}: {error}") from error
    with _lock:
        _recent[parse, hash] = found
        _recent.move_to_end((parse, hash))
        if len(_recent) > _KEPT:
            _recent.popitem(last=False)
    return found


def _require_response(maps: tuple[ResponseMap, ...], response: str) -> None:
    for found in maps:
        if response not in found.responses:
            raise InputError(
                f"the map for {found.model} predicts no {response[:200]!r}; "
                f"choose from {_listed(found)}"
            )


def _require_same_responses(maps: tuple[ResponseMap, ...], *, cosine: bool) -> None:
    first = maps[0]
    for other in maps[1:]:
        if set(other.responses) != set(first.responses):
            raise InputError(
                f"the map for {first.model} predicts {_listed(first)}, and that for {other.model} "
                f"{_listed(other)}; fit them to the same responses"
            )
    if cosine and len(first.responses) < 2:
        raise InputError(
            "a cosine distance needs two or more responses, and the maps have one; "
            "choose the objective brain-rms"
        )


def _listed(found: ResponseMap) -> str:
    more = f" and {len(found.responses) - 10} more" if len(found.responses) > 10 else ""
    return ", ".join(found.responses[:10]) + more
