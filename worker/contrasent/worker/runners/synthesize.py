"""The job kind `synthesize`: wires the spec's parts into a search, and stores its state."""

from dataclasses import replace
from typing import Literal

from pydantic import BaseModel

from contrasent.core.sentence import Sentence
from contrasent.schemas.results import HistoryEntry, SynthesisResult
from contrasent.schemas.slices import AssignedRun, RunReport
from contrasent.schemas.specs import SynthesizeSpec
from contrasent.search.acceptance import Discounted, Greedy
from contrasent.search.climb import HillClimb, random_stream
from contrasent.search.constraints import Length, NoRepeats, SoundPunctuation
from contrasent.search.objective import Controversy
from contrasent.search.questions import Asking
from contrasent.search.samplers import SAMPLERS
from contrasent.search.state import SearchState
from contrasent.search.stopping import Stopping


class Checkpoint(BaseModel):
    format: Literal[1] = 1
    state: SearchState


class SynthesizeRunner:
    def __init__(self, spec: SynthesizeSpec, run: AssignedRun) -> None:
        self._run = run
        self._seed = Sentence.parse(run.input.sentence)
        self._search = HillClimb(
            objective=Controversy(spec.weights),
            sampler=SAMPLERS[spec.sampler](),
            constraints=[Length(*spec.length_bounds(self._seed)), NoRepeats(), SoundPunctuation()],
            acceptance=Greedy() if spec.acceptance == "greedy" else Discounted(spec.discount),
            proposals=spec.proposals,
            stream=random_stream(spec.seed, self._seed, run.input.repeat),
        )
        self._stopping = Stopping(spec.patience, spec.max_evaluations, spec.time_limit)
        self._state = Checkpoint.model_validate(run.checkpoint).state if run.checkpoint else None

    def step(self) -> Asking[None]:
        if self._state is None:
            self._state = yield from self._search.start(self._seed)
        else:
            self._state = yield from self._search.iterate(self._state)

    def charge(self, seconds: float) -> None:
        if self._state is not None:
            self._state = replace(self._state, seconds=self._state.seconds + seconds)

    def fraction(self) -> float:
        return 0.0 if self._state is None else self._stopping.fraction(self._state)

    def report(self) -> RunReport:
        state = self._state
        if state is None:
            return RunReport(index=self._run.index)
        history = [
            HistoryEntry(
                evaluation=move.evaluation,
                edit=move.edit.kind,
                position=move.edit.position,
                sentence=move.sentence,
                score=move.score,
            )
            for move in state.history
        ]
        result = SynthesisResult(
            index=self._run.index,
            seed_sentence=self._run.input.sentence,
            sentence=state.best.sentence.text,
            initial_score=state.initial.score,
            score=state.best.score,
            positions=list(state.best.positions),
            stop_reason=self._stopping.reason(state),
            evaluations=state.evaluations,
            history=history,
            warnings=list(state.warnings),
        )
        return RunReport(
            index=self._run.index,
            checkpoint=Checkpoint(state=state).model_dump(mode="json"),
            result=result,
            fraction=self.fraction(),
            evaluations=state.evaluations,
        )
