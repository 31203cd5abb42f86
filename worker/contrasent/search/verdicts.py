"""Which of a sweep's finished sentences the judge reads. A verdict costs some ten evaluations."""

from collections.abc import Sequence

from contrasent.search.asking import Asking
from contrasent.search.beam import shared_words
from contrasent.search.fluency import Fluency, with_loss
from contrasent.search.scored import Scored, beats, ranked
from contrasent.search.state import SearchState
from contrasent.search.together import together

_ROUNDS, _PER_ROUND = 4, 10
# A sentence's promise is its gain over the seed, which falls by this share for a nat a word of
# strain, by this for a risk of 1, and by this for being all like one that was read before.
_STRAINED, _RISKY, _ALIKE = 0.75, 0.02, 0.6


def judged(state: SearchState, fluency: Fluency, room: int) -> Asking[SearchState]:
    """With the finished drafts that pass among its leads, of which there is `room` for so many."""
    waiting = [draft for draft in state.finished if fluency.deserves_verdict(draft.sentence)]
    read: list[Scored] = []
    for _ in range(_ROUNDS + (room - 1) // _PER_ROUND):
        bar = state.leads[-1].rank if len(state.leads) == room else state.initial.reward
        waiting = [draft for draft in waiting if beats(draft.reward, bar)]
        for _ in range(count := min(_PER_ROUND, len(waiting))):
            best, *waiting = ranked(waiting, lambda d: _promise(d, state.initial, read))  # noqa: B023
            read.append(best)
        batch = read[len(read) - count :]
        found = yield from together(fluency.verdict(draft, state.initial) for draft in batch)
        passed = ranked([one for one in found if one], lambda one: one.rank)
        worthy = [one for one in passed if beats(one.rank, bar)][: room + 1]
        for lead in filter(None, (yield from together(map(with_loss, worthy)))):
            state = state.leading(lead, room)
    return state


def _promise(draft: Scored, seed: Scored, read: Sequence[Scored]) -> float:
    words = draft.sentence.words
    shared = max((shared_words(words, other.sentence.words) for other in read), default=0)
    discount = _STRAINED ** (draft.strain / len(words)) * _ALIKE ** (shared / len(words))
    return float((draft.reward - seed.reward) * discount * _RISKY**draft.risk)
