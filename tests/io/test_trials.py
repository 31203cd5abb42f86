"""Trials, as the programs that run experiments save them."""

import json

import pytest

from contrasent.core.errors import InputError
from contrasent.io.trials import Columns, read_trials
from tests.support.files import FAULTS, workbook
from tests.support.trials import CLEAN, HEADER, PAIR, trials

KEYS = {"choice_column": "key_resp.keys", "first": ["f"], "second": ["j"]}


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("cloze-clean.csv", {}),
        ("03-blank.csv", {}),
        ("04-survey-text.csv", {"answer_column": "response"}),
        ("05-qualtrics.csv", {}),
    ],
)
def test_every_cloze_file_gives_the_same_trials(name, columns):
    assert trials(FAULTS / name, **columns) == CLEAN


@pytest.mark.parametrize("wrap", [lambda w: {"Q0": w}, lambda w: [w]], ids=["survey", "cloze"])
def test_jspsychs_answers_are_read_from_json_csv_and_pandas(saved, wrap):
    records = [{"subject": who, "prefix": p, "response": wrap(w)} for who, p, w in CLEAN]
    other = {"subject": "p1", "response": {"age": "20", "sex": "f"}}
    assert trials(saved(json.dumps([other, *records])), answer_column="response") == CLEAN
    for write in (json.dumps, repr):
        rows = [[who, prefix, write(wrap(word))] for who, prefix, word in CLEAN]
        assert trials(saved([HEADER, ["p1", "NA", write(other["response"])], *rows])) == CLEAN


def test_of_several_questions_one_must_be_named(saved):
    rows = [[who, p, json.dumps({"sure": "yes", "word": w})] for who, p, w in CLEAN]
    path = saved([HEADER, *rows])
    with pytest.raises(InputError, match=r"row 2 .* 'sure', 'word'; .* as in answer\.sure"):
        trials(path)
    assert trials(path, answer_column="answer.word") == CLEAN


@pytest.mark.parametrize(
    ("column", "cell", "answer"),
    [
        ("rt", '{"Q0":""}', ""),
        ("rt", "None", "None"),
        ("psychopyVersion", "None", ""),
        ("trial_index", "null", ""),
    ],
)
def test_a_programs_word_for_no_answer_is_none(saved, column, cell, answer):
    assert trials(saved([[*HEADER, column], ["p1", "It is", cell, 1]])) == [("p1", "It is", answer)]


def test_psychopys_key_lists_are_keys(saved):
    assert [row[-1] for row in trials(FAULTS / "10-key-lists.csv", **KEYS)] == ["1", "2", "1"]
    cells = {'["j"]': "2", "[u'f']": "1", "'j'": "2", "['space', 'f', 'f']": "1", "[None]": ""}
    cells["['space']"] = ""
    header = ["subject", "sentence1", "sentence2", "key_resp.keys"]
    path = saved([header, *(["p1", *PAIR, cell] for cell in cells)])
    assert [row[-1] for row in trials(path, **KEYS)] == list(cells.values())
    with pytest.raises(InputError, match="say which values choose"):
        trials(saved([header, ["p1", *PAIR, "['k']"]]), **KEYS)
    with pytest.raises(InputError, match=r"row 2 of .* chooses both"):
        trials(saved([header, ["p1", *PAIR, "['f', 'j']"]]), **KEYS)


def test_unescaped_quotes_are_refused_with_the_remedy():
    with pytest.raises(InputError, match=r"row 2 of .* have those inside it doubled"):
        trials(FAULTS / "11-psychopy-quotes.csv", **KEYS)


def test_sheets_of_a_person_each_are_all_read(saved):
    first, second = [HEADER, *CLEAN[:3]], [HEADER, *CLEAN[3:]]
    assert trials(saved(workbook(first, second))) == CLEAN
    assert trials(saved(workbook(first, second, titles=["P1", "p2 (late)"]))) == CLEAN
    for book in (
        workbook([HEADER, *CLEAN], second),
        workbook([HEADER, *CLEAN], [HEADER, ["p3", "It was a", "cat"]]),
        workbook(first, second, titles=["Main", "Excluded"]),
    ):
        with pytest.raises(InputError, match="choose one with `sheet`"):
            trials(saved(book))


def test_a_screen_that_takes_a_key_is_no_cloze_trial(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text(
        "subject,trial_type,stimulus,response\n"
        "p1,html-keyboard-response,Press any key to begin,a\n"
        'p1,survey-text,He locked the front,"{""Q0"":""door""}"\n'
    )
    (trial,), _ = read_trials(path, Columns(prefix_column="stimulus", answer_column="response"))
    assert (trial.shown, trial.answer) == (("He locked the front",), "door")
