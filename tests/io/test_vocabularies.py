"""Vocabularies, as people save them."""

import csv

import pytest

from contrasent.core.errors import InputError
from contrasent.io.lists import read_vocabulary
from tests.support.files import delimited, json_lines, read, workbook

WORDS = ["cat", "nan", "null", "true", "word", "don't", "café", "NA"]
COUNTED = [[word, f"{n},5"] for n, word in enumerate(WORDS)]
VOCABULARIES = {
    "a.txt": "\n".join(WORDS),
    "curly.txt": "\r\n".join(WORDS).replace("'", "’").encode("cp1252"),
    "a.csv": "\n".join(WORDS),
    "header.csv": "\n".join(["Word", *WORDS]).replace("true", "TRUE"),
    "counts.csv": delimited([["Our list"], ["WORD", "zipf"], *COUNTED], ";"),
    "two-rows.csv": delimited([["Items", "Norms"], ["word", "zipf"], *COUNTED], ";"),
    "other.csv": delimited([["Vokabel", "zipf"], *COUNTED], ";"),
    "fenced.txt": "\n".join(["```text", *WORDS, "```"]),
    "header.txt": "\n".join(["Wort", *WORDS]),
    "numbered.txt": "\n".join(f"{n}. {word}" for n, word in enumerate(WORDS, 1)),
    "sheets.xlsx": workbook(*([["word"], *([w] for w in part)] for part in (WORDS[:3], WORDS[3:]))),
    "counts.txt": delimited(COUNTED, "\t"),
    "a.xlsx": workbook([["word"], *([True if w == "true" else w] for w in WORDS)]),
    "a.jsonl": json_lines({"word": True if word == "true" else word} for word in WORDS),
    "nan.jsonl": json_lines(WORDS).replace('"nan"', "NaN"),
    "r.csv": delimited([["", "x"], *enumerate(WORDS, 1)], quoting=csv.QUOTE_ALL),
    "bare.jsonl": json_lines({"true": True, "null": None}.get(word, word) for word in WORDS),
}


@pytest.mark.parametrize("name", VOCABULARIES)
def test_every_vocabulary_gives_the_same_words(name):
    assert read(name, VOCABULARIES[name], read_vocabulary).texts == WORDS


@pytest.mark.parametrize(
    ("name", "content", "first"),
    [
        ("a.txt", "word\ncat", "word"),
        ("a.csv", "word,5\ncat,7", "word"),
        ("a.csv", "word,0.5\ncat,0.7", "word"),
        ("a.csv", "no\ncat", "no"),
        ("a.csv", "nan,NA\ncat,7", "nan"),
    ],
)
def test_a_list_may_begin_with_a_word_that_could_be_a_header(name, content, first):
    found = read(name, content, read_vocabulary)
    assert found.texts == [first, "cat"]


def test_a_word_that_looks_like_a_header_is_read_and_told():
    found = read("a.csv", "London\ncat\ndog", read_vocabulary)
    assert found.texts == ["London", "cat", "dog"]
    assert "'London', was read as a word, not a header" in found.warnings[0]


def test_a_vocabulary_may_tell_apostrophes_apart():
    assert read("a.txt", "don't\ndon’t\n“", read_vocabulary).texts == ["don't", "don’t", "“"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [("cat\n\ndog\nCat", "line 4, 'Cat', repeats line 1"), ("a\nb c", "line 2 .* not one word")],
)
def test_a_bad_vocabulary_is_named_by_its_lines(content, cause):
    with pytest.raises(InputError, match=cause):
        read("a.txt", content, read_vocabulary)


def test_a_remedy_names_only_an_option_that_the_user_has_for_the_file():
    table, own = "a,b\ncat,dog\ncow,hen", {"column": "vocabulary_column"}
    with pytest.raises(InputError, match="choose one with `vocabulary_column`"):
        read("a.csv", table, read_vocabulary, options=own)
    with pytest.raises(InputError, match="give one the header 'word'"):
        read("a.csv", table, read_vocabulary, options={})


def test_a_tables_numbers_and_its_total_do_not_pass_for_words():
    with pytest.raises(InputError, match="`column`"):
        read("a.csv", "count\n12\n7", read_vocabulary)
    found = read("a.csv", "word,count\ncat,1\ndog,2\nTotal,3", read_vocabulary)
    assert found.texts == ["cat", "dog"]
    assert read("a.csv", "word,n\ncat,1\ntotal,1", read_vocabulary).texts == ["cat", "total"]
