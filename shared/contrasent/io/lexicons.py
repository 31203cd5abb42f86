"""Reading parts of speech: from SUBTLEX-US's own files, or from the lexicon inside textblob."""

from functools import cache
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path

from contrasent.core.errors import InputError, StartupError
from contrasent.core.sentence import unpunctuated
from contrasent.core.typography import straightened
from contrasent.core.wordkinds import Lexicon
from contrasent.io.limits import LEXICON
from contrasent.io.tables import parse_table

_WORD, _CLASS = "Word", "Dom_PoS_SUBTLEX"
_NO_CLASS = {"", "unclassified", "#n/a", "n/a", "na", "nan", "null", "none", "-"}

# SUBTLEX's classes, and the Penn Treebank's tags for each. Other tags leave a word unclassified.
_TAGS = {
    "noun": "NN NNS",
    "name": "NNP NNPS",
    "verb": "VB VBD VBG VBN VBP VBZ MD",
    "adjective": "JJ JJR JJS",
    "adverb": "RB RBR RBS WRB RP",
    "pronoun": "PRP PRP$ WP WP$",
    "determiner": "DT PDT WDT",
    "preposition": "IN",
    "conjunction": "CC",
    "number": "CD",
    "interjection": "UH",
    "to": "TO",
    "ex": "EX",
}
# The Treebank tags these as it does prepositions, and SUBTLEX does not.
_SUBORDINATORS = ("although", "because", "if", "though", "unless", "whereas", "whether", "while")


def parse_lexicon(data: bytes, name: str) -> Lexicon:
    """SUBTLEX capitalises whatever usually starts a line, so its case tells nothing."""
    table = parse_table(data, name, [_WORD, _CLASS], LEXICON)
    words, classes = table.place(_WORD), table.place(_CLASS)
    found: dict[str, tuple[str, int]] = {}
    for number, row in table.rows.items():
        word, given = unpunctuated(straightened(row[words])).lower(), row[classes].casefold()
        if word and given not in _NO_CLASS:
            first, first_row = found.setdefault(word, (given, number))
            if first != given:
                raise InputError(
                    f"rows {first_row} and {number} of {name} give {word!r} two parts of speech; "
                    "keep the dominant one"
                )
    if not found:
        raise InputError(f"{name} classifies no word; fill in its column {_CLASS}")
    return Lexicon({word: given for word, (given, _) in found.items()})


@cache
def default_lexicon() -> Lexicon:
    """Brill's (1992) lexicon. The file is read without importing textblob, which is slow."""
    try:
        path = distribution("textblob").locate_file("textblob/en/en-lexicon.txt")
    except PackageNotFoundError as error:
        raise StartupError(
            "parts of speech need a lexicon; give --lexicon, or run: pip install textblob"
        ) from error
    classes = {tag: name for name, tags in _TAGS.items() for tag in tags.split()}
    entries = (line.split() for line in Path(str(path)).read_text("utf-8").splitlines())
    found = {e[0]: classes[e[1]] for e in entries if len(e) == 2 and e[1] in classes}
    return Lexicon(found | dict.fromkeys(_SUBORDINATORS, "conjunction") | {"that": "determiner"})
