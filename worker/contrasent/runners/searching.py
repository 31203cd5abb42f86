"""A run that searches until a limit is reached, then chooses its sentence and makes its result."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import Literal

from pydantic import BaseModel, TypeAdapter

from contrasent.core.sentence import Sentence
from contrasent.jobs.slices import AssignedRun, RunReport
from contrasent.options.search import SearchSettings
from contrasent.runners import ALMOST_DONE
from contrasent.search.asking import Asking
from contrasent.search.fluency import Reranking, rerank
from contrasent.search.objectives import TopWords, top_words
from contrasent.search.search import Search
from contrasent.search.state import Scored, SearchState
from contrasent.search.stopping import Confirming, Stopping, taken_as_exact
from contrasent.tasks.score import Peak, ScoreResult
from contrasent.tasks.spec import Spec
from contrasent.tasks.synthesize import BestScore, Finalist, HistoryEntry, Step, SynthesisResult

_SENTENCE = TypeAdapter(Sentence)


class Checkpoint(BaseModel):
    format: Literal[1] = 1
    state: SearchState


@dataclass(frozen=True)
class Ending:
    chosen: Scored
    reranking: Reranking | None = None
    peak: TopWords | None = None
    # The remedies that a warning names, should the run have had no edit to try, or no gain.
    for_more_edits: str = "loosen the constraints, or choose another sampler"
    for_a_gain: str = "search for longer, or lower strictness"


def seed_of(run: AssignedRun) -> Sentence:
    """A search goes on with its seed as it read it, since all its scores are against that."""
    if run.checkpoint and "state" in run.checkpoint:
        return _SENTENCE.validate_python(run.checkpoint["state"]["initial"]["sentence"])
    return Sentence.parse(run.input.sentence)


class SearchRunner:
    """If scores are `exact`, the leads need no confirming."""

    def __init__(
        self,
        spec: Spec,
        run: AssignedRun,
        settings: SearchSettings,
        search: Search,
        exact: bool = False,
    ) -> None:
        self._run = run
        self._index = run.index // spec.runs_per_sentence
        self._settings = settings
        self._search = search
        self._context = search.objective.context
        self._judged = "judge" in spec.helpers()
        self._exact = exact
        front = settings.front if search.fluency else 1
        confirms = settings.confirms() and not exact
        self._stopping = Stopping(
            settings.patience,
            settings.max_evaluations,
            settings.time_limit,
            settings.target_score,
            confirmations=search.shortlist + front - 1 if confirms else 0,
            # For the last verdicts, and for reading the last drafts whole if scores are exact.
            last_steps=1 + exact if search.fluency else 0,
            screened=settings.screening > 0,
        )
        self._confirming = Confirming(search.objective, self._stopping, search.shortlist, front)
        self._state = Checkpoint.model_validate(run.checkpoint).state if run.checkpoint else None
        self._ending: Ending | None = None

    def step(self) -> Asking[None]:
        state, search = self._state, self._search
        if state is None:
            state = yield from search.start(self._context.seed)
        elif not self._exact and (lead := self._confirming.due(state)):
            state = yield from self._confirming.confirm(state, lead)
        elif state.stop_reason is not None:
            self._ending = yield from self._end(state)
        elif reason := self._stopping.reason(state):
            state = replace((yield from search.wrap_up(state)), stop_reason=reason)
        else:
            state = yield from search.iterate(state, self._stopping.evaluations_left(state))
        self._state = taken_as_exact(state, search.shortlist) if self._exact else state

    def charge(self, seconds: float, readings: int) -> None:
        if (state := self._state) is not None and self._ending is None:
            self._state = replace(
                state,
                seconds=state.seconds + seconds,
                readings=state.readings + readings,
                exact_seconds=state.exact_seconds if state.seconds or state.iterations else seconds,
            )

    def fraction(self) -> float:
        if self._state is None:
            return 0.0
        return 1.0 if self._ending else min(ALMOST_DONE, self._stopping.fraction(self._state))

    def report(self) -> RunReport:
        if self._state is None:
            return RunReport(index=self._run.index)
        return RunReport(
            index=self._run.index,
            checkpoint=Checkpoint(state=self._state).model_dump(mode="json"),
            result=self._result(self._state),
            fraction=self.fraction(),
            evaluations=self._state.evaluations,
        )

    def _end(self, state: SearchState) -> Asking[Ending]:
        chosen, reranking = state.best, None
        if self._judged:
            reranking = yield from rerank(state.initial, state.shortlist)
            chosen = reranking.ranked[0].scored
        return Ending(chosen, reranking, (yield from top_words(chosen, self._context)))

    def _result(self, state: SearchState) -> SynthesisResult:
        return search_result(
            self._index, self._run.input.sentence, self._settings, state, self._ending
        )


def score_result(
    index: int, text: str, scored: Scored, warnings: list[str], peak: TopWords | None
) -> ScoreResult:
    return ScoreResult(
        index=index,
        sentence=text,
        score=scored.score,
        positions=list(scored.positions),
        coverage=[list(of_model) for of_model in zip(*scored.coverage, strict=True)],
        warnings=warnings,
        peak=None if peak is None else Peak(**asdict(peak)),
    )


def search_result(
    index: int, seed: str, settings: SearchSettings, state: SearchState, end: Ending | None
) -> SynthesisResult:
    """Of a run that is over or, without an `end`, as it stands."""
    ending = end or Ending(state.best)
    chosen, reranking = ending.chosen, ending.reranking
    warnings = [*state.warnings, *(_doubts(state, end) if end else ())]
    return SynthesisResult(
        **dict(score_result(index, chosen.sentence.text, chosen, warnings, ending.peak)),
        seed_sentence=seed,
        initial_score=state.initial.score,
        initial_positions=list(state.initial.positions),
        stop_reason=state.stop_reason if end else None,
        evaluations=state.evaluations,
        history=[
            HistoryEntry(
                evaluation=move.evaluation,
                edit=move.edit.kind,
                position=move.edit.position,
                width=move.edit.width,
                sentence=move.sentence,
                score=move.score,
            )
            for move in state.history
        ],
        trail=list(_steps(state.initial.sentence, chosen)) if settings.confirms() else None,
        front=[_finalist(point, point.loss) for point in state.front],
        best_scores=[BestScore(evaluation=n, score=score) for n, score in state.best_scores],
        initial_fitness=state.initial.fitness,
        fitness=chosen.fitness,
        initial_loss=reranking.initial_loss if reranking else None,
        loss=reranking.ranked[0].loss if reranking else None,
        shortlist=[_finalist(j.scored, j.loss) for j in reranking.ranked] if reranking else [],
    )


def _finalist(scored: Scored, loss: float) -> Finalist:
    return Finalist(sentence=scored.sentence.text, score=scored.score, loss=loss)


def _steps(sentence: Sentence, chosen: Scored) -> Iterator[Step]:
    for edit in chosen.trail:
        sentence = sentence.edited(edit)
        yield Step(edit=edit.kind, position=edit.position, width=edit.width, sentence=sentence.text)


def _doubts(state: SearchState, end: Ending) -> Iterator[str]:
    reason = state.stop_reason
    if reason == "no_edits" or (reason == "patience" and not state.evaluations):
        yield f"the run ran out of possible edits; {end.for_more_edits}"
    if reason == "time_limit" and not state.evaluations:
        yield (
            f"scoring the seed took {state.exact_seconds:.0f} s, which left no time to search; "
            "raise the time limit, or choose a smaller model or vocabulary"
        )
    if state.front and not state.shortlist and state.evaluations:
        yield f"no sentence that the judge passed beat the seed, which stands; {end.for_a_gain}"
    if state.front and end.chosen.trail and end.chosen.fitness is None:
        yield "an earlier release found this sentence, and it has had no verdict; read it first"
    for text in end.reranking.too_long if end.reranking else ():
        yield f"{text!r} is too long for the judge, and was not ranked"
