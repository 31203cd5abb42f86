"""Telling a header from a first sentence, and finding the sentences' column."""

import pytest

from contrasent.core.errors import InputError
from contrasent.io.contents import sentence_column
from contrasent.io.lists import read_sentences
from tests.support.files import FAULTS, TWO, read, workbook

TOPS = (
    "Satz",
    "Zin",
    "Vorlage",
    "Items:",
    "Exp1",
    "Target sentence",
    "Study 1\nVorlage",
    "Stimuli\nSatz",
)


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("s1\tHe left.\ns2\tShe came, too.", {"id": ["s1", "s2"]}),
        ('1,He left.,a\n2,"She came, too.",a', {"id": ["1", "2"], "column_3": ["a", "a"]}),
        ("He left.;0,5\nShe came, too.;1,5", {"column_2": ["0,5", "1,5"]}),
        ('1, He left.\n2, "She came, too."', {"id": ["1", "2"]}),
        (',text\n0,He left.\n1,"She came, too."', {"column_1": ["0", "1"]}),
        ("sentence;text\n1;He left.\n2;She came, too.", {"sentence": ["1", "2"]}),
        ("Reiz;RT\nHe left.;310\nShe came, too.;420", {"RT": ["310", "420"]}),
        ("text;n;n\nHe left.;1;'=2\nShe came, too.", {"n": ["1", ""], "n_2": ["=2", ""]}),
        ('sentence,note\nHe left.,"a\nb"\n"She came, too.",', {"note": ["a\nb", ""]}),
        ('text,n\nHe left.,"a, b,\nc"\n"She\ncame, too.",', {"n": ["a, b,\nc", ""]}),
        ('"","x"\n"1","He left."\n"2","She came, too."', {"column_1": ["1", "2"]}),
        (',0\n0,He left.\n1,"She came, too."', {"column_1": ["0", "1"]}),
        ('"x"\n"1" "He left."\n"2" "She came, too."', {"column_1": ["1", "2"]}),
        ('"text"\n"1"\t"He left."\n"2"\t"She came, too."', {"column_1": ["1", "2"]}),
        ('{"text": {"3": "He left.", "7": "She came, too."}}', {"column_1": ["3", "7"]}),
        ("My list\n1.\tHe left.\n2.\tShe came, too.", {"id": ["1.", "2."]}),
        ("Reiz;roi1\nHe left.;3\nShe came, too.;4", {"roi1": ["3", "4"]}),
        ("He left.;word\nShe came, too.;text", {"column_2": ["word", "text"]}),
    ],
)
def test_the_column_is_found_without_its_usual_header(content, columns):
    found = read("a.csv", content)
    assert (found.texts, found.columns) == (["He left.", "She came, too."], columns)


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.csv", "sentence,cloze\nGo.,very high\nStop.,very low", ["Go.", "Stop."]),
        ("a.csv", "prefix,cloze\nThe,very high\nA,very low", ["The", "A"]),
        ("a.csv", "The old man,NA\nA dog,5\nIt was,6", ["The old man", "A dog", "It was"]),
        ("a.csv", "position,prefix\n1,He\n2,He ate\n3,He ate a", ["He", "He ate", "He ate a"]),
        ("a.txt", "id, sentence\n1, He left.", ["He left."]),
        ("a.txt", "\tsentence\n0\tHe left.", ["He left."]),
    ],
)
def test_a_small_table_needs_no_guess(name, content, texts):
    found = read(name, content)
    assert (found.texts, found.warnings) == (texts, [])


@pytest.mark.parametrize(
    ("name", "content", "options", "warning"),
    [
        ("a.txt", 'Go.\n"So, stay."', {}, "were taken for Excel's or R's; `separator=\"none\"`"),
        ("a.txt", "Vorlage\nEr ging.", {}, "'Vorlage', was read as a header, not a sentence"),
        ("a.csv", 'text\n"Go.\nSo."', {}, "the lines in row 2 of a.csv were read as one"),
        ("a.csv", "Ours\nid,Reiz\n1,Go.", {"column": "reiz"}, "skipped as a title: 'Ours'"),
    ],
)
def test_what_was_guessed_is_told(name, content, options, warning):
    (told,) = read(name, content, **options).warnings
    assert warning in told


@pytest.mark.parametrize(("name", "header"), [("a.csv", "id,Reiz\n"), ("a.txt", "")])
def test_a_column_that_was_chosen_by_number_is_no_guess(name, header):
    found = read(name, header + "1,He left.\n2,She came.", column="2")
    assert (found.texts, found.warnings) == (["He left.", "She came."], [])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "1,He left.\n2,She came."),
        ("a.txt", '"He left."\n"She came."'),
        *((name, f"{top}\nHe left.\nShe came.") for name in ("a.txt", "a.csv") for top in TOPS),
        ("a.json", '["Vorlage", "He left.", "She came."]'),
        ("a.xlsx", workbook([["Vorlage"], ["He left."], ["She came."]])),
        ("a.csv", "Vorlage,Art\nHe left.,alt\nShe came.,neu"),
        ("a.csv", "id,text,rt\n1,He left.,3\n2,She came.,5\nTotal,,8\n,Mean,4"),
        ("a.csv", "stimulus\n<p>He <b>left</b>.</p>\n<p class='big'>She&nbsp;came.</p>"),
        ("a.csv", "Vorlage,note\nHe left.,\nShe came.,check this one"),
    ],
)
def test_what_is_no_sentence_is_not_read_as_one(name, content):
    assert read(name, content).texts == ["He left.", "She came."]


@pytest.mark.parametrize(
    ("names", "column"),
    [(["id", "Seed sentence"], "Seed sentence"), (["id", "word"], None), (["text", "Satz"], None)],
)
def test_a_name_tells_the_sentences_column_only_if_it_has_no_rival(names, column):
    assert sentence_column(names) == column


def test_a_nearly_empty_column_is_no_rival():
    found = read_sentences(FAULTS / "13-sparse-column.csv")
    assert [text.split()[-1] for text in found.texts] == ["with", "a", "the"]
    assert found.columns["Answer_2"] == ["", "", "No Response"]


@pytest.mark.parametrize(
    "content",
    [
        "Condition,Cloze frame\nhigh,{}\nlow,{}",
        "Condition,Critical sentence\nhigh,{}\nlow,{}",
        "Bedingung,Erster Teil\nplausibel,{}\nunplausibel,{}",
        "Kondition,Satz im Experiment\nplausibel,{}\nunplausibel,{}",
        "Cloze frame,Best completion\n{},door\n{},moon",
        "Question,Answer_2\n{},\n{},No Response",
        "Item,Comment\n{},\n{},Check this one.",
        "id,prefix\npractice,{}\ns1,{}",
        "condition,prefix\nsubject relative,{}\nfiller,{}",
        "id,list,prefix\nPractice,Warm up,{}\ns1,one,{}",
        "prefix,region\n{},2\n{},1",
    ],
)
def test_a_tables_first_entry_is_its_first_text(content):
    texts = ["He did not say a word to the", "She looked at the"]
    assert read("a.csv", content.format(*texts)).texts == texts


@pytest.mark.parametrize(
    "content",
    [
        "Cloze frame\nThe dog chased the ___\nThe cat ate a ___",
        "Cloze frame\nThe dog chased the\nThe cat ate a",
        "Début de phrase\nLe chien mange un\nLe chat boit du",
        "Câu hỏi thử nghiệm\nCon chó sủa to.\nCon mèo ngủ ngon.",
    ],
)
def test_a_first_cell_that_is_unlike_the_rest_is_not_scored_silently(content):
    with pytest.raises(InputError, match="may be a header or not"):
        read("a.csv", content)
    assert read("a.csv", content, header=True).texts == content.split("\n")[1:]


def test_an_odd_first_line_is_read_and_told():
    (told,) = read("a.txt", "Our list\nEr ging.").warnings
    assert "'Our list', was read as a sentence, not a header; `header=True` skips it" in told


@pytest.mark.parametrize(
    ("name", "content", "message", "options", "texts"),
    [
        (
            "a.csv",
            TWO,
            "row 2 of a.csv.*`column`",
            {"column": "NEW"},
            ["He has gone.", "You are so."],
        ),
        (
            "a.csv",
            TWO,
            "row 2 of a.csv.*`column`",
            {"column": "2"},
            ["He has gone.", "You are so."],
        ),
        (
            "a.csv",
            "Target text\nA dog",
            "row 1 of a.csv.*`header=True`",
            {"header": True},
            ["A dog"],
        ),
        (
            "a.csv",
            "no,The old man\nyes,A dog",
            "row 1 of a.csv.*`header=False`",
            {"header": False},
            ["The old man", "A dog"],
        ),
        (
            "a.txt",
            "Our new list:\nEr ging.",
            "line 1 of a.txt.*`header=True`",
            {"header": True},
            ["Er ging."],
        ),
        (
            "a.txt",
            "a,Go on.\nb,Do so.",
            'row 1 of a.txt.*`separator="comma"`',
            {"separator": "comma"},
            ["Go on.", "Do so."],
        ),
        (
            "a.csv",
            "Go on\nHe left.",
            "row 1 of a.csv.*`header=False`",
            {"header": False},
            ["Go on", "He left."],
        ),
        (
            "a.csv",
            "So, go.\nNo, stay.",
            "row 1 of a.csv.*`separator=",
            {"separator": "none"},
            ["So, go.", "No, stay."],
        ),
        (
            "a.csv",
            "a, Go on.\nb, Do so.",
            'row 1 of a.csv.*`separator="comma"`',
            {"separator": "comma"},
            ["Go on.", "Do so."],
        ),
        (
            "a.txt",
            "Go.\nDo\tso.\nNo.",
            'line 2 of a.txt.*`separator="none"`',
            {"separator": "none"},
            ["Go.", "Do so.", "No."],
        ),
    ],
)
def test_a_doubt_names_the_file_the_row_and_the_option_that_settles_it(
    name, content, message, options, texts
):
    with pytest.raises(InputError, match=message):
        read(name, content)
    assert read(name, content, **options).texts == texts
