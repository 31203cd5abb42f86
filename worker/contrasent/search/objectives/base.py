"""The contract of an objective."""

import math
from abc import ABC, abstractmethod

from contrasent.core.errors import ModelError
from contrasent.core.materials import Values
from contrasent.core.sentence import Sentence
from contrasent.search.asking import Asking
from contrasent.search.part import Part, answered
from contrasent.search.questions import ask_with_coverage
from contrasent.search.scored import Scored


class Objective(Part, ABC):
    @abstractmethod
    def evaluate(
        self,
        sentence: Sentence,
        parent: Scored | None = None,
        tolerance: float = 0,
        words: int | None = None,
    ) -> Asking[Scored]:
        """`parent` is a sentence that may begin alike, scored at the same `tolerance` or exactly.

        An objective with a value for each prefix need only give those of the first `words`.
        """

    def _checked(self, value: float, text: str) -> float:
        if not math.isfinite(value):
            raise ModelError(f"{type(self).__name__} gives {value} for {text!r}; it must be finite")
        return float(value)


class PrefixObjective(Objective):
    """The mean, over a sentence's prefixes, of a measure of the next-word distributions."""

    @abstractmethod
    def at_prefix(self, probabilities: Values) -> float:
        """From (models, words). Each row sums to 1."""

    def evaluate(
        self,
        sentence: Sentence,
        parent: Scored | None = None,
        tolerance: float = 0,
        words: int | None = None,
    ) -> Asking[Scored]:
        """Asks only about the prefixes that the parent does not share."""
        known: dict[str, tuple[float, tuple[float, ...]]] = {}
        if parent:
            values = zip(parent.positions, parent.coverage, strict=False)
            known.update(zip(parent.sentence.prefixes(), values, strict=False))
        prefixes = sentence.prefixes()[:words]
        new = [prefix for prefix in prefixes if prefix not in known]
        answers = yield from ask_with_coverage(new, tolerance)
        for prefix, (probabilities, shares) in zip(new, answers, strict=True):
            known[prefix] = self._checked(self.at_prefix(probabilities), prefix), shares
        positions, coverage = zip(*map(known.__getitem__, prefixes), strict=True)
        return Scored(sentence, positions, coverage=coverage)


class SentenceObjective(Objective):
    """One value for the whole sentence."""

    @abstractmethod
    def of_sentence(self, sentence: Sentence) -> float | Asking[float]: ...

    def evaluate(
        self,
        sentence: Sentence,
        parent: Scored | None = None,
        tolerance: float = 0,
        words: int | None = None,
    ) -> Asking[Scored]:
        if parent is not None and parent.sentence == sentence:
            return Scored(sentence, (), parent.whole)
        value = yield from answered(self.of_sentence(sentence))
        return Scored(sentence, (), self._checked(value, sentence.text))
