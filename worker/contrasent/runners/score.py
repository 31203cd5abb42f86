"""The job kind `score`."""

from contrasent.core.files import JobFiles
from contrasent.jobs.slices import AssignedRun
from contrasent.options.search import Measure
from contrasent.runners import OneStep
from contrasent.runners.searching import score_result
from contrasent.runners.wiring import context_for, objective_for
from contrasent.search.asking import Asking
from contrasent.search.objectives import top_words
from contrasent.search.questions import ask_warnings
from contrasent.tasks.score import ScoreResult, ScoreSpec


def runner(spec: ScoreSpec, run: AssignedRun, files: JobFiles) -> OneStep:
    context = context_for(spec, measure := spec.group(Measure), run, files)
    objective = objective_for(measure, context)

    def find() -> Asking[ScoreResult]:
        warnings = yield from ask_warnings(context.seed)
        scored = yield from objective.evaluate(context.seed)
        peak = yield from top_words(scored, context)
        return score_result(run.index, run.input.sentence, scored, warnings, peak)

    return OneStep(run, find)
