"""A run that searches until a limit is reached, and then chooses its sentence."""

from dataclasses import replace
from typing import Literal

from pydantic import BaseModel, TypeAdapter

from contrasent.core.sentence import Sentence
from contrasent.runners.outcome import ALMOST_DONE, Ending, search_result
from contrasent.schemas.results import SynthesisResult
from contrasent.schemas.settings import SearchSettings
from contrasent.schemas.slices import AssignedRun, RunReport
from contrasent.search.asking import Asking
from contrasent.search.fluency import rerank
from contrasent.search.objectives import top_words
from contrasent.search.search import Search
from contrasent.search.state import SearchState
from contrasent.search.stopping import Confirming, Stopping, taken_as_exact

_SENTENCE = TypeAdapter(Sentence)


class Checkpoint(BaseModel):
    format: Literal[1] = 1
    state: SearchState


def seed_of(run: AssignedRun) -> Sentence:
    """A search goes on with its seed as it read it, since all its scores are against that."""
    if run.checkpoint and "state" in run.checkpoint:
        return _SENTENCE.validate_python(run.checkpoint["state"]["initial"]["sentence"])
    return Sentence.parse(run.input.sentence)


class SearchRunner:
    """`index` is the sentence's. If scores are `exact`, the leads need no confirming."""

    def __init__(
        self,
        run: AssignedRun,
        index: int,
        settings: SearchSettings,
        search: Search,
        judged: bool,
        exact: bool = False,
    ) -> None:
        self._run = run
        self._index = index
        self._settings = settings
        self._search = search
        self._context = search.objective.context
        self._judged = judged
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
