"""The blank with which a cloze prefix was shown."""

import pytest

from contrasent.core.errors import InputError
from contrasent.io.lists import read_sentences, without_blanks
from tests.support.trials import CLEAN, HEADER, PREFIXES, trials


@pytest.mark.parametrize(
    "form",
    [
        *("{} ___", "{} _", "{} _ _ _ .", "{}____?", '{} "___."', "{} (___)", "{} ----"),
        *("{}...", "{} ...", "{} ....", "{} . . .", "{}…", "{} ….", "{} [blank].", "{} [MASK]"),
        *("<p>{} <b>___</b>.</p>", "• {} ___"),
        *('<p>{} <input type="text" name="w"></p>', "<p>{} <u>&nbsp;&nbsp;</u>.</p>", "{}<br>"),
        *("{}&nbsp;____", r"{} \_\_\_", "{} &hellip;", "{} % %.", "{} %door%.", "{} ––––."),
        *("{} [?]", "{} ???", "{} ***"),
    ],
)
def test_a_blank_is_not_part_of_a_prefix(saved, form):
    path = saved([HEADER, *([who, form.format(prefix), word] for who, prefix, word in CLEAN)])
    assert trials(path) == CLEAN
    assert without_blanks(read_sentences(path)).texts == PREFIXES * 2


@pytest.mark.parametrize(
    ("shown", "prefix"),
    [
        ("Well... I met Mr. ...", "Well... I met Mr."),
        ("Well... I met the", "Well... I met the"),
        ("If it rains, ___", "If it rains,"),
        ("He set my_name to", "He set my_name to"),
        ("None", "None"),
        ("She moved to the U.S....", "She moved to the U.S."),
        ("Entre 10 % et 20 % des", "Entre 10 % et 20 % des"),
    ],
)
def test_what_is_no_blank_stays(saved, shown, prefix):
    assert trials(saved([HEADER, ["p1", shown, "a"]])) == [("p1", prefix, "a")]


@pytest.mark.parametrize(
    "shown",
    ["He ___ the door.", "He ___ the ___.", "He ... the door", "He… the door.", "The d___", "___."],
)
def test_a_blank_that_a_model_cannot_be_asked_about_is_refused(saved, shown):
    path = saved([HEADER, ["p1", shown, "a"]])
    with pytest.raises(InputError, match=r"prefix in row 2 of .* blank"):
        trials(path)
    with pytest.raises(InputError, match=r"row 2 of "):
        without_blanks(read_sentences(path))


def test_a_sets_prefix_keeps_its_own_dots(saved):
    path = saved([HEADER, ["p1", "Well...", "a"], ["p1", "It’s the ___", "a"]])
    assert [row[1] for row in trials(path, {"Well...", "It’s the"})] == ["Well...", "It’s the"]
