"""Re-ranking a run's best sentences by their coherence under the judge (thesis, chapter 4)."""

from dataclasses import dataclass

from contrasent.search.questions import Asking, ask_losses
from contrasent.search.scored import Scored, ranked_in


@dataclass(frozen=True)
class Judged:
    scored: Scored
    loss: float


@dataclass(frozen=True)
class Verdict:
    """`ranked` has the most coherent first. It holds the seed only if nothing scored higher."""

    initial_loss: float
    ranked: tuple[Judged, ...]


def rerank(seed: Scored, shortlist: tuple[Scored, ...]) -> Asking[Verdict]:
    finalists = shortlist or (seed,)
    initial_loss, *losses = yield from ask_losses([s.sentence for s in (seed, *finalists)])
    ranked: tuple[Judged, ...] = ()
    for finalist, loss in zip(finalists, losses, strict=True):
        ranked = ranked_in(ranked, Judged(finalist, loss), lambda judged: -judged.loss)
    return Verdict(initial_loss, ranked)
