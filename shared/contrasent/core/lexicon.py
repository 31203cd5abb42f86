"""Words' dominant parts of speech."""

from collections.abc import Mapping
from dataclasses import dataclass

from contrasent.core.sentence import unpunctuated


@dataclass(frozen=True)
class Lexicon:
    """`classes` holds the classified words only."""

    classes: Mapping[str, str]

    def part_of_speech(self, word: str) -> str | None:
        """None for an unclassified word. Case counts only where the lexicon has that spelling."""
        word = unpunctuated(word)
        return self.classes.get(word) or self.classes.get(word.lower())
