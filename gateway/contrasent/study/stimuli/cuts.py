"""Where a cloze trial may cut a sentence."""

import re

from contrasent.core.sentence import Sentence

MIN_PREFIX = 3  # words. After "A few", almost any word will do
_ENDED = re.compile(r"[.!?…。]\W*$")


def cuts_of(sentence: Sentence, fewest: int) -> dict[int, str]:
    """The prefixes that ask for a next word, by their length. After the last, a stop is due."""
    return {
        length: prefix
        for length, prefix in enumerate(sentence.prefixes()[:-1], 1)
        if length >= fewest and not _ENDED.search(prefix)
    }
