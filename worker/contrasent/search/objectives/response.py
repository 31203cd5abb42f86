"""One predicted response, averaged over the models."""

import numpy as np

from contrasent.core.sentence import Sentence
from contrasent.search.asking import Asking
from contrasent.search.objectives.base import SentenceObjective
from contrasent.search.questions import ask_responses


class Drive(SentenceObjective):
    def of_sentence(self, sentence: Sentence) -> Asking[float]:
        (predicted,) = yield from ask_responses([sentence])
        places = [fitted.responses.index(self.context.response) for fitted in self.context.maps]
        chosen = [values[place] for values, place in zip(predicted, places, strict=True)]
        return float(np.dot(chosen, self.context.weights))


class Suppress(Drive):
    """A search always raises its score, so this is the response with its sign changed."""

    def of_sentence(self, sentence: Sentence) -> Asking[float]:
        return -(yield from super().of_sentence(sentence))
