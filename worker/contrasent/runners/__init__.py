"""A runner does one run of a job. The module that is named after a kind makes it, by `runner`."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module

from pydantic import BaseModel

from contrasent.core.files import JobFiles
from contrasent.jobs.slices import AssignedRun, RunReport
from contrasent.search.asking import OF_THE_COHORT, Asking, Models, Waitlist, answers_to
from contrasent.tasks.results import Outcome
from contrasent.tasks.spec import Spec

ALMOST_DONE = 0.999  # the most that a run reports until it is over


class Runner(ABC):
    run: AssignedRun

    @abstractmethod
    def step(self) -> Asking[None]:
        """Do one unit of work. State changes only at its end, so a step may be abandoned."""

    @abstractmethod
    def fraction(self) -> float:
        """How much of the run is done; 1 when it is over."""

    @abstractmethod
    def report(self) -> RunReport:
        """The checkpoint and the result so far. Valid between steps."""

    def can_go_on(self) -> bool:
        return self.fraction() < 1

    def charge(self, seconds: float, readings: int) -> None:  # noqa: B027
        """A search counts the time of each step, and the texts that the cohort read for it."""

    def _reporting(self, checkpoint: BaseModel, result: Outcome, evaluations: int) -> RunReport:
        return RunReport(
            index=self.run.index,
            checkpoint=checkpoint.model_dump(mode="json"),
            result=result,
            fraction=self.fraction(),
            evaluations=evaluations,
        )


@dataclass(eq=False)
class OneStep(Runner):
    """A run that only has to `find` its result, and so has no checkpoint and no limits."""

    run: AssignedRun
    find: Callable[[], Asking[Outcome]]
    result: Outcome | None = None

    def step(self) -> Asking[None]:
        self.result = yield from self.find()

    def fraction(self) -> float:
        return float(self.result is not None)

    def report(self) -> RunReport:
        return RunReport(index=self.run.index, result=self.result, fraction=self.fraction())


def runner_for(spec: Spec, run: AssignedRun, files: JobFiles) -> Runner:
    module = import_module(f"{__name__}.{spec.kind.replace('-', '_')}")
    made: Runner = module.runner(spec, run, files)
    return made


def step_all(
    runs: Sequence[Runner], models: Models, clock: Callable[[], float] = time.monotonic
) -> dict[int, Exception]:
    """Take one step of every run. Returns the errors of those that failed, by place in `runs`.

    A batch's time is shared among the runs by their number of items. If a model is unavailable,
    the steps under way are abandoned at no charge and the error is raised.
    """
    seconds, readings = [0.0] * len(runs), [0] * len(runs)
    failures: dict[int, Exception] = {}

    def step(place: int) -> Asking[None]:
        try:
            yield from runs[place].step()
        except Exception as error:  # a plug-in's fault must not reach the other runs
            failures[place] = error
        else:
            runs[place].charge(seconds[place], readings[place])

    queue = Waitlist(map(step, range(len(runs))))
    while queue.waiting:
        asked, places, groups = queue.pop(are_runs=True)
        started = clock()
        answers = answers_to(asked, groups, models)
        per_item = (clock() - started) / sum(map(len, groups))
        for place, items, answer in zip(places, groups, answers, strict=True):
            seconds[place] += per_item * len(items)
            readings[place] += len(items) if asked.stage in OF_THE_COHORT else 0
            queue.tell(place, answer)
    return failures
