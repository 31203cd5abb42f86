"""Words that a search treats apart: names, offensive ones (see data/NOTICE) and small ones."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache

from contrasent.core.sentence import WORDS_REMEMBERED, bare, unpunctuated
from contrasent.core.wordlist import listed, words_by_frequency

# Without those that are mostly adverbs, such as "up" and "out".
PREPOSITIONS = (
    *("about", "above", "across", "after", "against", "along", "among", "at", "before", "behind"),
    *("below", "beneath", "beside", "between", "beyond", "by", "during", "for", "from", "in"),
    *("into", "of", "on", "onto", "over", "through", "to", "toward", "towards", "under", "until"),
    *("upon", "with", "within", "without"),
)
# Words that say nothing of a sentence's topic, and that good English repeats.
FUNCTION_WORDS = frozenset(PREPOSITIONS) | listed("function-words.txt")

_LETTERS = re.compile(r"[^\W\d_]+")
# A word between hyphens or other marks. It keeps its apostrophes: "don't" does not hold "Don".
_PART = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)*")
_CLITICS = re.compile(r"(?:'(?:s|d|m|ll|re|ve))+$")
# No innocent word holds these, and no list could hold all their compounds.
_OBSCENE_STEM = re.compile(r"fuck|cocksuck|asshole")


@lru_cache(WORDS_REMEMBERED)
def is_offensive(word: str) -> bool:
    """Whether the word, or a part of it between marks, is an obscenity or a slur, in any case."""
    text = _CLITICS.sub("", bare(word))
    forms = {*_LETTERS.findall(text), text.replace("-", "")}  # "half-breed" is "halfbreed"
    forms |= {form + "g" for form in forms if form.endswith("in")}  # "pissin'"
    return bool(_OBSCENE_STEM.search(text)) or not forms.isdisjoint(listed("offensive.txt"))


@lru_cache(WORDS_REMEMBERED)
def is_name(word: str, first: bool) -> bool:
    """Whether a reader would take the word, or a part of it between marks, for a name.

    `word` is in mid-sentence case, so any capital but that of "I" marks a name, acronyms included.
    `first` says that it will begin the sentence, where a capital turns "mark" into "Mark".
    """
    parts = [_CLITICS.sub("", part) for part in _PART.findall(unpunctuated(word))]
    if first and len(parts) == 1 and parts[0] in listed("names-when-first.txt"):
        return True
    return any(part != part.lower() or part in _names() for part in parts if part not in ("I", "i"))


@cache
def _names() -> frozenset[str]:
    """The lower-case spellings that are names in any place."""
    capitalised = {word.lower() for word in words_by_frequency() if not word.islower()}
    return (listed("names.txt") | capitalised) - listed("names-when-first.txt")


@dataclass(frozen=True)
class Lexicon:
    """`classes` holds the classified words only."""

    classes: Mapping[str, str]

    def part_of_speech(self, word: str) -> str | None:
        """None for an unclassified word. Case counts only where the lexicon has that spelling."""
        word = unpunctuated(word)
        return self.classes.get(word) or self.classes.get(word.lower())
