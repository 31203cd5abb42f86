"""Re-ranking a run's best sentences by their coherence under the judge (thesis, chapter 4)."""

from dataclasses import dataclass

from contrasent.core.errors import TooLongError
from contrasent.search.asking import Asking
from contrasent.search.fluency import with_loss
from contrasent.search.scored import Scored, ranked_in


@dataclass(frozen=True)
class Judged:
    scored: Scored
    loss: float


@dataclass(frozen=True)
class Reranking:
    """`ranked` has the most coherent first. It holds the seed only if nothing scored higher."""

    initial_loss: float
    ranked: tuple[Judged, ...]
    too_long: tuple[str, ...]


def rerank(seed: Scored, shortlist: tuple[Scored, ...]) -> Asking[Reranking]:
    initial_loss = (yield from with_loss(seed)).loss
    ranked: tuple[Judged, ...] = ()
    too_long = []
    for finalist in shortlist:
        try:
            loss = (yield from with_loss(finalist)).loss
        except TooLongError:
            too_long.append(finalist.sentence.text)
        else:
            ranked = ranked_in(ranked, Judged(finalist, loss), lambda judged: -judged.loss)
    return Reranking(initial_loss, ranked or (Judged(seed, initial_loss),), tuple(too_long))
