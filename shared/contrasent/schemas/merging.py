"""Joining a job's runs into its document."""

from collections.abc import Iterable
from typing import Any

from contrasent.core.aims import neuron_at, neuron_label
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
    StoredResult,
    SynthesisResult,
)
from contrasent.schemas.summary import summarise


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
    """A run's `index`, `sentence` and `setting`."""
    index, place = divmod(number, count_settings(spec))
    setting = spec["settings"][place]["label"] if "settings" in spec else None
    if spec["kind"] == "dream":
        setting = neuron_label(*neuron_at(place, spec["layer"], spec["unit"]))
    if spec["kind"] == "pairs":
        setting = contests_of(spec)[place].label
    sentence = "" if spec["kind"] in CORPUS_KINDS else spec["sentences"][index]
    return {"index": index, "sentence": sentence, "setting": setting}


def as_it_stands(result: StoredResult | None, status: Status) -> StoredResult | None:
    """A search that was cut short has the run's status as its reason."""
    unfinished = isinstance(result, SynthesisResult) and result.stop_reason is None
    if result is not None and unfinished and status in ("failed", "cancelled"):
        return result.model_copy(update={"stop_reason": status})
    return result


def merge_runs(
    spec: dict[str, Any],
    status: Status,
    provenance: Provenance | None,
    runs: Iterable[tuple[int, StoredResult | None, str | None]],
) -> Results:
    """From each run's number, latest result and error."""
    settings = spec.get("settings")
    results: list[RunResult] = []
    failures, corpus = [], None
    for number, latest, error in runs:
        if error is not None:
            failures.append(Failure(**place_of(spec, number), error=error))
        result = as_it_stands(latest, "failed" if error else status)
        if isinstance(result, Ranking):
            results, corpus = list(result.leaders), result.corpus
        elif isinstance(result, Pairing):
            results, corpus = [_with_texts(pair, spec) for pair in result.pairs], result.corpus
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


def _with_texts(pair: Opposition, spec: dict[str, Any]) -> NaturalPair:
    """The run keeps no text, since it sees the corpus only in excerpts."""
    first, second = (spec["sentences"][index] for index in pair.indices)
    return NaturalPair(**dict(pair), sentences=(first, second))
