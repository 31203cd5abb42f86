"""A run that searches: how its parts follow from its settings, and its result from its state."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, TypeAdapter

from contrasent.core.errors import TooLongError
from contrasent.core.files import JobFiles
from contrasent.core.limits import MAX_OFFERS, NEAR_TIE, WORDS_PER_MODEL
from contrasent.core.sentence import Edit, Sentence, bare
from contrasent.io.materials import default_lexicon
from contrasent.jobs.slices import AssignedRun, RunReport
from contrasent.options import Cohort
from contrasent.options.search import Measure, SearchSettings
from contrasent.options.tolerance import error_bound
from contrasent.runners import ALMOST_DONE, Runner
from contrasent.runners.schedule import Schedule, taken_as_exact
from contrasent.search import constraints
from contrasent.search.asking import Asking, ask_screened
from contrasent.search.climb import Acceptance, Annealing, Discounted, Greedy, HillClimb
from contrasent.search.fluency import Fluency, passage_about, with_loss
from contrasent.search.objectives import Objective
from contrasent.search.part import Context, build
from contrasent.search.samplers import Sampler
from contrasent.search.search import Pool, Search, random_stream
from contrasent.search.state import Scored, SearchState, ranked
from contrasent.search.sweep import Sweep, Taste
from contrasent.tasks.score import Peak, ScoreResult
from contrasent.tasks.spec import Spec
from contrasent.tasks.synthesize import BestScore, Finalist, HistoryEntry, Step, SynthesisResult

_SENTENCE = TypeAdapter(Sentence)


class Checkpoint(BaseModel):
    format: Literal[1] = 1
    state: SearchState


@dataclass(frozen=True)
class Ending:
    """The `shortlist` has the most coherent first. It holds the seed only if nothing beat that."""

    chosen: Scored
    peak: Peak | None = None
    initial_loss: float | None = None
    shortlist: Sequence[Scored] = ()
    too_long: Sequence[str] = ()


@dataclass(eq=False)
class SearchRunner(Runner):
    spec: Spec
    run: AssignedRun
    settings: SearchSettings
    objective: Objective
    pool: Pool
    fluency: Fluency  # if the settings ask for it

    EXACT = True  # whether all scores are, so that the leads need no confirming
    TASTE = Taste()
    REWORDS = False
    # The remedies that a warning names, should the run have had no edit to try, or no gain.
    FOR_EDITS = "loosen the constraints"
    FOR_GAIN = "search for longer, or lower `strictness`"

    def __post_init__(self) -> None:
        self._seed = self.objective.context.seed
        self._search = self._strategy()
        self._schedule = Schedule(self.settings, self._search, self.EXACT)
        checkpoint = self.run.checkpoint
        self._state = Checkpoint.model_validate(checkpoint).state if checkpoint else None
        self._ending: Ending | None = None
        self._is_confirming = False

    def step(self) -> Asking[None]:
        state, search, schedule = self._state, self._search, self._schedule
        self._is_confirming = False
        if state is None:
            state = yield from search.start(self._seed)
        elif not self.EXACT and (lead := schedule.due(state)):
            self._is_confirming = True
            state = yield from schedule.confirm(state, lead)
        elif state.stop_reason is not None:
            self._ending = yield from self._end(state)
        elif reason := schedule.reason(state):
            state = replace((yield from search.wrap_up(state)), stop_reason=reason)
        else:
            state = yield from search.iterate(state, schedule.evaluations_left(state))
        self._state = taken_as_exact(state, search.shortlist) if self.EXACT else state

    def charge(self, seconds: float, readings: int) -> None:
        if (state := self._state) is not None and self._ending is None:
            self._state = replace(
                state,
                seconds=state.seconds + seconds,
                readings=state.readings + readings,
                exact_seconds=state.exact_seconds if state.seconds or state.iterations else seconds,
                confirming_seconds=state.confirming_seconds + seconds * self._is_confirming,
            )

    def fraction(self) -> float:
        """Of the time that the run will take, since the job's estimate is drawn from it."""
        if self._ending:
            return 1.0
        if (state := self._state) is None or not state.seconds:
            return 0.0
        whole = state.seconds + max(0, self._schedule.seconds_left(state))
        return min(ALMOST_DONE, state.seconds / whole)

    def report(self) -> RunReport:
        if (state := self._state) is None:
            return RunReport(index=self.run.index)
        return self._reporting(Checkpoint(state=state), self._result(state), state.evaluations)

    def _strategy(self) -> Search:
        settings = self.settings
        shared: dict[str, Any] = {
            "objective": self.objective,
            "pool": self.pool,
            "stream": random_stream(settings.seed, self._seed, self.run.input.repeat),
            "shortlist": settings.rerank or 1,
            "tolerance": settings.screening,
            "fluency": self.fluency if settings.fluency else None,
        }
        if settings.strategy == "sweep":
            return Sweep(**shared, width=settings.beam, taste=self.TASTE, rewords=self.REWORDS)
        return HillClimb(**shared, acceptance=acceptance_for(settings))

    def _end(self, state: SearchState) -> Asking[Ending]:
        is_judged = "judge" in self.spec.helpers()
        end = (yield from _reranked(state)) if is_judged else Ending(state.best)
        return replace(end, peak=(yield from peak_of(end.chosen, self.objective.context)))

    def _result(self, state: SearchState) -> SynthesisResult:
        """Of a run that is over or, until it has an ending, as it stands."""
        index = self.run.index // self.spec.runs_per_sentence
        end = self._ending or Ending(state.best)
        chosen, warnings = end.chosen, [*state.warnings, *self._doubts(state)]
        text, context = chosen.sentence.text, self.objective.context
        return SynthesisResult(
            **dict(score_result(index, text, chosen, warnings, end.peak, context)),
            seed_sentence=self.run.input.sentence,
            initial_score=state.initial.score,
            initial_positions=list(state.initial.positions),
            stop_reason=state.stop_reason if self._ending else None,
            evaluations=state.evaluations,
            history=[
                HistoryEntry(**_step(m.edit, m.sentence), evaluation=m.evaluation, score=m.score)
                for m in state.history
            ],
            trail=list(_trail(self._seed, chosen)) if self.settings.confirms() else None,
            front=list(map(_finalist, state.front)),
            best_scores=[BestScore(evaluation=n, score=score) for n, score in state.best_scores],
            initial_fitness=state.initial.fitness,
            fitness=chosen.fitness,
            initial_loss=end.initial_loss,
            loss=chosen.loss if end.shortlist else None,
            shortlist=list(map(_finalist, end.shortlist)),
        )

    def _doubts(self, state: SearchState) -> Iterator[str]:
        if (end := self._ending) is None:
            return
        reason = state.stop_reason
        if reason == "no_edits" or (reason == "patience" and not state.evaluations):
            yield f"the run ran out of possible edits; {self.FOR_EDITS}"
        if reason == "time_limit" and not state.evaluations:
            yield (
                f"scoring the seed took {state.exact_seconds:.0f} s, which left no time to search; "
                "raise the time limit, or choose a smaller model or vocabulary"
            )
        if state.front and not state.shortlist and state.evaluations:
            yield f"no sentence that the judge passed beat the seed, which stands; {self.FOR_GAIN}"
        if state.front and end.chosen.trail and end.chosen.fitness is None:
            yield "an earlier release found this sentence, and it has had no verdict; read it first"
        for text in end.too_long:
            yield f"{text!r} is too long for the judge, and was not ranked"


def peak_of(scored: Scored, context: Context) -> Asking[Peak | None]:
    """What each model predicts at the most controversial position (thesis, appendix A)."""
    if not scored.positions:
        return None
    top = max(scored.positions) if scored.whole is None else scored.whole
    if not (places := np.flatnonzero(np.abs(np.array(scored.positions) - top) <= NEAR_TIE)).size:
        return None  # a sentence without a cut
    position = int(places[0])
    prefix = scored.sentence.prefixes()[position]
    ((probabilities, _),) = yield from ask_screened([prefix], context.error_bound)
    best = np.unique(np.argsort(-probabilities, kind="stable")[:, :WORDS_PER_MODEL])
    words = [context.words[i] for i in best]
    return Peak(position=position, words=words, probabilities=probabilities[:, best].tolist())


def score_result(
    index: int, text: str, scored: Scored, warnings: list[str], peak: Peak | None, context: Context
) -> ScoreResult:
    return ScoreResult(
        index=index,
        sentence=text,
        score=scored.score,
        positions=list(scored.positions),
        coverage=[list(of_model) for of_model in zip(*scored.coverage, strict=True)],
        error_bound=context.error_bound if scored.coverage else 0,
        warnings=warnings,
        peak=peak,
    )


def _reranked(state: SearchState) -> Asking[Ending]:
    """A run's best sentences, by their loss under the judge (thesis, chapter 4)."""
    seed = yield from with_loss(state.initial)
    judged, too_long = [], []
    for finalist in state.shortlist:
        try:
            judged.append((yield from with_loss(finalist)))
        except TooLongError:
            too_long.append(finalist.sentence.text)
    order = ranked(judged or [seed], lambda one: -one.loss)
    return Ending(order[0], initial_loss=seed.loss, shortlist=order, too_long=too_long)


def _finalist(scored: Scored) -> Finalist:
    return Finalist(sentence=scored.sentence.text, score=scored.score, loss=scored.loss)


def _step(edit: Edit, sentence: str) -> dict[str, Any]:
    return {"edit": edit.kind, "position": edit.position, "width": edit.width, "sentence": sentence}


def _trail(sentence: Sentence, chosen: Scored) -> Iterator[Step]:
    for edit in chosen.trail:
        sentence = sentence.edited(edit)
        yield Step(**_step(edit, sentence.text))


def seed_of(run: AssignedRun) -> Sentence:
    """A search goes on with its seed as it read it, since all its scores are against that."""
    if run.checkpoint and "state" in run.checkpoint:
        return _SENTENCE.validate_python(run.checkpoint["state"]["initial"]["sentence"])
    return Sentence.parse(run.input.sentence)


def context_for(spec: Spec, measure: Measure, run: AssignedRun, files: JobFiles) -> Context:
    cohort = spec.group(Cohort)
    weights = cohort.weights or [1.0] * len(cohort.models)
    return Context(
        seed=seed_of(run),
        words=spec.shared_vocabulary.words if spec.shared_vocabulary else (),
        weights=[weight / sum(weights) for weight in weights],
        maps=files.maps,
        response=measure.response,
        lexicon=files.lexicon or (default_lexicon() if measure.may_read("lexicon") else None),
        two_masks=measure.two_masks if isinstance(measure, SearchSettings) else 0,
        tolerance=measure.screening if isinstance(measure, SearchSettings) else 0,
        error_bound=error_bound(dict(spec) | dict(measure)),
    )


def objective_for(measure: Measure, context: Context) -> Objective:
    return build(Objective, "objective", measure.objective, context, measure.options)


def fluency_for(settings: SearchSettings, seed: Sentence) -> Fluency:
    repeatable = set(map(bare, settings.allow_repeats))
    return Fluency(seed, passage_about(seed), settings.strictness, repeatable)


def pool_for(settings: SearchSettings, context: Context, sampler: Sampler | None = None) -> Pool:
    # A fluent sweep counts repeats itself, among the words that it has passed.
    counts = settings.fluency and settings.strategy == "sweep"
    return Pool(
        sampler=sampler or build(Sampler, "sampler", settings.sampler, context, settings.options),
        scope=[*scope_for(settings, context.seed), constraints.SoundPunctuation()],
        repeats=None if counts else constraints.NoRepeats(settings.allow_repeats),
        rules=list(word_rules_for(settings, context, constraints.WholeWords())),
        proposals=settings.proposals,
        spares=MAX_OFFERS if settings.constraints else len(settings.blocked_words),
    )


def scope_for(settings: SearchSettings, seed: Sentence) -> list[constraints.Rule]:
    frozen = [*settings.frozen, *range(min(settings.keep, len(seed) // 3))]
    shortest, longest = settings.length_bounds(seed)
    return [constraints.Places(settings.edits, frozen), constraints.Length(shortest, longest)]


def word_rules_for(
    settings: SearchSettings, context: Context, whole: constraints.WholeWords
) -> Iterator[constraints.Rule]:
    blocked = constraints.Blocked(settings.blocked_words, settings.allow_obscenities)
    names = [] if settings.allow_names else [constraints.NoNames(context.seed)]
    yield constraints.ByWords(whole, blocked, *names)
    for name in settings.constraints:
        yield build(constraints.Constraint, "constraint", name, context, settings.options)


def acceptance_for(settings: SearchSettings) -> Acceptance:
    if settings.acceptance == "annealing":
        return Annealing(settings.temperature, settings.cooling)
    return Discounted(settings.discount) if settings.acceptance == "discounted" else Greedy()
