"""Results as rows."""

import csv
import io
import json

import pytest

from contrasent.core.errors import InputError
from contrasent.tasks.compare import CompareSpec
from contrasent.tasks.mine import MineSpec
from contrasent.tasks.natural_pairs import NaturalPairsSpec
from contrasent.tasks.score import ScoreSpec
from contrasent.tasks.task import Runs
from tests.support.fakes import SEEDS, failing_on, in_process, spec_for

COHORT = {"models": ["a", "b"], "vocabulary_size": 12}


def rows(found):
    return list(csv.DictReader(io.StringIO(found.dumped("csv").decode())))


@pytest.mark.parametrize("text", ["=cmd it", "+1 more", "-ish is odd", "@home now"])
def test_a_formula_stays_text_in_csv_and_is_unchanged_in_json_lines(text):
    found = in_process(ScoreSpec(sentences=[text], **COHORT))
    assert rows(found)[0]["sentence"] == f"'{text}"
    assert json.loads(found.dumped("jsonl"))["sentence"] == text


def test_json_lines_have_the_nested_fields_that_csv_lacks():
    found = in_process(spec_for(SEEDS[0], max_evaluations=9))
    (row,) = rows(found)
    whole = json.loads(found.dumped("jsonl"))
    assert whole["history"] == found.model_dump(mode="json")["results"][0]["history"] != []
    assert whole.keys() > row.keys()
    assert "history" not in row


def test_results_without_a_row_keep_their_columns():
    found = in_process(NaturalPairsSpec(sentences=["It is late."], models=["a", "b"]))
    assert found.results == []
    assert found.dumped("csv").decode().split(",")[:2] == ["status", "score"]
    assert "sentence2" in found.to_pandas()


def test_a_negative_number_stays_a_number():
    found = in_process(ScoreSpec(sentences=['He said, "café".'], **COHORT))
    found.results[0] = found.results[0].model_copy(update={"score": -0.5, "positions": [-1.0, 0.0]})
    (row,) = rows(found)
    assert (row["score"], row["positions"]) == ("-0.5", "[-1.0, 0.0]")
    assert row["sentence"] == 'He said, "café".'


@pytest.mark.parametrize(
    ("of_job", "unfinished"), [("running", ["running", "queued"]), ("cancelled", ["cancelled"] * 2)]
)
def test_every_run_has_a_row(of_job, unfinished):
    whole = in_process(spec_for(*SEEDS[:4], max_evaluations=2))
    begun = whole.results[2].model_copy(update={"stop_reason": None})
    runs = [(0, whole.results[0], None), (1, None, "too odd"), (2, begun, None), (3, None, None)]
    found = rows(Runs(whole.spec).merged(of_job, None, runs))
    assert [row["status"] for row in found] == ["succeeded", "failed", *unfinished]
    assert [row["seed_sentence"] for row in found] == SEEDS[:4]
    assert [row["error"] for row in found] == ["", "too odd", "", ""]


def test_a_comparison_has_a_row_for_each_setting():
    grid = {"grid": {"sampler": ["random", "average"]}, "search": {"max_evaluations": 2}}
    spec = CompareSpec(sentences=SEEDS[:2], **COHORT, **grid).with_defaults("a", "j")
    found = in_process(spec, failing_on(lambda text: text.startswith("My"), InputError("odd")))
    labels = [setting["label"] for setting in found.spec["settings"]]
    assert [(row["setting"], row["status"]) for row in rows(found)] == [
        (label, status) for status in ("succeeded", "failed") for label in labels
    ]


def test_a_mined_corpus_keeps_its_ranking():
    found = in_process(MineSpec(sentences=SEEDS, top=3, **COHORT))
    assert [int(row["index"]) for row in rows(found)] == [result.index for result in found.results]


def test_a_command_writes_what_the_name_asks_for(cli, cohort, tmp_path):
    command = ["score", "Renée left.", "--models", ",".join(cohort[:2]), "--vocabulary-size=5"]
    for name in ("out.CSV", "out.jsonl"):
        assert cli(*command, "--output", tmp_path / name).status == 0
    assert (tmp_path / "out.CSV").read_text("utf-8").startswith("\N{BYTE ORDER MARK}index,")
    assert json.loads((tmp_path / "out.jsonl").read_bytes())["sentence"] == "Renée left."
