"""Turning text into a model's pieces."""

import re
import threading
from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

from contrasent.core.sentence import Gap, Sentence, begins_closing, capitalised, is_closing

Pieces = tuple[int, ...]
Units = list[Pieces]  # of a sentence: each word, and then the closing punctuation, which may be ()

# Text that continues other text is tokenised after this word, whose pieces are then dropped.
# Tokenised alone, " the" gains a second space from tokenizers that add one to every input.
_ANCHOR = "a"
_PLAIN_TEXT = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
_JOINER = re.compile(r"['’-](\w|$)")


def ends_word(text: str) -> bool:
    """Whether a piece with this text ends the word before it. An apostrophe or hyphen may not."""
    return text[:1].isspace() or (begins_closing(text) and not _JOINER.match(text))


class Speller:
    """A tokenizer that treats all text as text: "[MASK]" in a sentence is not the mask."""

    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer = tokenizer
        self._lock = threading.Lock()  # a call may change the tokenizer's settings
        self._unknown = tokenizer.unk_token_id
        self._reserved = set() if self._unknown is None else set(tokenizer.all_special_ids)
        (self._anchor,) = self.starts([_ANCHOR])

    def starts(self, texts: Sequence[str]) -> list[Pieces]:
        """The pieces of texts that begin a sequence."""
        return list(map(self._as_text, self._tokenize(texts)["input_ids"])) if texts else []

    def continuations(self, texts: Sequence[str]) -> list[Pieces]:
        """The pieces of texts that follow a word. Each brings its own space, if it has one."""
        skip = len(self._anchor)
        anchored = self.starts([_ANCHOR + text for text in texts])
        return [
            pieces[skip:] if pieces[:skip] == self._anchor else self.starts([text])[0]
            for text, pieces in zip(texts, anchored, strict=True)
        ]

    def words(self, words: Sequence[str], first: bool = False) -> list[Pieces]:
        """The pieces of words in mid-sentence, or `first` in one: with a capital, and no space."""
        if first:
            return self.starts([capitalised(word) for word in words])
        return self.continuations([" " + word for word in words])

    def sentences(self, sentences: Sequence[Sentence]) -> list[Units]:
        """Each is tokenised whole. A piece belongs to the word in which it begins.

        So `%.` is part of the word `50%`, and leaves its closing no piece. A space between words
        begins the later one.
        """
        texts = [sentence.text for sentence in sentences]
        if not texts:
            return []
        has_offsets = self.tokenizer.is_fast
        encoded = self._tokenize(texts, return_offsets_mapping=has_offsets)
        spelled = []
        for number, sentence in enumerate(sentences):
            pieces = self._as_text(encoded["input_ids"][number])
            if has_offsets:
                starts = [start for start, _ in encoded["offset_mapping"][number]]
                ends = [bisect_left(starts, len(prefix)) for prefix in sentence.prefixes()]
            else:
                ends = list(accumulate(map(len, self.starts(sentence.prefixes())), max))
            spelled.append([pieces[a:b] for a, b in pairwise([0, *ends, len(pieces)])])
        return spelled

    def sides(self, gap: Gap) -> tuple[Pieces, Pieces]:
        """The pieces on each side of the gap."""
        space = "" if is_closing(gap.right) else " "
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

    def _tokenize(self, texts: Sequence[str], **options: bool) -> Any:
        with self._lock:
            return self.tokenizer(list(texts), **_PLAIN_TEXT, **options)

    def _as_text(self, pieces: Sequence[int]) -> Pieces:
        """SentencePiece models hold their special pieces as ordinary ones too."""
        return tuple(self._unknown if piece in self._reserved else piece for piece in pieces)
