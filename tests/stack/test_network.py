"""Three machines from one configuration file, as network namespaces on a switch, with cut links."""

import ctypes
import os
import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
import redis

from contrasent.client import Client
from contrasent.tasks.synthesize import SynthesizeSpec
from tests.support.api import TOKEN, assert_same_sentences, client_for, finished, keep_busy, metrics
from tests.support.fakes import SEEDS, in_process
from tests.support.servers import program, running, wait_for
from tests.support.stack import CONTRASENT

pytestmark = pytest.mark.server

HOSTS = {"head": "10.99.0.1", "gpu": "10.99.0.2", "cpu": "10.99.0.3"}
CONFIG = """
models = ["{0}", "{1}"]
proposer = "none"
judge = "none"

[machines.head]
host = "{head}"
slots = 0

[machines.gpu]
host = "{gpu}"
first_port = 8001
serves = {{ "{0}" = "cpu", "{1}" = "cpu" }}

[machines.cpu]
host = "{cpu}"
slots = 2
"""


class Network:
    """It touches no link of this machine's own."""

    def __init__(self):
        self._prefix = f"contrasent-{uuid.uuid4().hex[:8]}-"

    def ip(self, machine, words):
        subprocess.run([program("ip"), "-n", self._prefix + machine, *words.split()], check=True)

    def on(self, machine):
        return [program("ip"), "netns", "exec", self._prefix + machine]

    def enter(self, machine):
        """With the calling thread."""
        with Path("/run/netns", self._prefix + machine).open() as namespace:
            assert ctypes.CDLL(None).setns(namespace.fileno(), 0) == 0

    @contextmanager
    def built(self):
        with ExitStack() as stack:
            for name in (self._prefix + machine for machine in ("switch", *HOSTS)):
                if subprocess.run([program("ip"), "netns", "add", name]).returncode:
                    pytest.skip("this machine allows no network namespaces")
                stack.callback(subprocess.run, [program("ip"), "netns", "delete", name])
            self.ip("switch", "link add bridge0 up type bridge")
            for machine, host in HOSTS.items():
                peer = f"peer name eth0 netns {self._prefix}{machine}"
                self.ip("switch", f"link add to-{machine} up master bridge0 type veth {peer}")
                for words in (
                    f"address add {host}/24 dev eth0",
                    "link set eth0 up",
                    "link set lo up",
                ):
                    self.ip(machine, words)
            yield self

    @contextmanager
    def cut(self, machine):
        """Its packets vanish, and it is not told."""
        self.ip("switch", f"link set to-{machine} nomaster")
        try:
            yield
        finally:
            self.ip("switch", f"link set to-{machine} master bridge0")


def as_a_lab_tool(network, job):
    network.enter("head")
    url = f"http://{HOSTS['head']}:8000"
    with client_for(url, TOKEN) as gateway, Client(url, TOKEN) as client:

        def models_are_ready():
            return all(model["ready"] for model in gateway.get("/v1/models").json()["models"])

        wait_for(models_are_ready)
        for address in (f"{HOSTS['head']}:8000/v1/jobs", f"{HOSTS['gpu']}:8001/v1/info"):
            with client_for("") as stranger:
                assert stranger.get(f"http://{address}").status_code == 401
        with redis.Redis(HOSTS["head"]) as broker, pytest.raises(redis.AuthenticationError):
            broker.ping()

        jobs = []

        def start():
            return client.submit(**job, seed=len(jobs))

        def both_slots_work():
            return keep_busy(client, jobs, start) and metrics(gateway)["contrasent_leases",] == 2

        def waiting():
            return "".join(client.job(one).waiting or "" for one in jobs)

        wait_for(both_slots_work)
        with network.cut("gpu"):
            assert "service" in wait_for(waiting)
        wait_for(models_are_ready)
        wait_for(both_slots_work)
        with network.cut("cpu"):
            wait_for(lambda: metrics(gateway)["contrasent_freed_runs_total",])
        return [finished(gateway, one.id) for one in jobs]


@pytest.mark.skipif(os.geteuid() != 0, reason="network namespaces need root")
def test_jobs_go_on_through_cut_links(cohort, tiny_model, tmp_path):
    (tmp_path / "lab.toml").write_text(CONFIG.format(*cohort, **HOSTS))
    path = f"{program('redis-server').parent}{os.pathsep}{os.environ['PATH']}"
    settings = {"CONTRASENT_TOKEN": TOKEN, "CONTRASENT_LEASE_SECONDS": "2", "PATH": path}
    job = {"kind": "synthesize", "sentences": SEEDS[:4], "models": cohort[:2], "preset": "thesis"}
    job |= {"sampler": "random", "vocabulary_size": 30, "max_evaluations": 40}
    with Network().built() as network, ExitStack() as stack:
        machines = []
        for name in reversed(HOSTS):
            command = [*network.on(name), *CONTRASENT, "up", "--config=lab.toml", "--machine", name]
            log = stack.enter_context((tmp_path / f"{name}.log").open("w"))
            options = {"cwd": tmp_path, "env": {**os.environ, **settings}, "stderr": log}
            machines.append(stack.enter_context(running(command, **options)))

        def all_ready():
            logs = [(tmp_path / f"{name}.log").read_text() for name in HOSTS]
            assert all(machine.poll() is None for machine in machines), logs
            return all("Ready" in text for text in logs)

        wait_for(all_ready)
        with ThreadPoolExecutor(1) as pool:
            documents = pool.submit(as_a_lab_tool, network, job).result()
    assert [machine.returncode for machine in machines] == [0, 0, 0]
    models = {cohort[0]: tiny_model("gpt2"), cohort[1]: tiny_model("bert")}
    for found in documents:
        expected = in_process(SynthesizeSpec(**found["spec"]), models)
        assert_same_sentences(found, expected.model_dump())
