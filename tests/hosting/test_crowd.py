"""Two hundred participants at once, on a gateway that is killed under them."""

import asyncio
import signal
from collections import Counter
from contextlib import ExitStack

import httpx

from contrasent.http.access import LOOPBACK, free_port, listens
from tests.support.api import client_for
from tests.support.hosting import KEY, experiment_of, ok
from tests.support.servers import running, wait_for
from tests.support.stack import CONTRASENT
from tests.support.study import item, whole_set

PEOPLE, TRIALS = 200, 5


async def take_part(link, subject, acknowledged):
    """As the page does: it sends again until it hears, and after a failure it reloads."""
    who = {"subject": subject, "key": KEY}
    async with httpx.AsyncClient(
        base_url=link, timeout=120, trust_env=False, verify=False
    ) as client:
        while True:
            try:
                for trial in ok(await client.post("join", json=who))["trials"]:
                    given = {"trial": trial["trial"], "answer": f"{subject} {trial['prefix']}"}
                    ok(await client.post("answer", json=who | given | {"rt": 1}))
                    acknowledged.append((subject, *given.values()))
            except httpx.TransportError:
                await asyncio.sleep(2)
            else:
                return


def test_no_acknowledged_answer_is_lost_or_doubled(redis_url, tmp_path):
    port, acknowledged, under_way = free_port(), [], []
    command = [*CONTRASENT, "gateway", f"--port={port}", f"--participants-port={free_port()}"]
    command += [f"--broker-url={redis_url}", f"--database-url=sqlite:///{tmp_path}/jobs.sqlite"]

    def start():
        process = stack.enter_context(running(command))
        wait_for(lambda: listens(port) or process.poll() is not None)
        return process

    async def crowd(process):
        people = asyncio.gather(*(take_part(link, f"p{n}", acknowledged) for n in range(PEOPLE)))
        for count in (1, 300, 600):
            while len(acknowledged) < count and not people.done():
                await asyncio.sleep(0.01)
            process.send_signal(signal.SIGKILL)
            process.wait()
            under_way.append(not people.done())
            process = await asyncio.to_thread(start)
        await asyncio.wait_for(people, 300)

    chosen = whole_set([item(n, prefix=f"It is {n}") for n in range(3 * TRIALS)], "cloze")
    with ExitStack() as stack, client_for(f"http://{LOOPBACK}:{port}") as gateway:
        first = start()
        made = experiment_of(gateway, chosen, parts=3, catch=0)
        link, path = made["link"], f"/v1/experiments/{made['id']}"
        asyncio.run(crowd(first))
        rows, counts = ok(gateway.get(f"{path}/answers")), ok(gateway.get(path))["lists"]

    stored = Counter((row["subject"], row["trial"], row["answer"]) for row in rows)
    assert under_way == [True] * 3
    assert len(stored) == len(rows) == PEOPLE * TRIALS
    assert Counter(acknowledged) <= stored
    assert all(row["answer"] == f"{row['subject']} {row['prefix']}" for row in rows)
    assert sorted(count["finished"] for count in counts) == [33, 33, 33, 33, 34, 34]
