import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import numpy as np
import pytest
import torch

from contrasent.core.errors import InputError, UnavailableError
from contrasent.core.protocols import Cue
from contrasent.core.sentence import Gap, Sentence, parse_all
from contrasent.core.vocabulary import Vocabulary, most_frequent
from contrasent.http.access import free_port, listens
from contrasent.http.remote import RemoteScorer, ServiceClock
from contrasent.http.replicas import Replicas
from contrasent.models.readout import Readout
from contrasent.scoring.app import create_app
from tests.support import tiny
from tests.support.api import client_for, examples, problem
from tests.support.servers import serving, wait_for


@pytest.fixture(scope="module")
def model(tiny_model):
    return tiny_model("bert")


@pytest.fixture(scope="module")
def service(model):
    with serving(create_app(model)) as url, client_for(url) as client:
        yield client


@pytest.fixture
def remote(model):
    with ExitStack() as stack:

        def connect(url, name=None):
            replicas = stack.enter_context(closing(Replicas(name or model.info().name, None, 60)))
            replicas.use([str(url)])
            return RemoteScorer(replicas)

        yield connect


def test_a_judge_over_http_answers_as_in_process(tiny_model):
    model, sentences = tiny_model("llama"), parse_all(["It is late.", '"Well," he said - twice'])
    cues = [Cue("It rained.\n", beginning, (".", "there,")) for beginning in ("", "We go")]
    name = model.info().name
    with serving(create_app(model)) as url, closing(Replicas(name, None, patience=30)) as found:
        found.use([url])
        remote = RemoteScorer(found)
        assert remote.continuations(cues, 3) == model.continuations(cues, 3)
        assert remote.fitness(sentences) == pytest.approx(model.fitness(sentences), abs=1e-4)


def test_distributions_travel_as_float32_or_as_json(model, service):
    body = {"prefixes": ["She", "She is"], "vocabulary_size": 20}
    expected = model.next_word(body["prefixes"], most_frequent(20))
    raw = service.post("/v1/next-word", json=body)
    assert raw.content == expected.astype("<f4").tobytes()
    assert raw.headers["contrasent-vocabulary"] == most_frequent(20).hash
    plain = service.post("/v1/next-word", json=body, headers={"Accept": "application/json"}).json()
    assert plain["words"] == list(most_frequent(20).words)
    np.testing.assert_array_equal(plain["log_probs"], expected)


def test_both_forms_honour_a_tolerance(model, service):
    words = ["sweetie", "unputdownable", "a", "the"]
    body = {"prefixes": ["She was"], "vocabulary": words, "tolerance": 1}
    screened = model.next_word(body["prefixes"], Vocabulary.of(words), 1)
    assert service.post("/v1/next-word", json=body).content == screened.astype("<f4").tobytes()
    plain = service.post("/v1/next-word", json=body, headers={"Accept": "application/json"}).json()
    np.testing.assert_array_equal(plain["log_probs"], screened)
    assert not np.allclose(screened, model.next_word(body["prefixes"], Vocabulary.of(words)))


def test_screened_requests_carry_more_prefixes(model, service, remote, monkeypatch):
    asked = []

    def record(prefixes, vocabulary, tolerance, normalize):
        asked.append((len(prefixes), tolerance))
        return np.zeros((len(prefixes), len(vocabulary)), dtype=np.float32)

    monkeypatch.setattr(model, "next_word", record)
    remote(service.base_url).next_word(["It"] * 200, most_frequent(), 0.5)
    remote(service.base_url).next_word(["It"] * 40, most_frequent(), 0.05)
    assert asked == [(200, 0.5), (33, 0.05), (7, 0.05)]


def test_a_vocabulary_is_sent_once_and_then_named_by_its_hash(service):
    words = ["left", "right"]
    by_hash = {"prefixes": ["Turn"], "vocabulary_hash": Vocabulary.of(words).hash}
    assert "does not hold" in problem(service.post("/v1/next-word", json=by_hash), 409)
    sent = service.post("/v1/next-word", json={**by_hash, "vocabulary": words})
    assert service.post("/v1/next-word", json=by_hash).content == sent.content
    mismatch = service.post("/v1/next-word", json={**by_hash, "vocabulary": words[::-1]})
    assert "check its words and their order" in problem(mismatch)


def test_word_log_probs_sum_to_the_sentences(model, service):
    (found,) = service.post("/v1/word-log-probs", json={"sentences": ["It is."]}).json()["results"]
    (expected,) = model.word_log_probs([Sentence.parse("It is.")])
    assert found["words"] == ["It", "is"]
    assert [*found["log_probs"], found["closing_log_prob"]] == pytest.approx(expected)
    assert found["log_prob"] == pytest.approx(sum(expected))


def test_word_log_probs_warn_unless_told_not_to(service):
    body = {"sentences": ["A \N{SNOWMAN} melts."]}
    full, quick = (service.post(f"/v1/word-log-probs{q}", json=body) for q in ("", "?warn=false"))
    (found,) = full.json()["results"]
    assert "cannot spell" in found["warnings"][0]
    assert quick.json()["results"] == [{**found, "warnings": []}]
    assert "contrasent-queued-seconds" in quick.headers


def test_the_documented_examples_work(service):
    found = examples(service)
    assert len(found) == 8
    for path, body in found:
        assert service.post(path, json=body).status_code == 200


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"prefixes": []}, "prefixes"),
        ({"prefixes": ["It"], "tolerance": -0.1}, "tolerance"),
        ({"prefixes": ["It"], "tolerance": 1.1}, "tolerance"),
        ({"prefixes": ["It", " "]}, "prefix 2 is empty"),
        ({"prefixes": ["a-b-c-d " * 100]}, "positions"),
        ({"prefixes": ["It"] * 1000, "vocabulary_size": 70_000}, "too many"),
        ({"prefixes": ["It"], "vocabulary": ["a", "\N{SNOWMAN}"]}, "cannot spell"),
    ],
)
def test_bad_requests_are_refused(service, body, cause):
    assert cause in problem(service.post("/v1/next-word", json=body))


def test_a_remote_model_equals_the_local_one(model, service, remote):
    scorer, words = remote(service.base_url), Vocabulary.of(["sweetie", "café", "a"])
    prefixes = [f"Number {n}" for n in range(1003)]  # more than one request takes
    sentences, gaps = [Sentence.parse("A \N{SNOWMAN} melts.")], [Gap("A", "melts.")]
    assert scorer.info() == model.info()
    assert scorer.check(sentences, words) == model.check(sentences, words) != [[]]
    assert scorer.word_log_probs(sentences) == model.word_log_probs(sentences)
    assert scorer.propose(gaps, 5) == model.propose(gaps, 5)
    np.testing.assert_array_equal(
        scorer.next_word(prefixes, words), model.next_word(prefixes, words)
    )


def test_a_vocabulary_is_checked_even_without_sentences(service, remote):
    scorer = remote(service.base_url)
    assert scorer.check([], most_frequent(5)) == []
    with pytest.raises(InputError, match="cannot spell '\N{SNOWMAN}'"):
        scorer.check([], Vocabulary.of(["a", "\N{SNOWMAN}"]))


def test_a_service_with_another_model_is_never_used(model, service, remote, tmp_path):
    with pytest.raises(UnavailableError, match="correct `service`"):
        remote(service.base_url, "another").info()
    port = free_port()
    with serving(create_app(model), port) as url:
        scorer = remote(url)
        scorer.info()
    retrained = create_app(tiny.load(tiny.save("bert", tmp_path, seed=1)))
    with serving(retrained, port), pytest.raises(UnavailableError, match="another model"):
        scorer.next_word(["It"], most_frequent(5))


def test_a_wait_behind_other_callers_is_not_charged(model, service, remote):
    scorer = remote(service.base_url)
    scorer.next_word(["It"], most_frequent(5))
    clock = ServiceClock([scorer])
    with ThreadPoolExecutor() as pool, model.turns.take():
        answer = pool.submit(scorer.next_word, ["It"], most_frequent(5))
        time.sleep(2)
        assert not answer.done()
    assert 0 < clock() < 1


def test_calls_inside_a_stack_ignore_the_environments_proxy(model, service, remote, monkeypatch):
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setattr("contrasent.http.connection.is_loopback", lambda host: False)
    assert remote(service.base_url).info() == model.info()


def test_a_service_outlasts_a_full_device_and_exits_on_a_broken_one(cli, cohort, monkeypatch):
    """The test raises the errors that a GPU would."""
    errors = [torch.OutOfMemoryError("full"), torch.AcceleratorError("illegal access")]
    port, answers = free_port(), []

    def fail(*_):
        raise errors.pop(0)

    def warm_up(model):
        monkeypatch.setattr(Readout, "read", fail)

    def call():
        wait_for(lambda: listens(port))
        with client_for(f"http://127.0.0.1:{port}") as client:
            answers.extend(
                client.post("/v1/next-word", json={"prefixes": ["It"]}) for _ in range(2)
            )

    monkeypatch.setattr("contrasent.models.checking.warn_if_broken", warm_up)
    caller = threading.Thread(target=call)
    caller.start()
    done = cli("serve", "--model", cohort[1], "--port", port)
    caller.join()
    assert "out of memory" in problem(answers[0], 503)
    assert "illegal access" in problem(answers[1], 503)
    assert done.status == 1
    assert "must start afresh" in done.err
