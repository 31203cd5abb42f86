"""The job kind `synthesize`: search until a limit is reached, and then choose the sentence."""

from dataclasses import asdict, dataclass, replace
from typing import Literal

from pydantic import BaseModel

from contrasent.core.materials import Materials
from contrasent.schemas.results import BestScore, Finalist, HistoryEntry, Peak, SynthesisResult
from contrasent.schemas.slices import AssignedRun, RunReport
from contrasent.schemas.specs import SearchSpec
from contrasent.search.climb import HillClimb, random_stream
from contrasent.search.peak import TopWords, top_words
from contrasent.search.questions import Asking
from contrasent.search.rerank import Verdict, rerank
from contrasent.search.scored import Scored
from contrasent.search.state import SearchState
from contrasent.search.stopping import Stopping
from contrasent.worker.runners.wiring import acceptance_for, context_for, objective_for, pool_for

_ALMOST_DONE = 0.999
_NO_EDITS = "the run ran out of possible edits; loosen the constraints, or choose another sampler"


class Checkpoint(BaseModel):
    format: Literal[1] = 1
    state: SearchState


@dataclass(frozen=True)
class _Ending:
    chosen: Scored
    verdict: Verdict | None = None
    peak: TopWords | None = None


class SynthesizeRunner:
    def __init__(self, spec: SearchSpec, run: AssignedRun, materials: Materials) -> None:
        self._run = run
        self._index, self._setting = divmod(run.index, len(spec.measures()))
        search = spec.measures()[self._setting]
        self._context = context = context_for(spec, search, run.input.sentence, materials)
        self._search = HillClimb(
            objective=objective_for(search, context),
            pool=pool_for(search, context),
            acceptance=acceptance_for(search),
            stream=random_stream(search.seed, context.seed, run.input.repeat),
            shortlist=0 if spec.judge is None else search.rerank or 1,
        )
        self._stopping = Stopping(
            search.patience, search.max_evaluations, search.time_limit, search.target_score
        )
        self._state = Checkpoint.model_validate(run.checkpoint).state if run.checkpoint else None
        self._ending: _Ending | None = None

    def step(self) -> Asking[None]:
        if self._state is None:
            self._state = yield from self._search.start(self._context.seed)
        elif self._stopping.reason(self._state) is None:
            self._state = yield from self._search.iterate(self._state)
        else:
            self._ending = yield from self._end(self._state)

    def charge(self, seconds: float, readings: int) -> None:
        if (state := self._state) is not None and self._ending is None:
            self._state = replace(
                state, seconds=state.seconds + seconds, readings=state.readings + readings
            )

    def fraction(self) -> float:
        if self._state is None:
            return 0.0
        return 1.0 if self._ending else min(_ALMOST_DONE, self._stopping.fraction(self._state))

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

    def _end(self, state: SearchState) -> Asking[_Ending]:
        chosen, verdict = state.best, None
        if self._search.shortlist:
            verdict = yield from rerank(state.initial, state.shortlist)
            chosen = verdict.ranked[0].scored
        return _Ending(chosen, verdict, (yield from top_words(chosen, self._context)))

    def _result(self, state: SearchState) -> SynthesisResult:
        ending = self._ending or _Ending(state.best)
        reason = self._stopping.reason(state) if self._ending else None
        ranked = ending.verdict.ranked if ending.verdict else ()
        too_long = ending.verdict.too_long if ending.verdict else ()
        unread = [f"{text!r} is too long for the judge, and was not ranked" for text in too_long]
        stuck = reason == "no_edits" or (reason == "patience" and not state.evaluations)
        return SynthesisResult(
            index=self._index,
            seed_sentence=self._run.input.sentence,
            sentence=ending.chosen.sentence.text,
            initial_score=state.initial.score,
            score=ending.chosen.score,
            positions=list(ending.chosen.positions),
            peak=None if ending.peak is None else Peak(**asdict(ending.peak)),
            stop_reason=reason,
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
            best_scores=[BestScore(evaluation=n, score=score) for n, score in state.best_scores],
            initial_loss=ending.verdict.initial_loss if ending.verdict else None,
            loss=ranked[0].loss if ranked else None,
            shortlist=[
                Finalist(sentence=j.scored.sentence.text, score=j.scored.score, loss=j.loss)
                for j in ranked
            ],
            warnings=[*state.warnings, *([_NO_EDITS] if stuck else []), *unread],
        )
