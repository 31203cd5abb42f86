"""Choices, cloze answers and brain responses, through the command."""

import csv
import json
import re
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from contrasent.core.files import ResponseMap, fingerprint
from contrasent.core.protocols import Blank
from contrasent.core.sentence import parse_all
from contrasent.io.materials import dump_map
from contrasent.study.documents import default_catch_sentences
from contrasent.study.significance import Scores
from tests.support.study import item, pair, saved, sentence, table, whole_set

HEADER = ["subject", "sentence1", "sentence2", "choice", "group", "expected"]
MODELS = "abc"
COLUMNS = [f"lp_{model}_{n}" for model in MODELS for n in "12"]
PATTERN = "--log-prob-columns=lp_{model}_{n}"


@pytest.fixture
def analyze(cli):
    def run(*arguments, status=0):
        done = cli("analyze", *arguments, "--json")
        assert done.status == status, done.err
        return json.loads(done.out) | {"provenance": None} if status == 0 else done.err

    return run


def trial(subject, item, choice, leads=(1, -1, 0), swapped=False, group="", expected=""):
    """`choice` and `leads` are for the item's own first sentence, whichever side it is on."""
    side = -1 if swapped else 1
    log_probs = [value for lead in leads for value in (-50.5 + lead, -50.5)[::side]]
    shown = [sentence(2 * item), sentence(2 * item + 1)][::side]
    choice = 3 - choice if swapped and choice else choice
    return [subject, *shown, choice, group, expected, *log_probs]


def scores(found):
    return {model["model"]: model["value"] for model in found["models"]}


def test_accuracies_and_a_ceiling_whose_bounds_differ(analyze, tmp_path):
    """By hand. Of four voters, 3 to 1 gives 3/4 both ways; 2 to 2 gives 1/2 with and 0 without."""
    votes = [[1, 1, 1, 2], [1, 1, 2, 2], [2, 2, 2, 2]]
    rows = [
        trial(f"s{s}", i, c, swapped=s % 2)
        for i, own in enumerate(votes)
        for s, c in enumerate(own)
    ]
    found = analyze(table(tmp_path / "t.csv", HEADER + COLUMNS, rows), PATTERN)
    assert scores(found) == pytest.approx({"b": 7 / 12, "c": 0.5, "a": 5 / 12})
    assert found["ceiling"]["lower"]["value"] == pytest.approx((3 / 4 + 0 + 1) / 3)
    assert found["ceiling"]["upper"]["value"] == pytest.approx((3 / 4 + 1 / 2 + 1) / 3)
    assert (found["winner"], found["items"]) == (None, 3)


def test_a_subject_has_one_vote_and_one_weight(analyze, tmp_path):
    rows = [*[trial("keen", 0, 1)] * 5, trial("x", 0, 2), trial("y", 0, 2), trial("y", 1, 1)]
    found = analyze(table(tmp_path / "t.csv", HEADER + COLUMNS, rows), PATTERN)
    assert scores(found)["a"] == pytest.approx((1 + 0 + 1 / 2) / 3)
    assert found["ceiling"]["upper"]["value"] == pytest.approx(2 / 3)
    assert found["ceiling"]["lower"]["value"] == pytest.approx((0 + 1 / 2 + 1 / 2) / 3)
    alone = analyze(tmp_path / "t.csv", PATTERN, "--where=subject=keen")
    assert (alone["ceiling"], alone["winner"]) == (None, None)


def test_a_shared_control_makes_no_ceiling(analyze, tmp_path):
    rows = [trial("x", 0, 1), trial("y", 1, 1), *(trial(s, 2, 1, group="control") for s in "xy")]
    assert analyze(table(tmp_path / "t.csv", HEADER + COLUMNS, rows), PATTERN)["ceiling"] is None


def crowd():
    rng = np.random.default_rng(0)
    leads = rng.normal(size=(80, 1)) + rng.normal(size=(80, 3)) * [0, 1.5, 2]
    choices = np.where(leads[:, 0] + rng.normal(size=(14, 80)) > 0, 1, 2)
    rows = [trial(s, i, c, leads[i], (s + i) % 2) for (s, i), c in np.ndenumerate(choices)]
    return rows, ((leads.T[:, None] > 0) == (choices == 1)).mean(2)


def test_the_winner_beats_all_after_the_correction(analyze, tmp_path):
    rows, accuracy = crowd()
    path = table(tmp_path / "t.csv", HEADER + COLUMNS, rows)
    found = analyze(path, PATTERN, "--save", tmp_path / "figure.svg")
    p = [one["p"] for one in found["comparisons"]]
    assert [one["low"] > 0 for one in found["comparisons"][:2]] == [True, True]
    assert [one["q"] for one in found["comparisons"]] == pytest.approx(
        stats.false_discovery_control(p)
    )
    assert scores(found) == pytest.approx(dict(zip(MODELS, accuracy.mean(1), strict=True)))
    assert (found["winner"], found["generalises"]) == ("a", True)
    assert not analyze(path, PATTERN, f"--where=sentence1={sentence(0)}")["generalises"]
    assert all(m["low"] < m["value"] < m["high"] for m in found["models"])
    assert "a wins" in (tmp_path / "figure.svg").read_text()
    assert analyze(path, PATTERN, "--alpha=1e-6")["winner"] is None


@pytest.mark.parametrize("spreads", [(1, 0), (0, 1), (1, 1)])
def test_the_bootstrap_sees_variation_among_subjects_and_among_items(spreads):
    rng = np.random.default_rng(0)
    subjects, items = spreads[0] * rng.normal(size=20), spreads[1] * rng.normal(size=50)
    who, what = np.indices((20, 50)).reshape(2, -1).tolist()
    found = Scores(["a"], (subjects[who] + items[what])[None], who, what, [""] * 1000)
    expected = np.sqrt(subjects.var() / 20 + items.var() / 50)
    assert found.resampled(3000, rng).std() == pytest.approx(expected, rel=0.05)


def test_catch_trials_exclude_and_controls_stand_apart(analyze, tmp_path):
    rows = [trial(s, 0, 1) for s in "xy"] + [trial("z", 0, 2), trial("x", 1, "")]
    rows += [trial(s, 2, 2, group="control") for s in "xy"]
    rows += [trial(s, 3, 1 + (s == "z"), group="catch", expected="1.0") for s in "xyz"]
    rows += [["x", *[""] * 11]]
    found = analyze(table(tmp_path / "t.csv", HEADER + COLUMNS, rows), PATTERN)
    assert (scores(found)["a"], found["trials"], found["unanswered"]) == (1, 2, 1)
    assert found["excluded"] == [{"subject": "z", "catch_accuracy": 0}]
    assert [(g["group"], g["scores"]["a"]) for g in found["groups"]] == [("", 1), ("control", 0)]
    assert analyze(tmp_path / "t.csv", PATTERN, "--min-catch=0")["subjects"] == 3


def test_catch_trials_are_coded_as_the_choices_are(analyze, tmp_path):
    rows = [trial(subject, 0, 1) for subject in "xy"]
    rows += [
        [*trial(s, 1, c, group="Catch", expected=1)[:6], *["NA"] * 6]
        for s, c in (("x", 1), ("y", 0))
    ]
    found = analyze(
        table(tmp_path / "t.csv", HEADER + COLUMNS, rows), PATTERN, "--first=0", "--second=1"
    )
    assert ([one["subject"] for one in found["excluded"]], scores(found)["b"]) == (["y"], 1)


def test_a_cell_that_was_marked_as_text_is_read_without_its_mark(analyze, tmp_path):
    one = pair(0, sentences=["- Go.", "Stay."], log_probs={"a": [-1, -2], "b": [-2, -1]})
    made = saved(whole_set([one], "choice"), tmp_path / "set.json")
    path = table(tmp_path / "t.csv", HEADER[:4], [["s", "Stay.", "'- Go.", 2]])
    assert scores(analyze(path, "--set", made)) == {"a": 1, "b": 0}


def test_a_lead_that_everyone_shares_on_these_items_alone_makes_no_winner(analyze, tmp_path):
    rows = [trial(s, i, 1 + (i >= 29), (1, -1, -1)) for s in range(30) for i in range(50)]
    found = analyze(table(tmp_path / "t.csv", HEADER + COLUMNS, rows), PATTERN)
    lead = found["comparisons"][0]
    assert (found["winner"], lead["p_subjects"] < 0.001) == (None, True)
    assert lead["p"] == pytest.approx(stats.binomtest(29, 50).pvalue, abs=0.02)


def test_somebody_who_gave_up_after_a_control_is_left_out(analyze, tmp_path):
    rows = [*(trial(s, i, 1) for s in "xy" for i in range(4)), trial("z", 9, 1, group="control")]
    assert analyze(table(tmp_path / "t.csv", HEADER + COLUMNS, rows), PATTERN)["subjects"] == 2


def test_a_few_subjects_speak_for_themselves_only(analyze, tmp_path):
    rows = [trial(s, i, 1, (1, -1, -1)) for s in range(5) for i in range(20)]
    found = analyze(table(tmp_path / "t.csv", HEADER + COLUMNS, rows), PATTERN)
    assert found["winner"] is None
    assert re.search(
        "at least 6 subjects.* For the subjects here.* a is the best", found["verdict"]
    )


def exported(cli, folder, made, *flags):
    """The set's file, and the rows of its first list."""
    path = saved(made, folder / "set.json")
    assert cli("export", path, "--to", folder / "out", *flags).status == 0
    with (folder / "out/lists.csv").open(encoding="utf-8-sig") as file:
        return path, [row for row in csv.DictReader(file) if row["list"] == "1"]


@pytest.mark.parametrize("own_catches", [False, True])
def test_a_set_knows_each_trials_role(cli, analyze, tmp_path, monkeypatch, own_catches):
    monkeypatch.setenv("PATH", "")
    known = {"a": [-1, -2], "b": [-2, -1]}
    items = [pair(n, "a vs b" if n < 6 else "control", log_probs=known) for n in range(8)]
    (tmp_path / "catch.txt").write_text("\n".join(map(sentence, range(40, 44))))
    flags = ["--catch-file", tmp_path / "catch.txt"] * own_catches
    made, trials = exported(cli, tmp_path, whole_set(items, "choice"), *flags)
    rows = [
        [s, t["sentence1"], t["sentence2"], choice, t["group"], t["expected"]]
        for s in range(8)
        for t in trials
        for choice in [(s and t["expected"]) or t["sentence1"]]
    ]
    expected = analyze(table(tmp_path / "all.csv", HEADER, rows), "--set", made)
    assert (expected["items"], len(expected["excluded"]), len(expected["groups"])) == (6, 1, 2)
    path = table(tmp_path / "bare.csv", HEADER[:4], [row[:4] for row in rows])
    assert analyze(path, "--set", tmp_path / "out/manifest.json") == expected
    if own_catches:
        assert "32 trials are not in the set" in analyze(path, "--set", made, status=2)
    else:
        assert analyze(path, "--set", made) == expected
    table(path, HEADER[:5], [row[:5] for row in rows])
    assert analyze(path, "--set", tmp_path / "out/manifest.json") == expected
    table(path, HEADER[:5], [[*row[:4], "morning"] for row in rows])
    assert scores(analyze(path, "--set", tmp_path / "out/manifest.json")) == scores(expected)


def test_a_cloze_set_knows_them_too(analyze, cohort, tmp_path):
    items = [item(0, prefix="It is a"), item(1, "control", prefix="We had the")]
    made = saved(whole_set(items, "cloze"), tmp_path / "set.json")
    catch, _, last = default_catch_sentences()[0].rpartition(" ")
    rows = [[s, prefix, "you"] for s in "xy" for prefix in ("It is a", "We had the")]
    rows += [["x", catch, last], ["y", catch, "you"]]
    path = table(tmp_path / "t.csv", ["subject", "prefix", "answer"], rows)
    found = analyze(path, "--set", made, "--models", cohort[0])
    assert (found["trials"], found["excluded"][0]["subject"]) == (1, "y")


def test_any_table_reads_the_same_once_its_columns_are_named(analyze, tmp_path):
    rows, _ = crowd()
    expected = analyze(table(tmp_path / "t.csv", HEADER + COLUMNS, rows), PATTERN)
    ratings = [
        [
            *row[:3],
            f"{3 * row[3] - n % 3},0",
            "main",
            "",
            *(str(v).replace(".", ",") for v in row[6:]),
        ]
        for n, row in enumerate([*rows, trial(0, 50, 1)])
    ]
    ratings[-1][4] = "practice"
    header = ["Who", "Left", "Right", "Rating", "Block", "note", *COLUMNS]
    flags = "--subject-column=who --sentence-columns=left,right --choice-column=rating"
    flags += " --where=block=main --first=1,2,3 --second=4,5,6"
    path = table(tmp_path / "other.csv", header, ratings, delimiter=";")
    assert analyze(path, PATTERN, *flags.split()) == expected
    assert "row 2 of" in analyze(path, PATTERN, *flags.split()[:3], status=2)

    records = [dict(zip(HEADER + COLUMNS, [*r[:3], r[r[3]], *r[4:]], strict=True)) for r in rows]
    (tmp_path / "a.json").write_text(json.dumps([{"rt": 1}, *records[:240]], default=float))
    (tmp_path / "b.jsonl").write_text(
        "\n".join(json.dumps(r, default=float) for r in records[240:])
    )
    assert analyze(tmp_path / "a.json", tmp_path / "b.jsonl", PATTERN) == expected


@pytest.mark.parametrize(
    ("change", "flags", "cause"),
    [
        ({}, [], "name the models"),
        ({}, ["--choice-column=key"], "has no column 'key'.*--choice-column"),
        ({}, ["--log-prob-columns=lp_{n}"], r"needs \{n\} and \{model\}"),
        ({}, ["--log-prob-columns=x{n}{model}"], "no column of .* is like"),
        ({}, [PATTERN, "--where=subject=q"], "no row of .* has subject=q; give --where one of 's'"),
        ({}, [PATTERN, "--second=1.0"], "in both --first and --second"),
        ({0: ""}, [PATTERN], "row 2 of .* has no subject"),
        ({2: ""}, [PATTERN], "sentence2 in row 2 of .* is empty"),
        ({3: 0}, [PATTERN], "row 2 of .* has '0' as its choice"),
        ({3: "None"}, [PATTERN], "no trial has an answer"),
        ({4: "catch"}, [PATTERN], "give its answer"),
        ({4: "catch", 5: 2}, [PATTERN], "all 1 subjects failed the catch trials"),
        ({4: "Control"}, [PATTERN], "subject s answered only controls"),
        ({}, [PATTERN, "--column=x"], "no effect without --map"),
        ({}, [PATTERN, "--answer-column=x"], "both choices and cloze answers"),
        ({7: "NA"}, [PATTERN], "row 2 has 'NA' in column 'lp_a_2'"),
    ],
)
def test_a_table_that_cannot_be_read_says_why(analyze, tmp_path, change, flags, cause):
    row = [change.get(n, cell) for n, cell in enumerate(trial("s", 0, 1))]
    said = analyze(table(tmp_path / "t.csv", HEADER + COLUMNS, [row]), *flags, status=2)
    assert re.search(cause, said), said


def test_models_read_the_sentences_under_each_readout(cli, analyze, cohort, tmp_path):
    path = table(tmp_path / "t.csv", HEADER, [trial("s", n, 1)[:6] for n in range(9)])
    found = analyze(path, "--models", ",".join(cohort[:2]), "--readout=left-to-right,pll")
    assert scores(found).keys() == {cohort[0], cohort[1], f"{cohort[1]} (pll)"}
    read = cli(
        "surprisal", "--model", cohort[1], "--readout=pll", "--json", *map(sentence, range(18))
    )
    values = np.array([result["log_prob"] for result in json.loads(read.out)["results"]])
    assert scores(found)[f"{cohort[1]} (pll)"] == pytest.approx(np.mean(values[::2] > values[1::2]))


def test_cloze_answers_earn_their_log_likelihood(analyze, tiny_model, cohort, tmp_path):
    answers = [" The.", "I", "i think so", "souvenir", "Souvenir!", "???", "None", "", "NA"]
    rows = [[f"s{n}", "It is", answer] for n, answer in enumerate(answers)]
    path = table(tmp_path / "t.csv", ["subject", "prefix", "answer"], rows)
    found = analyze(path, "--models", ",".join(cohort[:2]))
    words = ("the", "I", "I", "souvenir", "souvenir", "none")
    (own,) = tiny_model("gpt2").complete([Blank("It is", words)], [1])
    expected = np.mean([own.log_probs[word] for word in words])
    assert scores(found)[cohort[0]] == pytest.approx(expected, abs=1e-4)
    outside = {"answers": 1, "share": 1 / 7, "words": {"???": 1}}
    assert (found["out_of_vocabulary"], found["unanswered"]) == (outside, 2)
    assert "'None' was taken as a word" in found["warnings"][0]


def test_maps_are_compared_on_held_out_sentences(analyze, tiny_model, tmp_path):
    rng, sentences = np.random.default_rng(0), parse_all(map(sentence, range(45)))
    predictions, flags = {}, []
    for name, seen in (("gpt2", sentences[:5]), ("bert", None)):
        info = tiny_model(name).info()
        tensors = [rng.normal(size=shape).astype(np.float32) for shape in (16, (16, 2), 2)]
        fitted = ResponseMap(info.name, info.revision, info.family, 2, "mean", ("x", "y"), *tensors)
        fitted = replace(fitted, fitted_on=seen and tuple(map(fingerprint, seen)))
        (tmp_path / name).write_bytes(dump_map(fitted))
        predictions[info.name] = fitted.predict(
            tiny_model(name).hidden_states(sentences, [2], "mean")[:, 0]
        )
        flags += ["--map", tmp_path / name]
    true = tiny_model("bert").info().name
    data = stats.zscore(predictions[true]) + rng.normal(size=(7, 45, 2))
    rows = [
        [f"s{s}", one.text, *data[s, n, ::-1]] for s in range(7) for n, one in enumerate(sentences)
    ]
    path = table(tmp_path / "t.csv", ["subject", "sentence", "y", "x"], rows)
    found = analyze(path, *flags)

    def r(predicted):
        return stats.pearsonr(predicted, data[:, 5:], axis=1).statistic.mean()

    assert scores(found) == pytest.approx(
        {n: r(p[None, 5:]) for n, p in predictions.items()}, abs=1e-4
    )
    z = stats.zscore(data[:, 5:], axis=1)
    assert found["ceiling"]["lower"]["value"] == pytest.approx(r(z.sum(0) - z))
    assert found["ceiling"]["upper"]["value"] == pytest.approx(r(z.sum(0)[None]))
    assert (found["winner"], found["items"]) == (true, 40)
    assert ["does not record" in found["warnings"][0], found["warnings"][1][:11]] == [
        True,
        "5 sentences",
    ]
    table(path, ["subject", "sentence", "y", "x"], [*rows, ["s0", "One more.", 0, 0]])
    assert analyze(path, *flags)["ceiling"]["upper"]["value"] == pytest.approx(
        r(z.sum(0)[None]), abs=0.01
    )
    table(path, ["subject", "sentence", "y", "x"], rows[:5])
    assert "give held-out ones" in analyze(path, *flags, status=2)
    (tmp_path / "bert").write_bytes(dump_map(replace(fitted, start="<s>")))
    assert "another piece before each" in analyze(path, *flags[2:], status=2)
