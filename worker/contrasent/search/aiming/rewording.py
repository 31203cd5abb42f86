"""Edits that change a text's words, and leave its punctuation and capitals where they are."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from contrasent.core.dreaming import Style
from contrasent.core.limits import MAX_WORD_CHARACTERS
from contrasent.core.sentence import Edit, Sentence, capitalised, outer_marks
from contrasent.core.wordlist import usual_case
from contrasent.search.asking import Asking
from contrasent.search.constraints import Rule
from contrasent.search.pool import Pool

_SENTENCE_END = re.compile(r"[.!?]\W*$")
_SAMPLE_WORDS = 100
_PASSAGE = """Each sentence is rewritten in the style of a sample, and keeps its meaning.

Sample: Pursuant to the foregoing, the tenant shall remit payment forthwith.
Plain:
You must tell the owner before you leave.
In that style:
You shall notify the owner prior to your departure.

Sample: Well, I reckon them cows ain't comin' home tonight, nohow.
Plain:
I do not think that he is going to help us.
In that style:
I don't reckon that he's gonna help us none.

"""


def passage_for(seed: Sentence, style: Style) -> str:
    """After it, the judge expects the seed's meaning, in the style of a sample."""
    words = style.text.split()
    start = max(0, (len(words) - _SAMPLE_WORDS) // 2)
    sample = " ".join(word for word in words[start:][:_SAMPLE_WORDS] if _is_word(word))
    return f"{_PASSAGE}Sample: {sample}\nPlain:\n{seed.closed().text}\nIn that style:\n"


def _is_word(text: str) -> bool:
    return text.isprintable() and len(text) <= MAX_WORD_CHARACTERS


class KeepsMarks:
    """No edit swallows a mark, or goes before an opening mark or an inner sentence, or last."""

    def allows(self, sentence: Sentence, edit: Edit) -> bool:
        if edit.position == len(sentence):
            return False
        if edit.kind == "replace":
            return not any(_marks(sentence, edit)[1:-1])
        if edit.kind == "delete" and any(_marks(sentence, edit)):
            return False
        if outer_marks(sentence.words[edit.position])[0]:
            return False
        return edit.position == 0 or not _has_its_places_capital(sentence, edit.position)


@dataclass(frozen=True, kw_only=True)
class RewordingPool(Pool):
    """A replacement may have more words than it removes, if `room` would let them be inserted."""

    room: Sequence[Rule]

    def fill(self, sentence: Sentence, blank: Edit, rng: np.random.Generator) -> Asking[list[Edit]]:
        edits = yield from super().fill(sentence, blank, rng)
        return [_dressed(sentence, edit) for edit in edits if self._has_room(sentence, edit)]

    def _has_room(self, sentence: Sentence, edit: Edit) -> bool:
        extra = Edit("insert", edit.position, width=len(edit.added) - edit.width)
        return extra.width <= 0 or all(rule.allows(sentence, extra) for rule in self.room)


def _marks(sentence: Sentence, edit: Edit) -> list[str]:
    """Before and after each word that it removes."""
    return [mark for word in sentence.words[edit.removed] for mark in outer_marks(word)[::2]]


def _has_its_places_capital(sentence: Sentence, position: int) -> bool:
    """Whether another word there would have a capital too. That of a name or "I" does not tell."""
    before, word, _ = outer_marks(sentence.words[position])
    opens = bool(before or (position and _SENTENCE_END.search(sentence.words[position - 1])))
    return usual_case(word) != word or (opens and word[:1].isupper())


def _dressed(sentence: Sentence, edit: Edit) -> Edit:
    if edit.kind != "replace":
        return edit
    marks = _marks(sentence, edit)
    words = (
        capitalised(edit.word) if _has_its_places_capital(sentence, edit.position) else edit.word
    )
    return replace(edit, word=marks[0] + words + marks[-1])
