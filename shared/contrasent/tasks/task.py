"""A kind of job as every front end sees it, and the document that a job's runs add up to."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from dataclasses import dataclass
from importlib import import_module
from itertools import product
from typing import Any, Literal, TypeVar

from pydantic import SerializeAsAny, model_validator
from rich.console import RenderableType

from contrasent.core.errors import InputError
from contrasent.documents import Document, Row, table_of_rows
from contrasent.tasks import KINDS
from contrasent.tasks import results as common
from contrasent.tasks.spec import Spec

R = TypeVar("R")
E = TypeVar("E", bound=common.Result)
_LABELS = ("id", "ids", "columns")  # a row has the user's columns in their place


@dataclass(frozen=True, kw_only=True)
class Task:
    """`columns` are of its CSV, but for the warnings, the error and the user's own.

    A run stores its `result` or, if it ranks a corpus, its `findings`. `summary` gives further
    fields of the document. The page shows `about`, and calls the score by its `score_name`.
    """

    spec: type[Spec]
    result: type[common.Result]
    columns: tuple[str, ...]
    about: str
    score_name: str | None = None
    findings: type[common.Outcome] | None = None
    table: Callable[["Results"], RenderableType] = lambda found: table_of_rows(found.rows())
    summary: Callable[["Results"], dict[str, Any]] = lambda found: {}

    @property
    def outcome(self) -> type[common.Outcome]:
        stored = self.findings or self.result
        assert issubclass(stored, common.Outcome)
        return stored


def task_of(kind: object) -> Task:
    if kind not in KINDS:
        raise InputError(f"there is no kind of job {str(kind)[:50]!r}; choose {', '.join(KINDS)}")
    task: Task = import_module(f"contrasent.tasks.{str(kind).replace('-', '_')}").TASK
    return task


def parse_spec(given: Any) -> Spec:
    return given if isinstance(given, Spec) else task_of(given["kind"]).spec.model_validate(given)


def lacks_models(kind: str, fields: Container[str]) -> bool:
    """Whether a job with these fields needs a lab's usual models."""
    is_named = "models" in fields or ("accept" in fields and "reject" in fields)
    return not is_named and "models" in task_of(kind).spec.model_fields


class Results(Document):
    """What `--json` prints, and `/v1/jobs/{id}/results` returns."""

    format: Literal[1] = 1
    status: common.Status
    results: list[SerializeAsAny[common.Result]]
    """In the order of the sentences or, of a corpus, highest first. Each appears once scored."""
    failures: list[common.Failure]
    spec: dict[str, Any]
    """The job as it was accepted, whichever version accepted it. Submit it to repeat the job."""
    provenance: common.Provenance | None
    """Null until the job has started."""
    summary: list[common.SettingSummary] | None = None
    """A comparison's table."""
    corpus: common.CorpusSummary | None = None
    """What became of the sentences of a corpus, once the job has started."""
    drop_off: list[common.DropOff] | None = None
    """Of dreams by the method sleeptalk."""

    @model_validator(mode="before")
    @classmethod
    def _read_by_kind(cls, given: Any) -> Any:
        match given:
            case {"spec": dict() as spec, "results": list() as results}:
                schema = task_of(spec.get("kind")).result
                return given | {"results": list(map(schema.model_validate, results))}
        return given

    def of_kind(self, kind: type[R]) -> list[R]:
        return [result for result in self.results if isinstance(result, kind)]

    def table(self) -> RenderableType:
        if self.corpus is None and not (self.results if self.summary is None else self.summary):
            return "No run has finished."
        return task_of(self.spec["kind"]).table(self)

    def rows(self) -> list[Row]:
        """A row a run, with the columns of the CSV."""
        columns, rows = self._columns_and_rows()
        return [{column: row[column] for column in columns} for row in rows]

    def _columns_and_rows(self) -> tuple[list[str], list[Row]]:
        """The user's columns come last. The rows also have the nested fields, for JSON Lines."""
        task, given = task_of(self.spec["kind"]), self.spec.get("columns") or {}
        numbers = {f"sentence_number{end}": f"index{end}" for end in task.result.ENDS}
        empty = dict.fromkeys([*task.columns, "warnings", "error", *numbers])
        empty |= {"vetoed": False} if any(result.vetoed for result in self.results) else {}
        empty |= {"edited_from": None} if any(one.edited_from for one in self.results) else {}
        taken = {*empty, *task.result.model_fields.keys() - set(_LABELS)}
        theirs: dict[tuple[str, str], str] = {}
        for name, end in product(given, task.result.ENDS):
            column = name + end
            while column in {*taken, *theirs.values()} or (column != name and column in given):
                column = f"input_{column}"
            theirs[name, end] = column
        rows = []
        for row in self._rows_of_corpus() if task.findings else self._rows_of_runs(task):
            own = row.get("columns") or {}
            row = empty | {field: value for field, value in row.items() if field not in _LABELS}
            row |= {name: row[of] + 1 for name, of in numbers.items() if row[of] is not None}
            if len(earlier := row.get("edited_from") or []) == 1:
                row["edited_from"] = earlier[0]
            for (name, end), column in theirs.items():
                row[column] = own[name][int(end) - 1] if end and own else own.get(name)
            rows.append(row)
        return [*empty, *theirs.values()], rows

    def _rows_of_corpus(self) -> Iterator[Row]:
        yield from ({"status": self.status} | row for r in self.results for row in r.rows())
        yield from ({"status": "failed", "error": failure.error} for failure in self.failures)

    def _rows_of_runs(self, task: Task) -> Iterator[Row]:
        """A run that has failed or not begun has one too, so that no sentence goes missing."""
        scored = self.of_kind(common.SentenceResult)
        results = {(result.index, getattr(result, "setting", None)): result for result in scored}
        errors = {(failure.index, failure.setting): failure.error for failure in self.failures}
        given = "seed_sentence" if "seed_sentence" in task.columns else "sentence"
        runs = Runs(self.spec)
        for place in map(runs.place, range(len(runs))):
            key = place["index"], place["setting"]
            result, error = results.get(key), errors.get(key)
            row = {"index": key[0], given: place["sentence"], "columns": place.get("columns")}
            row |= {} if place["setting"] is None else {"setting": place["setting"]}
            row |= {"status": "failed" if error else self._status_of(result), "error": error}
            yield from (row | own for own in (result.rows() if result else [{}]))

    def _status_of(self, result: common.SentenceResult | None) -> common.Status:
        if result is not None and result.is_final():
            return "succeeded"
        return "cancelled" if self.status == "cancelled" else "running" if result else "queued"


class Runs:
    """A stored job's runs: one for each sentence and label, or one for a whole corpus."""

    def __init__(
        self,
        spec: common.StoredSpec,
        vetoes: Container[str] = (),
        edits: Mapping[str, Mapping[str, Any]] = {},
    ) -> None:
        """`edits` has the new fields of results, by their keys."""
        self.task = task_of(spec["kind"])
        self.labels = self.task.spec.labels(spec)
        self.spec = spec
        self._vetoes, self._edits = vetoes, edits

    def __len__(self) -> int:
        return 1 if self.task.findings else len(self.spec["sentences"]) * len(self.labels)

    def place(self, number: int) -> dict[str, Any]:
        """A run's `index`, `sentence` and `setting`, and any `id` and `columns`."""
        if self.task.findings:
            return {"index": 0, "sentence": "", "setting": None}
        index, label = divmod(number, len(self.labels))
        own = {"index": index, "sentence": self.spec["sentences"][index]}
        return own | {"setting": self.labels[label]} | common.labels_of(self.spec, index)

    def shown(self, stored: Any, status: common.Status) -> common.Outcome | None:
        """What a run has stored, as users see it."""
        if stored is None:
            return None
        outcome = self.task.outcome.model_validate(stored).shown(self.spec, status, self._vetoes)
        return self.edited(outcome) if isinstance(outcome, common.SentenceResult) else outcome

    def results(self, shown: common.Outcome) -> list[common.Result]:
        found = shown.results(self.spec, self._vetoes)
        return list(map(self.edited, found) if self.task.findings else found)

    def edited(self, result: E, fields: Mapping[str, Any] | None = None) -> E:
        """With these new fields, or else with any that were kept."""
        if not (fields := fields or (self._edits and self._edits.get(result.key()))):
            return result
        new = result.model_validate({**dict(result), **fields, "edited_from": result.texts()})
        vetoed = any(text in self._vetoes for text in new.texts())
        return new.model_copy(update={"vetoed": vetoed})

    def merged(
        self,
        status: common.Status,
        provenance: common.Provenance | None,
        runs: Iterable[tuple[int, Any, str | None]],
    ) -> Results:
        """The job's document, from each run's number, latest outcome and error."""
        results: list[common.Result] = []
        failures, corpus = [], None
        for number, stored, error in runs:
            if error is not None:
                failures.append(common.Failure(**self.place(number), error=error))
            if outcome := self.shown(stored, "failed" if error else status):
                results += self.results(outcome)
                corpus = getattr(outcome, "corpus", None)
        found = Results(
            status=status,
            results=results,
            failures=failures,
            spec=dict(self.spec),
            provenance=provenance,
            corpus=corpus,
        )
        return found.model_copy(update=self.task.summary(found))
