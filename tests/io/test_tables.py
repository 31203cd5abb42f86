"""Lexicons and tables of responses, as people save them."""

import pytest

from contrasent.core.errors import InputError
from contrasent.core.wordlist import words_by_frequency
from contrasent.io.lists import read_responses
from contrasent.io.materials import default_lexicon, parse_lexicon
from contrasent.io.text import InMemory, Layout
from contrasent.io.trials import Columns, read_trials
from tests.support.files import workbook

LEXICON = [
    ["Word", "FREQcount", "Dom_PoS_SUBTLEX"],
    ["What", 9, "Pronoun"],
    ["nan", 8, "Noun"],
    ["null", 7, "Adjective"],
    [True, 6, "Adjective"],
    ["gonna", 5, "#N/A"],
    ["ls", 4, "Unclassified"],
]
TABLE = 'item_id,sentence,left,right\n1,"Well, go.",0.5,-1\n2,Renée left.,-0.25,2e-1\n'


def delimited(rows, separator):
    return "\r\n".join(separator.join(map(str, row)) for row in rows)


@pytest.mark.parametrize(
    "content",
    [
        delimited(LEXICON, ",").encode("utf-8-sig"),
        delimited(LEXICON, "\t").encode("utf-16"),
        delimited([["SUBTLEX-US, with parts of speech"], [], *LEXICON], ";").encode(),
        workbook(LEXICON),
    ],
    ids=["csv", "tabs", "title", "xlsx"],
)
def test_a_lexicon_classifies_only_the_words_that_have_a_class(content):
    lexicon = parse_lexicon(content, "it")
    assert lexicon.classes == {
        "what": "pronoun",
        "nan": "noun",
        "null": "adjective",
        "true": "adjective",
    }
    assert lexicon.part_of_speech("“What,") == "pronoun"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            b"Word\tFREQcount\nthe\t9\n",
            "no column 'Dom_PoS_SUBTLEX': its header seems to hold 'Word'",
        ),
        (b"Word,Dom_PoS_SUBTLEX\n", "no rows"),
        (b"Word,Dom_PoS_SUBTLEX\nthe,#N/A\n", "classifies no word"),
        (b"Word,Dom_PoS_SUBTLEX\nrun,Verb\nRun,Noun\n", "rows 2 and 3"),
        (b"PK\3\4 and no more", "not an xlsx workbook"),
        (b"", "no column"),
    ],
)
def test_a_bad_lexicon_is_refused(content, cause):
    with pytest.raises(InputError, match=cause):
        parse_lexicon(content, "it")


def test_the_default_lexicon_covers_the_frequent_words():
    of = default_lexicon().part_of_speech
    assert sum(of(word) is not None for word in words_by_frequency()[:10_000]) > 9400
    words = ["dogs", "Walked", "Paris", "because", "didn’t", "zzxq", ","]
    assert list(map(of, words))[2:] == ["name", "conjunction", "verb", None, None]
    assert (of("dogs"), of("walked")) == ("noun", "verb")


def responses(tmp_path, content, names=None, **layout):
    path = tmp_path / "table"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_responses(path, Layout(**layout), names)


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        TABLE.encode("cp1252"),
        "Study 1, all regions\n\n" + TABLE.replace("sentence", " Sentence ") + ",,,\n",
        ";sentence;left;right\r0;Well, go.;0,5;\N{MINUS SIGN}1\r1;Renée left.;-0,25;0,2\r",
        workbook(
            [["sentence", "left", "right"], ["Well, go.", 0.5, -1], ["Renée left.", -0.25, 0.2]]
        ),
        '"sentence" "left" "right"\n"1" "Well, go." 0.5 -1\n"2" "Renée left." -0.25 0.2\n',
        "subject;sentence;text;left;right\n7;1;Well, go.;0,5;-1\n9;2;Renée left.;-0,25;0,2",
    ],
    ids=["plain", "windows", "title", "decimal commas", "xlsx", "write.table", "numbered"],
)
def test_every_form_of_a_table_gives_the_same_responses(tmp_path, content):
    found = responses(tmp_path, content)
    assert [sentence.text for sentence in found.sentences] == ["Well, go.", "Renée left."]
    assert (found.names, found.values.tolist()) == (["left", "right"], [[0.5, -1], [-0.25, 0.2]])


def test_responses_and_trials_need_not_be_on_disk():
    found = read_responses(InMemory("the table", TABLE.replace("sentence", "text").encode()))
    assert found.values.tolist() == [[0.5, -1], [-0.25, 0.2]]
    with pytest.raises(InputError, match=r"^row 2 of the table has no subject"):
        read_trials(InMemory("the table", b"subject,prefix,answer\n,It is,so"), Columns())


def test_quotes_between_tabs_are_text(tmp_path):
    for texts in (['"Go away.', "He left.", 'Never come back."'], ['"Go," he said.', "No.", "So."]):
        rows = [f"{text}\t{number}.5" for number, text in enumerate(texts)]
        found = responses(tmp_path, "\n".join(["sentence\tleft", *rows]))
        assert [sentence.text for sentence in found.sentences] == texts


def test_ids_are_no_responses(tmp_path):
    header = "sentenceID,TrialNumber,itemid,Unnamed: 0,sentence,amygdaloid"
    found = responses(tmp_path, f"{header}\n17,5,2,8,One.,0.5\n12,9,1,3,Two.,0.7")
    assert (found.names, len(found.unused)) == (["amygdaloid"], 4)


def test_responses_can_be_named(tmp_path):
    found = responses(tmp_path, TABLE.replace("0.5", "NA"), ["RIGHT"])
    assert (found.names, found.unused) == (["right"], ["item_id", "left"])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("0.5", "NA", "row 2 has 'NA' in column 'left'"),
        ("0.5", "", "row 2 has '' in column 'left'"),
        ("0.5", "1e999", "no usable number"),
        ("0.5", '"1,234"', "row 2 has .* decimals or thousands; say which with `decimal="),
        ("item_id,sentence,left,right\n", "", "add a header, or give `header=True`"),
        ("0.5", "-0.25", "one value throughout"),
        ('"Well, go."', "Well, go.", "row 2 of .* has 5 cells"),
        ('"Well, go."', '"Well, go.', "check its quotes"),
        ('go.",0.5,-1\n2,Renée left.', 'go.,0.5,-1\n2,Renée left."', "seems to run on"),
        ("Renée left.", "", "row 3 of .* is empty"),
        ("right", "left", "named twice"),
    ],
)
def test_a_bad_table_is_refused_by_its_row(tmp_path, old, new, cause):
    with pytest.raises(InputError, match=cause):
        responses(tmp_path, TABLE.replace(old, new))


@pytest.mark.parametrize(
    ("cells", "decimal", "values"),
    [
        ("1,234;7 2,500;8", "comma", [1.234, 2.5]),
        ("1,234;7 2,500;8", "point", [1234, 2500]),
        ("1,234;0,5 2,500;8", None, [1.234, 2.5]),
        ("1.234,5;7 0,25;8", None, [1234.5, 0.25]),
        ("1,234.5;7 0.25;8", None, [1234.5, 0.25]),
        ("1.234;7 2.5;8", None, [1.234, 2.5]),
        ("1.234;0,5 987;8", "comma", [1234, 987]),
        ("1,234;7 0.5;8", "comma", [1.234, 0.5]),
    ],
)
def test_the_decimal_mark_is_told_by_the_table_or_by_its_option(tmp_path, cells, decimal, values):
    first, second = cells.split()
    content = f"Text;a;b\nIt is n’t so .;{first}\nHe left.;{second}"
    found = responses(tmp_path, content, ["a"], decimal=decimal)
    assert (found.values[:, 0].tolist(), found.sentences[0].text) == (values, "It isn't so.")


@pytest.mark.parametrize("rows", ["Go.;1.234;7\nSo.;0,75;8", "Go.;1.234;0,5\nSo.;987;8"])
def test_a_point_among_decimal_commas_is_not_guessed(tmp_path, rows):
    with pytest.raises(InputError, match=r"row 2 has '1\.234' .* `decimal=.comma.`"):
        responses(tmp_path, f"text;a;b\n{rows}")


@pytest.mark.parametrize("decimal", [None, "comma"])
def test_a_workbooks_number_keeps_its_value_beside_decimal_commas(tmp_path, decimal):
    book = workbook([["sentence", "a"], ["Go.", 1.234], ["So.", "0,75"]])
    assert responses(tmp_path, book, decimal=decimal).values[:, 0].tolist() == [1.234, 0.75]


def test_a_row_of_means_is_no_sentence(tmp_path):
    found = responses(tmp_path, TABLE + ",Mean,0.125,-0.4", ["left"])
    assert found.values.tolist() == [[0.5], [-0.25]]
    assert "skipped as a summary" in found.warnings[0]


def test_a_nearly_empty_column_is_no_response(tmp_path):
    found = responses(tmp_path, "text,left,redo\nGo.,0.5,\nSo.,0.7,2\nNo.,0.1,")
    assert (found.names, found.unused) == (["left"], ["redo"])


def test_of_two_sheets_of_responses_neither_is_guessed(tmp_path):
    book = workbook(*([["sentence", "a"], ["Go.", n], ["So.", 0.5]] for n in (3, 4)))
    with pytest.raises(InputError, match=r"'Sheet1', 'Sheet2' .* choose one with `sheet`"):
        responses(tmp_path, book)
    assert responses(tmp_path, book, sheet="Sheet2").values.tolist() == [[4], [0.5]]


def test_a_trials_sentences_are_tidied_or_spelt_as_the_sets(tmp_path):
    path = tmp_path / "trials.csv"
    path.write_text("Subject;Sentence1;Sentence2;Choice\np1;I do n’t.;It's so.;I don't.", "cp1252")
    (plain,), _ = read_trials(path, Columns())
    (known,), _ = read_trials(path, Columns(), known={"I don't.", "It’s so."})
    assert (plain.shown, plain.answer) == (("I don't.", "It's so."), "1")
    assert known.shown == ("I don't.", "It’s so.")
