"""A run that takes one step, and so has no checkpoint and no limits."""

from abc import ABC, abstractmethod

from contrasent.schemas.results import RunResult
from contrasent.schemas.slices import AssignedRun, RunReport
from contrasent.search.asking import Asking


class OneStepRunner(ABC):
    def __init__(self, run: AssignedRun) -> None:
        self._run = run
        self._result: RunResult | None = None

    def step(self) -> Asking[None]:
        self._result = yield from self._find()

    def charge(self, seconds: float, readings: int) -> None:  # noqa: B027
        """Nothing is counted."""

    def fraction(self) -> float:
        return float(self._result is not None)

    def report(self) -> RunReport:
        return RunReport(index=self._run.index, result=self._result, fraction=self.fraction())

    @abstractmethod
    def _find(self) -> Asking[RunResult]: ...
