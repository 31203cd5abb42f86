"""The distance between the brain responses that the models predict (thesis, 2.1.1)."""

import numpy as np

from contrasent.core.materials import Values
from contrasent.core.sentence import Sentence
from contrasent.search.asking import Asking
from contrasent.search.objectives.base import SentenceObjective
from contrasent.search.objectives.distances import cosine_distance, mean_pairwise, rms_distance
from contrasent.search.part import Context
from contrasent.search.questions import ask_responses


class BrainCosine(SentenceObjective):
    """Of the deviations from the mean response, whose offset would make all vectors alike."""

    def of_sentence(self, sentence: Sentence) -> Asking[float]:
        (predicted,) = yield from ask_responses([sentence])
        deviations = [p - m.means for p, m in zip(predicted, self.context.maps, strict=True)]
        vectors = _aligned(deviations, self.context)
        return mean_pairwise(cosine_distance, vectors, self.context.weights)


class BrainRms(SentenceObjective):
    """The root mean square difference, in the responses' own unit."""

    def of_sentence(self, sentence: Sentence) -> Asking[float]:
        (predicted,) = yield from ask_responses([sentence])
        return mean_pairwise(rms_distance, _aligned(predicted, self.context), self.context.weights)


def _aligned(by_model: list[Values], context: Context) -> Values:
    """(models, responses). Maps may hold the same responses in different orders."""
    pairs = zip(by_model, context.maps, strict=True)
    return np.array([values[np.argsort(fitted.responses)] for values, fitted in pairs])
