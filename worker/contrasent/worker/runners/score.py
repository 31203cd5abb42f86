"""The job kind `score`: one step, so no checkpoint."""

from contrasent.core.sentence import Sentence
from contrasent.schemas.results import ScoreResult
from contrasent.schemas.slices import AssignedRun, RunReport
from contrasent.schemas.specs import ScoreSpec
from contrasent.search.objective import Controversy
from contrasent.search.questions import Asking, Request, Warnings


class ScoreRunner:
    def __init__(self, spec: ScoreSpec, run: AssignedRun) -> None:
        self._objective = Controversy(spec.weights)
        self._run = run
        self._result: ScoreResult | None = None

    def step(self) -> Asking[None]:
        sentence = Sentence.parse(self._run.input.sentence)
        (warnings,) = yield Request(Warnings(), [sentence])
        scored = yield from self._objective.evaluate(sentence)
        self._result = ScoreResult(
            index=self._run.index,
            sentence=self._run.input.sentence,
            score=scored.score,
            positions=list(scored.positions),
            warnings=warnings,
        )

    def charge(self, seconds: float) -> None:
        """Scoring has no time limit."""

    def fraction(self) -> float:
        return float(self._result is not None)

    def report(self) -> RunReport:
        return RunReport(index=self._run.index, result=self._result, fraction=self.fraction())
