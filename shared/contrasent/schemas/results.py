"""What a job gives: the document that `--json` prints and `/v1/jobs/{id}/results` returns."""

from collections.abc import Iterable
from typing import Any, Literal

from contrasent.core.protocols import ModelInfo
from contrasent.core.sentence import EditKind
from contrasent.schemas.base import Output
from contrasent.schemas.jobs import Status


class ScoreResult(Output):
    index: int
    """The sentence's place in the job, from 0."""
    sentence: str
    score: float
    """The mean of `positions`."""
    positions: list[float]
    """The Jensen-Shannon divergence, in nats, after word 1, ..., after word n."""
    warnings: list[str]


class HistoryEntry(Output):
    evaluation: int
    edit: EditKind
    position: int
    """The edited word's place, from 0."""
    sentence: str
    score: float


class SynthesisResult(ScoreResult):
    """`sentence` is the best that the run saw."""

    seed_sentence: str
    initial_score: float
    stop_reason: str | None
    """`max_evaluations`, `time_limit`, `patience`, `cancelled` or `failed`; null while running."""
    evaluations: int
    history: list[HistoryEntry]
    """The accepted edits, in order."""


RunResult = SynthesisResult | ScoreResult
# Stored results are read by their job's kind, so a field that is added needs a default.
RESULTS: dict[str, type[RunResult]] = {"score": ScoreResult, "synthesize": SynthesisResult}


class Failure(Output):
    index: int
    sentence: str
    error: str


class Provenance(Output):
    version: str
    """Of contrasent."""
    vocabulary_hash: str
    vocabulary_size: int
    models: list[ModelInfo]
    proposer: ModelInfo | None

    def identities(self) -> dict[str, str]:
        infos = [*self.models, *([self.proposer] if self.proposer else [])]
        return {info.name: info.identity() for info in infos}


class Results(Output):
    format: Literal[1] = 1
    status: Status
    results: list[RunResult]
    """In the order of the sentences. A sentence appears once it has been scored."""
    failures: list[Failure]
    spec: dict[str, Any]
    """The job as it was accepted, whichever version accepted it. Submit it to repeat the job."""
    provenance: Provenance | None
    """Null until the job has started."""


def merge_runs(
    spec: dict[str, Any],
    status: Status,
    provenance: Provenance | None,
    runs: Iterable[tuple[int, RunResult | None, str | None]],
) -> Results:
    """Join the runs' (index, latest result, error) into the job's document."""
    results, failures = [], []
    for index, result, error in runs:
        if error is not None:
            failures.append(Failure(index=index, sentence=spec["sentences"][index], error=error))
        cut_short = "failed" if error else "cancelled" if status == "cancelled" else None
        if isinstance(result, SynthesisResult) and result.stop_reason is None:
            result = result.model_copy(update={"stop_reason": cut_short})
        if result is not None:
            results.append(result)
    return Results(
        status=status, results=results, failures=failures, spec=spec, provenance=provenance
    )
