"""An aim, as a search's objective."""

from contrasent.core.dreaming import Aim, score_of
from contrasent.core.sentence import Sentence
from contrasent.search.aiming.questions import ask_terms
from contrasent.search.asking import Asking
from contrasent.search.objectives.base import SentenceObjective
from contrasent.search.part import Context


class AimObjective(SentenceObjective):
    def __init__(self, context: Context, aim: Aim) -> None:
        super().__init__(context)
        self._aim = aim

    def of_sentence(self, sentence: Sentence) -> Asking[float]:
        return score_of(self._aim, (yield from ask_terms(self._aim, sentence.text)))
