"""Reading the files that a job names, and holding them to what its parts need."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from contrasent.core.errors import InputError, NotFoundError
from contrasent.core.materials import Fetch, FileKind, Materials, ResponseMap
from contrasent.io.materials import parse_lexicon, parse_map, parse_style
from contrasent.schemas.aimed_specs import RestyleSpec
from contrasent.schemas.specs import CohortSpec, JobSpec

PARSERS: dict[FileKind, Callable[[bytes, str], Any]] = {
    "maps": parse_map,
    "lexicons": parse_lexicon,
    "styles": parse_style,
}


class MaterialReader:
    """It keeps what it has read: every slice needs its job's files, and a hash's never changes."""

    def __init__(self, fetch: Fetch) -> None:
        self._fetch = fetch
        self._parsed = lru_cache(maxsize=32)(self._parse)

    def read(self, spec: JobSpec) -> Materials:
        if isinstance(spec, RestyleSpec):
            return Materials(style=self._parsed("styles", spec.style, "the style"))
        return self._for_cohort(spec) if isinstance(spec, CohortSpec) else Materials()

    def _for_cohort(self, spec: CohortSpec) -> Materials:
        maps = tuple(
            self._parsed("maps", hash, f"map {number}")
            for number, hash in enumerate(spec.maps or (), 1)
        )
        for measure in spec.measures():
            if measure.response is not None:
                _require_response(maps, measure.response)
            if measure.objective in ("brain", "brain-rms"):
                _require_same_responses(maps, cosine=measure.objective == "brain")
        if (lexicon := spec.lexicon_in_use()) is None:
            return Materials(maps)
        return Materials(maps, self._parsed("lexicons", lexicon, "the lexicon"))

    def _parse(self, kind: FileKind, hash: str, name: str) -> Any:
        try:
            return PARSERS[kind](self._fetch(hash), name)
        except NotFoundError as error:
            raise InputError(f"{name}: {error}") from error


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
