"""A whole job in this process, through the same slices that workers run."""

from collections.abc import Iterator, Mapping

from contrasent.core.protocols import Scorer
from contrasent.schemas.jobs import Progress, Status, seconds_left
from contrasent.schemas.results import Provenance, Results, merge_runs
from contrasent.schemas.slices import RUNS_PER_SLICE, AssignedRun, Assignment, RunReport
from contrasent.schemas.specs import JobSpec
from contrasent.search.questions import FanOut
from contrasent.worker.slices import run_slice

_SLICE_SECONDS = 0.2


class LocalJob:
    def __init__(self, spec: JobSpec, scorers: Mapping[str, Scorer], fan_out: FanOut = map) -> None:
        """Refuses, before any work, a job that one of the models cannot do."""
        for name in spec.models:
            scorers[name].check(spec.parsed_sentences, spec.shared_vocabulary)
        if (proposer := spec.proposer_in_use()) is not None:
            scorers[proposer].propose([], 1)
            scorers[proposer].check(spec.parsed_sentences, None)
        self._spec = spec
        self._scorers = scorers
        self._fan_out = fan_out
        self._inputs = spec.split()
        self._runs = [RunReport(index=index) for index in range(len(self._inputs))]
        self._provenance: Provenance | None = None
        self._seconds = 0.0

    def advance(self) -> Iterator[Progress]:
        """Work until every run is over, yielding after each slice. An interrupt loses one slice."""
        yield self._progress()
        while pending := self._pending():
            assignment = Assignment(
                spec=self._spec,
                vocabulary_hash=self._spec.shared_vocabulary.hash,
                provenance=self._provenance,
                runs=[
                    AssignedRun(index=r.index, input=self._inputs[r.index], checkpoint=r.checkpoint)
                    for r in pending[:RUNS_PER_SLICE]
                ],
            )
            report = run_slice(assignment, self._scorers, self._fan_out, _SLICE_SECONDS)
            for run in report.runs:
                # No model in this process comes back by being waited for.
                error = run.error or report.waiting
                self._runs[run.index] = run.model_copy(update={"error": error})
            self._provenance = self._provenance or report.provenance
            self._seconds += report.seconds
            yield self._progress()

    def results(self) -> Results:
        """The job's document; `cancelled`, with the best so far, if `advance` was cut short."""
        failed = any(run.error for run in self._runs)
        status: Status = "cancelled" if self._pending() else "failed" if failed else "succeeded"
        runs = [(run.index, run.result, run.error) for run in self._runs]
        return merge_runs(self._spec.model_dump(mode="json"), status, self._provenance, runs)

    def _pending(self) -> list[RunReport]:
        return [run for run in self._runs if run.fraction < 1 and run.error is None]

    def _progress(self) -> Progress:
        fraction = sum(1 if run.error else run.fraction for run in self._runs) / len(self._runs)
        return Progress(
            runs=len(self._runs),
            succeeded=sum(run.fraction >= 1 for run in self._runs),
            failed=sum(run.error is not None for run in self._runs),
            evaluations=sum(run.evaluations for run in self._runs),
            fraction=fraction,
            seconds_left=seconds_left(fraction, self._seconds),
        )
