"""A list's numbers and bullets, which are no part of its sentences."""

import pytest

from tests.support.files import read, workbook


@pytest.mark.parametrize(
    ("marks", "columns"),
    [
        ("1. |2. |3. ", {"id": ["1", "2", "3"]}),
        ("1) |2) |3) ", {"id": ["1", "2", "3"]}),
        ("(4) |(9) |(7) ", {"id": ["4", "9", "7"]}),
        ("1.|2.|3.", {"id": ["1", "2", "3"]}),
        ("1 |2 |3 ", {"id": ["1", "2", "3"]}),
        ("1a. |1b. |2a. ", {"id": ["1a", "1b", "2a"]}),
        ("a) |b) |a) ", {"list_number": ["a", "b", "a"]}),
        ("1: |2: |", {"list_number": ["1", "2", ""]}),
        ("I. |II. |III. ", {"id": ["I", "II", "III"]}),
        ("A. |B. |C. ", {"id": ["A", "B", "C"]}),
        ("3. |7. |8. ", {"id": ["3", "7", "8"]}),
        ("1001. |1002. |1003. ", {"id": ["1001", "1002", "1003"]}),
        ("1.- |2.- |3.- ", {"id": ["1", "2", "3"]}),
        ("01 |02 |03 ", {"id": ["01", "02", "03"]}),
        ("11 |12 |13 ", {"id": ["11", "12", "13"]}),
        ("1a |1b |2a ", {"id": ["1a", "1b", "2a"]}),
        ("1.1 |1.2 |2.1 ", {"id": ["1.1", "1.2", "2.1"]}),
        ("S1. |S2. |S3. ", {"id": ["S1", "S2", "S3"]}),
        ("• |• |• ", {}),
        ("- |- |- ", {}),
        ("* |* |* ", {}),
    ],
)
def test_a_lists_marks_are_not_part_of_its_sentences(marks, columns):
    texts = ["He left.", "April came, too.", "It was late."]
    lines = [mark + text for mark, text in zip(marks.split("|"), texts, strict=True)]
    for name, content in ("a.txt", "\n".join(lines)), ("a", workbook([[one] for one in lines])):
        found = read(name, content)
        assert (found.texts, found.columns) == (texts, columns)
        assert read(name, content, as_typed=True).texts == lines


def test_a_numbered_sentence_keeps_its_own_number():
    assert read("a.txt", "1. 20 men left.\n2. 1.5 is less.").texts == [
        "20 men left.",
        "1.5 is less.",
    ]


@pytest.mark.parametrize("mark", [".", "\uff0e", "、"])
@pytest.mark.parametrize("text", ["Él vino.", "Собака лает.", "狗在叫。", "¿Vino él?"])
def test_a_lists_number_needs_no_space_in_any_script(mark, text):
    assert read("a.txt", f"1{mark}{text}\n2{mark}{text}").texts == [text, text]
