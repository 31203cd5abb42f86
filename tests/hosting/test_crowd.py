"""Two hundred participants at once, on a gateway that is killed under them."""

import json
import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlsplit

from contrasent.http.access import LOOPBACK, free_port, listens
from tests.support.api import client_for
from tests.support.hosting import KEY, experiment_of, ok
from tests.support.servers import running, wait_for
from tests.support.stack import CONTRASENT
from tests.support.study import item, whole_set

PEOPLE, TRIALS = 200, 5


def take_part(link, subject, acknowledged, is_up):
    """As the page does: it sends again until it hears, and after a failure it reloads."""
    address = urlsplit(link)

    def post(route, **fields):
        body = json.dumps({"subject": subject, "key": KEY} | fields)
        connection.request("POST", address.path + route, body, {"Content-Type": "application/json"})
        response = connection.getresponse()
        assert response.status == 200
        return json.load(response)

    while is_up.wait(120):
        connection = HTTPConnection(address.netloc, timeout=120)
        with closing(connection), suppress(ConnectionError, HTTPException):
            for trial in post("join")["trials"]:
                number, answer = trial["trial"], f"{subject} {trial['prefix']}"
                post("answer", trial=number, answer=answer, rt=1)
                acknowledged.append((subject, number, answer))
            return
        time.sleep(0.5)


def test_no_acknowledged_answer_is_lost_or_doubled(redis_url, tmp_path):
    port, acknowledged, under_way = free_port(), [], []
    command = [*CONTRASENT, "gateway", f"--port={port}", f"--participants-port={free_port()}"]
    command += [f"--broker-url={redis_url}", f"--database-url=sqlite:///{tmp_path}/jobs.sqlite"]

    def start():
        process = stack.enter_context(running(command))
        wait_for(lambda: listens(port) or process.poll() is not None)
        return process

    chosen = whole_set([item(n, prefix=f"It is {n}") for n in range(3 * TRIALS)], "cloze")
    with ExitStack() as stack, client_for(f"http://{LOOPBACK}:{port}") as gateway:
        process, is_up = start(), threading.Event()
        made = experiment_of(gateway, chosen, parts=3, catch=0)
        link, path = made["link"], f"/v1/experiments/{made['id']}"
        with ThreadPoolExecutor(PEOPLE) as pool:
            people = [
                pool.submit(take_part, link, f"p{n}", acknowledged, is_up) for n in range(PEOPLE)
            ]
            is_up.set()
            for count in (1, 300, 600):
                wait_for(lambda count=count: len(acknowledged) >= count, pause=0.01)
                is_up.clear()
                process.send_signal(signal.SIGKILL)
                process.wait()
                under_way.append(len(acknowledged) < PEOPLE * TRIALS)
                process = start()
                is_up.set()
        assert [person.result() for person in people] == [None] * PEOPLE
        rows, counts = ok(gateway.get(f"{path}/answers")), ok(gateway.get(path))["lists"]

    stored = Counter((row["subject"], row["trial"], row["answer"]) for row in rows)
    assert under_way == [True] * 3
    assert len(stored) == len(rows) == PEOPLE * TRIALS
    assert Counter(acknowledged) <= stored
    assert all(row["answer"] == f"{row['subject']} {row['prefix']}" for row in rows)
    assert sorted(count["finished"] for count in counts) == [33, 33, 33, 33, 34, 34]
