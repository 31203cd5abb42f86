"""A gateway's table of answers: subjects' standing, and the user's own columns."""

import csv

import pytest

from contrasent import study
from contrasent.core.errors import InputError
from tests.support.answers import HashLab, answers_to, as_csv, findings, plan
from tests.support.study import item, pair, sentence, whole_set

KNOWN = {"a": [-1, -2], "b": [-2, -1]}
STATUSES = {1: "unfinished", 2: "excluded"}
# The reader, or a program whose files it knows, gives each of these names a meaning.
NAMES = [
    *("participant", "key", "text", "Response", "correct_answer", "Subject", "subject_status"),
    *("choice", "answer", "rating", "prefix", "sentence", "Sentence1", "group", "expected"),
    *("share", "question", "ResponseId", "Status", "psychopyVersion", "frameRate", "trial_type"),
    *("trial_index", "StartDate", "V1", "sentence_(or_sentence_md5)", "left_out", "a"),
]


def pairs(columns=lambda n: None):
    groups = ["a vs b"] * 8 + ["control"] * 2
    items = [pair(n, g, log_probs=KNOWN, columns=columns(n)) for n, g in enumerate(groups)]
    return whole_set(items, "choice")


def agreeing(numbers):
    """People side with the model a on these items."""
    firsts = {sentence(2 * n + (n not in numbers)) for n in range(10)}
    return lambda _, row: 1 if row["sentence1"] in firsts else 2


def test_the_command_finds_in_the_download_what_the_gateway_finds(cli, tmp_path):
    manifest = plan(pairs())
    rows = answers_to(manifest, agreeing(range(8)), 10, STATUSES, careless=[1, 3])
    found, table = findings(rows, manifest)
    assert (found.unfinished, found.excluded_by_lab) == (["s1"], ["s2"])
    assert ([one.subject for one in found.excluded], found.subjects) == (["s3"], 7)
    reasons = {row["subject"]: row["left_out"] for row in table if row["group"] != "catch"}
    assert [reasons[f"s{n}"] for n in range(4)] == [None, "unfinished", "excluded", "subject"]

    (tmp_path / "answers.csv").write_bytes(as_csv(rows).content)
    manifest.save(tmp_path / "manifest.json")
    flags = "--set", tmp_path / "manifest.json", "--resamples=100", "--output", tmp_path / "a.json"
    done = cli("analyze", tmp_path / "answers.csv", *flags, "--trial-table", tmp_path / "t.csv")
    assert type(found).model_validate_json((tmp_path / "a.json").read_bytes()) == found
    assert "Left out as unfinished: s1.\nLeft out by the lab: s2.\nLeft out for their" in done.out
    assert (tmp_path / "t.csv").read_bytes() == as_csv(table).content


def test_a_status_is_explained_if_it_leaves_nobody_or_means_nothing():
    manifest = plan(pairs())
    with pytest.raises(InputError, match=r"nobody has finished.* 1 are unfinished and 1 excluded"):
        findings(answers_to(manifest, agreeing([]), 2, {0: "Excluded", 1: "unfinished"}), manifest)
    found, _ = findings(answers_to(manifest, agreeing([]), 2, {0: "withdrawn"}), manifest)
    assert (found.subjects, found.hosted) == (2, False)
    assert "not 'withdrawn'" in found.warnings[0]


@pytest.mark.parametrize("task", ["choice", "cloze", "rating"])
def test_no_column_of_the_users_is_taken_for_the_readers_own(task):
    def analysis(names):
        def columns(n):
            return {name: [str(1 + n % 2)] * (2 - (task == "cloze")) for name in names} or None

        cut = (item(n, prefix=sentence(n, 3)[:-1], columns=columns(n)) for n in range(8))
        chosen = whole_set([*cut], "cloze") if task == "cloze" else pairs(columns)
        manifest = plan(chosen, rating=task == "rating")
        given = ["None", "null", "cup"] if task == "cloze" else [1, 2, 2]
        rows = answers_to(manifest, lambda who, row: given[(who + row["trial"]) % 3], 3)
        found, table = findings(rows, manifest, HashLab())
        return found.model_dump(exclude={"provenance", "conditions", "sentences"}), table

    (plain, bare), (found, table) = analysis([]), analysis(NAMES)
    assert found == plain
    assert all(row.items() >= own.items() for row, own in zip(table, bare, strict=True))
    assert max(map(len, table)) == max(map(len, bare)) + len(NAMES)


def test_what_a_participant_types_cannot_stop_the_analysis():
    texts = [f"<b>{sentence(n)}</b> &amp; so" for n in range(6)]
    items = [item(n, sentences=[text], prefix=text[:-3]) for n, text in enumerate(texts)]
    manifest = plan(whole_set(items, "cloze"))
    typed = ['["cup", "mug"]', '{"a": "cup", "b": 1}', "=SUM(A1)", 'a "cup", or; so', "cup"]
    found, table = findings(answers_to(manifest, lambda n, _: typed[n], 5), manifest, HashLab())
    assert {row["answer"] for row in table if row["group"] != "catch"} == set(typed)
    assert found.in_set == 6


def test_ids_and_conditions_reach_the_trials_and_the_scores(tmp_path):
    def columns(n):
        return {"id": [f"S{n}"] * 2, "kind": ["=odd" if n % 2 else "even"] * 2, "lab": ["x", "x"]}

    chosen = pairs(columns)
    rows = answers_to(plan(chosen), agreeing([0, 2, 4, 7]), 2)
    bare = as_csv(
        [{k: row[k] for k in ("subject", "sentence1", "sentence2", "choice")} for row in rows]
    )
    found = study.analyze(bare, chosen, resamples=100, trial_table=tmp_path / "t.csv")
    assert [(one.column, one.level, one.items, one.scores["a"]) for one in found.conditions] == [
        ("kind", "=odd", 4, 1 / 4),
        ("kind", "even", 4, 3 / 4),
    ]
    assert ["kind", "even", "4", "a", "0.750"] in map(str.split, found.text().splitlines())
    with (tmp_path / "t.csv").open(encoding="utf-8-sig") as file:
        table = [row for row in csv.DictReader(file) if sentence(2) in row.values()]
    assert list(table[0]) == [
        *("subject", "item", "group", "sentence1", "sentence2", "choice", "left_out", "a", "b"),
        *("id", "input_id", "kind", "lab"),
    ]
    assert [list(row.values())[-4:] for row in table] == [["i1", "S1", "'=odd", "x"]] * 2
