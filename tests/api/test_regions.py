"""Surprisal for tables with a word, a region or a target a row."""

import csv
import math

import pandas as pd
import pytest

from contrasent.api.lab import Lab
from contrasent.core.errors import InputError
from tests.support.fakes import in_process
from tests.support.study import table


class HashLab(Lab):
    _only_model = {"model": "a"}  # noqa: RUF012
    prepare = info = ask = upload = None

    def execute(self, spec, checkpointing):
        return in_process(spec)


LAB = HashLab()


def words(text):
    return [word.surprisal for word in LAB.surprisal([text]).results[0].with_closing()]


def by(rows, header=("item", "word"), **options):
    found = LAB.surprisal(pd.DataFrame(rows, columns=header), **{"by": "item", **options})
    return found.columns["surprisal"]


@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_table_comes_back_with_its_own_rows(tmp_path, delimiter):
    header = ["Subject", "item", "Word", "RT", "surprisal"]
    rows = [[s, "007", w, "-1.5e-3", ""] for w in ("It", "rained", "hard.") for s in "ab"]
    rows += [["a", "8", "Go", "1,10", "x"]]
    path = table(tmp_path / "t.csv", header, rows, delimiter=delimiter)
    found = LAB.surprisal(path, by=["subject", "item"], output=tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        names, *written = csv.reader(file)
    assert (names, [row[:-1] for row in written]) == (
        [*header[:4], "input_surprisal", "surprisal"],
        rows,
    )
    it, rained, hard, stop = words("It rained hard.")
    expected = [it, it, rained, rained, hard + stop, hard + stop, words("Go.")[0]]
    assert [float(row[-1]) for row in written] == pytest.approx(expected)
    assert found.spec["sentences"] == ["It rained hard.", "Go."]


def test_a_frame_keeps_its_types_and_its_empty_rows():
    rows = [[1, "The old", 0.5], [None, None, None], [1, "dog", None], [1, "ran off", 2]]
    frame = pd.DataFrame(rows, columns=["item", "region", "rt"])
    found = LAB.surprisal(frame, by="item", bits=True).to_pandas()
    pd.testing.assert_frame_equal(found.drop(columns="surprisal"), frame)
    the, old, dog, ran, off, _ = (value / math.log(2) for value in words("The old dog ran off."))
    assert list(found.surprisal) == pytest.approx(
        [the + old, math.nan, dog, ran + off], nan_ok=True
    )


def test_marks_and_clitics_join_their_words(caplog):
    tokens = ["He", "did", "n’t", ",", "(", "alas", ")", "-", "go", "."]
    he, did, alas, dash, go, stop = words("He didn't, (alas) - go.")
    expected = [he, did, None, None, None, alas, None, dash, go, stop]
    assert by([[1, token] for token in tokens]) == expected
    assert "row 4 of the data frame and 3 more" in caplog.text


@pytest.mark.parametrize("kept", [(1, 2, 3, 4), (0, 1, 4), (2, 3)])
def test_a_sentence_column_supplies_the_words_that_have_no_row(kept):
    text = "The cat saw the dog."
    *values, stop = words(text)
    values[-1] += stop
    rows = [[1, text, n, text.split()[n]] for n in kept]
    assert by(rows, ("item", "sentence", "position", "word")) == [values[n] for n in kept]


def test_a_story_goes_on_where_its_sentences_words_are_numbered_afresh():
    rows = [
        [1, 1, 1, "It", "a"],
        [1, 1, 2, "is.", "b"],
        [1, 2, 1, "So", "a"],
        [1, 2, 2, "there", "a"],
    ]
    found = by(rows, ("item", "sent_nr", "word_pos", "segment", "region"))
    assert found == words("It is. So there.")[:4]


def test_bare_words_are_read_as_their_sentence_has_them():
    text = "When Mary left, John didn't"
    rows = [[1, text, word] for word in ["when", "mary", "left", "john", "didnt"]]
    assert by(rows, ("item", "sentence", "word")) == words(f"{text}.")[:5]


def test_a_target_is_charged_nothing_of_its_context():
    found = by(
        [["He left", "."], ["As he ate", ", the deer"]], ("a", "target"), by=None, context="a"
    )
    assert found == [words("He left.")[2], sum(words("As he ate, the deer.")[3:5])]
    for context, cause in (("The ___ barked.", "its blank"), ("It was a dog.", "read twice")):
        with pytest.raises(InputError, match=cause):
            by([[context, "dog"]], ("a", "target"), by=None, context="a")


def test_a_target_is_read_after_its_context():
    rows = [
        ["She poured it into a ___", "cup"],
        ["She poured it into a", "tall glass."],
        ["", "Go"],
    ]
    found = by(rows, ("frame", "target"), by=None, context="frame")
    assert found == [
        words("She poured it into a cup.")[5],
        pytest.approx(sum(words("She poured it into a tall glass.")[5:])),
        words("Go.")[0],
    ]


@pytest.mark.parametrize(
    ("header", "rows", "cause"),
    [
        ("item word", [[1, w] for w in ["a", "b", "c"] * 2], "at row 5 .* begins again"),
        ("item word", [[1, w] for w in ["It", "It", "is", "is", "so", "so"]], "begins again"),
        ("item word position", [[1, "a", 1], [1, "c", 10], [1, "b", 2]], "row 4 .* out of order"),
        ("item word position", [[1, "a", 1], [1, "c", 3]], "a word is missing before row 3"),
        ("item zone word", [[1, 1.0, "a"], [1, 3.0, "c"], [1, 2.0, "b"]], "out of order"),
        ("item zone word", [[1, 1, "a"], [1, 2, "b"], [1, 4, "d"]], "a word is missing"),
        ("item word WorkerId", [[1, "a", "x"], [1, "b", "x"], [1, "b", "y"]], "row 4 .* again"),
        ("item word condition", [[1, "a", 1], [1, "b.", 1], [1, "c.", 2]], "row 4 .* again"),
        ("item word sentence", [[1, "the", "The cat saw the dog."]], "not clear which"),
        ("item word", [[1, "a"], [None, "b"]], "row 3 .* has no item"),
        ("item left right", [[1, "a", "b"]], "say which `column`"),
        ("trial word", [[1, "a"]], "has no column 'item'"),
    ],
)
def test_rows_that_make_no_one_text_are_refused(header, rows, cause):
    with pytest.raises(InputError, match=cause):
        by(rows, header.split())
