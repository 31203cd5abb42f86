import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from contrasent.core.errors import InputError, ModelError, TooLongError, UnavailableError
from contrasent.core.sentence import parse_all
from contrasent.core.vocabulary import most_frequent
from contrasent.models.devices import Turns
from contrasent.scoring.merging import Merger
from tests.support.servers import wait_for


def queue_up(turns, merger, ask, requests):
    """Hold the turn until all the requests wait, in this order. Gives their futures."""
    futures = []
    with ThreadPoolExecutor(len(requests)) as pool, turns.take():
        for request in requests:
            futures.append(pool.submit(ask, *request))
            wait_for(lambda: merger.unanswered == len(futures))
    return futures


class Shouter:
    """A model whose items are letters, each of one token."""

    def __init__(self, budget=100, on_call=lambda text: None):
        self.turns, self.calls, self._on_call = Turns("shouter"), [], on_call
        self.merger = Merger(self.turns, budget)

    def _call(self, letters, key):
        self.calls.append(text := "".join(letters))
        self._on_call(text)
        return text.upper()

    def ask(self, text, key=None):
        return self.merger.ask(len(text), self._call, text, key)

    def queue_up(self, *requests):
        return queue_up(self.turns, self.merger, self.ask, requests)


@pytest.mark.parametrize(
    ("requests", "calls"),
    [
        ([["ab"], [""], ["c"], ["de"]], ["abcde"]),
        ([["abc"], ["de"], ["f"], ["gh"]], ["abcdef", "gh"]),
        ([["a"], ["bcdefgh"], ["i"], ["j"]], ["a", "bcdefgh", "ij"]),
        ([["a", 1], ["b", 2], ["c", 1], ["d", 2]], ["ac", "bd"]),
        ([[""]], [""]),
    ],
    ids=["all", "up to the budget", "a large one alone", "by key", "nothing"],
)
def test_waiting_requests_share_calls_oldest_first(requests, calls):
    model = Shouter(budget=6)
    answers = [future.result()[0] for future in model.queue_up(*requests)]
    assert model.calls == calls
    assert answers == [text.upper() for text, *_ in requests]


@pytest.mark.parametrize("error", [InputError("x"), ModelError("x"), KeyError("x")])
def test_only_the_bad_request_fails(error):
    def refuse(text):
        if "x" in text:
            raise error

    model = Shouter(on_call=refuse)
    before, bad, after = model.queue_up(["a"], ["x"], ["b"])
    assert model.calls == ["axb", "a", "x", "b"]
    assert (before.result()[0], bad.exception(), after.result()[0]) == ("A", error, "B")


@pytest.mark.parametrize("error", [torch.OutOfMemoryError("full"), torch.AcceleratorError("lost")])
def test_a_devices_failure_reaches_the_whole_batch_and_no_further(error):
    def fail(text):
        if "a" in text:
            raise error

    model = Shouter(budget=3, on_call=fail)
    *merged, later = model.queue_up(["a"], ["b"], ["c"], ["d"])
    assert [isinstance(one.exception(), UnavailableError) for one in merged] == [True] * 3
    assert later.result()[0] == "D"
    assert model.calls == ["abc", "d"]


def test_an_answer_does_not_wait_for_the_next_call():
    release = threading.Event()
    model = Shouter(budget=2, on_call=lambda text: text == "c" and release.wait())
    with ThreadPoolExecutor(3) as pool:
        futures = []
        with model.turns.take():
            for text in "acb":
                futures.append(pool.submit(model.ask, text, text == "c"))
                wait_for(lambda: model.merger.unanswered == len(futures))
        try:
            wait_for(lambda: futures[0].done() and futures[2].done())
        finally:
            release.set()
    assert model.calls == ["ab", "c"]


def test_each_request_is_charged_its_share_of_the_call(monkeypatch):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr("contrasent.scoring.merging.time", clock)
    model = Shouter(on_call=lambda text: setattr(clock, "now", 8))
    assert [future.result()[1] for future in model.queue_up(["a"], ["bcd"])] == [6, 2]


def merge(model, method, requests):
    merger = Merger(model.turns)
    return queue_up(model.turns, merger, partial(merger.ask, 1, method), requests)


def spy(monkeypatch, model, method):
    calls, real = [], getattr(model, method)
    monkeypatch.setattr(model, method, lambda *given: calls.append(given) or real(*given))
    return calls


def test_merged_distributions_equal_single_ones(tiny_model, monkeypatch):
    model, few, more = tiny_model("gpt2", cache_megabytes=0), most_frequent(300), most_frequent(400)
    requests = [
        (["It", "It is a"], few, 0),
        (["We"], few, 1),
        (["She"], more, 0),
        (["", "They were not there"], few, 0),
    ]
    expected = [model.next_word(*request) for request in requests]
    calls = spy(monkeypatch, model, "next_word")
    futures = merge(model, model.next_word, requests)
    shared = (["It", "It is a", "", "They were not there"], few, 0)
    assert calls == [shared, *requests[1:3]]
    for future, single in zip(futures, expected, strict=True):
        np.testing.assert_allclose(future.result()[0], single, rtol=0, atol=1e-4)


def test_merged_word_log_probs_equal_single_ones(tiny_model, monkeypatch):
    model = tiny_model("gpt2")
    requests = [[parse_all(["It is.", "We went home"])], [parse_all(["Stop!"])]]
    expected = [model.word_log_probs(*request) for request in requests]
    calls = spy(monkeypatch, model, "word_log_probs")
    futures = merge(model, model.word_log_probs, requests)
    assert len(calls) == 1
    for future, single in zip(futures, expected, strict=True):
        assert future.result()[0] == [pytest.approx(values, abs=1e-4) for values in single]


def test_an_overlong_prefix_fails_only_its_own_request(tiny_model):
    model, words = tiny_model("bert"), most_frequent(20)
    bad, good = merge(model, model.next_word, [(["a-b-c-d " * 100], words), (["It"], words)])
    assert isinstance(bad.exception(), TooLongError)
    np.testing.assert_array_equal(good.result()[0], model.next_word(["It"], words))
