"""What groups of items are matched on: that which a participant sees."""

import math
import re
from functools import cache
from statistics import fmean

from contrasent.core.sentence import Sentence, bare
from contrasent.core.wordlist import word_counts
from contrasent.study.stimuli.documents import Feature, Item


def features_of(item: Item) -> dict[Feature, float]:
    sentences = list(map(Sentence.parse, item.shown))
    found: dict[Feature, float] = {
        "length": fmean(map(len, sentences)),
        "frequency": fmean(map(_frequency, sentences)),
    }
    return found if item.loss is None else found | {"fluency": item.loss}


def _frequency(sentence: Sentence) -> float:
    """The mean Zipf value. The list has no contractions, so they do not count."""
    words = [w for word in sentence.words for w in re.split(r"[^\w']+", bare(word)) if w]
    zipf, unseen = _zipf_values()
    return fmean([zipf.get(word, unseen) for word in words if "'" not in word] or [unseen])


@cache
def _zipf_values() -> tuple[dict[str, float], float]:
    """log10 of a word's count in a billion, with one added to each, and that of an unseen word."""
    counts = word_counts()
    unseen = math.log10(1e9 / (sum(counts.values()) + len(counts)))
    return {w.casefold(): unseen + math.log10(n + 1) for w, n in counts.items()}, unseen
