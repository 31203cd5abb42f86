"""The job kind `score`."""

from contrasent.core.materials import Materials
from contrasent.runners.one_step import OneStepRunner
from contrasent.runners.outcome import score_result
from contrasent.runners.wiring import context_for, objective_for
from contrasent.schemas.results import ScoreResult
from contrasent.schemas.slices import AssignedRun
from contrasent.schemas.specs import ScoreSpec
from contrasent.search.asking import Asking
from contrasent.search.objectives import top_words
from contrasent.search.questions import ask_warnings


class ScoreRunner(OneStepRunner):
    def __init__(self, spec: ScoreSpec, run: AssignedRun, materials: Materials) -> None:
        self._context = context_for(spec, spec, run, materials)
        self._objective = objective_for(spec, self._context)
        super().__init__(run)

    def _find(self) -> Asking[ScoreResult]:
        warnings = yield from ask_warnings(self._context.seed)
        scored = yield from self._objective.evaluate(self._context.seed)
        peak = yield from top_words(scored, self._context)
        return score_result(self._run.index, self._run.input.sentence, scored, warnings, peak)
