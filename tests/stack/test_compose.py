"""The Compose files, as far as they can be tested without building their images."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from graphlib import TopologicalSorter
from pathlib import Path

import psutil
import pytest
import redis
import yaml

from contrasent.core.protocols import DEFAULT_JUDGE
from contrasent.http.access import LOOPBACK, free_port, listens
from tests.support import tiny
from tests.support.api import TOKEN, client_for, finished, submit
from tests.support.forked import forked
from tests.support.servers import ROOT, postgres, program, running, wait_for

pytestmark = pytest.mark.server

SCORING = ("gpt2", "roberta", "t5", "bert", "judge")
SECRETS = {"CONTRASENT_TOKEN": TOKEN, "REDIS_PASSWORD": "r3d1s", "POSTGRES_PASSWORD": "p@ss/word"}


def config(*overrides, folder=ROOT, secrets=SECRETS, **variables):
    files = [part for name in ("docker-compose.yml", *overrides) for part in ("-f", name)]
    output = subprocess.check_output(
        [program("docker-compose"), *files, "config"],
        cwd=folder,
        env={"PATH": os.environ["PATH"], **secrets, **variables},
    )
    return yaml.safe_load(output)["services"]


def test_only_the_gateway_is_published_and_all_have_health_checks():
    services = config()
    assert set(services) == {"redis", "postgres", "gateway", "worker", *SCORING}
    assert [name for name, service in services.items() if "ports" in service] == ["gateway"]
    assert LOOPBACK in json.dumps(services["gateway"]["ports"])
    assert all(service["healthcheck"]["test"][0] == "CMD" for service in services.values())
    assert all("/models" in json.dumps(services[name]["volumes"]) for name in SCORING)
    assert all(service["logging"]["options"]["max-size"] for service in services.values())
    assert not any("deploy" in service for service in services.values())


@pytest.mark.parametrize("missing", SECRETS)
def test_no_secret_has_a_default(missing, capfd):
    with pytest.raises(subprocess.CalledProcessError):
        config(**{missing: ""})
    assert "make-secrets.sh" in capfd.readouterr().err


def test_the_script_makes_the_secrets_that_are_missing_and_the_token_reaches_every_part(tmp_path):
    (tmp_path / "tools").mkdir()
    for name in ("docker-compose.yml", "tools/make-secrets.sh"):
        shutil.copy(ROOT / name, tmp_path / name)
    (tmp_path / ".env").write_text("POSTGRES_PASSWORD=mine")
    made = []
    for _ in range(2):
        subprocess.run([tmp_path / "tools/make-secrets.sh"], check=True)
        made.append(config(folder=tmp_path, secrets={}))
    services = made[0]
    assert made[1] == services
    assert (tmp_path / ".env").stat().st_mode & 0o777 == 0o600
    assert services["postgres"]["environment"]["POSTGRES_PASSWORD"] == "mine"
    parts = ("gateway", "worker", *SCORING)
    (token,) = {services[name]["environment"]["CONTRASENT_TOKEN"] for name in parts}
    assert re.fullmatch("[0-9a-f]{32}", token)


def test_the_override_pins_each_service_to_its_gpu():
    wanted = {f"{name.upper()}_GPU": str(number) for number, name in enumerate(SCORING)}
    services = config("docker-compose.gpu.yml", **wanted)
    for number, name in enumerate(SCORING):
        (device,) = services[name]["deploy"]["resources"]["reservations"]["devices"]
        assert device["device_ids"] == [str(number)]
        assert services[name]["environment"]["CONTRASENT_DEVICE"] == "cuda:0"


def test_another_build_of_torch_reaches_the_images_that_have_torch():
    services = config(TORCH_INDEX="file:///wheels")
    chosen = [n for n in services if "file:///wheels" in json.dumps(services[n].get("build"))]
    assert sorted(chosen) == sorted(SCORING)


def test_the_overrides_setting_reaches_the_service(cli, cohort, monkeypatch):
    monkeypatch.setenv("CONTRASENT_DEVICE", "cuda:99")
    assert "cuda:99 is missing" in cli("serve", "--model", cohort[0], "--port", free_port()).err


def test_the_same_commands_and_settings_run_a_job_natively(tmp_path):
    """Each container's address becomes a port on loopback, and the judge a small one."""
    services = config()
    ports = {name: free_port() for name in services}
    inner = dict.fromkeys(services, 8000) | {"redis": 6379, "postgres": 5432}
    folders = [
        Path(sys.executable).parent,
        *(program(p).resolve().parent for p in ("redis-server", "postgres")),
    ]
    path = os.pathsep.join(map(str, [*folders, os.environ["PATH"]]))

    def native(name, text):
        text = text.replace("0.0.0.0", LOOPBACK).replace(DEFAULT_JUDGE, tiny.SMOL)
        own = rf"^{inner[name]}$|(?<=127\.0\.0\.1:){inner[name]}\b"
        text = re.sub(own, str(ports[name]), text)
        for other, port in ports.items():
            text = re.sub(rf"(?<=[/@]){other}:{inner[other]}\b", f"{LOOPBACK}:{port}", text)
        return text

    def start(name):
        service = services[name]
        settings = {k: native(name, v) for k, v in service.get("environment", {}).items() if v}
        if name == "postgres":
            account = [settings[f"POSTGRES_{key}"] for key in ("USER", "PASSWORD", "DB")]
            return postgres(ports[name], *account)
        command = service["command"]
        command = [
            native(name, p) for p in (command.split() if isinstance(command, str) else command)
        ]
        place = {"cwd": tmp_path, "env": {**os.environ, **settings, "PATH": path}}
        if name == "redis":
            return running([*command, "--bind", LOOPBACK], **place)
        return forked(command, **place)

    def is_healthy(name):
        assert name in ("postgres", "redis") or started[name].is_alive(), f"{name} has stopped"
        if not listens(ports[name]):  # a check is a process, which competes with those that start
            return False
        check = [native(name, part) for part in services[name]["healthcheck"]["test"][1:]]
        settings = {k: v for k, v in services[name]["environment"].items() if v} | {"PATH": path}
        return subprocess.run(check, env=settings, capture_output=True).returncode == 0

    needs = {name: list(service.get("depends_on", ())) for name, service in services.items()}
    url = f"http://{LOOPBACK}:{ports['gateway']}"
    with ExitStack() as stack, client_for(url, TOKEN) as client:
        started = {}
        for name in TopologicalSorter(needs).static_order():
            wait_for(lambda name=name: all(map(is_healthy, needs[name])))
            started[name] = stack.enter_context(start(name))
        for name in services:
            wait_for(lambda name=name: is_healthy(name), 600)

        with redis.Redis(port=ports["redis"]) as stranger, pytest.raises(redis.AuthenticationError):
            stranger.ping()
        assert SECRETS["REDIS_PASSWORD"] not in str(psutil.Process(started["redis"].pid).cmdline())
        served = client.get("/v1/models").json()
        assert [model["ready"] for model in served["models"]] == [True] * 5
        assert [model["info"]["warnings"] for model in served["models"]] == [[]] * 5
        job = {"sentences": ["The shop was closed."], "vocabulary_size": 50}
        job |= {"max_evaluations": 80, "rerank": 3, "strictness": 0.2}
        found = finished(
            client, submit(client, kind="synthesize", models=served["default_models"], **job)
        )

    (result,) = found["results"]
    assert result["score"] > result["initial_score"]
    assert result["fitness"] >= 0.2
    assert found["provenance"]["judge"]["name"] == served["default_judge"]
    assert 2 < result["initial_loss"] < 8
    assert [m["family"] for m in found["provenance"]["models"]] == ["causal", "masked", "span"]
    assert list(tmp_path.iterdir()) == []  # the jobs went to PostgreSQL
