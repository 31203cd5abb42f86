"""The job kind `mine`: screen a whole corpus, and score its leaders exactly."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal, TypeVar

from contrasent.core.files import JobFiles
from contrasent.core.limits import NEAR_TIE
from contrasent.core.sentence import Sentence
from contrasent.jobs.slices import AssignedRun, RunReport
from contrasent.options.search import Measure, Screening
from contrasent.runners import ALMOST_DONE
from contrasent.runners.searching import score_result
from contrasent.runners.wiring import context_for, objective_for
from contrasent.schema import Output
from contrasent.search.asking import Asking, together
from contrasent.search.objectives import Objective, SentenceObjective, top_words
from contrasent.search.part import Context
from contrasent.search.questions import ask_warnings
from contrasent.search.state import Scored, beats
from contrasent.tasks.corpus import Queue
from contrasent.tasks.mine import MineSpec, Ranking
from contrasent.tasks.results import CorpusSummary, Reject
from contrasent.tasks.score import ScoreResult

T = TypeVar("T")

TOO_LONG = "it has more pieces than a model has positions; shorten it"


_BATCH, _EXACT_BATCH = 32, 4  # sentences a step
_SAFETY = 2  # an error not yet seen is taken to be at most this many times the largest one seen
# So that a job under way has something to show, a lead is confirmed once in so many sentences.
_SCREENED_PER_EARLY_LEAD = 256
_EXACT_COST = 30  # in screened scores

Reading = tuple[Scored, list[str]]  # with the models' warnings


class _Checkpoint(Output):
    format: Literal[1] = 1
    queue: str
    found: Ranking


def runner(spec: MineSpec, run: AssignedRun, files: JobFiles) -> "MiningRunner":
    measure, screening = spec.group(Measure), spec.group(Screening).screening
    context = context_for(spec, measure, run, files)
    return MiningRunner(run, spec.top, context, partial(objective_for, measure), screening)


class MiningRunner:
    def __init__(
        self,
        run: AssignedRun,
        top: int,
        context: Context,
        objective: Callable[[Context], Objective],
        screening: float = 0,
        unfit: str = TOO_LONG,
    ) -> None:
        """`unfit` is why a sentence is left out if a model refuses its length."""
        self._unfit = unfit
        self._run = run
        self._top = top
        self._context = context
        self._objective = objective
        whole = isinstance(objective(context), SentenceObjective)
        self._tolerance = 0 if whole else screening
        self._batch = _BATCH if whole or screening else _EXACT_BATCH
        checkpoint = _Checkpoint.model_validate(run.checkpoint)
        self._queue = Queue(checkpoint.queue)
        self._leaders, self._corpus = checkpoint.found.leaders, checkpoint.found.corpus

    def step(self) -> Asking[None]:
        if (lead := self._lead_due()) is None:
            yield from self._screen(self._next_places())
        else:
            yield from self._confirm(lead)

    def charge(self, seconds: float, readings: int) -> None:
        """Mining has no limits."""

    def fraction(self) -> float:
        places = self._next_places()
        can_go_on = places and all(place in self._run.excerpt for place in places)
        return self._share_done() if can_go_on else 1.0

    def report(self) -> RunReport:
        corpus = self._corpus.model_copy(update={"complete": not self._next_places()})
        found = Ranking(leaders=self._leaders, corpus=corpus)
        checkpoint = _Checkpoint(queue=self._queue.packed(), found=found)
        return RunReport(
            index=self._run.index,
            checkpoint=checkpoint.model_dump(mode="json"),
            result=found,
            fraction=1 if corpus.complete else self._share_done(),
            evaluations=corpus.screened,
        )

    def _next_places(self) -> list[int]:
        lead = self._lead_due()
        return self._queue.unscreened[: self._batch] if lead is None else [lead]

    def _lead_due(self) -> int | None:
        """The best lead, if it is time to confirm one and it might be among the top."""
        queue, corpus = self._queue, self._corpus
        too_soon = corpus.screened <= corpus.confirmed * _SCREENED_PER_EARLY_LEAD
        if not queue.leads or (queue.unscreened and too_soon):
            return None
        lead = queue.leads[0]
        if len(self._leaders) < self._top:
            return lead
        at_best = queue.score(lead) + _SAFETY * corpus.largest_error
        return None if beats(self._leaders[-1].score, at_best) else lead

    def _screen(self, places: list[int]) -> Asking[None]:
        read, corpus = yield from self._read(places, self._tolerance)
        corpus, screened = corpus.counting("screened", len(read)), {}
        if self._tolerance:
            screened = {place: scored.score for place, (scored, _) in read.items()}
        else:
            corpus = corpus.counting("confirmed", len(read))
            self._leaders = yield from self._leaders_with(read)
        self._queue, self._corpus = self._queue.after(places, screened), corpus

    def _confirm(self, lead: int) -> Asking[None]:
        read, corpus = yield from self._read([lead], 0)
        if read:
            error = max(corpus.largest_error, abs(read[lead][0].score - self._queue.score(lead)))
            corpus = corpus.counting("confirmed", 1).model_copy(update={"largest_error": error})
        else:
            corpus = corpus.counting("screened", -1)  # it now counts as unusable
        self._leaders = yield from self._leaders_with(read)
        self._queue, self._corpus = self._queue.after([lead], {}), corpus

    def _read(
        self, places: list[int], tolerance: float
    ) -> Asking[tuple[dict[int, Reading], CorpusSummary]]:
        read_one = partial(self._read_one, tolerance=tolerance)
        return read_batch(places, read_one, self._corpus, self._unfit)

    def _read_one(self, place: int, tolerance: float) -> Asking[Reading]:
        sentence = Sentence.parse(self._run.excerpt[place])
        warnings = yield from ask_warnings(sentence)
        # As in `score`, a plug-in finds the sentence itself as its seed.
        objective = self._objective(replace(self._context, seed=sentence))
        return (yield from objective.evaluate(sentence, None, tolerance)), warnings

    def _leaders_with(self, exact: dict[int, Reading]) -> Asking[list[ScoreResult]]:
        leaders = self._leaders
        for place, (scored, warnings) in exact.items():
            rank = _rank(leaders, scored.score, place)
            if rank < self._top:
                peak = yield from top_words(scored, self._context)
                result = score_result(place, self._run.excerpt[place], scored, warnings, peak)
                leaders = [*leaders[:rank], result, *leaders[rank:]][: self._top]
        return leaders

    def _share_done(self) -> float:
        corpus = self._corpus
        size = corpus.screened + len(self._queue.unscreened)
        wanted = min(self._top, size) if self._tolerance else 0
        done = corpus.screened + _EXACT_COST * min(corpus.confirmed, wanted)
        return min(ALMOST_DONE, done / (size + _EXACT_COST * wanted))


def read_batch(
    places: Sequence[int],
    read_one: Callable[[int], Asking[T]],
    corpus: CorpusSummary,
    unfit: str = TOO_LONG,
) -> Asking[tuple[dict[int, T], CorpusSummary]]:
    """The readings by place, and the summary with the other sentences rejected as `unfit`."""
    readings = yield from together(map(read_one, places))
    read = {place: one for place, one in zip(places, readings, strict=True) if one is not None}
    rejects = [Reject(index=place, reason=unfit) for place in places if place not in read]
    return read, corpus.rejecting(rejects)


def _rank(leaders: list[ScoreResult], score: float, place: int) -> int:
    """Where a sentence belongs. A near-tie goes to the one that is earlier in the corpus."""
    for rank, other in enumerate(leaders):
        if score > other.score + (-NEAR_TIE if place < other.index else NEAR_TIE):
            return rank
    return len(leaders)
