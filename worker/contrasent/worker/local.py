"""A whole job in this process, through the same slices that workers run."""

from collections.abc import Iterator, Sequence

from contrasent.jobs.admission import admit, suited
from contrasent.jobs.slices import RUNS_PER_SLICE, AssignedRun, Assignment, RunReport, slice_size
from contrasent.jobs.status import Progress, seconds_left
from contrasent.runners import runner_for
from contrasent.tasks.results import Provenance, Status
from contrasent.tasks.spec import Spec
from contrasent.tasks.task import Results, Runs
from contrasent.worker.checkpoints import CheckpointFile
from contrasent.worker.slices import Resources, run_slice

_SLICE_SECONDS = 0.2


class LocalJob:
    def __init__(self, spec: Spec, resources: Resources, at_once: int = RUNS_PER_SLICE) -> None:
        """Refuses, before any work, a job that one of the models or parts cannot do."""
        files = resources.files.read(spec)
        admit(spec, resources.scorers, files)
        files = suited(spec, files, [resources.scorers[name].info() for name in spec.cohort()])
        self._targets = spec.targets(files)
        self._spec = spec
        self._inputs = spec.split()
        start = spec.first_checkpoint()
        self._runs = [RunReport(index=i, checkpoint=start) for i in range(len(self._inputs))]
        for index in range(len(spec.measures())):  # a plug-in checks its options when it is made
            runner_for(spec, self._assigned(self._runs[index]), files)
        self._at_once = at_once
        self._resources = resources
        self._provenance: Provenance | None = None
        self._seconds = 0.0

    def advance(self, file: CheckpointFile | None = None) -> Iterator[Progress]:
        """Work until every run is over, yielding after each slice. An interrupt loses one slice."""
        if file is not None and file.runs:
            _, _, self._provenance = self._resources.gather(self._assign([]))
            self._seconds = file.seconds
            for run in file.runs:
                self._runs[run.index] = run
        yield self._progress()
        if self._targets:  # reading a long style is no part of the first run's time
            self._resources.scorers[self._spec.cohort()[0]].dreamer().prepare(self._targets[0])
        while pending := self._pending():
            size = slice_size([run.index for run in pending], self._at_once)
            assignment = self._assign(pending[:size])
            report = run_slice(assignment, self._resources, _SLICE_SECONDS)
            for run in report.runs:
                # No model in this process comes back by being waited for.
                error = run.error or report.waiting
                self._runs[run.index] = run.model_copy(update={"error": error})
            self._provenance = self._provenance or report.provenance
            self._seconds += report.seconds
            if file is not None:
                file.save(report.runs, self._seconds)
            yield self._progress()

    def results(self) -> Results:
        """The job's document; `cancelled`, with the best so far, if `advance` was cut short."""
        failed = any(run.error for run in self._runs)
        status: Status = "cancelled" if self._pending() else "failed" if failed else "succeeded"
        runs = [(run.index, run.result, run.error) for run in self._runs]
        return Runs(self._spec.model_dump(mode="json")).merged(status, self._provenance, runs)

    def _assign(self, runs: Sequence[RunReport]) -> Assignment:
        return Assignment(
            spec=self._spec,
            vocabulary_hash=self._spec.vocabulary_hash(),
            provenance=self._provenance,
            runs=list(map(self._assigned, runs)),
        )

    def _assigned(self, run: RunReport) -> AssignedRun:
        return AssignedRun(
            index=run.index,
            input=self._inputs[run.index],
            checkpoint=run.checkpoint,
            excerpt=self._spec.excerpt(self._spec.sentences, run.checkpoint),
        )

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
