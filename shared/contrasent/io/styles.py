"""Reading a style reference: running text, of any length."""

import re

from contrasent.core.dreaming import Style
from contrasent.core.errors import InputError
from contrasent.core.limits import MAX_STYLE_CHARACTERS
from contrasent.io.text import decode

# White space may stay, and so may the mark with which old DOS files end.
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ud800-\udfff]")


def parse_style(content: bytes, name: str) -> Style:
    text = decode(content, name).removesuffix("\x1a")
    if control := _CONTROL.search(text):
        line = len(text[: control.end()].splitlines())
        raise InputError(
            f"line {line} of {name} holds U+{ord(control[0]):04X}, which is not text; "
            "save the style reference as plain UTF-8 text"
        )
    if not any(character.isalpha() for character in text):
        raise InputError(f"{name} has no words; give some text in the style that you want")
    if len(text) > MAX_STYLE_CHARACTERS:
        raise InputError(
            f"{name} has {len(text)} characters; the limit is {MAX_STYLE_CHARACTERS}, "
            "so give a part of it"
        )
    return Style(text)
