"""The job kind `mine`: screen a whole corpus, and confirm its leaders."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, TypeVar

from contrasent.core.files import JobFiles
from contrasent.core.limits import NEAR_TIE
from contrasent.core.sentence import Sentence
from contrasent.jobs.slices import AssignedRun, RunReport
from contrasent.options.search import Measure, Screening
from contrasent.runners import ALMOST_DONE, Runner
from contrasent.runners.searching import context_for, objective_for, peak_of, score_result
from contrasent.schema import Output
from contrasent.search.asking import Asking, ask_warnings, together
from contrasent.search.objectives import Objective, SentenceObjective
from contrasent.search.part import Context
from contrasent.search.state import Scored, beats
from contrasent.tasks.corpus import Queue
from contrasent.tasks.mine import MineSpec, Ranking
from contrasent.tasks.results import CorpusSummary, Reject
from contrasent.tasks.score import ScoreResult

T = TypeVar("T")

TOO_LONG = "it has more pieces than a model has positions; shorten it"
_BATCH, _CONFIRMING_BATCH = 32, 4  # sentences a step
_SAFETY = 2  # an error not yet seen is taken to be at most this many times the largest one seen
# So that a job under way has something to show, a lead is confirmed once in so many sentences.
_SCREENED_PER_EARLY_LEAD = 256
_CONFIRMING_COST = 10  # in screened scores

Reading = tuple[T, list[str]]  # with the models' warnings


class _Checkpoint(Output):
    format: Literal[1] = 1
    queue: str
    found: Ranking


def runner(spec: MineSpec, run: AssignedRun, files: JobFiles) -> "MiningRunner":
    measure, screening = spec.group(Measure), spec.group(Screening).screening
    context = context_for(spec, measure, run, files)
    return MiningRunner(run, spec.top, context, partial(objective_for, measure), screening)


class CorpusRunner(Runner):
    """Works through a queue, for as long as its slice's excerpt has the sentences."""

    unfit = TOO_LONG  # why a sentence is left out if a model refuses its length
    _queue: Queue
    _corpus: CorpusSummary
    _batch: int

    def can_go_on(self) -> bool:
        places = self._next_places()
        return bool(places) and all(place in self.run.excerpt for place in places)

    def _next_places(self) -> list[int]:
        return self._queue.unscreened[: self._batch]

    def _summary(self) -> CorpusSummary:
        return self._corpus.model_copy(update={"complete": not self._next_places()})

    def _read(
        self, ask: Callable[[Sentence], Asking[T]]
    ) -> Asking[tuple[dict[int, Reading[T]], CorpusSummary]]:
        """The next readings by place, and the summary with the other sentences rejected."""

        def read_one(place: int) -> Asking[Reading[T]]:
            sentence = Sentence.parse(self.run.excerpt[place])
            (warnings,) = yield from ask_warnings([sentence])
            return (yield from ask(sentence)), warnings

        places = self._next_places()
        readings = yield from together(map(read_one, places))
        read = {place: one for place, one in zip(places, readings, strict=True) if one}
        rejects = [Reject(index=place, reason=self.unfit) for place in places if place not in read]
        return read, self._corpus.rejecting(rejects)


@dataclass(eq=False)
class MiningRunner(CorpusRunner):
    run: AssignedRun
    top: int
    context: Context
    objective: Callable[[Context], Objective]
    screening: float = 0
    unfit: str = TOO_LONG

    def __post_init__(self) -> None:
        whole = isinstance(self.objective(self.context), SentenceObjective)
        self._screens = not whole and self.screening > self.context.error_bound
        self._batch = _BATCH if whole or self._screens else _CONFIRMING_BATCH
        checkpoint = _Checkpoint.model_validate(self.run.checkpoint)
        self._queue = Queue(checkpoint.queue)
        self._leaders, self._corpus = checkpoint.found.leaders, checkpoint.found.corpus

    def step(self) -> Asking[None]:
        """Screen a batch, or confirm a lead."""
        places, lead = self._next_places(), self._lead_due()
        screens = self._screens and lead is None
        tolerance = self.screening if screens else self.context.error_bound
        read, corpus = yield from self._read(partial(self._evaluate, tolerance))
        scores = {place: scored.score for place, (scored, _) in read.items()}
        if lead is None:
            corpus = corpus.counting("screened", len(read))
        elif read:
            error = max(corpus.largest_error, abs(scores[lead] - self._queue.score(lead)))
            corpus = corpus.model_copy(update={"largest_error": error})
        else:
            corpus = corpus.counting("screened", -1)  # it now counts as unusable
        if not screens:
            corpus = corpus.counting("confirmed", len(read))
            self._leaders = yield from self._leaders_with(read)
        self._queue, self._corpus = self._queue.after(places, scores if screens else {}), corpus

    def fraction(self) -> float:
        if not self._next_places():
            return 1.0
        corpus = self._corpus
        size = corpus.screened + len(self._queue.unscreened)
        wanted = min(self.top, size) if self._screens else 0
        done = corpus.screened + _CONFIRMING_COST * min(corpus.confirmed, wanted)
        return min(ALMOST_DONE, done / (size + _CONFIRMING_COST * wanted))

    def report(self) -> RunReport:
        found = Ranking(leaders=self._leaders, corpus=self._summary())
        checkpoint = _Checkpoint(queue=self._queue.text, found=found)
        return self._reporting(checkpoint, found, self._corpus.screened)

    def _next_places(self) -> list[int]:
        lead = self._lead_due()
        return super()._next_places() if lead is None else [lead]

    def _lead_due(self) -> int | None:
        """The best lead, if it is time to confirm one and it might be among the top."""
        queue, corpus = self._queue, self._corpus
        too_soon = corpus.screened <= corpus.confirmed * _SCREENED_PER_EARLY_LEAD
        if not queue.leads or (queue.unscreened and too_soon):
            return None
        lead = queue.leads[0]
        if len(self._leaders) < self.top:
            return lead
        at_best = queue.score(lead) + _SAFETY * corpus.largest_error
        return None if beats(self._leaders[-1].score, at_best) else lead

    def _evaluate(self, tolerance: float, sentence: Sentence) -> Asking[Scored]:
        """As in `score`, a plug-in finds the sentence itself as its seed."""
        objective = self.objective(replace(self.context, seed=sentence))
        return objective.evaluate(sentence, None, tolerance)

    def _leaders_with(self, read: dict[int, Reading[Scored]]) -> Asking[list[ScoreResult]]:
        leaders = self._leaders
        for place, (scored, warnings) in read.items():
            rank = _rank(leaders, scored.score, place)
            if rank < self.top:
                peak = yield from peak_of(scored, self.context)
                text = self.run.excerpt[place]
                result = score_result(place, text, scored, warnings, peak, self.context)
                leaders = [*leaders[:rank], result, *leaders[rank:]][: self.top]
        return leaders


def _rank(leaders: list[ScoreResult], score: float, place: int) -> int:
    """Where a sentence belongs. A near-tie goes to the one that is earlier in the corpus."""
    for rank, other in enumerate(leaders):
        if score > other.score + (-NEAR_TIE if place < other.index else NEAR_TIE):
            return rank
    return len(leaders)
