"""The job kind `score`, whose result is part of a search's and of mining's."""

import numpy as np

from contrasent.core.files import JobFiles
from contrasent.core.limits import NEAR_TIE, WORDS_PER_MODEL
from contrasent.jobs.slices import AssignedRun
from contrasent.options.search import Measure
from contrasent.runners import OneStep
from contrasent.runners.searching import context_for, objective_for
from contrasent.search.asking import Asking, ask_next_words, ask_warnings
from contrasent.search.part import Context
from contrasent.search.state import Scored
from contrasent.tasks.score import Peak, ScoreResult, ScoreSpec


def runner(spec: ScoreSpec, run: AssignedRun, files: JobFiles) -> OneStep:
    context = context_for(spec, measure := spec.group(Measure), run, files)
    objective = objective_for(measure, context)

    def find() -> Asking[ScoreResult]:
        (warnings,) = yield from ask_warnings([context.seed])
        scored = yield from objective.evaluate(context.seed)
        peak = yield from peak_of(scored, context)
        return score_result(run.index, run.input.sentence, scored, warnings, peak)

    return OneStep(run, find)


def peak_of(scored: Scored, context: Context) -> Asking[Peak | None]:
    """What each model predicts at the most controversial position (thesis, appendix A)."""
    if not scored.positions:
        return None
    position = int(np.argmax(np.array(scored.positions) >= max(scored.positions) - NEAR_TIE))
    (probabilities,) = yield from ask_next_words([scored.sentence.prefixes()[position]])
    top = np.unique(np.argsort(-probabilities, kind="stable")[:, :WORDS_PER_MODEL])
    words = [context.words[i] for i in top]
    return Peak(position=position, words=words, probabilities=probabilities[:, top].tolist())


def score_result(
    index: int, text: str, scored: Scored, warnings: list[str], peak: Peak | None
) -> ScoreResult:
    return ScoreResult(
        index=index,
        sentence=text,
        score=scored.score,
        positions=list(scored.positions),
        coverage=[list(of_model) for of_model in zip(*scored.coverage, strict=True)],
        warnings=warnings,
        peak=peak,
    )
