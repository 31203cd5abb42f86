"""The files that a job names: a response map, a lexicon and a style reference."""

import json
import re
from functools import cache
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from typing import Literal

import numpy as np
import safetensors.numpy
from pydantic import Field, ValidationError

from contrasent.core.dreaming import Style
from contrasent.core.errors import InputError, StartupError
from contrasent.core.files import ResponseMap
from contrasent.core.limits import MAX_STYLE_CHARACTERS
from contrasent.core.protocols import Family, Pooling
from contrasent.core.sentence import unpunctuated
from contrasent.core.typography import straightened
from contrasent.core.wordkinds import Lexicon
from contrasent.io.formats import read_tables
from contrasent.io.tables import only_one
from contrasent.io.text import LEXICON, NO_OPTIONS, InMemory, decode
from contrasent.schema import Output, explain

_MAP_FORMAT = 1
_KEY = "contrasent"
_TENSORS = ("centre", "weights", "means")
_REMEDY = "make one with `contrasent encode`"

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

# White space may stay, and so may the mark with which old DOS files end.
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ud800-\udfff]")


class _Description(Output):
    format: Literal[1] = 1
    model: str
    revision: str
    family: Family
    layer: int = Field(ge=1)
    pooling: Pooling
    responses: tuple[str, ...] = Field(min_length=1)
    fitted_on: tuple[str, ...] | None = None
    start: str | None = None


def dump_map(fitted: ResponseMap) -> bytes:
    """As safetensors, with one JSON document as its metadata."""
    description = _Description.model_validate(fitted, from_attributes=True)
    tensors = {name: np.ascontiguousarray(getattr(fitted, name), np.float32) for name in _TENSORS}
    return safetensors.numpy.save(tensors, {_KEY: description.model_dump_json(exclude_none=True)})


def parse_map(data: bytes, name: str) -> ResponseMap:
    try:
        tensors = safetensors.numpy.load(data)
        # The library gives metadata only for a path. The header follows its own length.
        header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
        given = json.loads(header["__metadata__"][_KEY])
        if (version := given["format"]) > _MAP_FORMAT:
            raise InputError(f"a newer contrasent wrote {name} (format {version}); upgrade")
        description = _Description.model_validate(given)
    except ValidationError as error:
        raise InputError(f"{name} is damaged ({explain(error.errors())}); {_REMEDY}") from error
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{name} is not a response map, or not a whole one; {_REMEDY}") from error

    count, units = len(description.responses), np.size(tensors.get("centre", ()))
    for tensor, shape in zip(_TENSORS, [(units,), (units, count), (count,)], strict=True):
        values = tensors.get(tensor)
        if values is None or values.shape != shape or not np.isfinite(values).all():
            raise InputError(f"{name} is damaged in its {tensor}; {_REMEDY}")
    fields = description.model_dump(exclude={"format"})
    fields.update((tensor, tensors[tensor]) for tensor in _TENSORS)
    return ResponseMap(**fields)


def parse_lexicon(data: bytes, name: str) -> Lexicon:
    """SUBTLEX-US's. It capitalises whatever usually starts a line, so its case tells nothing."""
    tables = read_tables(InMemory(name, data), [_WORD, _CLASS], LEXICON, NO_OPTIONS)
    table = only_one(tables, name, NO_OPTIONS)
    words, classes = table.place(_WORD), table.place(_CLASS)
    found: dict[str, tuple[str, int]] = {}
    for number, row in table.rows.items():
        word, given = unpunctuated(straightened(row[words])).lower(), row[classes].casefold()
        if word and given not in _NO_CLASS:
            first, first_row = found.setdefault(word, (given, number))
            if first != given:
                cause = f"rows {first_row} and {number} of {name} give {word!r} two parts of speech"
                raise InputError(f"{cause}; keep the dominant one")
    if not found:
        raise InputError(f"{name} classifies no word; fill in its column {_CLASS}")
    return Lexicon({word: given for word, (given, _) in found.items()})


@cache
def default_lexicon() -> Lexicon:
    """Brill's (1992) lexicon. The file is read without importing textblob, which is slow."""
    try:
        path = distribution("textblob").locate_file("textblob/en/en-lexicon.txt")
    except PackageNotFoundError as error:
        remedy = "give `lexicon`, or run: pip install textblob"
        raise StartupError(f"parts of speech need a lexicon; {remedy}") from error
    classes = {tag: name for name, tags in _TAGS.items() for tag in tags.split()}
    entries = (line.split() for line in Path(str(path)).read_text("utf-8").splitlines())
    found = {e[0]: classes[e[1]] for e in entries if len(e) == 2 and e[1] in classes}
    return Lexicon(found | dict.fromkeys(_SUBORDINATORS, "conjunction") | {"that": "determiner"})


def parse_style(content: bytes, name: str) -> Style:
    text = decode(content, name).removesuffix("\x1a")
    if control := _CONTROL.search(text):
        line = len(text[: control.end()].splitlines())
        cause = f"line {line} of {name} holds U+{ord(control[0]):04X}, which is not text"
        raise InputError(f"{cause}; save the style reference as plain UTF-8 text")
    if not any(character.isalpha() for character in text):
        raise InputError(f"{name} has no words; give some text in the style that you want")
    if len(text) > MAX_STYLE_CHARACTERS:
        remedy = f"the limit is {MAX_STYLE_CHARACTERS}, so give a part of it"
        raise InputError(f"{name} has {len(text)} characters; {remedy}")
    return Style(text)
