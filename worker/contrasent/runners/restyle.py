"""The job kind `restyle`."""

from collections.abc import Sequence
from dataclasses import replace

from contrasent.core.dreaming import Restyling
from contrasent.core.files import JobFiles
from contrasent.core.limits import MAX_OFFERS
from contrasent.io.materials import default_lexicon
from contrasent.jobs.slices import AssignedRun
from contrasent.runners import Runner
from contrasent.runners.methods import SleepTalkRunner, dreamed
from contrasent.runners.searching import Ending, SearchRunner, scope_for, seed_of, word_rules_for
from contrasent.search.asking import Asking
from contrasent.search.constraints import WholeWords
from contrasent.search.dreaming import TargetObjective, ask_terms
from contrasent.search.fluency import Fluency
from contrasent.search.part import Context
from contrasent.search.phrasebook import phrasebook_of
from contrasent.search.restyling import KeepsMarks, ReferenceSampler, RewordingPool, passage_for
from contrasent.search.state import SearchState
from contrasent.search.sweep import Taste
from contrasent.tasks.methods import TargetResult
from contrasent.tasks.restyle import RestyleResult, RestyleSpec

_Losses = Sequence[float | None]  # of the content and of the style


def runner(spec: RestyleSpec, run: AssignedRun, files: JobFiles) -> Runner:
    target = replace(spec.targets(files)[0], content=seed_of(run).text)
    if spec.method == "fluent":
        return _FluentRunner(spec, run, target)
    return SleepTalkRunner(spec, run, target, _result)


class _FluentRunner(SearchRunner):
    """The usual sweep, over the rewordings that the reference suggests."""

    TASTE = Taste(strain=0.1, risk=0, topic=0, likeness=0)  # rewordings are alike by design
    REWORDS = True
    FOR_EDITS = "lower evidence, or give a longer reference"
    FOR_GAIN = f"raise style_weight, {FOR_EDITS}"

    def __init__(self, spec: RestyleSpec, run: AssignedRun, target: Restyling) -> None:
        self._target = target
        self._losses: tuple[_Losses, _Losses] = (None, None), (None, None)
        seed, settings = seed_of(run), spec.search_settings
        context = Context(seed, lexicon=default_lexicon())
        passage, book = passage_for(seed, target.style), phrasebook_of(target.style)
        judges_passage = passage if settings.fluency else None
        pool = RewordingPool(
            sampler=ReferenceSampler(context, book, spec.evidence, judges_passage),
            scope=[*scope_for(settings, seed), KeepsMarks()],
            room=scope_for(settings.model_copy(update={"edits": ["insert"]}), seed),
            repeats=None,
            rules=list(word_rules_for(settings, context, WholeWords(any_number=True))),
            proposals=settings.proposals,
            spares=MAX_OFFERS,
        )
        # The offers are few and leave little to chance, so a whole sweep without a gain ends it.
        _, longest = settings.length_bounds(seed)
        settings = settings.model_copy(update={"patience": min(settings.patience, longest + 1)})
        fluency = Fluency(seed, passage, settings.strictness, repeatable=None)
        super().__init__(spec, run, settings, TargetObjective(context, target), pool, fluency)

    def _end(self, state: SearchState) -> Asking[Ending]:
        ending = yield from super()._end(state)
        (initial,) = yield from ask_terms([self._seed.text], self._target)
        (final,) = yield from ask_terms([ending.chosen.sentence.text], self._target)
        self._losses = initial, final
        return ending

    def _result(self, state: SearchState) -> RestyleResult:
        return _result(dreamed(super()._result(state), self._seed), *self._losses)


def _result(plain: TargetResult, initial: _Losses, final: _Losses) -> RestyleResult:
    return RestyleResult(
        **dict(plain), initial_style_loss=initial[1], style_loss=final[1], content_loss=final[0]
    )
