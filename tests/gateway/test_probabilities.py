"""`surprisal`, `pairs` and `natural-pairs` over REST, the client and the command line."""

import csv
import json

import httpx
import numpy as np
import pytest

from contrasent.client import Client, InputError
from contrasent.core.vocabulary import most_frequent
from contrasent.jobs.upgrades import upgraded
from contrasent.scoring.app import create_app
from contrasent.tasks.score import ScoreSpec
from tests.support.api import problem
from tests.support.fakes import SEEDS
from tests.support.gateway import gateway_for, on_server
from tests.support.servers import serving

SEARCH = "--max-evaluations 40 --vocabulary-size 50 --proposer {1} --judge none"


@pytest.mark.parametrize(
    ("command", "count", "shown"),
    [
        ("surprisal --model {1} --readout chain --orders 2 --order-seed 4", 2, "(in all)"),
        ("surprisal --model {0} --readout uncorrected", 2, "by the readout uncorrected"),
        (f"pairs --accept {{0}} --reject {{1}} {SEARCH}", 1, "median drop"),
        ("natural-pairs --models {0},{1},{2} --readout pll", 12, "from 12 of 12 sentences"),
    ],
)
def test_a_command_gives_the_same_in_process_and_on_the_stack(
    cli, gateway, cohort, tmp_path, command, count, shown
):
    words = [*command.format(*cohort).split(), *SEEDS[:count]]
    here = cli(*words, "--output", tmp_path / "here.jsonl")
    assert (here.status, shown in here.out) == (0, True), here.err

    there = on_server(cli, gateway, *words, "--output", tmp_path / "there.jsonl")
    assert (there.status, there.out) == (0, here.out), there.err
    rows = [json.loads(line) for line in (tmp_path / "there.jsonl").read_text().splitlines()]
    assert {row["status"] for row in rows} == {"succeeded"}
    empty = {name for row in rows for name, value in row.items() if value is None}
    assert empty <= {"error", "initial_loss", "loss", "initial_fitness", "fitness", "peak"}


def test_surprisals_are_a_row_a_word_and_sum_to_the_sentence(cli, cohort, tmp_path):
    texts = ["It's  late, =1+1 said!”", "No"]
    done = cli("surprisal", "--model", cohort[0], "--json", "--output", tmp_path / "s.csv", *texts)
    first, second = json.loads(done.out)["results"]
    assert [word["word"] for word in first["words"]] == ["It's", "late,", "=1+1", "said"]
    assert (first["closing"]["word"], second["closing"]) == ('!"', None)
    rows = list(csv.DictReader((tmp_path / "s.csv").read_text("utf-8-sig").splitlines()))
    assert [(r["index"], r["position"], r["word"], r["is_closing"]) for r in rows[2:]] == [
        ("0", "2", "'=1+1", "False"),
        ("0", "3", "said", "False"),
        ("0", "4", '!"', "True"),
        ("1", "0", "No", "False"),
    ]
    assert sum(float(row["surprisal"]) for row in rows[:5]) == pytest.approx(-first["log_prob"])


@pytest.mark.parametrize("as_typed", [False, True])
def test_a_text_gets_one_score_by_every_route(cli, gateway, cohort, tiny_model, tmp_path, as_typed):
    texts = ["She didn’t go.", "We do n't know , sir .", "Hij heeft ’s ochtends gewerkt."]
    tidy = ["She didn't go.", "We don't know, sir.", "Hij heeft 's ochtends gewerkt."]
    (tmp_path / "in.txt").write_text("\n".join(texts))
    flags = ["--model", cohort[0], "--json", *["--as-typed"] * as_typed]
    with Client(gateway.url) as client:
        job = client.submit("surprisal", texts, model=cohort[0], as_typed=as_typed)
        gateway.work()
        sent = client.results(job).results
    assert [result.sentence for result in sent] == (texts if as_typed else tidy)
    body = {"model": cohort[0], "prefixes": texts, "vocabulary_size": 5, "as_typed": as_typed}
    posted = httpx.post(f"{gateway.url}/v1/next-word", json=body, trust_env=False).json()
    exact = tiny_model("gpt2").next_word(texts if as_typed else tidy, most_frequent(5))
    assert np.array(posted["log_probs"]) == pytest.approx(exact, abs=1e-4)
    for given in (texts, ["--input", tmp_path / "in.txt"]):
        found = json.loads(cli("surprisal", *given, *flags).out)["results"]
        assert [one["log_prob"] for one in found] == pytest.approx([one.log_prob for one in sent])
        found = json.loads(cli("next-word", *given, *flags, "--vocabulary-size=5").out)
        assert np.array(found["log_probs"]) == pytest.approx(exact, abs=1e-4)


def test_a_vocabulary_is_straightened_but_a_stored_job_runs_as_it_was_typed():
    job = {"sentences": ["It’s so."], "models": ["a", "b"], "vocabulary": ["don’t", "’", "a"]}
    assert ScoreSpec(**job).vocabulary == ["don't", "’", "a"]
    assert ScoreSpec(**upgraded(job | {"kind": "score"})).model_dump(include=set(job)) == job


def test_the_client_names_two_rivals_or_one_model(gateway, cohort):
    with Client(gateway.url) as client:
        rivals = {"accept": cohort[0], "reject": cohort[2], "fluency": False}
        pairs = client.submit("pairs", SEEDS[:1], **rivals, max_evaluations=2, vocabulary_size=9)
        words = client.submit("surprisal", SEEDS[:1], model=cohort[2])
        gateway.work()
        assert list(client.results(pairs).results[0].log_probs) == [cohort[0], cohort[2]]
        assert len(client.results(words).results[0].words) == 8
        with pytest.raises(InputError, match="the readout pll is for masked models"):
            client.submit("pairs", SEEDS[:1], **rivals, readout="pll")


def test_a_misread_model_is_refused_in_a_cohort(services, job, tiny_model, redis_url, tmp_path):
    misread = tiny_model("bert").variant()
    misread.warn("it loses", misread=True)
    name = misread.info().name
    with (
        serving(create_app(misread)) as url,
        gateway_for(services | {name: url}, tmp_path, redis_url, name) as gateway,
    ):
        assert "worse than word frequency" in problem(gateway.post("/v1/jobs", json=job))
        alone = {"kind": "surprisal", "model": name, "sentences": job["sentences"]}
        assert gateway.post("/v1/jobs", json=alone).is_success
