"""The job kind `compare`: a search whose result names its setting and its cost."""

from contrasent.runners.synthesize import SynthesizeRunner
from contrasent.search.state import SearchState
from contrasent.tasks.compare import ComparedResult


class CompareRunner(SynthesizeRunner):
    def _result(self, state: SearchState) -> ComparedResult:
        return ComparedResult(
            **dict(super()._result(state)),
            setting=dict(self._settings)["label"],
            readings=state.readings,
            seconds=state.seconds,
        )


runner = CompareRunner
