"""What each host can do without, and what the project says of itself."""

import re
import subprocess
import sys

import pytest
import yaml

from contrasent.api import extras
from contrasent.cli.main import NAMES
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


@pytest.mark.parametrize("command", NAMES)
def test_each_command_has_help_and_is_in_the_manual(cli, command):
    assert f"\n  {command} " in cli().out
    assert cli(command, "--help").out.startswith(f"Usage: contrasent {command} ")
    assert re.search(rf"`{command}[ `]", (ROOT / "docs/commands.md").read_text())


def test_the_citation_is_of_this_version():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text("utf-8"))["version"] == VERSION


def test_the_manuals_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8")):
            target = page.parent / (file or page.name)
            assert target.exists(), f"{page.name}: {file}"
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M) if anchor else [""]
            slugs = [re.sub(r"[^\w -]", "", one).replace(" ", "-").lower() for one in headings]
            assert anchor in slugs, f"{page.name}: {file}#{anchor}"
