"""The shipped list of English words, derived from SUBTLEX-US (see data/NOTICE)."""

import re
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

_DATA = files(__package__) / "data"
# The letters of a word up to any "n't", apostrophe, hyphen or other punctuation.
_STEM = re.compile(r"[^\W\d_]+")
_NEGATION = re.compile(r"[^\W\d_]+n['’]t\b")
_ENGLISH_SHARE = 0.8  # short words of other languages are often English words too


@cache
def word_counts() -> Mapping[str, int]:
    """How often each word occurs in the corpus, most frequent first."""
    rows = map(str.split, _DATA.joinpath("subtlex-us.tsv").read_text("utf-8").splitlines())
    return {word: int(count) for word, count in rows}


@cache
def words_by_frequency() -> tuple[str, ...]:
    """All words, most frequent first, each in the case that it has in mid-sentence."""
    return tuple(word_counts())


def fragments() -> frozenset[str]:
    """Entries that are no word by themselves. They stay in vocabularies, whose hashes are fixed."""
    return listed("fragments.txt")


@cache
def sound_words() -> tuple[str, ...]:
    """The words that a masked model may propose. A rare one must be in a dictionary too."""
    doubtful = fragments() | listed("unattested.txt")
    return tuple(word for word in words_by_frequency() if word not in doubtful)


@cache
def listed(name: str) -> frozenset[str]:
    """The words of a shipped file, without its comments."""
    return frozenset(re.sub(r"#.*", "", _DATA.joinpath(name).read_text("utf-8")).split())


@cache
def _lower_case_words() -> frozenset[str]:
    return frozenset(word for word in words_by_frequency() if word.islower())


def usual_case(first_word: str) -> str:
    """A sentence's first word as it is written in mid-sentence.

    Names, "I", acronyms and words that the list lacks stay as they are.
    """
    stem = _STEM.search(first_word)
    if stem is None or not stem[0].istitle():
        return first_word
    if stem[0].lower() in _lower_case_words() or _NEGATION.match(first_word, stem.start()):
        return first_word[: stem.start()] + stem[0].lower() + first_word[stem.end() :]
    return first_word


def is_english(text: str) -> bool:
    """Whether the list has nearly all its words, but for names and what follows an apostrophe."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"\w*n't|'\w+", " ", text))
    known = [word in _lower_case_words() for word in words if word.islower()]
    return sum(known) >= _ENGLISH_SHARE * len(known)


def in_general(word: str) -> float:
    """A bare word's probability in SUBTLEX-US, which lists a contraction under its first part."""
    shares = _shares()
    head, mark, _ = word.removesuffix("n't").partition("'")
    whole = not mark and head == word
    return shares.get(head, shares[""]) / (1 if whole else 10)


@cache
def _shares() -> dict[str, float]:
    """The empty word stands for those that the list lacks."""
    counts = {word.casefold(): count for word, count in word_counts().items()} | {"": 1}
    total = sum(counts.values())
    return {word: count / total for word, count in counts.items()}
