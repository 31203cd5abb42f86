"""The job kind `compare`: a search whose result names its setting and its cost."""

from contrasent.runners.synthesize import SynthesizeRunner
from contrasent.search.state import SearchState
from contrasent.tasks.compare import ComparedResult


class CompareRunner(SynthesizeRunner):
    def _result(self, state: SearchState) -> ComparedResult:
        found = dict(super()._result(state), setting=dict(self.settings)["label"])
        return ComparedResult(**found, readings=state.readings, seconds=state.seconds)


runner = CompareRunner
