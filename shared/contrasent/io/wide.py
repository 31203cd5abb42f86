"""From a survey with a row a participant and a column a trial, to a row a trial."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import islice

from contrasent.core.errors import InputError
from contrasent.core.typography import tidied
from contrasent.io.grids.grid import HEADER_WITHIN, Grid
from contrasent.io.grids.qualtrics import UNANSWERED
from contrasent.io.layout import Layout
from contrasent.io.prefixes import before_blank, has_blank
from contrasent.io.questions import (
    bare_prefixes,
    marked_labels,
    prefixes_in,
    questions_of,
    sentence_pairs,
)
from contrasent.io.subjects import word_count
from contrasent.io.tables import Table, listed, table_in, told_of_sheets
from contrasent.schemas.columns import squashed

Shown = dict[int, list[str]]  # by the place of a trial's column: a prefix, or two sentences


def survey_in(grids: Sequence[Grid], name: str, layout: Layout) -> Table | None:
    """The file's table, if it has labels. Other programs put the questions in the header."""

    def header_of(grid: Grid) -> int:
        top = dict(islice(grid.rows.items(), HEADER_WITHIN))
        return grid.header or max(top, key=lambda n: sum(map(bool, top[n])))

    def width(grid: Grid) -> int:
        return len(grid.rows[header_of(grid)]) if grid.rows else 0

    grid = max(grids, key=width)
    if not grid.rows or grid.form in ("lines", "values", "ibex"):
        return None
    try:
        table = table_in(grid, name, header_of(grid))
    except InputError:
        if grid.labels:
            raise
        return None
    has_phrases = sum(word_count(name) > 1 for name in table.header) > 1
    if not table.labels and (has_phrases or any(map(has_blank, table.header))):
        table = replace(table, labels=table.header)
    return told_of_sheets([table], grids, name, layout)[0] if table.labels else None


def trials_shown(
    survey: Table, known: Collection[str], named: Collection[str], *, choices: bool, cloze: bool
) -> Shown:
    """If the user has `named` any columns, those are the trials."""
    spellings, keys = {tidied(text): text for text in known}, set(map(str.casefold, named))
    labels = questions_of(survey)
    chosen = {
        place: own for place, own in labels.items() if survey.header[place].casefold() in keys
    }
    labels = chosen or labels
    pairs = sentence_pairs(survey, labels, spellings) if choices else {}
    others = {place: own for place, own in labels.items() if cloze and place not in pairs}
    marked = marked_labels(survey, others, spellings)
    if pairs and len(pairs) >= len(marked):
        return dict(sorted(pairs.items()))
    trials = others if chosen else marked or bare_prefixes(survey, others)
    return {place: [prefix] for place, prefix in prefixes_in(survey, trials, spellings).items()}


def lengthened(survey: Table, shown: Shown, names: Sequence[str], kept: Collection[str]) -> Table:
    """With `names` for what was shown and the answer, and the survey's columns that are `kept`.

    An empty cell is a trial of another list.
    """
    keys = set(map(squashed, kept))
    others = [
        p for p, name in enumerate(survey.header) if p not in shown and squashed(name) in keys
    ]
    rows, origins = dict[int, list[str]](), {}
    for number, row in survey.rows.items():
        for place, texts in shown.items():
            if answer := row[place]:
                column, given = survey.header[place], "" if answer == UNANSWERED else answer
                origins[len(rows)] = f"column {column} in {survey.origin(number)}"
                rows[len(rows)] = [*texts, given, column, *(row[p] for p in others)]
    header = [*names, "question", *(survey.header[p] for p in others)]
    told = (
        f"of {survey.name}, these columns were read as trials ({len(shown)} in all): "
        f"{listed(survey.header[place] for place in shown)}"
    )
    if unread := [survey.header[place] for place in questions_of(survey) if place not in shown]:
        told += f"; these were not: {listed(unread)}"
    place = min(shown)
    if not survey.labels[place].startswith(first := before_blank(shown[place][0])):
        told += f". The text of {survey.header[place][:30]!r} was taken to be {first[:60]!r}"
    return replace(survey, header=header, rows=rows, origins=origins).warning(told)
