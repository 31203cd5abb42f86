"""The README's commands, from an installed wheel and from a git URL's install.

A model is a name or a folder, so tiny ones stand in for the real ones, in folders of their names.
"""

import csv
import json
import re
import shlex
import shutil
import subprocess
import zipfile

import pytest

from contrasent.core.protocols import DEFAULT_JUDGE
from contrasent.http.access import free_port, listens
from tests.support import tiny
from tests.support.api import client_for
from tests.support.installs import build_wheel, copy_source, git_url, install
from tests.support.servers import ROOT, running, wait_for

README = (ROOT / "README.md").read_text().replace("\\\n", "")
SHORTER = "--max-evaluations 5"
FEWER = "--proposer none --device cpu"  # the demo has the defaults


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.fixture
def home(tmp_path, tiny_folder, monkeypatch):
    """A user's folder, with no way to the hub."""
    names = {tiny.GPT2: "gpt2", tiny.ROBERTA: "roberta", tiny.T5: "t5", DEFAULT_JUDGE: "llama"}
    for name, architecture in names.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).symlink_to(tiny_folder(architecture))
    tiny.save("bert", tmp_path / tiny.BERT, num_hidden_layers=8)
    for name in ("examples", "tools", "Makefile"):
        (tmp_path / name).symlink_to(ROOT / name)
    (tmp_path / "source").mkdir()
    copy_source(tmp_path / "source")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    return tmp_path


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=400)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_wheel_runs_the_readmes_commands_and_notebooks(home, cli):
    wheel, port = build_wheel(home / "source"), free_port()
    with zipfile.ZipFile(wheel) as archive:
        shipped = {name for name in archive.namelist() if name.startswith("contrasent/")}
    files = (p for p in ROOT.glob("*/contrasent/**/*") if p.is_file() and p.suffix != ".pyc")
    assert shipped == {"/".join(path.relative_to(ROOT).parts[1:]) for path in files}
    programs = install(wheel, home / ".venv")

    text = (README + (ROOT / "docs/client.md").read_text()).replace(":8000", f":{port}")
    lines = "".join(blocks(README.replace(":8000", f":{port}"), "sh")).splitlines()
    commands = [shlex.split(line, comments=True) for line in lines]
    # `make test` is what runs this, after `make install`. The other test runs the demo.
    assert [words[1] for words in commands if words[0] == "make"] == ["demo", "test", "install"]
    here, dream, up, there = (words[1:] for words in commands if words[0] != "make")

    with running([programs / "contrasent", *up, "--port", port, *FEWER.split()]) as stack:
        assert "before" in run(programs / "contrasent", *here, *SHORTER.split())
        assert "before" in cli(*dream, *SHORTER.split()).out
        wait_for(lambda: listens(port) or stack.poll() is not None)
        run(programs / "contrasent", *there, *SHORTER.split())
        with client_for(f"http://127.0.0.1:{port}") as gateway:
            page = gateway.get("/").text
            for address in re.findall(r'"(page/[^"]+)"', page) or ["the page has no files"]:
                assert gateway.get(address).status_code == 200

        readme, notebook, script = (
            re.sub(r'(submit\("synthesize", \[[^]]*\])\)', r"\1, max_evaluations=5)", code)
            for code in blocks(text.replace("max_evaluations=100", "max_evaluations=5"), "python")
        )
        assert [len(re.findall(".+", code)) for code in (readme, notebook)] == [5, 5]
        shown = "print(frame.to_json(orient='records'))\n"
        printed = run(programs / "python", "-c", readme + shown + notebook + shown + script)
    assert stack.returncode == 0

    searched, scored = map(json.loads, printed.splitlines()[:2])
    assert [row["seed_sentence"] for row in searched] == [
        "We should leave early.",
        "The shop was closed.",
    ]
    with (home / "stimuli.csv").open(encoding="utf-8-sig", newline="") as file:
        saved = list(csv.DictReader(file))
    assert [(row["id"], row["status"]) for row in saved] == [
        ("s1", "succeeded"),
        ("s2", "succeeded"),
    ]
    assert [(row["topic"], row["score"]) for row in scored] == [
        (row["topic"], pytest.approx(float(row["initial_score"]), abs=1e-4)) for row in saved
    ]


def test_an_install_from_git_runs_the_demo(home):
    """The demo runs `up`, and `synthesize` against it."""
    programs = install(git_url(home / "source"), home / ".venv")
    hidden = "import sys; sys.modules['torch'] = None; from contrasent.cli.main import main; main()"
    command = [programs / "python", "-c", hidden, "up", "--models", "a,b"]
    error = subprocess.run(command, capture_output=True, text=True).stderr
    (hinted,) = shlex.split(error.partition("run: pip install")[2])
    documented = re.search(r"'(.* git\+.*)'", (ROOT / "docs/deployment.md").read_text())[1]
    assert hinted.startswith(documented.replace("/path/to/contrasent", f"{home}/source@"))
    shutil.rmtree(home / ".venv")
    install(hinted, home / ".venv")

    table = run("make", "--assume-old=install", "demo")
    header, before, *_ = re.search(r"```\n(#.*?)```", README, re.DOTALL)[1].splitlines()
    assert header.split() in [line.split() for line in table.splitlines()]
    assert before.split(maxsplit=4)[4] in table
    assert len(re.findall(r"^ +(after|unchanged) ", table, re.MULTILINE)) == 4
