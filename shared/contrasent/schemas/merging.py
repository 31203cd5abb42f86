"""Joining a job's runs into its document."""

from collections.abc import Container, Iterable
from typing import Any, TypeVar

from contrasent.core.dreaming import neuron_at, neuron_label
from contrasent.core.sentence import plain_form
from contrasent.schemas.columns import labels_of
from contrasent.schemas.contests import contests_of
from contrasent.schemas.drop_off import drop_offs
from contrasent.schemas.jobs import Status
from contrasent.schemas.results import (
    CORPUS_KINDS,
    ComparedResult,
    DreamResult,
    Failure,
    NaturalPair,
    Opposition,
    Pairing,
    Provenance,
    Ranking,
    Results,
    RunResult,
    ScoreResult,
    StoredResult,
    SurprisalResult,
    SynthesisResult,
)
from contrasent.schemas.summary import summarise

R = TypeVar("R", bound=ScoreResult | SurprisalResult)


def count_settings(spec: dict[str, Any]) -> int:
    """Under how many each sentence is run. A dream's are its neurons."""
    if spec["kind"] == "pairs":
        return len(contests_of(spec))
    if spec["kind"] == "dream":
        return len(spec["layer"]) * len(spec["unit"])
    return len(spec.get("settings") or [None])


def count_runs(spec: dict[str, Any]) -> int:
    """Of a job that has one for each sentence and setting."""
    return len(spec["sentences"]) * count_settings(spec)


def place_of(spec: dict[str, Any], number: int) -> dict[str, Any]:
    """A run's `index`, `sentence` and `setting`, and any `id` and `columns`."""
    index, place = divmod(number, count_settings(spec))
    setting = spec["settings"][place]["label"] if "settings" in spec else None
    if spec["kind"] == "dream":
        setting = neuron_label(*neuron_at(place, spec["layer"], spec["unit"]))
    if spec["kind"] == "pairs":
        setting = contests_of(spec)[place].label
    if spec["kind"] in CORPUS_KINDS:
        return {"index": index, "sentence": "", "setting": setting}
    own = {"index": index, "sentence": spec["sentences"][index], "setting": setting}
    return own | labels_of(spec, index)


def as_shown(
    result: StoredResult | None, spec: dict[str, Any], status: Status, vetoes: Container[str]
) -> StoredResult | None:
    """With the user's columns and vetoes. A search that was cut short has the status as reason."""
    if isinstance(result, Ranking):
        leaders = [_labelled(leader, spec, vetoes) for leader in result.leaders]
        return result.model_copy(update={"leaders": leaders})
    if not isinstance(result, ScoreResult | SurprisalResult):
        return result
    unfinished = isinstance(result, SynthesisResult) and result.stop_reason is None
    if unfinished and status in ("failed", "cancelled"):
        result = result.model_copy(update={"stop_reason": status})
    return _labelled(result, spec, vetoes)


def merge_runs(
    spec: dict[str, Any],
    status: Status,
    provenance: Provenance | None,
    runs: Iterable[tuple[int, StoredResult | None, str | None]],
    vetoes: Container[str] = (),
) -> Results:
    """From each run's number, latest result and error."""
    settings = spec.get("settings")
    results: list[RunResult] = []
    failures, corpus = [], None
    for number, latest, error in runs:
        if error is not None:
            failures.append(Failure(**place_of(spec, number), error=error))
        result = as_shown(latest, spec, "failed" if error else status, vetoes)
        if isinstance(result, Ranking):
            results, corpus = list(result.leaders), result.corpus
        elif isinstance(result, Pairing):
            results = [_with_texts(pair, spec, vetoes) for pair in result.pairs]
            corpus = result.corpus
        elif result is not None:
            results.append(result)
    compared = [result for result in results if isinstance(result, ComparedResult)]
    return Results(
        status=status,
        results=results,
        failures=failures,
        spec=spec,
        provenance=provenance,
        summary=None if settings is None else summarise(settings, compared),
        corpus=corpus,
        drop_off=drop_offs([r for r in results if isinstance(r, DreamResult)]) or None,
    )


def _labelled(result: R, spec: dict[str, Any], vetoes: Container[str]) -> R:
    shown = labels_of(spec, result.index) | ({"vetoed": True} if result.sentence in vetoes else {})
    return result.model_copy(update=shown) if shown else result  # type: ignore[return-value]


def _with_texts(pair: Opposition, spec: dict[str, Any], vetoes: Container[str]) -> NaturalPair:
    """The run keeps no text, since it sees the corpus only in excerpts."""
    first, second = (spec["sentences"][index] for index in pair.indices)
    ids = tuple(labels_of(spec, index).get("id") for index in pair.indices)
    columns = (spec.get("columns") or {}).items()
    forms = str.strip, plain_form  # a stored veto may have either
    return NaturalPair(
        **dict(pair),
        sentences=(first, second),
        ids=None if ids == (None, None) else ids,
        columns={name: tuple(own[i] for i in pair.indices) for name, own in columns} or None,
        vetoed=any(form(text) in vetoes for text in (first, second) for form in forms),
    )
