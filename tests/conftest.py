"""Fixtures for the whole suite: models, servers and the command line."""

import functools
import gc
import os
import signal
import sys
from collections import Counter
from types import SimpleNamespace

import pytest
from hypothesis import settings

from contrasent.cli.main import main
from tests.support import servers

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
gc.set_threshold(50_000)  # with every library loaded, a search for garbage takes a second

for variable in [name for name in os.environ if name.startswith("CONTRASENT_")]:
    del os.environ[variable]  # a developer's own deployment must not be reached


def pytest_addoption(parser):
    parser.addoption("--faults", type=int, default=8, help="How many the fault test causes.")
    parser.addoption("--fault-seed", type=int, default=0, help="Seeds their order and timing.")
    parser.addoption("--real-tutorial", action="store_true", help="With its own models and limits.")
    parser.addoption("--slow", action="store_true", help="Also the tests that CI has no time for.")
    parser.addoption("--pin", action="store_true", help="Write the golden results again.")
    parser.addoption("--fuzz-fully", action="store_true", help="Also every field's largest value.")


@pytest.fixture(scope="session")
def tiny_folder(tmp_path_factory):
    """From an architecture's name to the folder of a tiny model with random weights."""
    from tests.support import sharing, tiny  # the process that hands out tests needs no torch

    root = tmp_path_factory.mktemp("models")
    with sharing.work_shared(root):
        yield functools.cache(lambda name: str(tiny.save(name, root / name)))


@pytest.fixture(scope="session")
def tiny_model(tiny_folder):
    from tests.support import tiny

    return functools.cache(lambda name, **options: tiny.load(tiny_folder(name), **options))


@pytest.fixture(scope="session")
def cohort(tiny_folder):
    """The folders of a causal, a masked and a span model."""
    return [tiny_folder(name) for name in ("gpt2", "bert", "t5")]


@pytest.fixture(scope="session")
def redis_url():
    with servers.redis() as url:
        yield url


@pytest.fixture(scope="session")
def postgres_url():
    with servers.postgres() as url:
        yield url


@pytest.fixture
def cli(monkeypatch, capfd):
    """Runs `contrasent` in this process, which has paid for importing torch already."""

    def run(*arguments):
        capfd.readouterr()
        monkeypatch.setattr(sys, "argv", ["contrasent", *map(str, arguments)])
        stops = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
        handlers = {stop: signal.getsignal(stop) for stop in stops}
        with pytest.raises(SystemExit) as ended:
            main()
        for stop, handler in handlers.items():
            signal.signal(stop, handler)
        gc.unfreeze()  # this process outlives the command's models
        out, err = capfd.readouterr()
        return SimpleNamespace(status=ended.value.code or 0, out=out, err=err)

    return run


def pytest_collection_modifyitems(config, items):
    """Tiny models need their real tokenizers. Other tests say for themselves what they need."""
    for item in items:
        parameters = getattr(item, "callspec", SimpleNamespace(params={})).params
        has_server = {"redis_url", "postgres_url"} & {*item.fixturenames}
        if has_server or parameters.get("url") == "postgresql":
            item.add_marker("server")
        if item.get_closest_marker("slow") and not item.config.getoption("--slow"):
            item.add_marker(pytest.mark.skip(reason="give --slow"))
        if "tiny_folder" in item.fixturenames:
            item.add_marker("download")
    if hasattr(config, "workerinput"):
        _slowest_first(items)


def _slowest_first(items):
    """So that the processes end together. A file of few tests that need much is a slow one."""
    sizes = Counter(item.path for item in items)
    needy = {i.path for i in items if any(map(i.get_closest_marker, ("server", "download")))}
    items.sort(key=lambda item: (item.path not in needy, sizes[item.path]))
