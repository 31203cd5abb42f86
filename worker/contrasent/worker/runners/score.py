"""The job kind `score`: one step, so no checkpoint."""

from dataclasses import asdict

from contrasent.core.materials import Materials
from contrasent.schemas.results import Peak, ScoreResult
from contrasent.schemas.slices import AssignedRun, RunReport
from contrasent.schemas.specs import ScoreSpec
from contrasent.search.peak import top_words
from contrasent.search.questions import Asking, ask_warnings
from contrasent.worker.runners.wiring import context_for, objective_for


class ScoreRunner:
    def __init__(self, spec: ScoreSpec, run: AssignedRun, materials: Materials) -> None:
        self._context = context_for(spec, spec, run.input.sentence, materials)
        self._objective = objective_for(spec, self._context)
        self._run = run
        self._result: ScoreResult | None = None

    def step(self) -> Asking[None]:
        warnings = yield from ask_warnings(self._context.seed)
        scored = yield from self._objective.evaluate(self._context.seed)
        peak = yield from top_words(scored, self._context)
        self._result = ScoreResult(
            index=self._run.index,
            sentence=self._run.input.sentence,
            score=scored.score,
            positions=list(scored.positions),
            warnings=warnings,
            peak=None if peak is None else Peak(**asdict(peak)),
        )

    def charge(self, seconds: float, readings: int) -> None:
        """Scoring has no limits."""

    def fraction(self) -> float:
        return float(self._result is not None)

    def report(self) -> RunReport:
        return RunReport(index=self._run.index, result=self._result, fraction=self.fraction())
