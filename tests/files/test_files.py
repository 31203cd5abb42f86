import unicodedata

import pytest

from contrasent.core.errors import InputError
from contrasent.files.lists import read_sentences, read_vocabulary
from contrasent.files.output import check_output, write_output

SENTENCES = ["Renée didn’t buy it, so I did.", "null", "The café is closed."]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", " \n\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_sentences_read_the_same_however_they_were_saved(tmp_path, encoding, ending):
    path = tmp_path / "in.txt"
    path.write_bytes(ending.join(SENTENCES).encode(encoding))
    assert read_sentences(path) == SENTENCES


def test_a_short_file_in_utf_8_is_not_taken_for_another_encoding(tmp_path):
    (tmp_path / "in.txt").write_text("the £5\n", encoding="utf-8")
    assert read_sentences(tmp_path / "in.txt") == ["the £5"]


def test_accents_are_composed(tmp_path):
    path = tmp_path / "in.txt"
    path.write_text(unicodedata.normalize("NFD", "\n".join(SENTENCES)), encoding="utf-8")
    assert read_sentences(path) == SENTENCES


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("in.txt", b"", "is empty"),
        ("in.txt", b"Fine.\n\n...\n", "line 3 of .* has no words"),
        ("in.txt", b"Fine.\n" + b"word " * 200, "line 2 of .* has 200 words"),
        ("in.txt", b"1\tA sentence.\n", "line 1 of .* has a tab"),
        ("in.txt", b"PK\x03\x04\x81\x00\x8d", "not text"),
        ("in.txt", "café\n".encode() + "café\n".encode("cp1252"), "not text"),
        ("in.txt", "One\N{LINE SEPARATOR}two".encode(), "line 1 of .* soft line break"),
        ("in.csv", b"id,sentence\n1,Fine.\n", "columns are not read"),
    ],
)
def test_a_file_that_cannot_be_read_says_where(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_sentences(tmp_path / name)


def test_a_repeated_word_is_named_by_its_lines(tmp_path):
    (tmp_path / "words.txt").write_text("cat\n\ndog\nCat\n")
    with pytest.raises(InputError, match="line 4, 'Cat', repeats line 1"):
        read_vocabulary(tmp_path / "words.txt")


@pytest.mark.parametrize(("name", "cause"), [("a.csv", "as JSON"), ("no/a.json", "cannot write")])
def test_an_output_is_checked_beforehand(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        check_output(tmp_path / name, "results", ".json")


def test_an_output_replaces_the_file_and_leaves_no_draft(tmp_path):
    for text in ("[1, 2, 3]", '"é"'):
        write_output(tmp_path / "a.json", text.encode())
    assert [(p.name, p.read_bytes()) for p in tmp_path.iterdir()] == [("a.json", '"é"'.encode())]
