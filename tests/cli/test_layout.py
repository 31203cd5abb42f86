"""What `up` makes of its flags and of a configuration file."""

import os
import sys

import pytest

from contrasent.core.errors import StartupError
from contrasent.core.protocols import DEFAULT_JUDGE, ModelSettings
from contrasent.launcher import devices
from contrasent.launcher import layout as planning
from contrasent.models.placing import place
from tests.support.api import TOKEN
from tests.support.gpus import GB, driver

ROLES = "--models a,b --proposer p --judge j"
LAB = """
models = ["a", "org/b"]
proposer = "p"
judge = "none"

[settings."org/b"]
precision = "half"
tail = "[MASK] ."

[machines.head]
host = "10.0.0.1"

[machines.gpu1]
host = "10.0.0.2"
first_port = 8100
serves = { a = ["cuda:0", "cuda:1"], "org/b" = "auto" }

[machines.cpu1]
host = "10.0.0.3"
slots = 3
"""


@pytest.fixture
def up(cli, monkeypatch, tmp_path):
    """The layout that would be started, or else the error."""
    monkeypatch.chdir(tmp_path)

    def run(flags, gpus=0, config=None):
        layouts = []
        monkeypatch.setattr(
            "socket.gethostbyname", lambda host: {"own": "127.0.1.1"}.get(host, host)
        )
        monkeypatch.setattr(planning, "with_devices", lambda wanted: place(wanted, lambda _: GB))
        monkeypatch.setattr(
            "contrasent.launcher.launch.run_stack", lambda layout, _: layouts.append(layout)
        )
        if config is not None:
            (tmp_path / "lab.toml").write_bytes(config.encode("utf-8-sig"))
            monkeypatch.setenv("CONTRASENT_TOKEN", TOKEN)
            flags += " --config lab.toml"
        with driver(*[80 * GB] * gpus):
            done = cli("up", *flags.split())
        return layouts[0] if done.status == 0 else done.err

    return run


def places(layout):
    return " ".join(f"{model.name}@{model.device.removeprefix('cuda:')}" for model in layout.models)


@pytest.mark.parametrize(
    ("flags", "gpus", "expected", "slots"),
    [
        ("", 0, "a@cpu b@cpu p@cpu j@cpu", 1),
        ("", 1, "a@0 b@0 p@0 j@0", 4),
        ("", 3, "a@0 b@1 p@2 j@0", 4),
        ("--device cpu --slots 3", 2, "a@cpu b@cpu p@cpu j@cpu", 3),
        ("--device mps", 0, "a@mps b@mps p@mps j@mps", 4),
        ("--device j=cuda --slots 1", 4, "a@1 b@2 p@3 j@cuda", 1),
        ("--device j=cuda:0+1", 3, "a@2 b@0 p@1 j@0+1", 4),
        ("--replicas b=2", 2, "a@0 b@1 b@0 p@1 j@0", 8),
        ("--replicas 2 --replicas j=1", 4, "a@0 a@1 b@2 b@3 p@0 p@1 j@2", 8),
    ],
)
def test_models_are_spread_over_the_gpus(up, flags, gpus, expected, slots):
    layout = up(f"{ROLES} {flags}", gpus)
    assert places(layout) == expected
    assert layout.slots == slots


@pytest.mark.parametrize(("slots", "shares"), [(1, [1]), (4, [4]), (7, [4, 3]), (16, [6, 5, 5])])
def test_many_slots_get_several_processes_up_to_one_a_core(up, monkeypatch, slots, shares):
    monkeypatch.setattr("os.cpu_count", lambda: 3)
    workers = up(f"{ROLES} --slots {slots}").workers("")
    assert [worker.command[-2] for worker in workers] == [f"--slots={share}" for share in shares]


def test_another_process_chooses_by_what_torch_sees(monkeypatch, capfd):
    stand_in = "from tests.support.gpus import GB, driver\n"
    stand_in += "with driver(GB, 80 * GB, 80 * GB, capabilities=[(9, 0), (7, 0), (9, 0)]): "
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    monkeypatch.setattr(devices, "_CHOOSE", stand_in + devices._CHOOSE)
    wanted = [ModelSettings("own:a", "auto"), ModelSettings("b", "cpu")]
    assert [one.device for one in devices.with_devices(wanted)] == ["cuda:2", "cpu"]
    assert "no code for the card 1" in capfd.readouterr().err
    monkeypatch.setattr(devices, "_CHOOSE", "raise SystemExit('no libcudart')")
    with pytest.raises(StartupError, match="no libcudart"):
        devices.with_devices(wanted)


def test_each_service_gets_its_own_settings_and_stays_on_loopback(up, monkeypatch):
    monkeypatch.setenv("CONTRASENT_TOKEN", TOKEN)
    flags = "--precision half --precision b=float16 --host 0.0.0.0"
    services = dict(up(f"{ROLES} {flags}").services())
    for name, precision in {"a": "half", "b": "float16", "p": "half", "j": "half"}.items():
        assert {f"--precision={name}={precision}", "--host=127.0.0.1"} < set(services[name].command)
        assert "--trust-remote-code" not in services[name].command


def test_one_file_gives_each_machine_its_part(up):
    head, gpu, cpu = (up(f"--machine {name}", 3, LAB) for name in ("head", "gpu1", "cpu1"))
    assert [places(one) for one in (head, gpu, cpu)] == ["p@0", "a@0 a@1 org/b@2", ""]
    assert [one.slots for one in (head, gpu, cpu)] == [8, 0, 3]
    assert len({one.data_dir for one in (head, gpu, cpu)}) == 3
    assert (cpu.queue, cpu.gateway_url) == (head.queue, "http://10.0.0.1:8000")
    service = dict(gpu.services())["org/b"]
    assert service.address == ("10.0.0.2", 8102)
    assert {"--join=http://10.0.0.1:8000", "--tail=org/b=[MASK] ."} < set(service.command)
    assert service.environment["CONTRASENT_TOKEN"] == TOKEN not in " ".join(service.command)


def test_the_shortest_file_is_the_flags_defaults(up):
    from_flags = up("--models a,b")
    assert places(up("", config='models = ["a", "b"]\r\n')) == places(from_flags)
    assert from_flags.config.judge == DEFAULT_JUDGE


@pytest.mark.parametrize(
    ("flags", "old", "new", "cause"),
    [
        ("", "", "", "--machine head or gpu1 or cpu1"),
        ("--machine gpu2", "", "", "--machine head or gpu1 or cpu1"),
        ("--slots 2", "", "", "--slots does not go with --config"),
        ("--word-end", "", "", "--word-end does not go with --config"),
        ("", "slots", "slot", "lab.toml: machines.cpu1.slot: there is no such setting"),
        ("", '"half"', '"int8"', "settings.org/b.precision: input should be"),
        ("", '"auto"', '"gpu0"', "machines.gpu1.serves.org/b.0"),
        ("", "{ a =", "{ c =", "'c' is none of the models"),
        ("", '["a", ', "[", "at least two models"),
        ("", '"p"', "\N{LEFT DOUBLE QUOTATION MARK}p", "line 3"),
        ("", 'host = "10.0.0.1"', "", "cannot reach head at 127.0.0.1"),
        ("--machine head", "10.0.0.1", "own", "own means 127.0.1.1"),
    ],
)
def test_a_fault_in_the_file_is_named(up, flags, old, new, cause):
    assert cause in up(flags, config=LAB.replace(old, new))


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("", "two models, each once, with --models"),
        (f"{ROLES} --replicas 0", "from 1 to"),
        ("--models a,b --proposer=", "--proposer: string should have at least 1"),
        ("--machine x", "--config"),
    ],
)
def test_a_fault_in_the_flags_is_named(up, flags, cause):
    assert cause in up(flags)


def test_a_redis_for_other_workers_needs_the_token_even_on_loopback(up, tmp_path):
    (tmp_path / "own.toml").write_text('models = ["a", "b"]\nredis_port = 7000')
    assert "needs a token" in up("--config own.toml")
