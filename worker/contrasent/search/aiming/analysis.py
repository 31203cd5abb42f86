"""How far a dream has gone from its seed (Yue and Samson, section 4.2)."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import Any

_WORD = re.compile(r"[^\W\d_]+")


def bleu(text: str, seed: str) -> float:
    """From 0 to 100. Unsmoothed, as the paper's is, so it is 0 once no four words in a row remain.

    Case, accents and the spaces around punctuation do not count: a tokenizer may lose them.
    """
    return min(100.0, float(_bleu().sentence_score(_folded(text), [_folded(seed)]).score))


def dreamed_words(texts: Iterable[str], seed: str) -> dict[str, int]:
    """The words of the texts that the seed lacks, in lower case and commonest first."""
    own = set(_WORD.findall(_folded(seed)))
    words = (word for text in texts for word in _WORD.findall(text.lower()))
    return dict(Counter(word for word in words if _folded(word) not in own).most_common())


def _folded(text: str) -> str:
    return "".join(
        c for c in unicodedata.normalize("NFD", text.lower()) if not unicodedata.combining(c)
    )


@cache
def _bleu() -> Any:
    from sacrebleu.metrics.bleu import BLEU  # slow to import

    return BLEU(tokenize="intl", smooth_method="none", effective_order=True)
