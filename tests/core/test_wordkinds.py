import re
from importlib.resources import files

import pytest

from contrasent.core.wordkinds import is_name, is_offensive
from contrasent.core.wordlist import words_by_frequency

WORDS = set(words_by_frequency())


def sections(name):
    """The entries of a data file, in the groups that blank lines separate."""
    text = files("contrasent.core").joinpath("data", name).read_text(encoding="utf-8")
    return [re.sub(r"#.*", "", section).split() for section in text.split("\n\n")]


def entries(name):
    return [entry for section in sections(name) for entry in section]


def test_offensive_words_are_found_in_any_form():
    plain = ["shit", "whores", "faggot", "retarded", "orgasm", "unfuckingbelievable"]
    marked = ["DAMN", "“Bitch!”", "bastard’s", "dumb-ass", "half-breed's", "pissin'", "oh...crap"]
    assert [word for word in plain + marked if not is_offensive(word)] == []


def test_innocent_words_are_not_offensive():
    lookalikes = ["class", "assume", "cocktail", "Scunthorpe", "therapist", "spices", "shiitake"]
    neutral = ["he'll", "who're", "hello", "cumin", "black", "gay", "Jew", "kill", "screw", "", "?"]
    assert [word for word in lookalikes + neutral if is_offensive(word)] == []


@pytest.mark.parametrize(
    ("words", "inside", "first"),
    [
        (["John", "Zyxwa", "Émile", "iPhone", "TV", "Mark", "O'Brien", "anti-Soviet"], True, True),
        (["john", "london's", "(paris)", "pro-american", "jello"], True, True),
        (["mark", "bill", "jack", "rose", "grace’s"], False, True),
        (["I", "I'm", "I’d've", "i", "will", "may", "don't", "won't", "it's"], False, False),
        (["table", "rose-tinted", "x-ray", "1990s", "", "?"], False, False),
    ],
)
def test_names_inside_a_sentence_and_first_in_it(words, inside, first):
    for word in words:
        assert (is_name(word, first=False), is_name(word, first=True)) == (inside, first), word


@pytest.mark.parametrize("name", ["offensive.txt", "names.txt", "names-when-first.txt"])
def test_entries_are_lower_case_words_without_repeats(name):
    listed = entries(name)
    assert len(set(listed)) == len(listed) > 0
    assert [entry for entry in listed if not re.fullmatch("[a-z]+", entry)] == []


def test_the_offensive_entries_are_in_the_word_list_but_for_the_last_group():
    *groups, unlisted = sections("offensive.txt")
    folded = {word.lower() for word in WORDS}
    assert {entry for group in groups for entry in group} <= folded
    assert folded.isdisjoint(unlisted)
    assert {word for word in folded if is_offensive(word)} == set().union(*groups)


def test_every_name_entry_changes_an_answer():
    for entry in entries("names.txt"):
        assert entry in WORDS
        assert is_name(entry, first=False), entry
    lower_case, capitalised = sections("names-when-first.txt")
    assert {*lower_case, *map(str.title, capitalised)} <= WORDS
    for entry in lower_case + capitalised:
        assert (is_name(entry, first=False), is_name(entry, first=True)) == (False, True), entry
