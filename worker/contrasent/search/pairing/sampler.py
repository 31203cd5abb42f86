"""Words that one model expects and another does not."""

from collections.abc import Sequence

import numpy as np

from contrasent.core.maps import Values
from contrasent.core.sentence import CLOSING_MARKS, Gap
from contrasent.core.wordkinds import PREPOSITIONS
from contrasent.search.asking import Asking
from contrasent.search.part import Context
from contrasent.search.questions import ask_screened
from contrasent.search.samplers.judge import JudgeSampler
from contrasent.search.samplers.mixed import MixedSampler

_CONTRAST = 1.5  # the power of the ratio between the two models' probabilities
_OPENERS = {
    *PREPOSITIONS,
    *[
        "a",
        "an",
        "the",
        "my",
        "your",
        "our",
        "their",
        "its",
        "and",
        "or",
        "but",
        "as",
        "than",
        "if",
    ],
}


class ContrastWriter(JudgeSampler):
    """The judge's words, moved up as far as the accepting model expects them more."""

    def __init__(self, context: Context, rivals: tuple[int, int]) -> None:
        super().__init__(context)
        self._rivals = rivals
        self._places = {word: place for place, word in enumerate(context.words)}

    def sample(self, gap: Gap, count: int, rng: np.random.Generator) -> Asking[Sequence[str]]:
        """The length is fixed, so the last place is not wasted on a word that opens a phrase."""
        words = yield from super().sample(gap, count, rng)
        return words if gap.right.strip(CLOSING_MARKS) else [w for w in words if w not in _OPENERS]

    def merits(self, prefix: str) -> Asking[dict[str, float]]:
        merits = yield from super().merits(prefix)
        (found,) = yield from ask_screened([prefix], self.context.tolerance, self._rivals)
        accepting, rejecting = np.log(np.maximum(found, 1e-30))
        lead = accepting - rejecting
        return {
            word: merit + (_CONTRAST * lead[self._places[word]] if word in self._places else 0)
            for word, merit in merits.items()
        }


class ContrastSampler(MixedSampler):
    """They alternate with the proposer's. `rivals` are as in the objective."""

    def __init__(self, context: Context, rivals: tuple[int, int]) -> None:
        super().__init__(context)
        self._rivals = rivals

    def chances(self, prefix: str) -> Asking[Values]:
        (found,) = yield from ask_screened([prefix], self.context.tolerance, self._rivals)
        accepting, rejecting = np.maximum(found, 1e-30)
        return np.asarray(accepting * (accepting / rejecting) ** _CONTRAST)
