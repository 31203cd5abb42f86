"""Edits that change a text's words, and leave its punctuation and capitals where they are."""

from dataclasses import replace

import numpy as np

from contrasent.core.sentence import Edit, Sentence, capitalised, outer_marks
from contrasent.core.wordlist import usual_case
from contrasent.search.pool import Pool
from contrasent.search.questions import Asking


class KeepsMarks:
    """No edit swallows a mark, or goes before an opening mark or an inner sentence's capital."""

    def allows(self, sentence: Sentence, edit: Edit) -> bool:
        if edit.kind == "insert":
            word = sentence.words[edit.position]
            return not outer_marks(word)[0] and (edit.position == 0 or usual_case(word) == word)
        marks = [mark for word in sentence.words[edit.removed] for mark in outer_marks(word)[::2]]
        return not any(marks if edit.kind == "delete" else marks[1:-1])


class RewordingPool(Pool):
    """A replacement may have more words than it removes, where an insertion could go."""

    def fill(self, sentence: Sentence, blank: Edit, rng: np.random.Generator) -> Asking[list[Edit]]:
        edits = yield from super().fill(sentence, blank, rng)
        return [_dressed(sentence, edit) for edit in edits if self._has_room(sentence, edit)]

    def _has_room(self, sentence: Sentence, edit: Edit) -> bool:
        extra = len(edit.added) - edit.width
        return extra <= 0 or all(
            rule.allows(sentence, Edit("insert", edit.position, width=extra)) for rule in self.scope
        )


def _dressed(sentence: Sentence, edit: Edit) -> Edit:
    if edit.kind != "replace":
        return edit
    removed = sentence.words[edit.removed]
    before, first, _ = outer_marks(removed[0])
    words = edit.word if usual_case(first) == first else capitalised(edit.word)
    return replace(edit, word=before + words + outer_marks(removed[-1])[2])
