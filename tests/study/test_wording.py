"""Consent, instructions and practice, from files as people save them."""

import json

import pytest

from contrasent.core.errors import InputError
from contrasent.io.output import workbook
from contrasent.io.text import InMemory
from contrasent.study.design import Design, Wording
from contrasent.study.exporting import planned
from contrasent.study.wording import practice_of, read_practice, read_prose
from tests.support.study import item, pair, saved, whole_set

A, B, C, D = "Tired, he slept.", "Slept he tired.", "We met at a café.", "We café a at met."
PAIRS = {
    "pipes.txt": f"{A} | {B}\r\n\r\n{C}|{D}\r\n".encode("cp1252"),
    "numbered.txt": f"1. {A} | {B}\n2. {C} | {D}\n".encode("utf-16"),
    "framed.txt": f'| {A} | {B} |\n"{C}" | "{D}"\n'.encode(),
    "pipes.csv": f'"{A} | {B}"\n{C} | {D}\n'.encode("utf-8-sig"),
    "tabs.txt": f"{A}\t{B}\n{C}\t{D}\n".encode(),
    "bare.csv": f'"{A}",{B}\n{C},{D}\n'.encode(),
    "semicolons.csv": f"id;left;right;note\np1;{A};{B};too easy\np2;{C};{D};a hard one\n".encode(),
    "book.xlsx": workbook([{"sentence1": A, "sentence2": B}, {"sentence1": C, "sentence2": D}]),
}


@pytest.mark.parametrize("name", PAIRS)
def test_practice_pairs_are_read_however_they_were_saved(name):
    assert read_practice(InMemory(name, PAIRS[name]), "choice") == [f"{A} | {B}", f"{C} | {D}"]


def test_a_sentence_with_a_comma_stays_whole_and_a_blank_is_no_part_of_a_prefix():
    file = InMemory("practice.txt", b"If it rains, we stay ___\nWell, I never ...\n")
    shown = practice_of(read_practice(file, "cloze"), "cloze")
    assert shown == [{"prefix": "If it rains, we stay"}, {"prefix": "Well, I never"}]
    with pytest.raises(InputError, match=r"trial 1, 'If it rains, we .* two sentences with \|"):
        practice_of(read_practice(file, "choice"), "choice")


@pytest.mark.parametrize(
    ("task", "design", "wording", "cause"),
    [
        ("choice", {}, {"practice": [f"{A} | {B}", f"{C} |"]}, "practice trial 2 is empty"),
        ("choice", {"rating": True}, {"practice": [f"{A} | {B}"]}, "is no rating trial"),
        ("reading", {}, {"consent": "May we?"}, "no page for consent.*`rating`"),
        ("reading", {"datapipe": "abc"}, {}, "no page"),
    ],
)
def test_wording_that_cannot_be_shown_is_refused(task, design, wording, cause):
    chosen = whole_set([(pair if task == "choice" else item)(0)], task)
    with pytest.raises(InputError, match=cause):
        planned(chosen, Design(**design), Wording(**wording), [])


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"PK\3\4word", "save its words as a .txt"), (b"{\\rtf1 a}", ".txt"), (b" \r\n", "is empty")],
)
def test_a_consent_form_that_is_no_text_is_refused(content, cause):
    with pytest.raises(InputError, match=cause):
        read_prose(InMemory("consent", content))


def test_a_manifest_keeps_the_wording_until_a_file_replaces_it(cli, tmp_path, monkeypatch):
    def wording(source, to, name, content):
        (tmp_path / "words.txt").write_bytes(content)
        done = cli("export", source, "--to", tmp_path / to, name, tmp_path / "words.txt")
        assert done.status == 0, done.err
        return json.loads((tmp_path / to / "manifest.json").read_bytes())["wording"]

    monkeypatch.setenv("PATH", "")
    chosen = saved(whole_set([pair(0)], "choice"), tmp_path / "set.json")
    wording(chosen, "a", "--consent-file", "It’s paid.\r\n\r\n£5, too.\r\n".encode("cp1252"))
    assert wording(tmp_path / "a/manifest.json", "b", "--practice-file", PAIRS["tabs.txt"]) == {
        "consent": "It’s paid.\n\n£5, too.",
        "instructions": "",
        "practice": [f"{A} | {B}", f"{C} | {D}"],
    }
