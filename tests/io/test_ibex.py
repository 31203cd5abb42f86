"""The results of Ibex and PCIbex."""

import pytest

from contrasent.core.errors import InputError
from contrasent.io.lists import read_sentences, without_blanks
from contrasent.io.text import Layout
from tests.support.files import FAULTS
from tests.support.trials import CLEAN, PREFIXES, WORDS, trials


def test_ibexs_comments_name_the_columns():
    for layout in Layout(), Layout(column="Sentence"):
        found = read_sentences(FAULTS / "12-ibex.csv", layout)
        assert found.texts == ["After lunch, we went home", "The spoon sang loudly"]
        assert found.columns["Value"] == ["6", "2"]


def comments(names, start=1, form="# {}. {}."):
    return [form.format(number, name) for number, name in enumerate(names, start)]


COMMON = ["Results reception time", "MD5 hash of participant's IP address", "Order number of item"]


def pcibex(*more):
    lines = []
    for time in (100, 200):
        lines += ["#", "# Results on Monday", "# Columns below this comment are as follows:"]
        lines += comments([*COMMON, "PennElementName", "Parameter", "Value", "Comments"])
        lines += [f"{time},ab,0,name,Final,Smith%2C J,NULL", *comments(["prefix", "Comments"], 7)]
        for item, (prefix, word) in enumerate(zip(PREFIXES, WORDS, strict=True), 1):
            events = ["0,_Trial_,Start", f"box,Final,{word}", "box,First,x", *more, "0,_Trial_,End"]
            lines += [f"{time},ab,{item},{event},{prefix} ___,NULL" for event in events]
    return "\n".join(lines)


def test_pcibexs_events_make_one_trial_each(saved):
    expected = [({"p1": "100 ab", "p2": "200 ab"}[who], *rest) for who, *rest in CLEAN]
    assert trials(saved(pcibex()), answer_column="Value") == expected
    assert without_blanks(read_sentences(saved(pcibex()))).texts == PREFIXES * 2
    path = saved(pcibex("sure,Choice,5"))
    with pytest.raises(InputError, match="'cup', '5'; say which events count"):
        trials(path, answer_column="Value")
    assert trials(path, answer_column="Value", where={"PennElementName": ["box"]}) == expected


def test_enter_and_a_changed_mind_are_no_second_answer(saved):
    assert [
        row[-1] for row in trials(saved(pcibex("k,PressedKey,Enter")), answer_column="Value")
    ] == [
        *WORDS,
        *WORDS,
    ]
    path = saved(pcibex("sure,Choice,5", "sure,Choice,6"))
    found = trials(path, answer_column="Value", where={"PennElementName": ["sure"]})
    assert {row[-1] for row in found} == {"6"}
    idle = pcibex().replace("box,Final,cup", "next,Click,Click").replace("box,First,x", "t,Print,")
    assert [row[-1] for row in trials(saved(idle), answer_column="Value")][:2] == ["", "door"]


def test_ibexs_lines_may_take_turns(saved):
    lines = ["# The lines below this comment are in groups of 2."]
    for number, own in enumerate([["Sentence (or sentence MD5)"], ["Question", "Answer"]], 1):
        lines += [f"# Line {number}:", *comments([*COMMON, *own], form="#     Col. {}: {}.")]
    for item, (prefix, word) in enumerate(zip(PREFIXES, WORDS, strict=True)):
        lines += [f"100,ab,{item},{prefix}", f"100,ab,{item},NULL,{word}"]
    path = saved("\n".join(lines))
    assert trials(path, prefix_column="Sentence") == [("100 ab", *row[1:]) for row in CLEAN[:3]]
    assert read_sentences(path).texts == PREFIXES
    with pytest.raises(InputError, match=r"row 19 .* 5 cells, and the comments above it name 4"):
        read_sentences(saved("\n".join([*lines, "100,ab,9,Well, he left"])))
