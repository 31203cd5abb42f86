"""The job kind `compare`: a search whose result names its setting and its cost."""

from contrasent.core.materials import Materials
from contrasent.runners.synthesize import SynthesizeRunner
from contrasent.schemas.results import ComparedResult
from contrasent.schemas.slices import AssignedRun
from contrasent.schemas.specs import CompareSpec
from contrasent.search.state import SearchState


class CompareRunner(SynthesizeRunner):
    def __init__(self, spec: CompareSpec, run: AssignedRun, materials: Materials) -> None:
        super().__init__(spec, run, materials)
        self._label = spec.settings[self._setting].label

    def _result(self, state: SearchState) -> ComparedResult:
        return ComparedResult(
            **dict(super()._result(state)),
            setting=self._label,
            readings=state.readings,
            seconds=state.seconds,
        )
