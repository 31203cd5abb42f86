"""The job kind `synthesize`."""

from contrasent.core.files import JobFiles
from contrasent.jobs.slices import AssignedRun
from contrasent.runners.searching import (
    SearchRunner,
    context_for,
    fluency_for,
    objective_for,
    pool_for,
)
from contrasent.tasks.spec import Spec


class SynthesizeRunner(SearchRunner):
    EXACT = False
    FOR_EDITS = "loosen the constraints, or choose another sampler"

    def __init__(self, spec: Spec, run: AssignedRun, files: JobFiles) -> None:
        settings = spec.searches()[run.index % spec.runs_per_sentence]
        context = context_for(spec, settings, run, files)
        objective, pool = objective_for(settings, context), pool_for(settings, context)
        super().__init__(spec, run, settings, objective, pool, fluency_for(settings, context.seed))


runner = SynthesizeRunner
