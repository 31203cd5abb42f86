"""Turning text into a model's pieces."""

import threading
from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from typing import Any

from contrasent.core.sentence import CLOSING_MARKS, Gap, Sentence, capitalised

Pieces = tuple[int, ...]
Units = list[Pieces]  # of a sentence: each word, and then the closing punctuation, which may be ()

# Text that continues other text is tokenised after this word, whose pieces are then dropped.
# Tokenised alone, " the" gains a second space from tokenizers that add one to every input.
_ANCHOR = "a"


class Speller:
    """A tokenizer that treats all text as text: "[MASK]" in a sentence is not the mask."""

    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer = tokenizer
        self._lock = threading.Lock()  # a call may change the tokenizer's settings
        self._unknown: int | None = tokenizer.unk_token_id
        self._reserved = set(tokenizer.all_special_ids)
        (self._anchor,) = self._encode([_ANCHOR])

    def starts(self, texts: Sequence[str]) -> list[Pieces]:
        """The pieces of texts that begin a sequence."""
        return self._encode(texts)

    def continuations(self, texts: Sequence[str]) -> list[Pieces]:
        """The pieces of texts that follow a word. Each brings its own space, if it has one."""
        skip = len(self._anchor)
        anchored = self._encode([_ANCHOR + text for text in texts])
        return [
            pieces[skip:] if pieces[:skip] == self._anchor else self._encode([text])[0]
            for text, pieces in zip(texts, anchored, strict=True)
        ]

    def words(self, words: Sequence[str]) -> list[Pieces]:
        """The pieces of words in mid-sentence."""
        return self.continuations([" " + word for word in words])

    def firsts(self, words: Sequence[str]) -> list[Pieces]:
        """The pieces of words as they would begin a sentence: with a capital, and no space."""
        return self.starts([capitalised(word) for word in words])

    def sentences(self, sentences: Sequence[Sentence]) -> list[Units]:
        """All at once, since most of a short call's time goes to calling the tokenizer."""
        starts = iter(self.starts([word for s in sentences for word in s.words[:1]]))
        others = iter(self.words([word for s in sentences for word in s.words[1:]]))
        closings = self.continuations([s.closing for s in sentences])
        return [
            [*islice(starts, len(s.words[:1])), *islice(others, len(s.words[1:])), closing]
            for s, closing in zip(sentences, closings, strict=True)
        ]

    def sides(self, gap: Gap) -> tuple[Pieces, Pieces]:
        """The pieces on each side of the gap."""
        space = " " if gap.right.strip(CLOSING_MARKS) else ""
        (left,) = self.starts([gap.left])
        (right,) = self.continuations([space + gap.right])
        return left, right

    def text(self, pieces: Sequence[int]) -> str:
        """On one line, and without control characters."""
        with self._lock:
            text: str = self.tokenizer.decode(list(pieces))
        text = text.removeprefix("##")  # a first piece that would continue a word
        return " ".join("".join(c if c.isprintable() else " " for c in text).split())

    def spells(self, pieces: Pieces) -> bool:
        """Whether these pieces stand for their text, rather than for something unknown."""
        return bool(pieces) and self._unknown not in pieces

    def names(self, pieces: Pieces) -> tuple[str, ...]:
        with self._lock:
            return tuple(self.tokenizer.convert_ids_to_tokens(list(pieces)))

    @cached_property
    def piece_texts(self) -> list[str]:
        """The text that each piece adds after a word, by id; empty for special pieces."""
        with self._lock:
            texts = self.tokenizer.decode(
                [[*self._anchor, piece] for piece in range(len(self.tokenizer))],
                skip_special_tokens=True,
                clean_up_tokenization_spaces=False,
            )
        return [text.lstrip().removeprefix(_ANCHOR) for text in texts]

    def _encode(self, texts: Sequence[str]) -> list[Pieces]:
        if not texts:
            return []
        with self._lock:
            encoded = self.tokenizer(
                list(texts), add_special_tokens=False, split_special_tokens=True, verbose=False
            )["input_ids"]
        # SentencePiece models hold their special pieces as ordinary ones too.
        return [
            tuple(
                self._unknown if piece in self._reserved and self._unknown is not None else piece
                for piece in pieces
            )
            for pieces in encoded
        ]
