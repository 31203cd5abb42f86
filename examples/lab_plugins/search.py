"""A sampler, an objective and a constraint."""

import numpy as np
from numpy.typing import NDArray

from contrasent.plugins import (
    Asking,
    Constraint,
    Context,
    Edit,
    Gap,
    InputError,
    PrefixObjective,
    Sampler,
    Sentence,
    ask_next_words,
)


class DisputedSampler(Sampler):
    """The words on whose probability the models differ most."""

    def sample(self, gap: Gap, count: int, rng: np.random.Generator) -> Asking[list[str]]:
        (probabilities,) = yield from ask_next_words([gap.left])  # (models, words)
        order = np.argsort(-np.ptp(probabilities, axis=0), kind="stable")
        return [self.context.words[i] for i in order[:count]]


class EntropyGap(PrefixObjective):
    """How much less sure the least sure model is than the surest."""

    def at_prefix(self, probabilities: NDArray[np.float64]) -> float:
        entropies = -(probabilities * np.log(probabilities + 1e-300)).sum(-1)
        return float(np.ptp(entropies))


class ShortWords(Constraint):
    """No edit adds a word of more than `letters` letters."""

    def __init__(self, context: Context, letters: int = 6) -> None:
        super().__init__(context)
        if not isinstance(letters, int) or letters < 1:
            raise InputError(f"short-words.letters is {letters!r}; give a positive whole number")
        self._letters = letters

    def allows(self, sentence: Sentence, edit: Edit) -> bool:
        return all(len(word) <= self._letters for word in edit.added)
