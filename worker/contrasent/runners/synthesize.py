"""The job kind `synthesize`."""

from dataclasses import replace

from contrasent.core.files import JobFiles
from contrasent.jobs.slices import AssignedRun
from contrasent.runners import searching
from contrasent.search.objectives import PrefixObjective
from contrasent.search.state import Scored
from contrasent.search.sweep import Taste
from contrasent.tasks.spec import Spec


def _earned(draft: Scored, words: int) -> float:
    """A value above the best cut's is one that no trial can have."""
    return sum(value for value in draft.positions if value <= draft.score)


# Half of the beam carries the best cuts to the sentence's end, and half looks for better ones.
_FOR_ONE_CUT = (_earned, lambda draft, words: draft.score)
# A screened prefix costs far less than the judge's reading of a draft.
_SCREENED = Taste(scored=24)


class SynthesizeRunner(searching.SearchRunner):
    EXACT = False
    FOR_EDITS = "loosen the constraints, or choose another sampler"

    def __init__(self, spec: Spec, run: AssignedRun, files: JobFiles) -> None:
        settings = spec.searches()[run.index % spec.runs_per_sentence]
        context = searching.context_for(spec, settings, run, files)
        objective = searching.objective_for(settings, context)
        pool = searching.pool_for(settings, context)
        fluency = searching.fluency_for(settings, context.seed)
        if settings.screening and isinstance(objective, PrefixObjective):
            self.TASTE = _SCREENED
        if settings.objective == "cloze":
            self.TASTE = replace(self.TASTE, merits=_FOR_ONE_CUT)
        super().__init__(spec, run, settings, objective, pool, fluency)


runner = SynthesizeRunner
