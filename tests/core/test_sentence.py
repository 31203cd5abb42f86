import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from contrasent.core.errors import InputError
from contrasent.core.sentence import Edit, Gap, Sentence


@pytest.mark.parametrize(
    ("text", "words", "closing"),
    [
        ("She left.", ("She", "left"), "."),
        ("  She \t left\N{NO-BREAK SPACE}early ", ("She", "left", "early"), ""),
        ("Well, don't re-enter!?", ("Well,", "don't", "re-enter"), "!?"),
        ('He said "stop."', ("He", "said", '"stop'), '."'),
        ("Cafe\N{COMBINING ACUTE ACCENT}!", ("Café",), "!"),
        ("It ended .", ("It", "ended"), "."),
        ("It rose 5%.", ("It", "rose", "5%"), "."),
    ],
)
def test_closing_punctuation_is_set_aside(text, words, closing):
    assert Sentence.parse(text) == Sentence(words, closing)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "line 3 is empty"),
        (" \n ", "line 3 is empty"),
        ("?! ...", "has no words"),
        ("word " * 129, "129 words; the limit is 128"),
        ("x" * 101, "101 characters"),
        ("a\0b", r"U\+0000"),
        ("a \ud800", r"U\+D800"),
    ],
)
def test_a_bad_sentence_is_named(text, cause):
    with pytest.raises(InputError, match=cause):
        Sentence.parse(text, "line 3")


@pytest.mark.parametrize(
    ("text", "edit", "edited"),
    [
        ("The dog ran.", Edit("insert", 0, "then"), "Then the dog ran."),
        ("I ran.", Edit("insert", 0, "then"), "Then I ran."),
        ("I'm here.", Edit("insert", 0, "now"), "Now I'm here."),
        ("Don't go.", Edit("insert", 0, "please"), "Please don't go."),
        ("London is big.", Edit("insert", 0, "now"), "Now London is big."),
        ("NASA is big.", Edit("insert", 0, "now"), "Now NASA is big."),
        ("A dog ran.", Edit("insert", 0, "then"), "Then a dog ran."),
        ("The dog ran.", Edit("replace", 0, "my"), "My dog ran."),
        ("The dog ran.", Edit("delete", 0), "Dog ran."),
        ("The dog ran!", Edit("replace", 2, "slept"), "The dog slept!"),
    ],
)
def test_edits_keep_case_and_closing(text, edit, edited):
    assert Sentence.parse(text).edited(edit).text == edited


def test_prefixes_leave_out_the_closing():
    assert Sentence.parse("Yes, it is.").prefixes() == ["Yes,", "Yes, it", "Yes, it is"]


def test_a_gap_always_has_an_end():
    assert Sentence.parse("The dog ran").gap("replace", 2) == Gap("The dog", ".", replaces="ran")
    assert Sentence.parse("The dog ran?").gap("insert", 0) == Gap("", "the dog ran?")


@given(st.text("ab É'.,!-\"  ", max_size=30))
def test_a_sentence_reads_back_from_its_text(text):
    assume(any(character.isalnum() for character in text))
    sentence = Sentence.parse(text)
    assert Sentence.parse(sentence.text) == sentence
    assert sentence.text.replace(" ", "") == "".join(text.split())
