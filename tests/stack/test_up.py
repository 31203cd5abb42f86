"""The whole stack, as separate processes: scoring services, Celery worker, broker and gateway."""

import json
import signal
import socket
import subprocess
import threading
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
import redis

from contrasent.http.access import LOOPBACK, free_port
from contrasent.scoring.app import create_app
from contrasent.scoring.joining import joined
from tests.support.api import assert_same_sentences, finished, submit
from tests.support.servers import program, running, serving, wait_for
from tests.support.stack import CONTRASENT, up

pytestmark = pytest.mark.server

SENTENCES = [
    "The children walked home before the rain started.",
    "Renée didn't buy the souvenirs",
    "We should leave early!",
    "We should leave early!",
    "Why is the train always late?",
]
TWO_MACHINES = """
models = [{0}, {1}]
proposer = {1}
judge = "none"
port = {port}

[machines.head]
[machines.other]
serves = {{ {0} = "cpu", {1} = "cpu" }}
"""


@pytest.fixture(scope="module")
def cohort(cohort):
    """Each service takes seconds to start."""
    return cohort[:2]


@pytest.fixture(scope="module")
def flags(cohort):
    models = ["--models", ",".join(cohort), "--proposer", cohort[1], "--judge", "none"]
    return [*models, "--device", "cpu"]


@pytest.fixture(scope="module")
def stack(flags, tmp_path_factory):
    data_dir = tmp_path_factory.mktemp("stack") / "a folder, 100% odd?"
    (data_dir / "logs").mkdir(parents=True)
    for left_open in ("jobs.sqlite", "logs/gateway.log"):
        (data_dir / left_open).touch()
    for path in (data_dir, *data_dir.rglob("*")):
        path.chmod(0o777)
    with up(data_dir, *flags, "--slots", 2, path=program("redis-server").parent) as stack:
        stack.data_dir = data_dir
        stack.wait_until_ready()
        assert len(stack.processes()) == 6  # two services, worker, gateway, Redis, reaper
        yield stack
        stack.process.send_signal(signal.SIGINT)
        assert stack.process.wait(60) == 0
        assert stack.processes() == []


@pytest.fixture
def search(cli, cohort):
    """A job as JSON, and the document that the same job gives in process."""

    def both(sentences, **settings):
        settings = {"seed": 3, "vocabulary_size": 100, **settings}
        if "sampler" not in settings:
            settings |= {"proposer": cohort[1], "judge": "none"}
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]
        done = cli("synthesize", *sentences, "--models", ",".join(cohort), *flags, "--json")
        job = {"kind": "synthesize", "sentences": sentences, "models": cohort, **settings}
        return job, json.loads(done.out)

    return both


@pytest.mark.parametrize("settings", [{}, {"preset": "thesis", "sampler": "random"}])
def test_a_job_over_http_gives_the_sentences_of_the_job_in_process(stack, search, settings):
    job, expected = search(SENTENCES, max_evaluations=12, **settings)
    found = finished(stack.client, submit(stack.client, **job))
    assert_same_sentences(found, expected)
    assert (found["spec"], found["provenance"]) == (expected["spec"], expected["provenance"])
    assert "on its own Redis" in stack.log.read_text()
    assert stack.log.read_text().count("worse than word frequency") == 2
    assert (stack.data_dir / "jobs.sqlite").exists()


def test_no_other_user_reaches_the_data_or_the_broker(stack):
    kept = [stack.data_dir, *stack.data_dir.rglob("*")]
    assert [path for path in kept if path.stat().st_mode & 0o077] == []
    broker = urlsplit(stack.child("gateway").environ()["CONTRASENT_BROKER_URL"])
    with redis.Redis(port=broker.port) as stranger, pytest.raises(redis.AuthenticationError):
        stranger.ping()
    logs = [stack.log, *(stack.data_dir / "logs").iterdir()]
    shown = [*(log.read_text() for log in logs), *(str(p.cmdline()) for p in stack.processes())]
    assert broker.password not in "".join(shown)


def test_a_folder_that_all_users_share_is_refused_and_stays_open(flags, cli, tmp_path):
    tmp_path.chmod(0o1777)
    assert "of its own" in cli("up", *flags, "--data-dir", tmp_path, "--port", free_port()).err
    assert tmp_path.stat().st_mode & 0o7777 == 0o1777


def test_commands_give_the_same_on_a_server(stack, cli, cohort):
    small = ["--vocabulary-size", 8, "It is late."]
    for command, local in (
        (["next-word", "--model", cohort[1]], []),
        (["score"], ["--models", ",".join(cohort)]),
    ):
        there = cli(*command, *small, "--server", stack.url)
        assert (there.status, there.out) == (0, cli(*command, *small, *local).out)
    refused = cli("score", *small, "--server", stack.url, "--models", "a,b")
    assert (refused.status, refused.out) == (2, "")
    assert "'a' is not served here" in refused.err


def test_a_job_goes_on_when_its_command_is_interrupted(stack):
    command = [*CONTRASENT, "synthesize", "It is late.", "--server", stack.url, "--preset=thesis"]
    with running(command, stderr=subprocess.PIPE, text=True) as process:
        address = process.stderr.readline().split()[-1]
        process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert f"{address}/cancel" in process.stderr.read()
        assert process.wait() == 130
    assert stack.client.get(address).json()["status"] in ("queued", "running")
    assert stack.client.post(f"{address}/cancel").json()["status"] == "cancelled"


def test_children_that_die_in_mid_job_are_restarted_and_nothing_is_lost(stack, search):
    job, expected = search(SENTENCES[:1], max_evaluations=40, seed=4)
    service = stack.child("serve")
    job_id = submit(stack.client, **job)
    service.suspend()
    wait_for(lambda: stack.client.get(f"/v1/jobs/{job_id}").json()["status"] == "running")
    for process in (stack.child("worker"), stack.child("redis-server"), service):
        process.kill()
    assert_same_sentences(finished(stack.client, job_id), expected)
    assert stack.log.read_text().count("Restarting") == 3


def test_a_second_stack_cannot_use_the_same_folder(stack, flags, cli):
    done = cli("up", *flags, "--data-dir", stack.data_dir, "--port", free_port())
    assert done.status == 1
    assert "another stack is using it" in done.err


@contextmanager
def head(folder, models, *flags):
    """The first of two machines. This process plays the other, since it has the models loaded."""
    port, names = free_port(), [json.dumps(model.info().name) for model in models]
    (folder / "lab.toml").write_text(TWO_MACHINES.format(*names, port=port))
    flags = ["--config", folder / "lab.toml", "--machine", "head", *flags]
    with ExitStack() as services, up(folder / "data", *flags, port=port) as stack:
        stack.wait_until_ready()
        for model in models:
            address = LOOPBACK, urlsplit(services.enter_context(serving(create_app(model)))).port
            bound = SimpleNamespace(getsockname=lambda address=address: address)
            services.enter_context(joined(stack.url, None, bound, model.info(), threading.Event()))
        wait_for(lambda: stack.client.get("/v1/models").text.count('"ready":true') == len(models))
        yield stack


def test_a_job_survives_a_restart_from_sqlite_to_a_configured_redis(
    tiny_model, search, redis_url, tmp_path
):
    job, expected = search(SENTENCES, max_evaluations=30)
    models = [tiny_model("gpt2"), tiny_model("bert")]
    with head(tmp_path, models) as first:
        assert "on SQLite" in first.log.read_text()
        job_id = submit(first.client, **job)
        wait_for(lambda: first.client.get(f"/v1/jobs/{job_id}").json()["progress"]["evaluations"])
        first.processes()
    assert (first.process.returncode, first.processes()) == (0, [])

    with redis.Redis.from_url(redis_url) as broker:
        broker.config_resetstat()
        with head(tmp_path, models, "--broker-url", redis_url) as second:
            assert_same_sentences(finished(second.client, job_id), expected)
            assert broker.info("commandstats")["cmdstat_lpush"]["calls"] > 0


def test_no_child_outlives_a_killed_launcher(flags, tmp_path):
    with up(tmp_path / "data", *flags, path=program("redis-server").parent) as stack:
        wait_for(lambda: len(stack.processes()) == 5)
        stack.process.kill()
        wait_for(lambda: stack.processes() == [], 20)


def test_a_model_that_fails_to_load_is_named_and_no_child_is_left(cohort, tmp_path):
    flags = ["--models", f"{cohort[0]},{tmp_path}", "--proposer", "none", "--judge", tmp_path]
    flags += ["--device", "cpu"]
    with up(tmp_path / "data", *flags, path=program("redis-server").parent) as stack:
        wait_for(lambda: len(stack.processes()) == 5)
        assert stack.process.wait(180) == 1
        assert stack.processes() == []
    assert f"cannot load {tmp_path}: the folder has no config.json" in stack.log.read_text()
    assert "another --judge, or none" in stack.log.read_text()


def test_a_port_in_use_is_named_at_once(flags, cli, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = cli("up", *flags, "--port", port, "--data-dir", tmp_path / "data")
    assert done.status == 1
    assert f"port {port} on 127.0.0.1 is in use" in done.err
    assert list(tmp_path.iterdir()) == []


def test_a_configured_redis_that_is_down_is_named_without_its_password(flags, cli, tmp_path):
    url = f"redis://:hunter2@127.0.0.1:{free_port()}/0"
    done = cli("up", *flags, "--port", free_port(), "--data-dir", tmp_path, "--broker-url", url)
    assert done.status == 1
    assert "does not answer" in done.err
    assert "hunter2" not in done.err
