"""The job kind `synthesize`."""

from contrasent.core.files import JobFiles
from contrasent.jobs.slices import AssignedRun
from contrasent.runners import searching
from contrasent.search.state import Scored
from contrasent.search.sweep import Taste
from contrasent.tasks.spec import Spec


def _earned(draft: Scored, words: int) -> float:
    """A value above the best cut's is one that no trial can have."""
    return sum(value for value in draft.positions if value <= draft.score)


# Half of the beam carries the best cuts to the sentence's end, and half looks for better ones.
_FOR_ONE_CUT = Taste(merits=(_earned, lambda draft, words: draft.score))


class SynthesizeRunner(searching.SearchRunner):
    EXACT = False
    FOR_EDITS = "loosen the constraints, or choose another sampler"

    def __init__(self, spec: Spec, run: AssignedRun, files: JobFiles) -> None:
        settings = spec.searches()[run.index % spec.runs_per_sentence]
        context = searching.context_for(spec, settings, run, files)
        objective = searching.objective_for(settings, context)
        pool = searching.pool_for(settings, context)
        fluency = searching.fluency_for(settings, context.seed)
        if settings.objective == "cloze":
            self.TASTE = _FOR_ONE_CUT
        super().__init__(spec, run, settings, objective, pool, fluency)


runner = SynthesizeRunner
