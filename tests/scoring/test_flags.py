"""What `serve` makes of the flags that suit a GPU."""

import pytest

from contrasent.http.access import free_port


def test_serve_takes_the_precision_from_its_flag_or_the_environment(cli, cohort, monkeypatch):
    served = []
    monkeypatch.setattr("contrasent.models.checking.warn_if_broken", served.append)
    monkeypatch.setattr("contrasent.http.server.serve", lambda *_, **__: None)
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
