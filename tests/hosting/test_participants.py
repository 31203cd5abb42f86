"""The participants' port: what it offers, to whom, and how much."""

import json
import re
import subprocess
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

from contrasent.gateway import participants
from contrasent.gateway.store.database import Database
from contrasent.gateway.store.sittings import ABSENCE_SECONDS, SittingStore
from contrasent.http.access import LOOPBACK, bind, free_port, listens
from tests.support.api import TOKEN, client_for, problem
from tests.support.gateway import gateway_for
from tests.support.hosting import KEY, experiment_of, ok, take_part
from tests.support.servers import wait_for
from tests.support.study import item, pair, whole_set

MARKUP = '=<img src=x onerror="boom()">'
DONE = "https://example.org/done?cc=SECRET"
WHO = {"subject": "p1", "key": KEY}
SIDES = {"preferred_by": ["a", "b"], "log_probs": {"a": [-1, -2], "b": [-2, -1]}}


def choices():
    return whole_set([pair(n, **SIDES, columns={"secret": ["s", "s"]}) for n in range(4)], "choice")


def clozes():
    return whole_set([item(n, prefix=f"{MARKUP} {n}") for n in range(3)], "cloze")


def answered(client, trial, answer, who=WHO):
    return client.post("answer", json=who | {"trial": trial, "answer": answer, "rt": 5})


def lists_of(gateway, made):
    people = ok(gateway.get(f"/v1/experiments/{made['id']}/participants"))["participants"]
    return [person["list"] for person in people]


def test_the_port_is_closed_until_it_is_asked_for(redis_url, tmp_path):
    port = free_port()
    settings = {"participants_port": port, "participants_url": "https://example.org/lab/"}
    with gateway_for({}, tmp_path, redis_url, token=TOKEN, **settings) as gateway:
        made = experiment_of(gateway, choices(), open=False)
        path = f"/v1/experiments/{made['id']}"
        assert (made["link"], listens(port)) == (f"https://example.org/lab/{made['id']}/", False)
        assert made["prolific_link"].startswith(made["link"] + "?PROLIFIC_PID={{%PROLIFIC_PID%}}&")
        with bind(LOOPBACK, port) as other:
            other.listen()
            assert "`participants_port`" in problem(gateway.patch(path, json={"open": True}), 409)
        assert not ok(gateway.get(path))["open"]
        ok(gateway.patch(path, json={"open": True}))
        with client_for(f"http://{LOOPBACK}:{port}/{made['id']}/") as stranger:
            assert ok(stranger.get("study"))["open"]
        assert "close it first" in problem(gateway.delete(path), 409)
        ok(gateway.patch(path, json={"open": False}))
        wait_for(lambda: not listens(port), 30)
        ok(gateway.delete(path))


def test_every_other_route_gives_404(gateway):
    made = experiment_of(gateway, choices())
    paths = [*ok(gateway.get("/openapi.json"))["paths"], "/", "/docs", "/openapi.json", "/redoc"]
    paths += ["/page/main.js", "/page/hosted.js", "/internal/leases", "/v1/join"]
    paths = [re.sub(r"\{\w+\}", made["id"], path) for path in paths]
    own = ["answers", "manifest", "verdict", "index.html", "hosted.html", "%2e%2e%2fcatch.txt"]
    paths += [f"/{made['id']}/{name}" for name in own]
    paths += [f"/{'0' * 32}{name}" for name in ("", "/", "/study", "/hosted.js")]
    with client_for(made["link"].removesuffix(f"/{made['id']}/")) as stranger:
        for path in paths:
            for method in ("GET", "POST", "PATCH", "DELETE", "OPTIONS"):
                assert stranger.request(method, path).status_code == 404, (method, path)
        page = stranger.get(f"/{made['id']}?participant=a%20b", follow_redirects=True)
        assert str(page.url) == f"{made['link']}?participant=a%20b"
        assert "default-src 'none'" in page.headers["content-security-policy"]


def test_a_participant_sees_only_their_trials_and_each_answer_is_stored_once(gateway):
    made = experiment_of(gateway, choices(), catch=1, completion_url=DONE)
    path, parameters = f"/v1/experiments/{made['id']}", {"STUDY_ID": "s", "SESSION_ID": "x"}
    with client_for(made["link"]) as client:
        assert "SECRET" not in client.get("study").text
        assert "not begun" in problem(answered(client, 1, "1"), 404)
        joined = ok(client.post("join", json=WHO | {"parameters": parameters}))
        assert (joined["total"], joined["completion_url"]) == (5, None)
        assert {frozenset(t) for t in joined["trials"]} == {
            frozenset(["trial", "sentence1", "sentence2"])
        }
        for _ in range(2):
            assert ok(answered(client, 2, "1")) == {"completion_url": None}
        assert "already" in problem(answered(client, 2, "2"), 409)
        for trial, answer in ((6, "1"), (0, "1"), (1, "3"), (1, ""), (10**30, "1")):
            problem(answered(client, trial, answer))

        impostor = WHO | {"key": KEY.upper()}
        assert "another browser" in problem(client.post("join", json=impostor), 409)
        problem(answered(client, 1, "1", impostor), 404)
        assert "read this wording" in problem(gateway.patch(path, json={"consent": "Other."}), 409)

        ok(gateway.patch(path, json={"open": False}))
        assert "closed" in problem(client.post("join", json=WHO | {"subject": "p2"}), 409)
        assert [t["trial"] for t in ok(client.post("join", json=WHO))["trials"]] == [1, 3, 4, 5]
        endings = [ok(answered(client, trial, "2"))["completion_url"] for trial in (1, 3, 4, 5, 5)]
        assert endings == [None, None, None, DONE, DONE]
    rows = ok(gateway.get(f"{path}/answers"))
    assert [(row["trial"], row["choice"]) for row in rows] == list(enumerate([2, 1, 2, 2, 2], 1))
    assert [row["sentence1"] for row in rows] == [t["sentence1"] for t in joined["trials"]]
    assert rows[0].items() >= (parameters | {"secret": "s", "subject_status": "finished"}).items()


def test_a_typed_answer_stays_text_and_its_sentence_is_not_sent(gateway):
    made = experiment_of(gateway, clozes(), catch=0, consent=MARKUP)
    seen = []
    take_part(made["link"], f"p{MARKUP}", lambda trial: seen.append(trial) or MARKUP)
    assert {frozenset(trial) for trial in seen} == {frozenset(["trial", "prefix"])}
    path = f"/v1/experiments/{made['id']}/answers"
    assert {(row["subject"], row["answer"]) for row in ok(gateway.get(path))} == {
        (f"p{MARKUP}", MARKUP)
    }
    assert not re.search('(^|[,\n])"?=', gateway.get(f"{path}?format=csv").text)


def test_the_lists_of_those_who_leave_or_are_excluded_are_given_out_again(redis_url, tmp_path):
    with gateway_for({}, tmp_path, redis_url) as own:
        made = experiment_of(own, choices(), parts=2, catch=0, places=7)
        for name, most in (("p1", None), ("p2", 1), ("p3", None), ("p4", None)):
            take_part(made["link"], name, lambda trial: "1", most)
        ok(own.patch(f"/v1/experiments/{made['id']}/participants/4", json={"excluded": True}))
        take_part(made["link"], "p5", lambda trial: "1")
        with closing(Database(f"sqlite:///{tmp_path}/jobs.sqlite")) as database:
            now = SittingStore(database).clock()
            later = SittingStore(database, lambda: now + ABSENCE_SECONDS + 1)
            for name in ("p6", "p7"):
                later.join(made["id"], name, KEY, {}, lambda: None)
        assert lists_of(own, made) == [1, 2, 3, 4, 4, 2, 1]
        counts = ok(own.get(f"/v1/experiments/{made['id']}"))["lists"]
        assert [(c["begun"], c["finished"]) for c in counts] == [(2, 1), (2, 0), (1, 1), (2, 1)]
        with client_for(made["link"]) as client:
            assert "full" in problem(client.post("join", json=WHO | {"subject": "p8"}), 409)


def test_size_and_rate_are_limited(redis_url, tmp_path, monkeypatch):
    monkeypatch.setattr(participants, "REQUESTS", (3, 600))
    monkeypatch.setattr(participants, "NEWCOMERS", (2, 600))
    with gateway_for({}, tmp_path, redis_url) as gateway:
        made = experiment_of(gateway, clozes())
        with client_for(made["link"]) as client:

            def join(subject):
                return client.post("join", json=WHO | {"subject": subject}).status_code

            assert [join(name) for name in "aaaabcb"] == [200, 200, 200, 429, 200, 429, 200]
            assert "`answer`" in problem(answered(client, 1, "x" * 101))
            problem(answered(client, 1, "x" * 5000), 413)
            endless = (b" " * 1000 for _ in range(10))
            problem(client.post("answer", content=endless), 413)
        assert Counter(lists_of(gateway, made)) == {1: 1, 2: 1}


def test_schemathesis_finds_no_server_error(gateway, tmp_path, pytestconfig):
    made = experiment_of(gateway, clozes())
    take_part(made["link"], "p1", lambda trial: "word", 1)
    (tmp_path / "api.json").write_text(json.dumps(participants.create_app(None).openapi()))
    known = f'[parameters]\nid = "{made["id"]}"\n"body.key" = "{KEY}"\n'
    known += '[[operations]]\ninclude-path = "/{id}/answer"\nparameters = { "body.subject" = "p1" }'
    (tmp_path / "schemathesis.toml").write_text(known)
    flags = ["--url", made["link"].removesuffix(f"/{made['id']}/"), "--checks=not_a_server_error"]
    flags += [f"--max-examples={300 if pytestconfig.getoption('--fuzz-fully') else 15}"]
    flags += ["--mode=all", "--seed=0", "--generation-database=none", "--suppress-health-check=all"]
    command = [Path(sys.executable).with_name("schemathesis"), "run", "api.json", *flags]
    done = subprocess.run(
        command, cwd=tmp_path, env={"NO_PROXY": "*"}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert len(lists_of(gateway, made)) > 1
