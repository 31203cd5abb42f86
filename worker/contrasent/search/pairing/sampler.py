"""Words that one model expects and another does not."""

from collections.abc import Sequence

import numpy as np

from contrasent.core.materials import Values
from contrasent.core.sentence import Gap, Sentence, capitalised, is_closing
from contrasent.core.wordkinds import PREPOSITIONS
from contrasent.search.asking import Asking
from contrasent.search.pairing.objective import UNFINISHED
from contrasent.search.part import Context
from contrasent.search.questions import ask_log_probs, ask_screened
from contrasent.search.samplers.judge import JudgeSampler
from contrasent.search.samplers.mixed import MixedSampler

_CONTRAST = 1.5  # the power of the ratio between the two models' probabilities
_COMPARED = 60  # of the judge's likeliest words
_OPENERS = {*PREPOSITIONS, *"a an the my your our their its and or but as than if".split()}  # noqa: SIM905


class ContrastWriter(JudgeSampler):
    """The judge's words, moved up as far as the accepting model expects them more."""

    def __init__(self, context: Context, rivals: tuple[int, int]) -> None:
        super().__init__(context)
        self._rivals = rivals

    def sample(self, gap: Gap, count: int, rng: np.random.Generator) -> Asking[Sequence[str]]:
        """The length is fixed, so the last place is not wasted on a word that opens a phrase."""
        words = yield from super().sample(gap, count, rng)
        return [w for w in words if w not in _OPENERS] if is_closing(gap.right) else words

    def merits(self, prefix: str) -> Asking[dict[str, float]]:
        merits = yield from super().merits(prefix)
        words = sorted(merits, key=lambda word: -merits[word])[:_COMPARED]
        texts = [Sentence(tuple(capitalised(f"{prefix} {w}".strip()).split())) for w in words]
        found = yield from ask_log_probs(texts, UNFINISHED, self._rivals)
        return {
            word: merits[word] + _CONTRAST * (accepting[-2] - rejecting[-2])
            for word, (accepting, rejecting) in zip(words, found, strict=True)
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
