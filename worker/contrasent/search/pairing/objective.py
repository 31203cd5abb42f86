"""The drop in one model's log-probability, among the sentences that another model accepts."""

from collections.abc import Collection, Sequence
from functools import partial

from contrasent.core.protocols import WordReadout
from contrasent.core.sentence import Sentence, bare
from contrasent.search.asking import Asking
from contrasent.search.beam import Taste
from contrasent.search.objectives.base import Objective
from contrasent.search.part import Context
from contrasent.search.questions import ask_log_probs
from contrasent.search.scored import Scored

# Whether a beginning's last word ends there is left open, so all that follow a prefix share a read.
UNFINISHED = WordReadout("uncorrected")
# In nats. A sum over a sentence is rounded otherwise in another batch, by up to 2e-4.
_MARGIN = 0.002
_REPEAT = 5.0  # nats owed for a repeated word
_DEBT = 3.0


def _promise(draft: Scored, words: int, reserve: float) -> float:
    """The models agree on most words, so a nat that is saved can be spent on a drop later.

    The fewer words are left, the less of it can be, and the harder a debt is to make up.
    """
    if not draft.positions:
        return draft.score
    (saved, drop), left = draft.positions, len(draft.sentence) - words
    worth = left / (left + 1) if saved > reserve else 1 + _DEBT / (left + 1)
    return drop + (saved - reserve) * worth


# Nobody knows what a draft's ending will cost, so the beam holds bold ones and cautious ones.
_MERITS = tuple(partial(_promise, reserve=nats) for nats in (0, 2, 5))
TASTE = Taste(_MERITS, strain=0.12, risk=5, topic=0.7, likeness=0.3, sampler=0.8)


class Drop(Objective):
    """`rivals` are the places in the cohort of the accepting model and the rejecting one.

    A sentence that breaks the constraint, or repeats a word that is not `repeatable`, scores less
    than the seed's 0, and so is never a result.
    """

    def __init__(
        self,
        context: Context,
        rivals: tuple[int, int],
        readout: WordReadout,
        repeatable: Collection[str],
    ) -> None:
        super().__init__(context)
        self._rivals = rivals
        self._readout = readout
        self._repeatable = repeatable

    def evaluate(
        self,
        sentence: Sentence,
        parent: Scored | None = None,
        tolerance: float = 0,
        words: int | None = None,
    ) -> Asking[Scored]:
        """A beginning gets two values: the nats that it has saved, and its drop so far.

        They are against the seed's, spread evenly over its words, since a result may have its
        unlikely word anywhere.
        """
        seed = self.context.seed
        if self._readout.looks_ahead or words is None or words >= len(sentence):
            words = None
        read = sentence if words is None else sentence.beginning(words)
        readout = self._readout if words is None else UNFINISHED
        before, after = yield from ask_log_probs([seed, read], readout, self._rivals)
        saved, risen = (sum(a[:words]) - _due(b, words) for a, b in zip(after, before, strict=True))
        repeats = self._repeats(sentence.words[:words])
        if words is not None:
            return Scored(sentence, (saved - _REPEAT * repeats, -risen))
        if sentence == seed:
            return Scored(sentence, (), 0.0)
        owed = max(0, _MARGIN - saved) + _REPEAT * repeats
        return Scored(sentence, (), -owed if owed else -risen)

    def _repeats(self, words: Sequence[str]) -> int:
        single = [word for word in map(bare, words) if word and word not in self._repeatable]
        return len(single) - len(set(single))


def _due(log_probs: Sequence[float], words: int | None) -> float:
    """The share of a sentence's that falls on so many words. The last is its closing's."""
    if words is None:
        return sum(log_probs)
    first, *later, _ = log_probs
    return first + sum(later) * (words - 1) / len(later)
