import csv
import io
import json
from collections import Counter
from itertools import pairwise

import openpyxl
import pytest

from contrasent.core.errors import InputError
from contrasent.core.files import file_hash
from contrasent.core.sentence import bare
from contrasent.study.design import Design, Wording
from contrasent.study.documents import default_catch_sentences
from contrasent.study.exporting import folder_of, planned
from contrasent.study.lists import lists_of, shown_of
from tests.support.study import item, pair, saved, whole_set

CATCH = default_catch_sentences()
HOSTILE = ["=SUM(A1) is so", '[__import__("os")]', "<b>Bold</b> & \"so\", 'on'", "-1 café"]


@pytest.fixture(autouse=True)
def without_npm(monkeypatch):
    monkeypatch.setenv("PATH", "")


def pairs():
    groups = ["a vs b"] * 16 + ["a vs c"] * 16 + ["control"] * 8
    return whole_set([pair(n, group) for n, group in enumerate(groups)], "choice")


@pytest.mark.parametrize("design", [Design(), Design(parts=2, lists=8, catch=3, seed=1)])
def test_lists_are_counterbalanced(design):
    made = pairs()
    firsts = {one.id: one.sentences[0] for one in (*made.items, *made.controls)}
    lists = lists_of(made, design, CATCH)
    sides = Counter()
    for rows in lists:
        own = [(r["item"], r["group"], r["sentence1"] == firsts.get(r["item"])) for r in rows]
        own = [entry for entry in own if entry[1] != "catch"]
        assert len({name for name, *_ in own}) == 40 // design.parts == len(own)
        counts = Counter(entry[1:] for entry in own)
        assert all(counts[group, True] == counts[group, False] for group, _ in counts)
        sides.update(own)
        catches = [row["trial"] for row in rows if row["group"] == "catch"]
        assert len(catches) == (design.catch or 4)
        assert min(b - a for a, b in pairwise(catches)) > 5
    assert (len(sides), set(sides.values())) == (80, {len(lists) // design.parts // 2})
    assert [row["item"] for row in lists[0]] == [row["item"] for row in lists[1]][::-1]
    assert len({tuple(row["item"] for row in rows) for rows in lists}) == len(lists)


def test_a_catch_trial_sets_a_sentence_against_its_own_words_in_disorder():
    for rows in lists_of(pairs(), Design(catch=len(CATCH)), CATCH):
        catches = [row for row in rows if row["group"] == "catch"]
        assert sum(row["expected"] == row["sentence1"] for row in catches) == 12
        for row in catches:
            right = row["expected"]
            (wrong,) = {row["sentence1"], row["sentence2"]} - {right}
            words = [list(map(bare, text.split())) for text in (right, wrong)]
            assert (right in CATCH, sorted(words[0])) == (True, sorted(words[1]))
            assert not set(pairwise(words[0])) & set(pairwise(words[1]))
            assert (wrong[0].isupper(), wrong[-1]) == (True, ".")


@pytest.mark.parametrize(
    ("design", "catch", "cause"),
    [
        ({"lists": 3}, CATCH, "a multiple of 2"),
        ({"parts": 33}, CATCH, "32 items cannot fill 33 parts"),
        ({"catch": 25}, CATCH, "24 sentences for 25 catch trials"),
        ({}, ["No no no no no."], "too short to catch"),
    ],
)
def test_a_design_that_cannot_be_is_refused(design, catch, cause):
    with pytest.raises(InputError, match=cause):
        lists_of(pairs(), Design(**design), catch)


def test_nobody_rates_both_sentences_of_a_pair_or_of_a_catch_trial():
    models = [["a", "b"]] * 3 + [["b", "a"]] * 3
    items = [pair(n, preferred_by=own, columns={"by": own}) for n, own in enumerate(models)]
    favourite = {
        text: model
        for one in items
        for text, model in zip(one.sentences, one.preferred_by, strict=True)
    }
    lists = lists_of(whole_set(items, "choice"), Design(rating=True), CATCH)
    for rows in lists:
        assert len({row["item"] for row in rows}) == len(rows) == 10
        assert Counter(row["by"] for row in rows) == {"a": 3, "b": 3, None: 4}
        assert all(row["by"] == favourite.get(row["sentence"]) for row in rows)
        catches = Counter((row["expected"], row["sentence"] in CATCH) for row in rows)
        assert catches == {("high", True): 2, ("low", False): 2, (None, False): 6}
    assert len({row["sentence"] for rows in lists for row in rows}) == 20


@pytest.mark.parametrize(("task", "prefix"), [("cloze", "It is"), ("reading", None)])
def test_a_sentence_of_any_set_is_rated_whole(task, prefix):
    one = item(0, prefix=prefix)
    for (row,) in lists_of(whole_set([one], task), Design(rating=True, catch=0), CATCH):
        assert list(row) == ["list", "trial", "item", "group", "sentence", "expected"]
        assert shown_of(row, "rating") == {"trial": 1, "sentence": one.sentences[0]}


def test_a_participant_gets_no_more_of_a_cloze_trial_than_its_prefix():
    rows, _ = lists_of(whole_set([item(0, prefix="It is")], "cloze"), Design(), CATCH)
    assert {tuple(shown_of(row, "cloze")) for row in rows} == {("trial", "prefix")}


def test_the_users_columns_follow_their_sentences_into_every_file():
    columns = {"id": ["7a", "7b"], "Verb class": ["x\ty", "x\ty"], "value": [1, 1], "2": ["", ""]}
    chosen = whole_set([pair(0, columns=columns)], "choice")
    files = folder_of(manifest := planned(chosen, Design(catch=0), Wording(), CATCH))
    assert json.loads(files.pop("manifest.json"))["files"] == manifest.files
    assert manifest.files == {name: file_hash(content) for name, content in files.items()}

    first, second = csv.DictReader(io.StringIO(files["lists.csv"].decode("utf-8-sig")))
    assert (first["sentence1"], first["input_id"]) == (chosen.items[0].sentences[0], "7a | 7b")
    assert list(second.items())[-4:-1] == [
        ("input_id", "7b | 7a"),
        ("Verb class", "x\ty"),
        ("value", "1"),
    ]
    sheet = openpyxl.load_workbook(io.BytesIO(files["psychopy/list-2.xlsx"])).active
    assert [row[-4:] for row in sheet.values] == [
        ("input_id", "input_verb_class", "input_value", "input_2"),
        ("7b | 7a", "x y", 1, None),
    ]
    events = files["bids/sub-list2_task-sentences_events.tsv"].decode().splitlines()
    assert [line.split("\t")[-4:] for line in events] == [
        ["input_id", "verb_class", "input_value", "2"],
        ["7b | 7a", "x y", "1", "n/a"],
    ]
    described = json.loads(files["bids/task-sentences_events.json"])
    assert described["verb_class"]["LongName"] == "Verb class"


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_a_manifest_makes_the_same_files_and_the_same_set_again(cli, tmp_path):
    path, first, second = saved(pairs(), tmp_path / "set.json"), tmp_path / "a", tmp_path / "b"
    (tmp_path / "catch.txt").write_text("One two three four five six.\n")
    flags = ["--lists=4", "--seed=3", "--gap=1", "--catch-file", tmp_path / "catch.txt"]
    done = cli("export", path, "--to", first, *flags)
    assert "4 lists of up to 41 trials, 1 of them" in done.err
    assert "will run without jsPsych" in done.err
    assert "other hashes" not in cli("export", first / "manifest.json", "--to", second).err
    manifest = json.loads((first / "manifest.json").read_text())
    manifest["files"]["lists.csv"] = "0"
    (tmp_path / "changed.json").write_text(json.dumps(manifest))
    said = cli("export", tmp_path / "changed.json", "--to", tmp_path / "c").err
    assert "other hashes for lists.csv\n" in said
    assert contents(first) == contents(second)
    again = json.loads(cli("select", first / "manifest.json", "--afresh", "--json").out)
    assert again["items"] == json.loads(path.read_text())["items"]
    refused = cli("export", path, "--to", first)
    assert (refused.status, contents(first)) == (2, contents(second))


def test_text_stays_text_in_every_format(cli, tmp_path):
    items = [item(n, sentences=[f"{text} x{n}."], prefix=text) for n, text in enumerate(HOSTILE)]
    cli("export", saved(whole_set(items, "cloze"), tmp_path / "s.json"), "--to", tmp_path / "e")

    sheet = openpyxl.load_workbook(tmp_path / "e/psychopy/list-1.xlsx").active
    header, *rows = sheet.iter_rows()
    assert all(cell.value.isidentifier() for cell in header)
    assert {cell.data_type for row in rows for cell in row} == {"s", "n"}
    shown = [row[5].value for row in rows if row[3].value != "catch"]
    assert sorted(text.strip() for text in shown) == sorted(HOSTILE)
    assert not any(text.endswith("]") for text in shown)  # which PsychoPy would run

    events = tmp_path / "e/bids/sub-list1_task-sentences_events.tsv"
    for path, separator in ((tmp_path / "e/lists.csv", ","), (events, "\t")):
        rows = list(csv.DictReader(path.read_text("utf-8-sig").splitlines(), delimiter=separator))
        prefixes = {row["prefix"] for row in rows if row["group"] != "catch"}
        assert prefixes == {f"'{HOSTILE[0]}", *HOSTILE[1:3], f"'{HOSTILE[3]}"}

    assert list(rows[0])[:3] == ["onset", "duration", "trial_type"]
    pauses = [float(b["onset"]) - float(a["onset"]) - 4 for a, b in pairwise(rows)]
    assert 2 <= min(pauses) < max(pauses) <= 4
    assert {row["expected"] == "n/a" for row in rows} == {True, False}
    described = json.loads((tmp_path / "e/bids/task-sentences_events.json").read_text())
    assert list(described) == list(rows[0])[2:]
    assert {row["trial_type"] for row in rows} <= described["trial_type"]["Levels"].keys()


def test_sentences_without_a_prefix_are_only_read(cli, tmp_path):
    path = saved(whole_set([item(0), item(1, "control")], "reading"), tmp_path / "s.json")
    assert "no page" in cli("export", path, "--to", tmp_path / "e").err
    assert {p.name for p in (tmp_path / "e").iterdir()} == {
        "bids",
        "psychopy",
        "lists.csv",
        "manifest.json",
    }
    assert "no choices or cloze trials" in cli("power", path).err
