"""Ratings, as people save them."""

import json

import pytest

from contrasent.core.errors import InputError
from tests.support.trials import PAIR, trials

HEADER = ["subject", "sentence", "rating"]


def test_a_rating_may_have_a_label_a_comma_or_brackets(saved):
    cells = {"5": "5", "5.0": "5", "4,5": "4.5", "7 - very natural": "7", "Odd (1)": "1"}
    cells |= {"['num_3']": "3", "['6', 'return']": "6", "6E+00": "6", "NA": "", "None": "", "": ""}
    path = saved([HEADER, *(["p1", PAIR[0], cell] for cell in cells)])
    assert [row[-1] for row in trials(path)] == list(cells.values())


def test_jspsych_counts_its_scale_from_0(saved):
    screen = {"subject": "p1", "trial_type": "survey-likert", "stimulus": f"<p>{PAIR[0]}</p>"}
    path = saved(json.dumps([screen | {"response": {"Q0": n, "sure": 3}} for n in (0, 6, "")]))
    found = trials(path, sentence_columns=["stimulus"], rating_column="response.Q0")
    assert found == [("p1", PAIR[0], rating) for rating in ("1", "7", "")]


def test_a_survey_with_a_column_a_sentence_is_read_with_the_set(saved):
    labels = ["Response ID", *(f"How natural is it? - {text}" for text in PAIR), "How hard was it?"]
    rows = [["R_1", "7 (very natural)", "2", "3"], ["R_2", "-99", "1", "3"]]
    path = saved([["ResponseId", "Q1_1", "Q1_2", "Q2"], labels, *rows])
    expected = [("R_1", PAIR[0], "7"), ("R_1", PAIR[1], "2"), ("R_2", PAIR[0], "")]
    assert trials(path, PAIR) == [*expected, ("R_2", PAIR[1], "1")]
    assert trials(path, where={"question": ["Q1_1", "Q1_2"]}) == trials(path, PAIR)
    with pytest.raises(InputError, match="for ratings give `set`"):
        trials(path)


@pytest.mark.parametrize(
    ("cells", "columns", "cause"),
    [
        (["0"], {}, "row 2 of .* has '0' as its rating; give a number from 1 to 7"),
        (["55"], {}, "has '55' as its rating"),
        (["3 or 4"], {}, "has '3 or 4' as its rating"),
        (["natural"], {}, "has 'natural' as its rating"),
        (["['3', '4']"], {}, "has the ratings '3', '4'"),
        (["3", "catch", "7"], {}, "expects '7'; a rated catch trial expects high or low"),
        (["3"], {"rating_column": "score"}, "has no column 'score'.*`rating_column`"),
        (["3"], {"rating_column": "a", "choice_column": "b"}, "both choices and ratings"),
    ],
)
def test_what_is_no_rating_is_refused(saved, cells, columns, cause):
    path = saved([[*HEADER, "group", "expected"], ["p1", PAIR[0], *cells]])
    with pytest.raises(InputError, match=cause):
        trials(path, **columns)
