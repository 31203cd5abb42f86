"""Naming, sorting and editing a job's results."""

import csv
import io

import pytest

from contrasent.gateway import result_routes
from tests.support.api import finished, problem, submit
from tests.support.gateway import gateway_for
from tests.support.hosting import hash_services, ok
from tests.support.study import sentence

SEEDS = [sentence(n) for n in range(6)]
COHORT = {"models": ["a", "b"], "vocabulary_size": 12}
BRIEF = {"max_evaluations": 40, "fluency": False}
NEURON = {"model": "a", "layer": 1, "unit": 2}
MINE = "We left the café early."


def run(gateway, kind, sentences=SEEDS, **fields):
    job_id = submit(gateway, kind=kind, sentences=sentences, **fields)
    return f"/v1/jobs/{job_id}", finished(gateway, job_id)["results"]


def edit(gateway, path, number, *sentences, **fields):
    return gateway.post(f"{path}/edits", json={"number": number, "sentences": sentences, **fields})


def log_prob(gateway, model, text):
    return run(gateway, "surprisal", [text], model=model)[1][0]["log_prob"]


@pytest.mark.parametrize(
    ("kind", "fields", "twin"),
    [
        ("score", COHORT | {"weights": [3, 1], "objective": "cosine"}, None),
        ("surprisal", {"model": "b", "bits": True}, None),
        ("excite", NEURON, None),
        ("mine", COHORT, ("score", COHORT)),
        ("synthesize", COHORT | BRIEF, ("score", COHORT)),
        ("synthesize", COHORT | BRIEF | {"screening": 0}, ("score", COHORT | {"tolerance": 0})),
        ("mine", COHORT | {"tolerance": 0.02}, ("score", COHORT | {"tolerance": 0.02})),
        ("dream", NEURON | BRIEF, ("excite", NEURON)),
        (
            "compare",
            COHORT | BRIEF | {"grid": {"objective": ["jsd", "cosine"]}},
            ("score", COHORT | {"objective": "cosine"}),
        ),
    ],
)
def test_an_edit_is_scored_as_its_job_scores(gateway, kind, fields, twin):
    path, before = run(gateway, kind, SEEDS[:2], **fields)
    twin_kind, twin_fields = twin or (kind, fields)
    (expected,) = run(gateway, twin_kind, [MINE], **twin_fields)[1]
    listed = ok(gateway.get("/v1/jobs"))["total"]
    kept = ok(edit(gateway, path, 1, MINE))
    for field in expected.keys() - {"index"}:
        assert kept[field] == expected[field], field
    assert kept["edited_from"] == [before[1]["sentence"]]
    assert ok(gateway.get(f"{path}/results"))["results"] == [before[0], kept, *before[2:]]
    assert ok(gateway.get("/v1/jobs"))["total"] == listed
    ok(gateway.delete(f"{path}/edits/1"))
    assert ok(gateway.get(f"{path}/results"))["results"] == before


def test_an_edit_is_tidied_tried_vetoed_and_downloaded(gateway):
    path, before = run(gateway, "score", SEEDS[:2], **COHORT, columns={"id": ["007", "x"]})
    assert ok(edit(gateway, path, 0, "It didn’t  rain.", keep=False))["sentence"].count("'") == 1
    assert ok(gateway.get(f"{path}/results"))["results"] == before
    ok(edit(gateway, path, 0, "=It rained."))
    ok(gateway.post(f"{path}/vetoes", json={"sentence": "=It rained."}))
    first, second = csv.DictReader(io.StringIO(gateway.get(f"{path}/results?format=csv").text))
    wanted = {"sentence": "'=It rained.", "edited_from": SEEDS[0], "vetoed": "True", "id": "007"}
    assert first.items() >= (wanted | {"index": "0", "sentence_number": "1"}).items()
    assert second["edited_from"] == ""
    assert ok(gateway.get(f"{path}/runs/0"))["result"]["sentence"] == "=It rained."
    assert ok(edit(gateway, path, 0, SEEDS[0])) == before[0]
    assert "no words" in problem(edit(gateway, path, 0, "..."))
    assert "give as many" in problem(edit(gateway, path, 0, MINE, MINE))
    assert "no result 2" in problem(edit(gateway, path, 2, MINE), 404)
    ok(gateway.delete(path))


def test_an_edited_pair_has_each_models_log_probability(gateway):
    path, before = run(gateway, "pairs", SEEDS[:1], **COHORT, **BRIEF)
    kept = ok(edit(gateway, path, 1, "No."))
    for model in "ab":
        seed = before[1]["log_probs"][model]["seed"]
        assert kept["log_probs"][model] == pytest.approx(
            {"seed": seed, "synthetic": log_prob(gateway, model, "No.")}
        )
    rejecting = kept["log_probs"]["a"]
    assert kept["score"] == pytest.approx(rejecting["seed"] - rejecting["synthetic"])
    unrejected, unequal = kept["warnings"]
    assert unrejected == "a finds it no less likely than the seed"
    assert "differ in length" in unequal


def test_a_natural_pair_is_edited_as_a_whole(gateway):
    path, (pair, *_) = run(gateway, "natural-pairs", models=["a", "b"])
    swapped = ok(edit(gateway, path, 0, *reversed(pair["sentences"])))
    for model, values in pair["log_probs"].items():
        assert swapped["log_probs"][model] == pytest.approx(values[::-1])
    assert swapped["score"] <= -pair["score"] + 1e-6
    assert "no longer rank them oppositely" in swapped["warnings"][0]
    assert ok(gateway.get(f"{path}/results"))["results"][0]["edited_from"] == pair["sentences"]


def test_without_a_worker_an_edit_says_so_and_leaves_no_job(redis_url, tmp_path, monkeypatch):
    monkeypatch.setattr(result_routes, "EDIT_SECONDS", 0)
    with hash_services() as services, gateway_for(services, tmp_path, redis_url) as gateway:
        path = f"/v1/jobs/{submit(gateway, kind='score', sentences=SEEDS[:1], **COHORT)}"
        gateway.work()
        assert "check that one runs" in problem(edit(gateway, path, 0, MINE), 503)
        assert not gateway.worker.run_one_slice()


def test_a_corpus_is_not_edited_while_its_results_change_places(redis_url, tmp_path):
    with hash_services() as services, gateway_for(services, tmp_path, redis_url) as gateway:
        path = f"/v1/jobs/{submit(gateway, kind='mine', sentences=SEEDS, **COHORT)}"
        assert "change places" in problem(edit(gateway, path, 0, MINE), 409)
        assert "change places" in problem(gateway.delete(f"{path}/edits/0"), 409)


def test_edited_natural_pairs_are_not_taken_for_a_lopsided_set(gateway):
    corpus = [sentence(n) for n in range(30)]
    path, pairs = run(gateway, "natural-pairs", corpus, models=["a", "b"], top=3)
    for number, (first, second) in enumerate(pair["sentences"] for pair in pairs):
        tries = (ok(edit(gateway, path, number, f"{first[:-1]}{end}", second)) for end in "!?…")
        assert any(kept["score"] > 0 for kept in tries)
    made = ok(gateway.post("/v1/sets", json={"jobs": [path[-32:]], "items": 3, "controls": 0}))
    assert ok(gateway.get(f"/v1/sets/{made['id']}?wait=60"))["error"] is None


def test_entries_are_sorted_filtered_and_searched(gateway):
    columns = {"topic": ["Sea", "sky", None, "seal", "x", "y"]}
    path, results = run(gateway, "score", **COHORT, columns=columns)

    def numbers(**query):
        found = ok(gateway.get(f"{path.replace('v1', 'internal')}/entries", params=query))
        return [entry["number"] for entry in found["entries"]], found["total"]

    ranked = sorted(range(6), key=lambda n: -results[n]["score"])
    assert numbers(limit=2, offset=3) == ([3, 4], 6)
    assert numbers(sort="score", limit=2, offset=1) == (ranked[1:3], 6)
    assert numbers(sort="-score") == (ranked[::-1], 6)
    assert numbers(sort="fitness") == ([*range(6)], 6)
    assert numbers(search=" SEA") == ([0, 3], 2)
    ok(edit(gateway, path, 4, MINE))
    ok(gateway.post(f"{path}/vetoes", json={"sentence": SEEDS[1]}))
    assert numbers(show="edited") == numbers(search="café") == ([4], 1)
    assert numbers(show="vetoed") == ([1], 1)
    assert numbers(show="kept", sort="-given") == ([5, 4, 3, 2, 0], 5)


def test_a_job_is_named(gateway):
    job = {"kind": "surprisal", "model": "a", "sentences": [MINE]}
    made = ok(gateway.post("/v1/jobs?name=Pilot <1>", json=job))
    assert made["name"] == "Pilot <1>"
    ok(gateway.patch(f"/v1/jobs/{made['id']}", json={"name": "Größe"}))
    assert ok(gateway.get("/v1/jobs"))["jobs"][0]["name"] == "Größe"
    assert "`name`" in problem(gateway.patch(f"/v1/jobs/{made['id']}", json={"name": "a\0"}))
