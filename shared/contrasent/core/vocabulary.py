"""The shared vocabulary: the words over which all models' distributions are compared."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from contrasent.core.errors import InputError
from contrasent.core.limits import MAX_VOCABULARY_SIZE
from contrasent.core.sentence import split_words
from contrasent.core.wordlist import words_by_frequency

DEFAULT_VOCABULARY_SIZE = 3000
_THIN = 0.1  # of a model's median, since a short vocabulary covers little anywhere


@dataclass(frozen=True)
class Vocabulary:
    """Words in a fixed order, named by the SHA-256 of their UTF-8 text joined by line feeds."""

    words: tuple[str, ...] = field(compare=False, repr=False)
    hash: str

    @classmethod
    def of(cls, words: Sequence[str], names: Sequence[str] | None = None) -> Self:
        """A user's list, in its own order and spelling. `names` says where each word came from."""
        if not 2 <= len(words) <= MAX_VOCABULARY_SIZE:
            raise InputError(
                f"a vocabulary needs 2 to {MAX_VOCABULARY_SIZE} words; this one has {len(words)}"
            )
        names = names or [f"vocabulary entry {number + 1}" for number in range(len(words))]
        seen: dict[str, str] = {}
        for name, word in zip(names, words, strict=True):
            if split_words(word, name) != [word]:
                raise InputError(f"{name}, {word!r}, holds white space; give one word per entry")
            if (first := seen.setdefault(word.lower(), name)) != name:
                raise InputError(f"{name}, {word!r}, repeats {first}; keep one, whatever its case")
        return cls(tuple(words), hashlib.sha256("\n".join(words).encode()).hexdigest())

    def __len__(self) -> int:
        return len(self.words)


@lru_cache(maxsize=8)
def most_frequent(size: int = DEFAULT_VOCABULARY_SIZE) -> Vocabulary:
    """The most frequent words of SUBTLEX-US."""
    words = words_by_frequency()
    if not 2 <= size <= len(words):
        raise InputError(f"the vocabulary size is {size}; choose one from 2 to {len(words)}")
    return Vocabulary.of(words[:size])


def thin(coverage: ArrayLike, usual: ArrayLike) -> NDArray[np.bool_]:
    """For each prefix, whether a model has next to none of its probability on the vocabulary.

    The softmax over the vocabulary then magnifies noise, and people will give none of its words.
    Both are (prefixes, models), and `usual` is of a whole sentence.
    """
    floor = _THIN * np.median(np.asarray(usual), axis=0)
    return np.asarray((np.asarray(coverage) < floor).any(axis=1))
