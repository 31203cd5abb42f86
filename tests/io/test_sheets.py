"""Which of a workbook's sheets are read."""

import pytest

from contrasent.core.errors import InputError
from contrasent.io.lists import read_sentences
from contrasent.io.text import Layout
from tests.support.files import FAULTS, TWO, read, workbook


def test_every_sheet_of_sentences_is_read_unless_one_is_chosen():
    book = workbook(
        [["sentence"], ["He left."]], [["Text"], ["She came."]], [["n", "mean rt"], [5, 310]]
    )
    found = read("a.xlsx", book)
    assert found.texts == ["He left.", "She came."]
    assert found.columns == {"sheet": ["Sheet1", "Sheet2"]}
    assert found.origins[1] == "row 2 of the sheet 'Sheet2' of a.xlsx"
    assert "'Sheet1', 'Sheet2' were read, and not 'Sheet', 'Sheet3'" in found.warnings[0]
    for sheet in ("sheet2", "3"):
        assert read("a.xlsx", book, sheet=sheet).texts == ["She came."]
    with pytest.raises(InputError, match="no sheet 'x'; give `sheet` one of 'Sheet', 'Sheet1'"):
        read("a.xlsx", book, sheet="x")


def test_a_first_sheet_with_another_header_is_named():
    found = read_sentences(FAULTS / "07-sheets.xlsx")
    assert "the sheet 'Fillers' was read, and not 'Critical'" in found.warnings[0]
    found = read_sentences(FAULTS / "07-sheets.xlsx", Layout(sheet="Critical"))
    assert [text.split()[-1] for text in found.texts] == ["off.", "fell."]


@pytest.mark.parametrize(
    ("title", "rows"),
    [
        ("Log", [["date", "change"], ["2024-01-01", "Fixed a typo in item 3"]]),
        ("Questions", [["item", "question"], [1, "Did he leave?"], [2, "Did she stay?"]]),
        ("Conditions", [row.split(",") for row in TWO.splitlines()]),
        ("Anleitung", [["Bitte nichts ändern."], ["Die Sätze stehen im zweiten Blatt."]]),
        ("Instructions", [["text"], ["Press any key."]]),
    ],
)
def test_a_side_sheet_is_named_and_not_read(title, rows):
    found = read(
        "a", workbook(rows, [["sentence"], ["He left."]], about=False, titles=[title, "S"])
    )
    assert found.texts == ["He left."]
    assert f"'S' was read, and not {title!r}" in found.warnings[0]


def test_a_sheet_of_notes_is_not_read():
    notes = [["These are the items of our second study."], ["Ask us before you use them."]]
    book = workbook(notes, [["sentence"], ["He left."]], titles=["README", "Items"])
    assert read("a", book).texts == ["He left."]
