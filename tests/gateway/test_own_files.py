"""Users' files by upload, their columns in the results, and their vetoes."""

import csv
import io
import json

import pandas as pd
import pytest

from contrasent.client import Client, InputError
from tests.support.api import problem, submit
from tests.support.files import workbook
from tests.support.gateway import on_server

SENTENCES = ["It is late.", "We don't mind.", "She came home.", "He went out.", "So it goes."]
COLUMNS = {"Item ID": list("abcde"), "score": ["-1.5", "2", "", "=x", "5"]}
TABLE = [
    ["Item ID", "Sentence", "score"],
    *zip(COLUMNS["Item ID"], SENTENCES, COLUMNS["score"], strict=True),
]


def rows(gateway, job_id):
    text = gateway.get(f"/v1/jobs/{job_id}/results?format=csv").text
    return list(csv.DictReader(io.StringIO(text)))


def test_an_upload_is_read_as_the_command_line_reads_it(gateway):
    text = "\n".join(map(";".join, TABLE)).replace("'", "’")
    found = gateway.post("/v1/sentences?name=a.csv", content=text.encode("utf-16")).json()
    assert (found["sentences"], found["columns"]) == (SENTENCES, COLUMNS)
    assert "row 3 of a.csv" in found["warnings"][0]
    words = gateway.post("/v1/words", content=workbook([["WORD"], ["nan"], [True]])).json()
    assert words["words"] == ["nan", "true"]


def test_a_doubtful_upload_is_settled_by_the_flag_that_it_names(gateway):
    content = b"old,new\nHe hath gone.,He has gone."
    assert "`column`" in problem(gateway.post("/v1/sentences?name=a.csv", content=content))
    found = gateway.post("/v1/sentences?name=a.csv&column=new", content=content).json()
    assert (found["sentences"], found["columns"]) == (["He has gone."], {"old": ["He hath gone."]})


def test_columns_reach_the_results_in_process_and_on_a_server(cli, gateway, cohort, tmp_path):
    path = tmp_path / "in.csv"
    path.write_text("\n".join(map(",".join, TABLE)))
    command = ["score", "--models", ",".join(cohort[:2]), "--vocabulary-size=5", "--input", path]
    for done in (cli(*command, "--json"), on_server(cli, gateway, *command, "--json")):
        results = json.loads(done.out)["results"]
        assert [(r["id"], r["sentence"]) for r in results] == [row[:2] for row in TABLE[1:]]
        assert results[4]["columns"] == {"Item ID": "e", "score": "5"}
    assert "e  5" in cli(*command, "--output", tmp_path / "out.csv").out
    frame = pd.read_csv(tmp_path / "out.csv", keep_default_na=False)
    assert list(frame["Item ID"]) == COLUMNS["Item ID"]
    assert list(frame["input_score"]) == ["-1.5", "2", "", "'=x", "5"]
    assert list(frame["score"]) == pytest.approx([r["score"] for r in results], abs=1e-4)


@pytest.mark.parametrize("kind", ["mine", "natural-pairs", "surprisal"])
def test_a_row_has_the_columns_of_its_own_sentence(gateway, cohort, kind):
    models = {"model": cohort[0]} if kind == "surprisal" else {"models": cohort[:2]}
    more = {"vocabulary_size": 5} if kind == "mine" else {}
    columns = {"=copy": SENTENCES}
    job_id = submit(gateway, kind=kind, sentences=SENTENCES, columns=columns, **models, **more)
    gateway.work()
    found = rows(gateway, job_id)
    assert found
    for end in ("1", "2") if kind == "natural-pairs" else ("",):
        assert [row[f"'=copy{end}"] for row in found] == [row[f"sentence{end}"] for row in found]


def test_a_run_that_has_not_begun_has_its_id(gateway, job):
    job_id = submit(gateway, **job, columns={"id": [7]})
    gateway.post(f"/v1/jobs/{job_id}/cancel")
    assert gateway.get(f"/v1/jobs/{job_id}/runs/0").json()["id"] == 7
    assert rows(gateway, job_id)[0]["id"] == "7"
    refused = gateway.post("/v1/jobs", json=job | {"columns": {"id": [1, 2]}})
    assert "has 2 values, and the job 1" in problem(refused)


def test_a_frame_goes_in_and_comes_out(gateway, cohort):
    frame = pd.DataFrame({"text": SENTENCES[:2], "n": [1, 2], "rt": [0.5, None]})
    with Client(gateway.url) as client:
        job = client.submit("score", frame["text"], columns=frame, vocabulary_size=5)
        gateway.work()
        found = pd.DataFrame(client.rows(job))
        pd.testing.assert_frame_equal(found[frame.columns], frame)
        assert list(found["score"]) == [result.score for result in client.results(job).results]
        for sentences, cause in ((frame, "one column"), (frame["rt"], "sentence 1 is 0.5")):
            with pytest.raises(InputError, match=cause):
                client.submit("score", sentences)


def test_select_never_chooses_what_was_vetoed(cli, gateway, cohort, tmp_path):
    job_id = submit(gateway, kind="score", sentences=SENTENCES, models=cohort, vocabulary_size=5)
    gateway.work()

    def chosen():
        (tmp_path / "a.json").write_bytes(gateway.get(f"/v1/jobs/{job_id}/results").content)
        flags = ["--items=1", "--controls=0", "--judge=none", "--min-prefix=1", "--json"]
        return json.loads(cli("select", tmp_path / "a.json", *flags).out)["items"][0]["sentences"]

    def veto(**body):
        return gateway.post(f"/v1/jobs/{job_id}/vetoes", json=body).json()["sentences"]

    (best,) = chosen()
    assert veto(sentence=best) == veto(sentence=f" {best}") == [best]
    assert veto(sentence=best.replace(" ", "\u00a0")) == [best]
    assert chosen() != [best]
    assert [row["sentence"] for row in rows(gateway, job_id) if row["vetoed"] == "True"] == [best]
    assert gateway.get(f"/v1/jobs/{job_id}/runs/{SENTENCES.index(best)}").json()["result"]["vetoed"]
    assert veto(sentence=best, vetoed=False) == []
    assert chosen() == [best]
    veto(sentence=best)
    assert gateway.delete(f"/v1/jobs/{job_id}").status_code == 204
    problem(gateway.post(f"/v1/jobs/{job_id}/vetoes", json={"sentence": best}), 404)
