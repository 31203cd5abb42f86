"""Joining a job's runs into its document."""

from collections.abc import Iterable
from typing import Any

from contrasent.schemas.jobs import Status
from contrasent.schemas.results import (
    ComparedResult,
    Failure,
    Provenance,
    Ranking,
    Results,
    RunResult,
    StoredResult,
    SynthesisResult,
)
from contrasent.schemas.summary import summarise


def merge_runs(
    spec: dict[str, Any],
    status: Status,
    provenance: Provenance | None,
    runs: Iterable[tuple[int, StoredResult | None, str | None]],
) -> Results:
    """From each run's number, latest result and error."""
    settings = spec.get("settings")
    labels = [None] if settings is None else [setting["label"] for setting in settings]
    results: list[RunResult] = []
    failures, corpus = [], None
    for number, result, error in runs:
        if error is not None:
            index, place = divmod(number, len(labels))
            sentence = "" if spec["kind"] == "mine" else spec["sentences"][index]
            failures.append(
                Failure(index=index, sentence=sentence, error=error, setting=labels[place])
            )
        cut_short = "failed" if error else "cancelled" if status == "cancelled" else None
        if isinstance(result, SynthesisResult) and result.stop_reason is None:
            result = result.model_copy(update={"stop_reason": cut_short})
        if isinstance(result, Ranking):
            results, corpus = list(result.leaders), result.corpus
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
    )
