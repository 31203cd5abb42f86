"""A gateway over hash models, with a worker that keeps working, and simulated participants."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, nullcontext
from types import SimpleNamespace

from contrasent.core.protocols import Completions
from contrasent.scoring.app import create_app as create_service
from tests.support.api import client_for
from tests.support.fakes import HashModel
from tests.support.gateway import gateway_for
from tests.support.servers import serving

KEY = "a-key-of-sixteen-characters"


class Served(HashModel):
    """With what a scoring service needs besides, and a chance for any cloze answer."""

    def __init__(self, name):
        super().__init__(name)
        self.turns = SimpleNamespace(take=nullcontext, broken=threading.Event())

    def complete(self, blanks, temperatures):
        def own(blank):
            values = {w: self._log_prob(f"{blank.prefix} {w}") for w in blank.words}
            return {word: [value] * len(temperatures) for word, value in values.items()}

        found = zip(blanks, super().complete(blanks, temperatures), strict=True)
        return [Completions(one.word_next, own(blank)) for blank, one in found]


@contextmanager
def hash_services():
    """Of the models a, b and the judge j."""
    with ExitStack() as stack:
        yield {name: stack.enter_context(serving(create_service(Served(name)))) for name in "abj"}


@contextmanager
def hosting(folder, broker_url, **settings):
    """A client, as of `gateway_for`. `a` also proposes."""
    over = threading.Event()

    def work():
        while not over.is_set():
            if not client.worker.run_one_slice():
                over.wait(0.05)

    with (
        hash_services() as services,
        gateway_for(services, folder, broker_url, "a", judge="j", **settings) as client,
        ThreadPoolExecutor() as pool,
    ):
        working = pool.submit(work)
        try:
            yield client
        finally:
            over.set()
        working.result()


def ok(response):
    assert response.is_success, response.text
    return response.json() if response.content else None


def experiment_of(gateway, chosen, **fields):
    """From a StimulusSet, as tests/support/study.py makes them. It is open, unless told."""
    stored = ok(gateway.post("/v1/sets/import", content=chosen.dumped("json")))
    return ok(gateway.post("/v1/experiments", json={"set": stored["id"], "open": True} | fields))


def take_part(link, subject, answer, most=None):
    """`answer` gives that to a trial. It stops after `most` trials."""
    who = {"subject": subject, "key": KEY}
    with client_for(link) as client:
        for trial in ok(client.post("join", json=who))["trials"][:most]:
            given = {"trial": trial["trial"], "answer": answer(trial), "rt": 900}
            ok(client.post("answer", json=who | given))
