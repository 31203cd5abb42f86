"""Undoing what word processors and treebanks do to text, which models read as other pieces."""

import re
import unicodedata
from collections.abc import Sequence

from contrasent.core.limits import MAX_PASSAGE_WORDS, MAX_WORD_CHARACTERS
from contrasent.core.wordlist import is_english

_PLAIN = str.maketrans("‘’‚‛“”„‟", "''''\"\"\"\"", "\N{SOFT HYPHEN}\u200b\u2060")  # noqa: RUF001
_ACCENT_AS_APOSTROPHE = re.compile(r"(?<=\w)[`\u00b4\u02bc\u2032](?=[a-z])")
_POSSESSIVE = re.compile(r"(?<=s)(?<!\b[ai]s)(?<!\bwas)(?<!\bsays) '(?= )")
_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}

# What only a treebank has, besides split English words. A space before ? or ! is French.
_TREEBANK = re.compile(r"(?i) n't\b|\S [.,]([\"')\]]*( |$))|-[LR][RSC]B-|``")

# Each is a space, or a second stop, that ordinary text does not have.
_BESIDE_A_MARK = re.compile(
    r"""
      (?<=\w)\ (?=n't\b)
    | (?<=\w\.)\ \.(?=["')]*$)                            # in the U.S. .
    | \ (?=(([,.)\]}]|[!?]+)["')\]]*|[;:])(\ |$))
    | (?<=\d)\ (?=%(\ |$))
    | (?<=(?<!\S)[(\[{])\ | (?<=[$£](?<!\S.))\ (?=\d)
    """,
    re.VERBOSE | re.IGNORECASE,
)
_IN_AN_ENGLISH_WORD = re.compile(
    r"""
      (?<=[\w.])(?<!\bis)(?<!\bwas)\ (?!'s\ (winters|zomers|lands|werelds)\b)  # those are Dutch
      (?!(?-i:(?<=[a-z]\ )'[A-Z]))                        # nor: he said 'M is next'
      (?=('(s|d|re|ve|ll)|(?<=\bI\ )'m)\b(?!'|[-.]\w))    # they 're, but not: the letter 's'
    | (?<=\bgon|\bwan)\ (?=na\b) | (?<=\bgot)\ (?=ta\b)
    """,
    re.VERBOSE | re.IGNORECASE,
)


def straightened(text: str) -> str:
    """With straight quotes, single plain spaces, composed accents and no invisible marks."""
    text = unicodedata.normalize("NFC", text.translate(_PLAIN))
    return " ".join(_ACCENT_AS_APOSTROPHE.sub("'", text).split())


def straightened_words(words: Sequence[str]) -> list[str]:
    """A vocabulary's. One that it lists in both spellings stays, and so does a mark by itself."""
    typed = set(words)
    return [
        word if plain in typed or not any(map(str.isalpha, word)) else plain
        for word, plain in zip(words, map(straightened, words), strict=True)
    ]


def tidied(text: str) -> str:
    """Straightened and, if it shows that it is from a treebank, without a treebank's spaces."""
    words = text.split(maxsplit=2 * MAX_PASSAGE_WORDS)
    if max(map(len, words), default=0) > 2 * MAX_WORD_CHARACTERS:
        return text  # it will be refused, and to tidy it would only take time
    while (tidy := _untokenised(straightened(text))) != text:  # so that twice is as once
        text = tidy
    return text


def _untokenised(text: str) -> str:
    joined = _IN_AN_ENGLISH_WORD.sub("", text)
    if joined != text and is_english(joined):
        text = joined
    elif not _TREEBANK.search(text):
        return text
    text = " ".join(_BRACKETS.get(token, token) for token in text.split())
    text = re.sub(r"(?<!\S)`` ?", '"', re.sub(r" ''(?!\S)|(?<=\S)''(?=\W{,100}$)", '"', text))
    text = re.sub(r"(?<!\S)`(?= .{,1000} '(?!\S))", "'", text)
    for quote in "\"'":
        text = _closed_up(text, quote)
    return _BESIDE_A_MARK.sub("", text)


def _closed_up(text: str, quote: str) -> str:
    """Quotes that stand apart open and close in turn. A lone apostrophe marks a possessive."""
    parts = re.split(rf"(?:^| ){quote}(?= |$)", text)
    if quote == "'" and (len(parts) % 2 == 0 or len(_POSSESSIVE.findall(text)) == len(parts) - 1):
        return _POSSESSIVE.sub("'", text)
    if len(parts) % 2 == 0:
        return text
    quoted = (f" {quote}{part.strip()}{quote}" if n % 2 else part for n, part in enumerate(parts))
    return "".join(quoted).strip()
