"""Which edits a search may make."""

import re
from dataclasses import dataclass
from typing import Protocol

from contrasent.core.sentence import CLOSING_MARKS, Edit, Sentence, bare

_PAIRED_MARK = re.compile(r"""["“”„‘«»()\[\]{}]|^'|['’]\W*$""")


class Constraint(Protocol):
    def allows(self, sentence: Sentence, edit: Edit) -> bool: ...


@dataclass(frozen=True)
class Length:
    min_words: int
    max_words: int

    def allows(self, sentence: Sentence, edit: Edit) -> bool:
        if edit.kind == "insert":
            return len(sentence) < self.max_words
        return edit.kind != "delete" or len(sentence) > self.min_words


class NoRepeats:
    """No edit adds a word that the sentence already has. A seed's own repeats may stay."""

    def allows(self, sentence: Sentence, edit: Edit) -> bool:
        return edit.kind == "delete" or bare(edit.word) not in map(bare, sentence.words)


class SoundPunctuation:
    """No edit takes away half of a pair of quotes or brackets, or leaves a mark at an edge.

    A comma left at the end would be scored as part of its word, and read back as closing.
    """

    def allows(self, sentence: Sentence, edit: Edit) -> bool:
        if edit.kind != "insert" and _PAIRED_MARK.search(sentence.words[edit.position]):
            return False
        if edit.kind != "delete":
            return True
        rest = sentence.words[: edit.position] + sentence.words[edit.position + 1 :]
        return bool(rest and bare(rest[0]) and bare(rest[-1])) and rest[-1][-1] not in CLOSING_MARKS
