"""The job kind `synthesize`."""

from contrasent.core.materials import Materials
from contrasent.runners.searching import SearchRunner
from contrasent.runners.wiring import context_for, objective_for, pool_for, search_for
from contrasent.schemas.slices import AssignedRun
from contrasent.schemas.specs import SearchSpec


class SynthesizeRunner(SearchRunner):
    def __init__(self, spec: SearchSpec, run: AssignedRun, materials: Materials) -> None:
        index, self._setting = divmod(run.index, len(spec.measures()))
        settings, judged = spec.measures()[self._setting], "judge" in spec.helpers()
        context = context_for(spec, settings, run, materials)
        parts = objective_for(settings, context), pool_for(settings, context)
        search = search_for(settings, *parts, run.input.repeat)
        super().__init__(run, index, settings, search, judged)
