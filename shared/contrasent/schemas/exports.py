"""A job's results as one JSON document, or as a row a run in JSON Lines or CSV."""

from collections.abc import Iterator
from itertools import product
from typing import Any, Literal

from pydantic_core import to_json

from contrasent.io.output import delimited
from contrasent.schema import Output
from contrasent.schemas.jobs import Status
from contrasent.schemas.merging import count_runs, place_of
from contrasent.schemas.results import (
    CORPUS_KINDS,
    RESULTS,
    NaturalPair,
    Results,
    RunResult,
    ScoreResult,
    SynthesisResult,
)

Format = Literal["json", "jsonl", "csv"]
MEDIA_TYPES: dict[Format, str] = {
    "json": "application/json",
    "jsonl": "application/x-ndjson",
    "csv": "text/csv; charset=utf-8",
}

# A new column goes at the end, for scripts that count them.
_SCORE = ("index", "status", "sentence", "score", "positions", "warnings", "error")
_SEARCH = (
    *("index", "status", "seed_sentence", "sentence", "initial_score", "score", "initial_loss"),
    *("loss", "evaluations", "stop_reason", "positions", "warnings", "error"),
)
_ENDING = ("initial_loss", "loss", "evaluations", "stop_reason", "warnings", "error")
_VERDICT = ("unchanged", "initial_fitness", "fitness")
_COLUMNS = {
    "score": (*_SCORE, "coverage"),
    "mine": (*_SCORE, "coverage"),
    "synthesize": (*_SEARCH, *_VERDICT, "coverage"),
    "compare": ("setting", *_SEARCH, "readings", "seconds", *_VERDICT, "coverage"),
    "excite": ("index", "status", "sentence", "score", "warnings", "error"),
    "dream": (
        *("setting", "index", "status", "layer", "unit", "seed_sentence", "sentence"),
        *("initial_activation", "activation", "embedding_activation", *_ENDING, *_VERDICT),
    ),
    "restyle": (
        *("index", "status", "seed_sentence", "sentence", "initial_score", "score"),
        *("initial_style_loss", "style_loss", "content_loss", *_ENDING, *_VERDICT),
    ),
    "surprisal": (
        *("index", "status", "sentence", "position", "word", "is_closing", "surprisal"),
        *("log_prob", "warnings", "error"),
    ),
    "pairs": (
        *("setting", "index", "status", "accept", "reject", "seed_sentence", "sentence", "score"),
        *("accept_seed", "accept_synthetic", "reject_seed", "reject_synthetic", *_ENDING),
        *_VERDICT,
    ),
    "natural-pairs": (
        *("status", "score", "index1", "index2", "sentence1", "sentence2", "model1", "model2"),
        *("model1_sentence1", "model1_sentence2", "model2_sentence1", "model2_sentence2"),
        *("warnings", "error"),
    ),
}


def export(found: Results, format: Format) -> bytes:
    if format == "json":
        return to_json(found)
    columns, rows = rows_of(found)
    if format == "jsonl":
        return b"".join(to_json(row) + b"\n" for row in rows)
    return delimited(columns, rows)


def rows_of(found: Results) -> tuple[list[str], list[dict[str, Any]]]:
    """The columns of a table, the user's last, and its rows, which also have the nested fields."""
    kind = found.spec["kind"]
    ours = [*_COLUMNS[kind], *(["vetoed"] if any(r.vetoed for r in found.results) else [])]
    ends = ("1", "2") if kind == "natural-pairs" else ("",)
    given = found.spec.get("columns") or {}
    nested = _shown_as(kind).model_fields.keys() - {"id", "ids", "columns"}  # in JSON Lines
    theirs: dict[tuple[str, str], str] = {}
    for name, end in product(given, ends):
        column = name + end
        while column in {*ours, *nested, *theirs.values()} or (column != name and column in given):
            column = f"input_{column}"
        theirs[name, end] = column
    empty = dict.fromkeys(ours) | ({"vetoed": False} if "vetoed" in ours else {})
    rows = []
    for row in (flat for whole in _rows(found) for flat in _flattened(whole)):
        own = row.get("columns") or {}
        row = empty | {k: value for k, value in row.items() if k not in ("id", "ids", "columns")}
        for (name, end), column in theirs.items():
            row[column] = own[name][int(end) - 1] if end and own else own.get(name)
        rows.append(row)
    return [*ours, *theirs.values()], rows


def _shown_as(kind: str) -> type[Output]:
    if kind in CORPUS_KINDS:
        return NaturalPair if kind == "natural-pairs" else ScoreResult
    return RESULTS[kind]


def _flattened(row: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """With nested values in columns of their own. Surprisals take a row a word."""
    if "words" in row:
        words, closing = row.pop("words"), row.pop("closing")
        for place, word in enumerate([*words, *filter(None, [closing])]):
            yield row | word | {"position": place, "is_closing": word is closing}
        return
    for role in ("accept", "reject") if "accept" in row else ():
        row |= {f"{role}_{k}": value for k, value in row["log_probs"].get(row[role], {}).items()}
    for n, model in enumerate(row.get("models", ()), 1):
        row |= {f"index{n}": row["indices"][n - 1], f"sentence{n}": row["sentences"][n - 1]}
        row |= {f"model{n}_sentence{k}": v for k, v in enumerate(row["log_probs"][model], 1)}
        row[f"model{n}"] = model
    yield row


def _rows(found: Results) -> Iterator[dict[str, Any]]:
    """A run that has failed or not begun has one too, so that no sentence goes missing."""
    spec = found.spec
    if spec["kind"] in CORPUS_KINDS:
        yield from ({"status": found.status, **r.model_dump(mode="json")} for r in found.results)
        yield from ({"status": "failed", "error": failure.error} for failure in found.failures)
        return
    results = {
        (r.index, getattr(r, "setting", None)): r
        for r in found.results
        if not isinstance(r, NaturalPair)
    }
    errors = {(failure.index, failure.setting): failure.error for failure in found.failures}
    for number in range(count_runs(spec)):
        place = place_of(spec, number)
        key = place["index"], place["setting"]
        result, error = results.get(key), errors.get(key)
        given = "sentence" if spec["kind"] in ("score", "surprisal") else "seed_sentence"
        row = {"index": place["index"], given: place["sentence"], "error": error}
        row |= {"columns": place.get("columns")}
        row |= {} if place["setting"] is None else {"setting": place["setting"]}
        row["status"] = "failed" if error else _status(result, found.status)
        yield row | (result.model_dump(mode="json") if result else {})


def _status(result: RunResult | None, of_job: Status) -> Status:
    searching = isinstance(result, SynthesisResult) and result.stop_reason in (None, "cancelled")
    if result is not None and not searching:
        return "succeeded"
    return "cancelled" if of_job == "cancelled" else "running" if result else "queued"
