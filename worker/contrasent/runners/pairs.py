"""The job kind `pairs`: the usual sweep, with the drop as its objective."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from contrasent.core.errors import InputError
from contrasent.core.files import JobFiles
from contrasent.core.sentence import bare
from contrasent.core.wordkinds import FUNCTION_WORDS, PREPOSITIONS
from contrasent.jobs.slices import AssignedRun
from contrasent.runners.searching import Ending, SearchRunner, fluency_for, pool_for, seed_of
from contrasent.search.asking import Asking, ask_log_probs, ask_warnings
from contrasent.search.pairs import MERITS, ContrastSampler, ContrastWriter, Drop
from contrasent.search.part import Context
from contrasent.search.state import SearchState
from contrasent.search.sweep import Taste
from contrasent.tasks.pairs import PairLogProbs, PairResult, PairsSpec, contests_of


class PairRunner(SearchRunner):
    TASTE = Taste(MERITS, strain=0.12, risk=5, topic=0.7, likeness=0.3, sampler=0.8)

    def __init__(self, spec: PairsSpec, run: AssignedRun, files: JobFiles) -> None:
        place, models = run.index % spec.runs_per_sentence, spec.cohort()
        self._label = spec.labels(dict(spec))[place]
        self._accept, self._reject = contests_of(dict(spec))[place]
        self._log_probs: dict[str, PairLogProbs] = {}
        rivals = models.index(self._accept), models.index(self._reject)
        assert spec.shared_vocabulary is not None
        seed, settings = seed_of(run), spec.search_settings
        context = Context(seed, spec.shared_vocabulary.words, tolerance=settings.screening)
        small_words = FUNCTION_WORDS if settings.fluency else PREPOSITIONS
        allowed = [*small_words, *map(bare, settings.allow_repeats)]
        settings = settings.model_copy(update={"allow_repeats": allowed})
        sampler = ContrastSampler if "proposer" in spec.helpers() else ContrastWriter
        pool = pool_for(settings, context, sampler(context, rivals))
        fixed = Counter(bare(w) for at, w in enumerate(seed.words) if not pool.blanks(seed, at, 1))
        repeatable = {*allowed, *(word for word, count in fixed.items() if count > 1)}
        objective = Drop(context, rivals, spec.word_readout, repeatable)
        # The accepting model is a second opinion already.
        fluency = replace(fluency_for(settings, seed), second_opinion=0)
        super().__init__(spec, run, settings, objective, pool, fluency)

    def step(self) -> Asking[None]:
        """A seed with an unknown piece has no probability for a result to be held to."""
        if self._state is None:
            (unspelled,) = yield from ask_warnings([self._seed])
            if unspelled:
                raise InputError(f"{unspelled[0]}; respell the seed, or choose another")
        yield from super().step()

    def _end(self, state: SearchState) -> Asking[Ending]:
        ending = yield from super()._end(state)
        both = [state.initial.sentence, ending.chosen.sentence]
        seed, synthetic = yield from ask_log_probs(both, self.spec.word_readout)
        self._log_probs = {
            model: PairLogProbs(seed=sum(before), synthetic=sum(after))
            for model, before, after in zip(self.spec.cohort(), seed, synthetic, strict=True)
        }
        return ending

    def _doubts(self, state: SearchState) -> Iterator[str]:
        yield from super()._doubts(state)
        if not self._seed.closing:
            yield "without a full stop, nothing keeps it from breaking off; add one"
        if self._ending and not (state.shortlist or state.front):
            yield "no sentence met the constraint, so the seed stands; search for longer"

    def _result(self, state: SearchState) -> PairResult:
        return PairResult(
            **dict(super()._result(state)),
            setting=self._label,
            accept=self._accept,
            reject=self._reject,
            log_probs=self._log_probs,
        )


runner = PairRunner
