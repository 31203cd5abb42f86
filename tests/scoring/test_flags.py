"""What `up` and `serve` make of the flags that suit a GPU."""

import pytest

from contrasent.web.ports import free_port


@pytest.fixture
def layout_for(cli, monkeypatch):
    def up(flags):
        layouts = []
        monkeypatch.setattr(
            "contrasent.cli.stack.launch.run_stack", lambda layout, *_, **__: layouts.append(layout)
        )
        roles = ["--models", "a,b", "--proposer", "p", "--judge", "j"]
        done = cli("up", *roles, "--port", free_port(), *flags.split())
        assert done.status == 0, done.err
        return layouts[0]

    return up


@pytest.mark.parametrize(
    ("flags", "slots"),
    [
        ("", 1),
        ("--device mps", 4),
        ("--device p=cuda:1", 4),
        ("--device cuda:0 --slots 1", 1),
        ("--slots 3", 3),
    ],
)
def test_a_gpu_gets_several_slots_unless_told_otherwise(layout_for, flags, slots):
    assert f"--slots={slots}" in layout_for(flags).worker({}, "").command


def test_up_passes_each_service_its_precision(layout_for):
    services = layout_for("--precision half --precision b=float16").services()
    for name, precision in {"a": "half", "b": "float16", "p": "half", "j": "half"}.items():
        assert f"--precision={name}={precision}" in services[name].command


def test_serve_takes_the_precision_from_its_flag_or_the_environment(cli, cohort, monkeypatch):
    served = []
    monkeypatch.setattr("contrasent.models.checking.warn_if_broken", served.append)
    monkeypatch.setattr("contrasent.web.server.serve", lambda *_, **__: None)
    monkeypatch.setenv("CONTRASENT_PRECISION", "bfloat16")
    for flags in ([], [f"--precision={cohort[1]}=float32"]):
        assert cli("serve", "--model", cohort[1], "--port", free_port(), *flags).status == 0
    assert [model.info().dtype for model in served] == ["bfloat16", "float32"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--precision int8", "choose float32, half, bfloat16, float16"),
        ("--precision half --server http://127.0.0.1:{port}", "no effect with --server"),
    ],
)
def test_a_precision_that_cannot_apply_is_refused(cli, flags, cause):
    flags = flags.format(port=free_port()).split()
    assert cause in cli("score", "Hello", "--models", "a,b", *flags).err
