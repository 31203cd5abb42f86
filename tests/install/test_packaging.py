"""What each host can do without, and what the project says of itself."""

import subprocess
import sys

import pytest
import yaml

from contrasent.api import extras
from contrasent.core import VERSION
from tests.support.servers import ROOT

EVERY_COMMAND = (
    "from contrasent.cli import commands, main; list(map(commands.command_named, main.NAMES))"
)


@pytest.mark.parametrize(
    ("code", "unused"),
    [
        ("import contrasent.cli.main", "torch pydantic numpy httpx"),
        (EVERY_COMMAND, "torch transformers fastapi celery sqlalchemy scipy matplotlib openpyxl"),
        ("import contrasent.client", "torch fastapi pandas"),
        ("import contrasent.worker.local", "torch fastapi celery"),
        ("import contrasent.worker.process", "torch fastapi uvicorn alembic"),
        ("import contrasent.gateway.app", "torch matplotlib sklearn contrasent.search"),
    ],
)
def test_a_part_imports_nothing_from_other_extras(code, unused):
    code += "; import sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not set(unused.split()) & set(loaded)


@pytest.mark.parametrize(
    ("command", "extra"),
    [
        ("synthesize --models a,b It", "models"),
        ("plot trail a.json --save a.png", "study"),
        ("serve --model a", "scoring"),
        ("worker", "worker"),
        ("gateway", "gateway"),
        ("up --models a,b", "all"),
    ],
)
def test_a_command_that_lacks_an_extra_names_it(cli, monkeypatch, command, extra):
    monkeypatch.setattr(extras, "find_spec", lambda module: None)
    done = cli(*command.split())
    assert (done.status, f"{ROOT}[{extra}]" in done.err) == (1, True)


def test_the_citation_is_of_this_version():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text("utf-8"))["version"] == VERSION
