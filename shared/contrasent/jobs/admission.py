"""Refusing, before any work, a job that its files or its models cannot do."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from contrasent.core.errors import InputError, NotFoundError, UnavailableError
from contrasent.core.files import FileKind, JobFiles, ResponseMap, match_maps
from contrasent.core.limits import MAX_SENTENCE_WORDS
from contrasent.core.protocols import ModelInfo, Scorer
from contrasent.io.materials import parse_lexicon, parse_map, parse_style
from contrasent.tasks.spec import Spec
from contrasent.tasks.task import task_of

PARSERS: dict[FileKind, Callable[[bytes, str], Any]] = {
    "maps": parse_map,
    "lexicons": parse_lexicon,
    "styles": parse_style,
}


def admit(
    spec: Spec, scorers: Mapping[str, Scorer], files: JobFiles, fan_out: Callable[..., Any] = map
) -> None:
    """A service that is down refuses nothing: the job waits, and each run is checked then."""
    # A corpus's run leaves out the sentences that a model cannot read, and a passage is read
    # by windows.
    is_open = task_of(spec.kind).findings or spec.most_words(dict(spec)) > MAX_SENTENCE_WORDS
    sentences = [] if is_open else spec.parsed()
    cohort = spec.cohort()
    checks: list[Callable[[], object]] = [
        partial(scorers[name].check, sentences, spec.shared_vocabulary if name in cohort else None)
        for name in spec.model_names()
    ]
    if proposer := spec.helpers().get("proposer"):
        checks.append(partial(scorers[proposer].propose, [], 1))
    if spec.judges():
        checks.append(partial(scorers[spec.helpers()["judge"]].fitness, []))
    if targets := spec.targets(files):
        texts = [sentence.text for sentence in sentences]
        decodes = dict(spec).get("method") == "sleeptalk"
        checks.append(lambda: scorers[cohort[0]].dreamer().check(targets, texts, decodes))
    if files.maps:  # each by itself, since another model's service may be down
        checks += [partial(_require_map, files.maps, scorers[name]) for name in cohort]
    checks.append(lambda: suited(spec, files, [scorers[name].info() for name in cohort]))

    def attempt(check: Callable[[], object]) -> None:
        with suppress(UnavailableError):
            check()

    list(fan_out(attempt, checks))


def suited(spec: Spec, files: JobFiles, cohort: Sequence[ModelInfo]) -> JobFiles:
    """The files, with the maps in the cohort's order. It refuses a cohort that does not suit."""
    spec.check_models(cohort)
    return replace(files, maps=tuple(match_maps(files.maps, cohort))) if files.maps else files


class FileReader:
    """It keeps what it has read: every slice needs its job's files, and a hash's never changes."""

    def __init__(self, fetch: Callable[[str], bytes]) -> None:
        self._fetch = fetch
        self._parsed = lru_cache(maxsize=32)(self._parse)

    def read(self, spec: Spec) -> JobFiles:
        named = dict(spec)
        maps = tuple(
            self._parsed("maps", hash, f"map {number}")
            for number, hash in enumerate(named.get("maps") or (), 1)
        )
        for measure in spec.measures():
            if measure.response is not None:
                _require_response(maps, measure.response)
            if measure.objective in ("brain", "brain-rms"):
                _require_same_responses(maps, cosine=measure.objective == "brain")
        lexicon = self._parsed("lexicons", named.get("lexicon"), "the lexicon")
        return JobFiles(maps, lexicon, self._parsed("styles", named.get("style"), "the style"))

    def _parse(self, kind: FileKind, hash: str | None, name: str) -> Any:
        try:
            return None if hash is None else PARSERS[kind](self._fetch(hash), name)
        except NotFoundError as error:
            raise InputError(f"{name}: {error}") from error


def _require_map(maps: Sequence[ResponseMap], model: Scorer) -> None:
    match_maps(maps, [model.info()])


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
