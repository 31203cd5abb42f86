"""Cloze answers: a model earns the log-probability that it gives the subject's word."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from contrasent.core.errors import InputError
from contrasent.core.limits import MAX_WORD_CHARACTERS
from contrasent.core.protocols import LogProbs
from contrasent.core.sentence import unpunctuated
from contrasent.core.vocabulary import Vocabulary
from contrasent.core.wordlist import is_english, words_by_frequency
from contrasent.io.trials import Trial
from contrasent.study.analysis.documents import OutOfVocabulary
from contrasent.study.analysis.scores import Scores

_WORD = re.compile(r"[^\W_]+(['-][^\W_]+)*")


def answered_word(answer: str) -> str:
    """The first word, without its case and outer punctuation. An answer with none stays whole."""
    return _typed(answer).lower() or answer


def with_answers(vocabulary: Vocabulary, trials: Sequence[Trial]) -> Vocabulary:
    """In English a word gets its usual case, or else that in which it was most often typed."""
    spellings: dict[str, str] = {}
    typed = Counter(_typed(trial.answer) for trial in trials)
    for word in sorted(typed, key=lambda word: (-typed[word], not word.islower(), word)):
        spellings.setdefault(word.lower(), word.lower() if word.isupper() else word)
    english = is_english(" ".join(prefixes_of(trials)))
    usual = {word.lower(): word for word in words_by_frequency() if english}
    new = (usual.get(key, spellings[key]) for key in sorted(spellings.keys() - _places(vocabulary)))
    words = [word for word in new if _WORD.fullmatch(word) and len(word) <= MAX_WORD_CHARACTERS]
    return Vocabulary.of([*vocabulary.words, *words])


def sort_out(
    trials: Sequence[Trial], vocabulary: Vocabulary
) -> tuple[list[Trial], OutOfVocabulary]:
    places = _places(vocabulary)
    inside = [trial for trial in trials if answered_word(trial.answer) in places]
    if not inside:
        raise InputError("no answer is in the vocabulary; give a larger one, or --add-answers")
    words = Counter(w for trial in trials if (w := answered_word(trial.answer)) not in places)
    return inside, OutOfVocabulary(
        answers=words.total(), share=words.total() / len(trials), words=dict(words.most_common())
    )


def prefixes_of(trials: Sequence[Trial]) -> list[str]:
    return list(dict.fromkeys(trial.shown[0] for trial in trials))


def score_cloze(
    trials: Sequence[Trial], vocabulary: Vocabulary, log_probs: Mapping[str, LogProbs]
) -> Scores:
    """Each model's `log_probs` has a row for each of `prefixes_of(trials)`."""
    places = _places(vocabulary)
    numbers = {prefix: number for number, prefix in enumerate(prefixes_of(trials))}
    rows = [numbers[trial.shown[0]] for trial in trials]
    columns = [places[answered_word(trial.answer)] for trial in trials]
    values = np.array([own[rows, columns] for own in log_probs.values()], dtype=np.float64)
    subjects, groups = [t.subject for t in trials], [t.group for t in trials]
    return Scores(list(log_probs), values, subjects, rows, groups, bounded=False)


def _typed(answer: str) -> str:
    return next(filter(None, map(unpunctuated, answer.split())), "")


def _places(vocabulary: Vocabulary) -> dict[str, int]:
    return {answered_word(word): place for place, word in enumerate(vocabulary.words)}
