"""What all tables share."""

from difflib import SequenceMatcher

from rich.table import Column, Table
from rich.text import Text

UNCHANGED = "unchanged"  # heads the row of a result that is its seed


def marked(sentence: str, other: str, style: str) -> Text:
    """The sentence, with the style on the words that the other lacks."""
    words = sentence.split()
    blocks = SequenceMatcher(None, words, other.split(), autojunk=False).get_matching_blocks()
    shared = {place for block in blocks for place in range(block.a, block.a + block.size)}
    return Text(" ").join(Text(w, "" if i in shared else style) for i, w in enumerate(words))


def table_of(*columns: Column) -> Table:
    return Table(*columns, box=None, pad_edge=False)


def numbers(header: str) -> Column:
    return Column(header, justify="right", no_wrap=True)


def prose(header: str) -> Column:
    return Column(header, overflow="fold")


def numbered(index: int, id: object) -> str:
    """A sentence's number in its job, after the user's own id if that says more."""
    label = "".join(character for character in str(id) if character.isprintable())
    return (
        str(index + 1) if id is None or label in ("", str(index + 1)) else f"{label}  {index + 1}"
    )
