"""Which edits a search may make."""

from dataclasses import dataclass
from typing import Protocol

from contrasent.core.sentence import Edit, Sentence, bare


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


class KeepsWords:
    """No deletion leaves a sentence that begins or ends with a mark standing alone, as "-" may."""

    def allows(self, sentence: Sentence, edit: Edit) -> bool:
        if edit.kind != "delete" or 0 < edit.position < len(sentence) - 1:
            return True
        rest = sentence.words[1:] if edit.position == 0 else sentence.words[-2::-1]
        return bool(rest) and bool(bare(rest[0]))
