"""Making an item, and telling which task it is for."""

from typing import Any

from contrasent.study.stimuli.chance import digest
from contrasent.study.stimuli.documents import Item, Task


def new_item(group: str, sentences: list[str], **fields: Any) -> Item:
    # With a letter in front, no spreadsheet reads it as a number.
    name = "i" + digest(group, sorted(sentences), fields.get("prefix"))[:8]
    return Item(id=name, group=group, sentences=sentences, **fields)


def task_of(item: Item) -> Task:
    return "choice" if len(item.sentences) == 2 else "cloze" if item.prefix else "reading"
