"""The questions to a model that concurrent requests may share, and what each costs.

Proposals are never shared: rounding depends on the batch, and could swap two words' ranks.
"""

from collections.abc import Sequence

import numpy as np

from contrasent.core.protocols import LEFT_TO_RIGHT, Continuation, Cue, LogProbs, WordReadout
from contrasent.core.sentence import Sentence
from contrasent.core.vocabulary import Vocabulary
from contrasent.models.model import LanguageModel
from contrasent.scoring.merging import Merger

# A few of a GPU's passes. More would gain little, and keep the other routes waiting.
_PIECES_PER_CALL = 16_384
_SPECIAL_PIECES = 2  # around each text
# Besides the prefix, the model reads about one trie node for so many words of the vocabulary.
_WORDS_PER_NODE = 60
_WORDS_PER_SCREENED_NODE = 600


class MergedModel:
    """Each answer comes with the seconds that went to other requests."""

    def __init__(self, model: LanguageModel, budget: int = _PIECES_PER_CALL) -> None:
        self._prefixes: Merger[tuple[Vocabulary, float], str, LogProbs] = Merger(
            model.turns, lambda key, prefixes: list(model.next_word(prefixes, *key, False)), budget
        )
        self._sentences: Merger[WordReadout, Sentence, list[float]] = Merger(
            model.turns, lambda readout, sentences: model.word_log_probs(sentences, readout), budget
        )
        self._cues: Merger[int, Cue, Continuation] = Merger(
            model.turns, lambda count, cues: model.continuations(cues, count), budget
        )
        self._verdicts: Merger[None, Sentence, float] = Merger(
            model.turns, lambda _, sentences: model.fitness(sentences), budget
        )

    @property
    def unanswered(self) -> int:
        mergers = self._prefixes, self._sentences, self._cues, self._verdicts
        return sum(merger.unanswered for merger in mergers)

    def next_word(
        self, prefixes: Sequence[str], vocabulary: Vocabulary, tolerance: float
    ) -> tuple[LogProbs, float]:
        """Not normalized."""
        nodes = len(vocabulary) // (_WORDS_PER_SCREENED_NODE if tolerance else _WORDS_PER_NODE)
        pieces = sum(len(prefix.split()) + _SPECIAL_PIECES + nodes for prefix in prefixes)
        rows, queued = self._prefixes.ask((vocabulary, tolerance), prefixes, pieces)
        return np.array(rows), queued

    def continuations(
        self, cues: Sequence[Cue], count: int
    ) -> tuple[Sequence[Continuation], float]:
        return self._cues.ask(count, cues, len(cues))  # as a rule, one piece of each is new

    def fitness(self, sentences: Sequence[Sentence]) -> tuple[Sequence[float], float]:
        return self._verdicts.ask(None, sentences, sum(len(s) + _SPECIAL_PIECES for s in sentences))

    def word_log_probs(
        self, sentences: Sequence[Sentence], readout: WordReadout = LEFT_TO_RIGHT
    ) -> tuple[Sequence[list[float]], float]:
        pieces = 0
        for words in map(len, sentences):
            rows = readout.rounds * words if readout.looks_ahead else 1
            pieces += rows * (words + _SPECIAL_PIECES)
        return self._sentences.ask(readout, sentences, pieces)
