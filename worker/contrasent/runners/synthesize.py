"""The job kind `synthesize`."""

from contrasent.core.files import JobFiles
from contrasent.jobs.slices import AssignedRun
from contrasent.runners import searching
from contrasent.tasks.spec import Spec


class SynthesizeRunner(searching.SearchRunner):
    EXACT = False
    FOR_EDITS = "loosen the constraints, or choose another sampler"

    def __init__(self, spec: Spec, run: AssignedRun, files: JobFiles) -> None:
        settings = spec.searches()[run.index % spec.runs_per_sentence]
        context = searching.context_for(spec, settings, run, files)
        objective = searching.objective_for(settings, context)
        pool = searching.pool_for(settings, context)
        fluency = searching.fluency_for(settings, context.seed)
        super().__init__(spec, run, settings, objective, pool, fluency)


runner = SynthesizeRunner
