"""What a participant reads before the trials: consent, instructions and practice."""

import re
from collections.abc import Sequence

from contrasent.api.inputs import texts_of
from contrasent.core.errors import InputError
from contrasent.core.sentence import Sentence
from contrasent.documents import Row
from contrasent.io.cells import STOP, cloze_prefix
from contrasent.io.columns import find_columns
from contrasent.io.contents import SENTENCES, mostly
from contrasent.io.lists import read_sentences
from contrasent.io.text import MIB, SENTENCE_LIST, File, InMemory, Layout, decode, read_bytes
from contrasent.study.design import SHOWN, Task

INSTRUCTIONS: dict[Task, str] = {
    "choice": (
        "You will see pairs of sentences. Choose the one that you are more likely to meet in "
        "speech or writing. If both seem odd, choose the less odd one."
    ),
    "cloze": (
        "You will see the beginnings of sentences. Type the one word that you expect next, "
        "and press Enter."
    ),
    "rating": (
        "You will see sentences, one at a time. Say how natural each one is, from 1 (very "
        "unnatural) to 7 (very natural). A natural sentence is one that you could well meet in "
        "speech or writing."
    ),
}
_DOCUMENTS = (b"PK\3\4", b"\xd0\xcf\x11\xe0", b"%PDF-", b"{\\rtf")


def practice_of(entries: Sequence[str], task: Task) -> list[Row]:
    names, trials = SHOWN[task], []
    for number, entry in enumerate(entries, 1):
        origin, texts = f"practice trial {number}", [text.strip() for text in entry.split("|")]
        if len(texts) != len(names):
            wanted = "two sentences with | between them" if task == "choice" else "one, without |"
            raise InputError(f"{origin}, {entry[:60]!r}, is no {task} trial; give {wanted}")
        for text in texts:
            Sentence.parse(text, origin)
        shown = [cloze_prefix(texts[0], origin)] if task == "cloze" else texts
        trials.append(dict(zip(names, shown, strict=True)))
    return trials


def read_prose(file: File) -> str:
    if len(content := read_bytes(file, MIB)) > MIB or content.startswith(_DOCUMENTS):
        raise InputError(f"{file} is no short plain text; save its words as a .txt file")
    if "\0" in (text := decode(content, str(file))):
        raise InputError(f"{file} is not text that can be read; save it as UTF-8")
    if not (text := re.sub(r"\r\n?", "\n", text).rstrip("\x1a").strip()):
        raise InputError(f"{file} is empty; check that it was saved")
    return text


def read_practice(file: File, task: Task) -> list[str]:
    """A pair is "A | B", or two columns."""
    file = InMemory(str(file), read_bytes(file, SENTENCE_LIST.size))
    if task == "choice" and len(places := _columns_of_sentences(file)) == 2:
        left, right = (read_sentences(file, _column(place)) for place in places)
        return list(map(" | ".join, zip(texts_of(left), texts_of(right), strict=True)))
    entries = texts_of(read_sentences(file))
    return list(map(_without_frame, entries)) if task == "choice" else entries


def _without_frame(pair: str) -> str:
    """As in | A | B | or "A" | "B"."""
    texts = [text.strip() for text in pair.strip("| ").split("|")]
    are_quoted = all(re.fullmatch(r'"[^"]+"', text) for text in texts)
    return " | ".join(text[1:-1].strip() if are_quoted else text for text in texts)


def _columns_of_sentences(file: File) -> list[int]:
    table, _ = find_columns(file, SENTENCES, SENTENCE_LIST, _column(0))[0]
    rows = list(table.rows.values())
    places = [place for place in range(len(table.header)) if SENTENCES.fills(rows, place)]
    return [place for place in places if mostly(STOP, rows, place)] or places


def _column(place: int) -> Layout:
    return Layout(column=str(place + 1), options={})
