"""The files of an export, by their paths in its folder. Each format is registered here."""

import codecs
from collections.abc import Sequence

from contrasent.io.output import delimited
from contrasent.study.formats import bids, jspsych, psychopy
from contrasent.study.stimuli.documents import Design, Task
from contrasent.study.stimuli.lists import Row


def files_of(task: Task, lists: Sequence[Sequence[Row]], design: Design) -> dict[str, bytes]:
    rows = [row for own in lists for row in own]
    return {
        "lists.csv": codecs.BOM_UTF8 + delimited(list(rows[0]), rows),
        **psychopy.files_of(lists),
        **bids.files_of(lists, design),
        **({} if task == "reading" else jspsych.files_of(task, lists)),
    }
