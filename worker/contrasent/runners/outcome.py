"""From a scored sentence, or a search's state, to the result that a user sees."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass

from contrasent.core.sentence import Sentence
from contrasent.schemas.results import (
    BestScore,
    Finalist,
    HistoryEntry,
    Peak,
    ScoreResult,
    Step,
    SynthesisResult,
)
from contrasent.schemas.settings import SearchSettings
from contrasent.search.fluency import Reranking
from contrasent.search.objectives import TopWords
from contrasent.search.state import Scored, SearchState

ALMOST_DONE = 0.999  # the most that a run reports until it is over


@dataclass(frozen=True)
class Ending:
    chosen: Scored
    reranking: Reranking | None = None
    peak: TopWords | None = None
    # The remedies that a warning names, should the run have had no edit to try, or no gain.
    for_more_edits: str = "loosen the constraints, or choose another sampler"
    for_a_gain: str = "search for longer, or lower strictness"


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
