"""Sentences, as people save them."""

import csv
import io
import json
import re
import unicodedata
import zipfile

import openpyxl
import pytest

from contrasent.core.errors import InputError
from contrasent.io.lists import Listing, read_corpus
from tests.support.files import delimited, json_lines, read, workbook

SENTENCES = ["Renée didn't buy it, so I did.", 'He said, "go home; now."', "null", "It is £1,000."]


IDS, CONDITIONS = ["007", "s2", "s3", "s4"], ["high", "low", "", "-0.5"]


HEADER = ["id", "sentence", "condition"]


ROWS = [list(row) for row in zip(IDS, SENTENCES, CONDITIONS, strict=True)]


RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


TITLED = [["Stimuli for experiment 1"], ["Sentences"], [], HEADER, ROWS[0], [""] * 3, *ROWS[1:]]


AS_R_WRITES = {"quoting": csv.QUOTE_ALL, "doublequote": False, "escapechar": "\\"}


TABLES = {
    "a.csv": delimited([HEADER, *ROWS]),
    "semicolons.csv": delimited([HEADER, *ROWS], ";"),
    "hint.csv": "sep=;\n" + delimited([HEADER, *ROWS], ";"),
    "quoted.CSV": delimited([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "padded.csv": delimited([HEADER, *ROWS], quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "title.csv": delimited(TITLED),
    "joined.csv": delimited([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
    "spare.csv": delimited([*row, "", ""] for row in [HEADER, *ROWS]),
    "a.tsv": delimited([HEADER, *ROWS], "\t"),
    "unquoted.tsv": "\n".join(map("\t".join, [HEADER, *ROWS])),
    "tabs.txt": delimited([HEADER, *ROWS], "\t"),
    "-": delimited([HEADER, *ROWS]),
    "a.jsonl": json_lines(RECORDS),
    "a.json": json.dumps(RECORDS, indent=1),
    "wrapped.json": json.dumps({"items": RECORDS}),
    "lists.json": json.dumps({"id": IDS, "sentence": SENTENCES, "condition": CONDITIONS}),
    "gap.jsonl": json_lines([*RECORDS, dict.fromkeys(HEADER)]),
    **{
        f"escaped.{suffix}": delimited([HEADER, *ROWS], mark, **AS_R_WRITES)
        for suffix, mark in {"csv": ",", "tsv": "\t", "txt": " "}.items()
    },
}


@pytest.mark.parametrize("name", TABLES)
def test_every_table_gives_the_same_sentences_and_columns(name):
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252"):
        for ending in ("\n", "\r\n", "\r", "\r\r\n"):
            saved = "mac_roman" if (encoding, ending) == ("cp1252", "\r") else encoding
            content = (
                (TABLES[name] + "\n").replace("\r\n", "\n").replace("\n", ending).encode(saved)
            )
            found = read(name, content)
            assert found.texts == SENTENCES
            assert found.columns == {"id": IDS, "condition": CONDITIONS}


@pytest.mark.parametrize("header", ["SENTENCE", " Sentence ", "Text", "stimulus", "target_en"])
def test_a_workbook_is_read_whatever_its_header_and_title(header):
    rows = [["ID", header, "condition"] if row == HEADER else row for row in TITLED]
    found = read("a", workbook(rows) if header != "target_en" else workbook(rows, about=False))
    assert (found.texts, found.columns) == (SENTENCES, {"ID": IDS, "condition": CONDITIONS})
    assert found.origins[1] == "row 7 of a"
    assert "was skipped as a title: 'Stimuli for experiment 1'" in found.warnings[0]


ONE_COLUMN = {
    "a.txt": "\n".join(SENTENCES),
    "blank.txt": " \n\n".join(SENTENCES) + "\n\x1a",
    "header.txt": "\n".join(["My stimuli", "", "Sentence", *SENTENCES]),
    "excel.csv": delimited([text] for text in SENTENCES),
    "header.csv": delimited([text] for text in ["sentence", *SENTENCES]),
    "german.csv": delimited(([text] for text in ["sentence", *SENTENCES]), ";"),
    "excel.txt": delimited([text] for text in SENTENCES).encode("utf-16"),
    "r.txt": delimited(([text] for text in ["sentence", *SENTENCES]), **AS_R_WRITES),
    "pasted.txt": "\n\u200b\n".join(SENTENCES),
    "typed.csv": "\n".join(SENTENCES),
    "a.xlsx": workbook([[text] for text in SENTENCES], about=False),
    "a.jsonl": json_lines(SENTENCES),
    "a.json": json.dumps({"sentences": SENTENCES}),
    "decomposed.txt": unicodedata.normalize("NFD", "\n".join(SENTENCES)),
    "spaces.txt": "\n".join(SENTENCES).replace(" ", "\N{NO-BREAK SPACE}"),
    "curly.txt": "Renée didn’t buy it, so I did.\nHe said, “go home; now.”\nnull\nIt is £1,000.",
    "treebank.txt": "Renée did n't buy it , so I did .\nHe said , `` go home ; now . ''\n"
    "null\nIt is £ 1,000 .",
}


@pytest.mark.parametrize("name", ONE_COLUMN)
def test_every_list_gives_the_same_sentences(name):
    found = read(name, ONE_COLUMN[name])
    assert (found.texts, found.columns) == (SENTENCES, {})


@pytest.mark.parametrize(
    "text",
    [
        "Well, go.\nYes, stay.",
        "Text, please\nCall, please",
        '"Go," he said.\n"No," she said.',
        "It cost 1,000 pounds; too much.\nThey sold 2,500 cars; not bad.",
        '"All of it is quoted."\n[Laughter] It was late.',
        "the £5",
        "One.\nTwo.\nText\nFour.",
        "He left\nText\nShe came",
        '"Hi." "Hello."\nHe left.',
        'Well, go.\n"No, stay."',
        "1984 was a bad year.\n2 dogs barked.\n3.5 million left.",
        "1 dog barked.\n2 dogs barked.",
        "1984: The year began.\n1985: It ended.",
        "1. Mai ist ein Feiertag.\n3. Oktober ist auch einer.",
        "3. Platz ist gut.",
        "A. Smith left.\nB. Jones came.",
        "He left.\n2. Weltkrieg ist ein Thema.\n- No, he said.\nShe came.\nSo it is.",
        "*The dog bark.\n*The cats sits.",
        "The\nThe dog\nThe dog ran.",
        "cat\ndog\nhouse",
        "i0a1b2c3d\nHe left.\nShe came.",
        "The old dog barked at him\nHe left.\nShe came.",
        "他走了。\n她来了。",
        "狗在叫\n猫在睡觉。\n今天下雨。",
        *(f"{top}\nThe old man\nShe opened the" for top in ("Yesterday", "The", "The target")),
        *(
            f"{top}\nThe dog barked.\nThe cat sat."
            for top in ("Dogs bark", "She loves him", "The seeds grew very fast", "The sentence")
        ),
        "Dogs bark.\ndogs barks\ncats meow\nbirds sings",
        "Dogs bark.\ndogs barks\nCats meow.\ncats meows",
        "Yes.\nnot at all\nof course\nmaybe later",
        "Der Hund bellt.\n3. Klasse ist teuer.\n4. Klasse gibt es nicht.",
        "2 Kinder spielen.\n3 Hunde bellen.",
        "20 Americans left.\n30 Germans came.\n45 Danes stayed.",
        "1984. The year began.\n1999. It ended.",
        "If it rains,\nWhen he left,\nOne,two",
        "R&D; it pays.\nSo&so left.",
    ],
)
def test_plain_text_stays_as_it_is(text):
    assert read("a.txt", text).texts == text.split("\n")


def test_what_was_tidied_is_told_and_can_be_kept():
    found = read("a.txt", "Fine.\nI do n't.\nIt’s so.")
    assert found.warnings == [
        'in line 2 of a.txt and 1 more, quotes or spacing were tidied: "I don\'t."; '
        "`as_typed` keeps them"
    ]
    kept = read("a.txt", "I do n't.\nIt’s so.", as_typed=True)
    assert (kept.texts, kept.warnings) == (["I do n't.", "It’s so."], [])


def test_a_formula_gives_its_value_or_else_its_text():
    book, saved = workbook([["text"], ["=A9"], ["=A8"], ["= Go home."]], about=False), io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(book)) as source, zipfile.ZipFile(saved, "w") as target:
        for name in source.namelist():
            content = source.read(name).decode()
            for formula, value in (("A9", "He left."), ("A8", "")):  # as Excel stores them
                cell = f' t="str"><f>{formula}</f><v>{value}</v></c>'
                content = re.sub(f"><f>{formula}</f>.*?</c>", cell, content)
            target.writestr(name, content)
    assert read("a", saved.getvalue()).texts == ["He left.", "= Go home."]


def test_a_line_break_in_a_workbooks_cell_is_a_space():
    assert read("a", workbook([["text"], ["He_x000D_\nleft."]])).texts == ["He left."]


def test_numbers_stay_as_they_were_typed_or_shown():
    ids = ["1.1", "1.10", "1e3", "12345678901234567890.50"]
    records = ",".join(f'{{"id": {number}, "text": "He left."}}' for number in ids)
    assert read("a.json", f"[{records}]").columns == {"id": ids}
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for number, form in (1.1, "0.00"), (7, "000"), (1.256, "0.00"), (1.5, "General"):
        book.active.append([number, "He left."])
        book.active.cell(book.active.max_row, 1).number_format = form
    book.save(saved)
    assert read("a", saved.getvalue()).columns == {"id": ["1.10", "007", "1.256", "1.5"]}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", b"", "is empty"),
        ("a.jsonl", b"[]", "is empty"),
        ("a.csv", b'""\n', "is empty"),
        ("a.csv", b"id,sentence\n", "a header and no rows"),
        ("a.txt", b"Fine.\n\n...\n", "line 3 of .* has no words"),
        ("a.txt", b"Fine.\n" + b"word " * 200, "line 2 of .* has 200 words"),
        ("a.txt", b"\x81\x00\x8d", "not text"),
        ("a.txt", "He left.".encode("utf-16-be"), "not text"),
        ("a.txt", "He left.".encode("utf-16")[:-1], "damaged text"),
        ("a.csv", '"id","text"\n1,"Go."\n2,NA', "row 3 of .* has NA for its sentence"),
        ("a.xlsx", workbook([["text"], ['=B2&" left."']]), "row 2 of .* formula without a value"),
        ("a.csv", "id,text,note\n1,,to do", "row 2 of .* is empty"),
        ("a.txt", "One\N{LINE SEPARATOR}two", "line 1 of .* soft line break"),
        ("a.txt", r"{\rtf1\ansi He left.}", "is rich text"),
        ("a.xls", b"\xd0\xcf\x11\xe0\xa1\xb1", "old Excel"),
        ("a.docx", b"PK\3\4 and so on", "not an xlsx workbook"),
        ("a.csv", "id,sentence\n1,He left.\n2,\n", "row 3 of .* is empty"),
        ("a.csv", "id,sentence\n1,Well, go.\n", "row 2 of .* has 3 cells"),
        ("a.csv", "1,He left.\n2,Well, go.\n3,So.", "row 2 of .* has 3 cells"),
        ("a.csv", 'id,sentence\n1,"He left.\n2,So.', "row 2 of .* check its quotes"),
        ("a.csv", "id,sentence\n1,#NAME?", "row 2 of .* spreadsheet's error"),
        ("a.jsonl", '{"sentence": "Go on."}\n{"sentence": NaN}', "row 2 of .* is empty"),
        ("a.jsonl", '{"sentence": "Go on."}\n{"sentence": "No', "not valid JSON .*line 2"),
        ("a.jsonl", '{"sentence": ["Go", "on"], "id": 1}', "row 1 of .* a list"),
    ],
)
def test_a_file_that_cannot_be_read_says_where(name, content, cause):
    with pytest.raises(InputError, match=cause):
        read(name, content)


def test_a_corpus_refuses_no_line(tmp_path):
    path = tmp_path / "in.txt"
    path.write_text("One\tline.\n\n***\nThree.\n")
    found = read_corpus(path)
    assert (found.texts, found.origins[1]) == (["One line.", "***", "Three."], f"line 3 of {path}")


def test_a_corpus_has_no_sentence_where_r_has_none(tmp_path):
    path = tmp_path / "in.csv"
    path.write_text('"id","text"\n1,"He left."\n2,NA')
    assert read_corpus(path).texts == ["He left.", ""]


def test_files_with_other_columns_are_joined():
    found = Listing.joined([read("a.csv", "id,text\nx,He left."), read("b.txt", "She came.")])
    assert (found.texts, found.columns) == (["He left.", "She came."], {"id": ["x", ""]})


def test_commas_that_only_end_lines_are_not_taken_for_separators():
    with pytest.raises(InputError, match="`separator="):
        read("a.csv", "If it rains,\nWhen he left,")
