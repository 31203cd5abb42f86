"""From seeds to a verdict over REST alone, and the same through Python and the commands."""

import csv
import io
import json
import re
import zipfile
from contextlib import closing
from functools import partial

import pytest

from contrasent import api, study
from contrasent.core.errors import InputError
from contrasent.core.sentence import Sentence
from contrasent.gateway.store.sets import MAX_ATTEMPTS, SetStore
from contrasent.http.access import LOOPBACK, free_port
from contrasent.study.documents import default_catch_sentences
from tests.support.api import finished, problem, submit
from tests.support.fakes import HashModel
from tests.support.gateway import gateway_for
from tests.support.hosting import experiment_of, hosting, ok, take_part
from tests.support.servers import wait_for
from tests.support.store import Store, connected
from tests.support.study import LOOSE, item, pair, saved, sentence, whole_set

SEEDS = [sentence(n) for n in range(16)]
COLUMNS = {"id": [f"{n:03}" for n in range(16)], "topic": ["sea", "=sky"] * 8}
JOB = {"sentences": SEEDS, "columns": COLUMNS, "models": ["a", "b"], "vocabulary_size": 40}
CATCHES = [Sentence.parse(text) for text in default_catch_sentences()]
A = HashModel("a")


def as_model_a(trial):
    if "prefix" in trial:
        endings = {one.prefixes()[-2]: one.words[-1] for one in CATCHES}
        words = ("the", "house", "water", "people", "time", "of", "little", "man")
        best = max(words, key=lambda word: A._log_prob(f"{trial['prefix']} {word}"))
        return endings.get(trial["prefix"], best)
    both = [Sentence.parse(trial[f"sentence{n}"]) for n in (1, 2)]
    values = [(one in CATCHES, sum(A.word_log_probs([one])[0])) for one in both]
    return str(1 + values.index(max(values)))


def chosen(gateway, **request):
    made = ok(gateway.post("/v1/sets", json=request))
    found = ok(gateway.get(f"/v1/sets/{made['id']}?wait=60"))
    assert found["status"] == "succeeded", found["error"]
    return found["id"], ok(gateway.get(f"/v1/sets/{made['id']}/items"))


def rows_of(response):
    assert response.is_success, response.text
    return list(csv.DictReader(io.StringIO(response.text.removeprefix("\ufeff"))))


def triplets():
    sides = {"preferred_by": ["a", "b"], "log_probs": {"a": [-1, -2], "b": [-2, -1]}}
    return whole_set([pair(n, **sides) for n in range(6)], "choice")


@pytest.mark.parametrize(
    "job",
    [{"kind": "pairs", "max_evaluations": 30, "beam": 2, "fluency": False}, {"kind": "score"}],
    ids=["choice", "cloze"],
)
def test_from_seeds_to_a_verdict_over_rest(gateway, job, tmp_path):
    job_id = submit(gateway, **JOB, **job)
    finished(gateway, job_id)
    more = {"name": "Pilot", "natural": [sentence(20), sentence(21)]}
    first_id, first = chosen(gateway, jobs=[job_id], items=10, controls=1, **LOOSE, **more)
    gone = first["items"][0]["id"]
    set_id, made = chosen(gateway, earlier=first_id, jobs=[job_id], veto=[gone])
    ids = {one["id"] for one in made["items"]}
    assert {one["id"] for one in first["items"]} - ids == {gone}
    assert ok(gateway.get("/v1/sets"))["sets"][0].items() >= {"name": "Pilot", "items": 10}.items()
    assert gateway.get(f"/v1/sets/{set_id}/balance").content.startswith(b"\x89PNG")

    experiment = ok(gateway.post("/v1/experiments", json={"set": set_id, "open": True}))
    path, link = f"/v1/experiments/{experiment['id']}", experiment["link"]
    ok(gateway.delete(f"/v1/sets/{set_id}"))
    assert "nobody" in problem(gateway.get(f"{path}/verdict"), 409)
    for number in range(8):
        take_part(link, f"p{number}", as_model_a)
    take_part(link, "left", as_model_a, 3)
    take_part(link, "careless", lambda trial: {"1": "2", "2": "1"}.get(as_model_a(trial), "no"))
    ok(gateway.patch(f"{path}/participants/1", json={"excluded": True}))

    verdict = ok(gateway.get(f"{path}/verdict?wait=60"))
    assert (verdict["status"], verdict["error"], verdict["outdated"]) == ("succeeded", None, False)
    found = verdict["analysis"]
    assert (found["winner"], found["subjects"], found["items"]) == ("a", 7, 10)
    assert [one["subject"] for one in found["excluded"]] == ["careless"]
    seeds = {one["id"]: (one["seeds"] or one["sentences"])[0] for one in made["items"]}
    for route in ("answers?format=csv", "verdict/table"):
        rows = [row for row in rows_of(gateway.get(f"{path}/{route}")) if " vs " in row["group"]]
        assert {row["input_id"] for row in rows} == {f"{SEEDS.index(s):03}" for s in seeds.values()}
        assert {row["topic"] for row in rows} == {"sea", "'=sky"}
    assert gateway.get(f"{path}/verdict/figure").content.startswith(b"\x89PNG")
    assert "a wins" in gateway.get(f"{path}/report").text
    assert "contrasent" in verdict["methods"]
    assert (
        study.analyze(experiment["id"], lab=api.connect(gateway.url)).model_dump(mode="json")
        == found
    )

    ok(gateway.delete(f"{path}/participants/2"))
    problem(gateway.get(f"{path}/verdict?refresh=false"), 404)
    assert "p1" not in {row["subject"] for row in ok(gateway.get(f"{path}/answers"))}


def test_an_experiment_without_answers_is_not_analysed(gateway):
    made = experiment_of(gateway, triplets())
    with pytest.raises(InputError, match=f"has finished yet; .* {made['link']}"):
        study.analyze(made["id"], lab=api.connect(gateway.url))


def test_a_verdict_is_outdated_by_those_who_finish_later(gateway):
    made = experiment_of(gateway, triplets(), catch=0)
    path = f"/v1/experiments/{made['id']}"
    for count in (1, 2):
        take_part(made["link"], f"p{count}", lambda trial: "1")
        if count == 2:
            assert ok(gateway.get(f"{path}/verdict?refresh=false"))["outdated"]
            assert "get the verdict again" in problem(gateway.get(f"{path}/report"), 409)
        assert ok(gateway.get(f"{path}/verdict?wait=60"))["analysis"]["subjects"] == count
    ok(gateway.patch(path, json={"alpha": 0.01}))
    assert ok(gateway.get(f"{path}/verdict?wait=60"))["analysis"]["settings"]["alpha"] == 0.01


def test_nothing_that_a_participant_types_spoils_the_verdict(gateway):
    typed = ["StartDate", "StartDate", '["a", "b"]', '{"a": 1, "b": 2}', "[]", "=1+1", "'=x", '"']
    typed += [
        "a;b;c;d",
        "answer",
        "Total",
        "NA",
        "-99",
        "<b>",
        "\u2028x\x85",
        "\ufeff",
        "1,5",
        "#x",
    ]
    typed += ["Ã©", "\ufffd", "\u00a0", "x" * 100, "...", "sep=;", '{"ImportId":"x"}', "None"]
    made = experiment_of(
        gateway, whole_set([item(n, prefix=f"It is {n}") for n in range(4)], "cloze"), catch=0
    )
    subjects = [*dict.fromkeys(typed), "Müller, A.", "subject", "1"]
    subjects = [name for name in subjects if re.match(r"[\w!-&(-~]", name)]
    subjects += [f"p{number}" for number in range(len(typed) - len(subjects))]
    for subject, own in zip(subjects, typed, strict=True):
        take_part(made["link"], subject, lambda t, own=own: own if t["trial"] < 4 else "house")
    verdict = ok(gateway.get(f"/v1/experiments/{made['id']}/verdict?wait=60"))
    assert verdict["error"] is None
    assert verdict["analysis"]["subjects"] == len(subjects)


def test_ratings_norm_a_sets_sentences(gateway):
    made = experiment_of(gateway, triplets(), rating=True, catch=0)
    firsts = {one.sentences[0] for one in triplets().items}
    for number in range(4):
        take_part(made["link"], f"p{number}", lambda t: "7" if t["sentence"] in firsts else "2")
    path = f"/v1/experiments/{made['id']}/verdict"
    assert ok(gateway.get(f"{path}?wait=60"))["analysis"]["measure"] == "rating"
    norms = {row["sentence"]: float(row["mean"]) for row in rows_of(gateway.get(f"{path}/table"))}
    assert norms == {s: 7 if s in firsts else 2 for one in triplets().items for s in one.sentences}


def test_a_set_has_the_edited_sentence_and_never_the_vetoed(gateway):
    job_id = submit(gateway, kind="score", **JOB | {"sentences": SEEDS[:4], "columns": None})
    finished(gateway, job_id)
    earlier, _ = chosen(gateway, jobs=[job_id], items=3, controls=0, **LOOSE)
    better = "We left the party well before midnight."
    ok(gateway.post(f"/v1/jobs/{job_id}/edits", json={"number": 0, "sentences": [better]}))
    ok(gateway.post(f"/v1/jobs/{job_id}/vetoes", json={"sentence": SEEDS[1]}))
    for request in ({"earlier": earlier}, {"items": 3, "controls": 0, **LOOSE}):
        items = chosen(gateway, jobs=[job_id], **request)[1]["items"]
        found = {one["sentences"][0]: one.get("edited", False) for one in items}
        assert found == {better: True, SEEDS[2]: False, SEEDS[3]: False}


def test_a_veto_asks_no_model_and_an_edit_is_cut_as_before(gateway, caplog):
    job_id = submit(gateway, kind="score", **JOB)
    finished(gateway, job_id)
    earlier, first = chosen(gateway, jobs=[job_id], items=3, controls=0, min_prefix=5, **LOOSE)
    assert "Reading" in caplog.text
    caplog.clear()
    earlier, _ = chosen(gateway, earlier=earlier, jobs=[job_id], veto=[first["items"][0]["id"]])
    assert "Reading" not in caplog.text
    ok(gateway.post(f"/v1/jobs/{job_id}/edits", json={"number": 0, "sentences": [sentence(30)]}))
    candidates = chosen(gateway, earlier=earlier, jobs=[job_id])[1]["pool"]["candidates"]
    assert sentence(30) in [one["sentences"][0] for one in candidates]
    assert {len(one["prefix"].split()) for one in candidates} == {5}


def test_bad_requests_name_their_cause_and_touch_no_file(gateway, tmp_path):
    job_id = submit(gateway, kind="score", **JOB | {"sentences": SEEDS[:4], "columns": None})
    finished(gateway, job_id)
    post, request = partial(gateway.post, "/v1/sets"), {"jobs": [job_id], "items": 2}
    assert "name the `jobs`" in problem(post(json={"items": 2}))
    assert "`items=200`" in problem(post(json={"jobs": [job_id]}))
    assert "no job 'x'" in problem(post(json=request | {"jobs": ["x"]}), 404)
    for option in ("output", "veto_file", "save"):
        assert "no such option" in problem(post(json=request | {option: "x.json"}))
    (file := tmp_path / "private.txt").write_text("Nobody may read this private line.")
    made = chosen(gateway, **request, natural=[str(file)], **LOOSE)[1]
    assert "Nobody" not in json.dumps(made)

    once = {"json": request | {"items": 9}, "headers": {"Idempotency-Key": "k"}}
    failed = ok(gateway.get(f"/v1/sets/{ok(post(**once))['id']}?wait=60"))
    assert (failed["status"], ok(post(**once))["id"]) == ("failed", failed["id"])
    assert "4 candidates for 9 items" in problem(gateway.get(f"/v1/sets/{failed['id']}/items"), 409)
    assert "does not hold a stimulus set" in problem(gateway.post("/v1/sets/import", content=b"{}"))
    bad = {"set": failed["id"], "completion_url": "javascript:boom()"}
    assert "`completion_url`" in problem(gateway.post("/v1/experiments", json=bad))


def test_a_set_waits_for_its_models_through_a_restart(redis_url, tmp_path):
    with hosting(tmp_path, redis_url) as gateway:
        job_id = submit(gateway, kind="score", **JOB)
        finished(gateway, job_id)
    absent = {name: f"http://{LOOPBACK}:{free_port()}" for name in "abj"}
    with gateway_for(absent, tmp_path, redis_url, judge="j") as gateway:
        request = {"jobs": [job_id], "items": 2, **LOOSE}
        path, doomed = (
            f"/v1/sets/{ok(gateway.post('/v1/sets', json=request))['id']}" for _ in "12"
        )
        assert "does not answer" in wait_for(lambda: ok(gateway.get(path))["waiting"], 30)
    with closing(Store(f"sqlite:///{tmp_path}/jobs.sqlite")) as store:
        SetStore(store.database).attempt(doomed[-32:], MAX_ATTEMPTS)
    with hosting(tmp_path, redis_url) as gateway:
        assert ok(gateway.get(f"{path}?wait=60"))["items"] == 2
        assert "the gateway died" in ok(gateway.get(f"{doomed}?wait=60"))["error"]


def test_the_commands_host_close_and_analyse_an_experiment(gateway, cli, tmp_path):
    def run(*words):
        done = cli(*words, "--server", gateway.url, "--json")
        assert done.status == 0, done.err
        return json.loads(done.out)

    job_id = submit(
        gateway, kind="natural-pairs", sentences=[sentence(n) for n in range(30)], models=["a", "b"]
    )
    finished(gateway, job_id)
    run("select", job_id, "--items=6", "--controls=0", "--output", file := tmp_path / "set.json")
    (consent := tmp_path / "consent.txt").write_text("You may stop at any time.")
    made = run("host", file, "--consent-file", consent, "--parts=2", "--min-catch=0")
    assert (made["open"], len(made["lists"])) == (True, 4)
    take_part(made["link"], "p1", lambda trial: "1")
    closed = run("host", made["id"], "--no-open", "--completion-url=https://example.org/done")
    assert (closed["open"], closed["lists"][0]["finished"]) == (False, 1)
    assert closed["wording"]["consent"] == "You may stop at any time."
    assert closed["design"] == made["design"] | {"completion_url": "https://example.org/done"}
    assert (
        "once the experiment is made"
        in cli("host", made["id"], "--parts=1", "--server", gateway.url).err
    )
    assert run("analyze", made["id"])["settings"]["min_catch"] == 0
    assert "--server" in cli("analyze", made["id"]).err
    with pytest.raises(InputError, match="a gateway collects the answers"):
        study.host(saved(triplets(), tmp_path / "other.json"))

    assert cli("export", file, "--to", tmp_path / "e", "--parts=2").status == 0
    files = zipfile.ZipFile(io.BytesIO(gateway.get(f"/v1/experiments/{made['id']}/files").content))
    assert files.read("lists.csv") == (tmp_path / "e/lists.csv").read_bytes()


def test_a_job_is_repeated_from_its_results(gateway, cli, tmp_path):
    job = JOB | {"sentences": SEEDS[:2], "columns": {"id": ["x", "y"]}, "max_evaluations": 30}
    job_id = submit(gateway, kind="synthesize", **job, fluency=False, seed=5)
    before = finished(gateway, job_id)
    ok(gateway.post(f"/v1/jobs/{job_id}/edits", json={"number": 0, "sentences": ["It is mine."]}))
    saved = ok(gateway.get(f"/v1/jobs/{job_id}/results"))
    saved["provenance"]["models"][1]["revision"] = "0"
    saved["provenance"]["version"] = "0.1"
    saved["results"][1]["score"] += 0.25
    (file := tmp_path / "results.json").write_text(json.dumps(saved))
    done = cli("repeat", file, "--server", gateway.url, "--json")
    assert json.loads(done.out) == before
    assert "2 of the 2 results have the same sentences as before" in done.err
    assert "scores differ by at most 0.25. Vetoes and hand edits" in done.err
    assert "warning: the job read b with revision 0" in done.err
    assert "warning: contrasent 0.1 ran the job" in done.err
    assert "an input" in cli("repeat", file, "--output", file).err


def test_a_study_runs_on_postgresql(redis_url, postgres_url, tmp_path):
    with connected(postgres_url) as connection:
        connection.exec_driver_sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    with hosting(tmp_path, redis_url, database_url=postgres_url) as gateway:
        job_id = submit(gateway, kind="natural-pairs", sentences=SEEDS, models=["a", "b"])
        first, second = finished(gateway, job_id)["results"][0]["sentences"]
        edit = {"number": 0, "sentences": [first, f"So {second}"]}
        ok(gateway.post(f"/v1/jobs/{job_id}/edits", json=edit))
        set_id, _ = chosen(gateway, jobs=[job_id], items=2, **LOOSE)
        made = ok(gateway.post("/v1/experiments", json={"set": set_id, "open": True, "catch": 0}))
        path = f"/v1/experiments/{made['id']}"
        for subject in ("p1", "p2", "p3"):
            take_part(made["link"], subject, as_model_a)
        ok(gateway.delete(f"{path}/participants/2"))
        assert ok(gateway.get(f"{path}/verdict?wait=60"))["analysis"]["subjects"] == 2
        assert len(rows_of(gateway.get(f"{path}/verdict/table"))) == 4
        closed = ok(gateway.patch(path, json={"open": False}))
        assert [count["finished"] for count in closed["lists"]] == [2, 0]
        for kind, id in (("experiments", made["id"]), ("sets", set_id), ("jobs", job_id)):
            problem(gateway.get(f"/v1/{kind}/a%00b"), 404)
            ok(gateway.delete(f"/v1/{kind}/{id}"))
            assert ok(gateway.get(f"/v1/{kind}"))["total"] == 0
