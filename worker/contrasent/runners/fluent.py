"""The method fluent of `dream` and `restyle`: the usual sweep, with an aim as its objective."""

from dataclasses import replace
from typing import Any

from contrasent.core.limits import MAX_OFFERS
from contrasent.core.materials import Materials
from contrasent.io.lexicons import default_lexicon
from contrasent.runners.outcome import Ending
from contrasent.runners.pursuit import Findings, Pursuit
from contrasent.runners.searching import SearchRunner
from contrasent.runners.wiring import (
    fluency_for,
    pool_for,
    scope_for,
    search_for,
    word_rules_for,
)
from contrasent.schemas.aimed_specs import DreamSpec, PursuitSpec, RestyleSpec
from contrasent.schemas.results import SynthesisResult
from contrasent.schemas.settings import SearchSettings
from contrasent.schemas.slices import AssignedRun
from contrasent.search.asking import Asking
from contrasent.search.constraints import AnyRepeats, WholeWords
from contrasent.search.dreaming import AimObjective, GuidedSampler, ask_terms
from contrasent.search.fluency import ANY_TOPIC, Fluency
from contrasent.search.part import Context
from contrasent.search.phrasebook import phrasebook_of
from contrasent.search.restyling import KeepsMarks, ReferenceSampler, RewordingPool, passage_for
from contrasent.search.search import Pool
from contrasent.search.state import SearchState
from contrasent.search.sweep import Taste

# The gradient's order of words is worth heeding, and a neuron has its own topic.
_DREAMING = Taste(strain=0.15, risk=8, topic=0, sampler=1)
# Rewordings are alike by design.
_IN_A_STYLE = Taste(strain=0.1, risk=0, topic=0, likeness=0)


class _FluentRunner(SearchRunner):
    def __init__(
        self,
        spec: PursuitSpec,
        run: AssignedRun,
        pursuit: Pursuit,
        settings: SearchSettings,
        pool: Pool,
        **sweeping: Any,
    ) -> None:
        self._pursuit = pursuit
        self._findings = Findings()
        judged = "judge" in spec.helpers()
        objective = AimObjective(pool.sampler.context, pursuit.aim)
        search = search_for(settings, objective, pool, run.input.repeat, **sweeping)
        super().__init__(run, pursuit.index, settings, search, judged, exact=True)

    def _result(self, state: SearchState) -> SynthesisResult:
        return self._pursuit.result(super()._result(state), self._findings)


class FluentDreamRunner(_FluentRunner):
    def __init__(self, spec: DreamSpec, run: AssignedRun, materials: Materials) -> None:
        pursuit = Pursuit.of(spec, run, materials)
        context = Context(pursuit.seed)
        pool = pool_for(spec.search, context, GuidedSampler(context, pursuit.aim))
        fluency = fluency_for(spec.search, pursuit.seed)
        fluency = replace(fluency, passage=ANY_TOPIC, keeps_topic=False)
        super().__init__(spec, run, pursuit, spec.search, pool, fluency=fluency, taste=_DREAMING)

    def _end(self, state: SearchState) -> Asking[Ending]:
        return replace((yield from super()._end(state)), for_more_edits="loosen the constraints")


class FluentRestyleRunner(_FluentRunner):
    def __init__(self, spec: RestyleSpec, run: AssignedRun, materials: Materials) -> None:
        assert materials.style is not None
        pursuit = Pursuit.of(spec, run, materials)
        context, settings = Context(pursuit.seed, lexicon=default_lexicon()), spec.search
        passage, book = passage_for(pursuit.seed, materials.style), phrasebook_of(materials.style)
        pool = RewordingPool(
            sampler=ReferenceSampler(
                context, book, spec.evidence, passage if spec.fluency else None
            ),
            scope=[*scope_for(settings, pursuit.seed), KeepsMarks()],
            room=scope_for(settings.model_copy(update={"edits": ["insert"]}), pursuit.seed),
            repeats=AnyRepeats(),
            rules=[WholeWords(any_number=True), *word_rules_for(settings, context)],
            proposals=settings.proposals,
            spares=MAX_OFFERS,
        )
        # The offers are few and leave little to chance, so a whole sweep without a gain ends it.
        _, longest = settings.length_bounds(pursuit.seed)
        settings = settings.model_copy(update={"patience": min(settings.patience, longest + 1)})
        fluency = Fluency(pursuit.seed, passage, settings.strictness, repeatable=None)
        super().__init__(
            spec, run, pursuit, settings, pool, fluency=fluency, taste=_IN_A_STYLE, rewords=True
        )

    def _end(self, state: SearchState) -> Asking[Ending]:
        ending, aim = (yield from super()._end(state)), self._pursuit.aim
        initial = yield from ask_terms(aim, state.initial.sentence.text)
        self._findings = Findings(initial, (yield from ask_terms(aim, ending.chosen.sentence.text)))
        bolder = "lower evidence, or give a longer reference"
        return replace(ending, for_more_edits=bolder, for_a_gain=f"raise style_weight, {bolder}")
