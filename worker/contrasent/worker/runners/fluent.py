"""The method fluent of `dream` and `restyle`: the usual sweep, with an aim as its objective."""

from contrasent.core.aims import Restyling
from contrasent.core.materials import Materials
from contrasent.schemas.aimed_specs import PursuitSpec, RestyleSpec
from contrasent.schemas.results import SynthesisResult
from contrasent.schemas.slices import AssignedRun
from contrasent.search.aiming.guided import GuidedSampler
from contrasent.search.aiming.objective import AimObjective
from contrasent.search.aiming.phrasebook import phrasebook_of
from contrasent.search.aiming.questions import ask_terms
from contrasent.search.aiming.reference import ReferenceSampler
from contrasent.search.part import Context
from contrasent.search.questions import Asking
from contrasent.search.state import SearchState
from contrasent.worker.runners.outcome import Ending
from contrasent.worker.runners.pursuit import Findings, Pursuit
from contrasent.worker.runners.searching import SearchRunner
from contrasent.worker.runners.wiring import pool_for, rewording_pool_for, search_for


class FluentRunner(SearchRunner):
    def __init__(self, spec: PursuitSpec, run: AssignedRun, materials: Materials) -> None:
        self._pursuit = pursuit = Pursuit.of(spec, run, materials)
        self._findings = Findings()
        context, judged = Context(pursuit.seed), "judge" in spec.helpers()
        settings = spec.search
        if isinstance(spec, RestyleSpec) and isinstance(aim := pursuit.aim, Restyling):
            sampler = ReferenceSampler(context, phrasebook_of(aim.style), spec.evidence)
            pool = rewording_pool_for(settings, context, sampler)
            # Its offers are few and leave little to chance, so a sweep without a gain ends it.
            _, longest = settings.length_bounds(pursuit.seed)
            settings = settings.model_copy(update={"patience": min(settings.patience, longest)})
        else:
            pool = pool_for(settings, context, GuidedSampler(context, pursuit.aim))
        objective = AimObjective(context, pursuit.aim)
        search = search_for(settings, objective, pool, run.input.repeat, judged)
        super().__init__(run, pursuit.index, settings, search, judged, exact=True)

    def _end(self, state: SearchState) -> Asking[Ending]:
        ending = yield from super()._end(state)
        if isinstance(aim := self._pursuit.aim, Restyling):
            initial = yield from ask_terms(aim, state.initial.sentence.text)
            self._findings = Findings(
                initial, (yield from ask_terms(aim, ending.chosen.sentence.text))
            )
        return ending

    def _result(self, state: SearchState) -> SynthesisResult:
        return self._pursuit.result(super()._result(state), self._findings)
