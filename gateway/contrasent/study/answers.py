"""From a cloze answer as it was typed to the word that is scored. No model has a say in it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from operator import itemgetter
from typing import NamedTuple

import regex
from scipy.special import bdtrc
from spellchecker import SpellChecker

from contrasent.core.limits import MAX_WORD_CHARACTERS
from contrasent.core.sentence import capitalised, unpunctuated
from contrasent.core.wordlist import is_english, sound_words, usual_case, words_by_frequency
from contrasent.io.cells import STOP
from contrasent.study.reports import Rule

Answer = tuple[str, str]  # after a prefix

_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+(['.,:&-][\p{L}\p{M}\p{N}]+)*")
# Without a space, as in "cat/dog" and "cat,dog". A number keeps its comma.
_BETWEEN = re.compile(r"\s+|[/;]|,(?!\d)|\.\.+")
_BY_CHANCE = 0.001
_SHORTEST_GUESSED = 7  # a shorter word is one letter from too many
_FAR_COMMONER = 100  # as can't is than cant, and it's is not than its


class Cleaned(NamedTuple):
    """`word` is empty if the answer has none. `rules` are those that changed it."""

    word: str
    rules: tuple[Rule, ...] = ()


def first_word(answer: str) -> str:
    """Without its outer punctuation. A word that is starred out is none."""
    first = next((part for part in _BETWEEN.split(answer) if unpunctuated(part)), "")
    word, is_starred = unpunctuated(first), re.search(r"\w\*\*", first)
    return (
        "" if is_starred or len(word) > MAX_WORD_CHARACTERS or not _WORD.fullmatch(word) else word
    )


def cleaned(given: Iterable[Answer]) -> dict[Answer, Cleaned]:
    """For each prefix and answer. Spelling is mended only if the prefixes are English."""
    counts = Counter(given)
    words = {key: first_word(key[1]) for key in counts}
    beside, typed = defaultdict[str, Counter[str]](Counter), Counter[str]()
    for key, word in words.items():
        beside[key[0]][word.lower()] += counts[key]
        typed[word] += counts[key]
    english = is_english(" ".join(beside))
    cases = _cases(typed) | (_usual_cases() if english else {})

    meant = _capitals_meant(counts, words)

    def clean(prefix: str, answer: str) -> Cleaned:
        if not (word := words[prefix, answer]):
            return Cleaned("")
        spelled = _respelled(word.lower(), beside[prefix]) if english else word.lower()
        final = cases.get(spelled, spelled)
        if english and spelled not in _usual_cases():
            final = "I" + spelled[1:] if spelled[:2] == "i'" else usual_case(final)
        if final.islower():
            final = capitalised(final) if STOP.search(prefix) else meant.get((prefix, final), final)
        is_several = sum(bool(unpunctuated(part)) for part in _BETWEEN.split(answer)) > 1
        applies: dict[Rule, bool] = {
            "first word": is_several,
            "punctuation": not is_several and word != answer,
            "case": spelled == word.lower() and final != word,
            "spelling": spelled != word.lower(),
        }
        return Cleaned(final, tuple(rule for rule in applies if applies[rule]))

    return {key: clean(*key) for key in counts}


def _capitals_meant(counts: Mapping[Answer, int], words: Mapping[Answer, str]) -> dict[Answer, str]:
    """Phones capitalise any answer. But May or US has capitals more often than that explains."""
    typed, shapes = Counter[Answer](), Counter[int]()
    for key, word in words.items():
        typed[key[0], word] += counts[key]
        shapes[_capitals(word)] += counts[key]
    meant = {}
    for (prefix, word), count in sorted(typed.items(), key=itemgetter(1)):
        if _capitals(word):
            given = count + typed[prefix, word.lower()]
            usual = (shapes[_capitals(word)] - count + 0.5) / (shapes.total() - given + 1)
            if bdtrc(count - 1, given, usual) < _BY_CHANCE:
                meant[prefix, word.lower()] = word
    return meant


def _capitals(word: str) -> int:
    """None, one or more."""
    return min(2, sum(map(str.isupper, word)))


def _cases(typed: Mapping[str, int]) -> dict[str, str]:
    """By lower case, the way in which each word was most often typed, unless that is shouting."""
    cases: dict[str, str] = {}
    for word in sorted(typed, key=lambda word: (-typed[word], not word.islower(), word)):
        cases.setdefault(word.lower(), word.lower() if word.isupper() else word)
    return cases


@cache
def _usual_cases() -> dict[str, str]:
    return {word.lower(): word for word in words_by_frequency()}


def _respelled(word: str, others: Counter[str]) -> str:
    """`others` has the answers to the same prefix, which tell best what was meant."""
    dictionary = _dictionary()
    if not (word.isascii() and word.isalpha()):
        return word
    if contraction := _contraction(word):
        return contraction
    if _is_known(word) or len(word) < 3 or _usual_cases().get(word, word).isupper():
        return word
    near = dictionary.edit_distance_1(word)
    for other, count in others.most_common():
        if other in near and _is_known(other) and count >= others[word]:
            return other
    is_compound = any({word[:n], word[n:]} <= _parts() for n in range(3, len(word) - 2))
    if len(word) < _SHORTEST_GUESSED or word in _usual_cases() or is_compound:
        return word
    guesses = sorted(guess for guess in near & _sound() if guess[0] == word[0])
    return max(guesses, key=dictionary.__getitem__, default=word)


@cache
def _contraction(word: str) -> str | None:
    dictionary = _dictionary()
    forms = (f"{word[:n]}'{word[n:]}" for n in range(1, len(word)))
    # The dictionary has the possessive of every noun, so its counts cannot tell those from plurals.
    least = _FAR_COMMONER * max(dictionary[word], _FAR_COMMONER)
    return next((form for form in forms if dictionary[form] > least), None)


def _is_known(word: str) -> bool:
    return word in _dictionary() or word in _sound()


@cache
def _dictionary() -> SpellChecker:
    return SpellChecker(distance=1)


@cache
def _parts() -> frozenset[str]:
    """Words that are common enough to make a compound, such as waterpark."""
    return frozenset(word for word in sound_words()[:10_000] if word.islower())


@cache
def _sound() -> frozenset[str]:
    return frozenset(map(str.lower, sound_words()))
