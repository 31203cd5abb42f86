"""A runner does one run of a job. The module that is named after a kind makes it, by `runner`."""

from collections.abc import Callable
from importlib import import_module
from typing import Protocol

from contrasent.core.files import JobFiles
from contrasent.jobs.slices import AssignedRun, RunReport
from contrasent.search.asking import Asking, Run
from contrasent.tasks.results import Outcome
from contrasent.tasks.spec import Spec

ALMOST_DONE = 0.999  # the most that a run reports until it is over


class Runner(Run, Protocol):
    def fraction(self) -> float:
        """How much of the run is done; 1 when it is over, or has used up its slice's excerpt."""

    def report(self) -> RunReport:
        """The checkpoint and the result so far. Valid between steps."""


def runner_for(spec: Spec, run: AssignedRun, files: JobFiles) -> Runner:
    made: Runner = import_module(f"{__name__}.{spec.kind.replace('-', '_')}").runner(
        spec, run, files
    )
    return made


class OneStep:
    """A run that only has to `find` its result, and so has no checkpoint and no limits."""

    def __init__(self, run: AssignedRun, find: Callable[[], Asking[Outcome]]) -> None:
        self._run = run
        self._find = find
        self._result: Outcome | None = None

    def step(self) -> Asking[None]:
        self._result = yield from self._find()

    def charge(self, seconds: float, readings: int) -> None:
        """Nothing is counted."""

    def fraction(self) -> float:
        return float(self._result is not None)

    def report(self) -> RunReport:
        return RunReport(index=self._run.index, result=self._result, fraction=self.fraction())
