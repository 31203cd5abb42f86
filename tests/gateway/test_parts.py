"""Every part of the search, and users' files, over real HTTP."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from contrasent.core.wordlist import words_by_frequency
from contrasent.tasks.synthesize import SynthesizeSpec
from tests.support.api import assert_same_sentences, problem, submit
from tests.support.fakes import in_process

LEXICON = (
    b"Word\tDom_PoS_SUBTLEX\n"
    + "\n".join(f"{word}\tNoun" for word in words_by_frequency()[:3000]).encode()
)


@pytest.fixture
def there(gateway, cli):
    """Runs a command with --server, while this test plays the worker."""

    def run(*command):
        over = []

        def work():
            while not over:
                gateway.work()
                time.sleep(0.1)

        with ThreadPoolExecutor() as pool:
            working = pool.submit(work)
            try:
                done = cli(*command, "--server", gateway.base_url, "--json")
            finally:
                over.append(True)
            working.result()
        assert done.status == 0, done.err
        return json.loads(done.out)

    return run


@pytest.mark.parametrize(
    "parts",
    [
        {"sampler": "average", "objective": "cosine", "proposals": 2, "fluency": False},
        {"sampler": "phrase", "acceptance": "annealing", "frozen": [0], "rerank": 3},
        {"sampler": "masked-pos", "two_masks": 0.5, "fluency": False},
        {"sampler": "judge", "strictness": 0},
    ],
    ids=lambda parts: parts["sampler"],
)
def test_the_parts_give_what_they_give_in_process(gateway, cohort, tiny_model, parts, monkeypatch):
    for limit in ("_FAR_FETCHED", "_BREAKS_OFF"):  # every word surprises a random judge
        monkeypatch.setattr(f"contrasent.search.sweep.{limit}", 99)
    job = {
        "sentences": ["It is so.", "We did it."],
        "models": cohort[1:],
        "judge": cohort[0],
        **parts,
    }
    if parts["sampler"] == "masked-pos":
        job["lexicon"] = gateway.post("/v1/lexicons", content=LEXICON).json()["hash"]
    job_id = submit(gateway, kind="synthesize", vocabulary_size=20, max_evaluations=40, **job)
    gateway.work()
    found = gateway.get(f"/v1/jobs/{job_id}/results").json()
    models = dict(zip(cohort, map(tiny_model, ("gpt2", "bert", "t5")), strict=True))
    expected = in_process(SynthesizeSpec(**found["spec"]), models, [LEXICON])
    assert_same_sentences(found, expected.model_dump())
    assert found["results"][0]["loss"] == pytest.approx(expected.results[0].loss, abs=1e-4)


def test_maps_are_fitted_uploaded_and_used_through_a_server(there, gateway, cli, cohort, tmp_path):
    rng, table = np.random.default_rng(0), tmp_path / "table.csv"
    rows = [f"It is {w}.,{rng.normal()},{rng.normal()}" for w in words_by_frequency()[:20]]
    table.write_text("\n".join(["sentence,x,y", *rows]))
    flags, hashes = (
        ["score", "We left.", "--objective", "brain", "--models", ",".join(cohort[:2])],
        [],
    )
    for number, model in enumerate(cohort[1::-1]):  # in the other order
        saved = tmp_path / f"{number}.safetensors"
        hashes.append(there("encode", table, "--model", model, "--save", saved)["hash"])
        assert (
            json.loads(cli("encode", table, "--model", model, "--json").out)["hash"] == hashes[-1]
        )
        flags += ["--map", saved]

    found, expected = there(*flags), json.loads(cli(*flags, "--json").out)
    assert found["spec"] == expected["spec"]
    assert found["results"][0]["score"] == pytest.approx(expected["results"][0]["score"], abs=1e-4)
    assert gateway.get(f"/v1/files/{hashes[1]}").content == saved.read_bytes()
    other = found["spec"] | {"models": cohort[1:]}
    assert "no map was fitted on" in problem(gateway.post("/v1/jobs", json=other))


def test_a_comparison_and_a_check_run_on_a_server(there, cli, cohort):
    flags = ["--models", ",".join(cohort[:2]), "--judge", cohort[2], "--vocabulary-size", 9]
    flags += ["--vary", "sampler=random,average", "--max-evaluations", 4, "--no-fluency"]
    command = ["synthesize", "It is late.", "We left.", "He is here.", *flags]
    found, expected = there(*command), json.loads(cli(*command, "--json").out)
    assert_same_sentences(found, expected)
    for ours, theirs in zip(found["summary"], expected["summary"], strict=True):
        assert ours["gain"] == pytest.approx(theirs["gain"], abs=1e-4)
    check = ["check", "--model", cohort[1], "It is late."]
    assert there(*check) == json.loads(cli(*check, "--json").out)


def test_a_file_that_no_job_could_use_is_refused(gateway):
    assert "not a response map" in problem(gateway.post("/v1/maps", content=LEXICON))
    assert "no column" in problem(gateway.post("/v1/lexicons", content=b"a,b"))
    assert "--data-binary" in problem(gateway.post("/v1/lexicons", files={"file": LEXICON}))
    assert "no file has the hash" in problem(gateway.get("/v1/files/abc"), 404)
