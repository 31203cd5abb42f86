"""What each model predicts at a sentence's most controversial position (thesis, appendix A)."""

from dataclasses import dataclass

import numpy as np

from contrasent.search.asking import Asking
from contrasent.search.part import Context
from contrasent.search.questions import ask_next_words
from contrasent.search.scored import NEAR_TIE, Scored

WORDS_PER_MODEL = 5


@dataclass(frozen=True)
class TopWords:
    """`probabilities` has a row for each model. The words are in the vocabulary's order."""

    position: int
    words: tuple[str, ...]
    probabilities: tuple[tuple[float, ...], ...]


def top_words(scored: Scored, context: Context) -> Asking[TopWords | None]:
    if not scored.positions:
        return None
    position = int(np.argmax(np.array(scored.positions) >= max(scored.positions) - NEAR_TIE))
    (probabilities,) = yield from ask_next_words([scored.sentence.prefixes()[position]])
    top = np.unique(np.argsort(-probabilities, kind="stable")[:, :WORDS_PER_MODEL])
    words = tuple(context.words[i] for i in top)
    return TopWords(position, words, tuple(map(tuple, probabilities[:, top].tolist())))
