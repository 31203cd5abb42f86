"""The job kind `score`."""

from contrasent.core.files import JobFiles
from contrasent.jobs.slices import AssignedRun
from contrasent.options.search import Measure
from contrasent.runners import OneStep
from contrasent.runners.searching import context_for, objective_for, peak_of, score_result
from contrasent.search.asking import Asking, ask_warnings
from contrasent.tasks.score import ScoreResult, ScoreSpec


def runner(spec: ScoreSpec, run: AssignedRun, files: JobFiles) -> OneStep:
    measure = spec.group(Measure)
    context = context_for(spec, measure, run, files)
    objective = objective_for(measure, context)

    def find() -> Asking[ScoreResult]:
        (warnings,) = yield from ask_warnings([context.seed])
        scored = yield from objective.evaluate(context.seed, None, context.error_bound)
        peak = yield from peak_of(scored, context)
        return score_result(run.index, run.input.sentence, scored, warnings, peak, context)

    return OneStep(run, find)
