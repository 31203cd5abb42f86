"""The README's and the Python guide's examples, from a wheel and from a git URL's install.

A model is a name or a folder, so tiny ones stand in for the real ones, in folders of their names.
"""

import csv
import json
import os
import re
import shlex
import shutil
import subprocess
import zipfile
from subprocess import PIPE

import pytest

from contrasent.core.protocols import DEFAULT_JUDGE
from contrasent.http.access import free_port, listens
from tests.support import tiny
from tests.support.api import client_for
from tests.support.installs import build_wheel, copy_source, git_url, install
from tests.support.servers import ROOT, running, wait_for

pytestmark = pytest.mark.server

README = (ROOT / "README.md").read_text().replace("\\\n", "")
GUIDE = (ROOT / "docs/guides/python.md").read_text()
SHORTER = "--max-evaluations 5"
FEWER = "--proposer none --device cpu"  # the demo has the defaults
# What the guide's reader brings: people's answers to the chosen items, and brain responses.
PEOPLE = """
trials = [(who, item.prefix, "the") for who in range(6) for item in chosen.items]
pd.DataFrame(trials, columns=["subject", "prefix", "answer"]).to_csv("answers.csv", index=False)
seeds = found.to_pandas()["seed_sentence"]
pd.DataFrame({"sentence": seeds, "region": seeds.str.len()}).to_csv("fmri.csv", index=False)
"""
REPORT = """
import json
frames = {"searched": searched, "scored": frame, "served": served}
print(json.dumps({name: one.to_dict("records") for name, one in frames.items()} | {"rows": rows}))
"""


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
    monkeypatch.delenv("PYTHONPATH", raising=False)  # it could hide what was installed
    return tmp_path


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=400)
    assert done.returncode == 0, done.stderr
    return done.stdout


def snippets(port):
    """As one script, which waits for a line before it needs the gateway."""
    (readme,), guide = blocks(README, "python"), blocks(GUIDE, "python")
    loading = re.search(r"lab = .*\n", readme)[0]  # if the guide loads the same, once will do
    guide = "".join(guide).replace(loading, "").replace(":8000", f":{port}")
    code = f"{readme}searched = frame\n{guide}{REPORT}"
    code = code.replace("time_limit=60", "max_evaluations=1, vocabulary_size=100")
    code = code.replace("winner = ", PEOPLE + "winner = ")
    return code.replace("remote = ", "input()\nremote = ")


def test_a_wheel_runs_the_readmes_commands_and_notebooks(home, cli):
    wheel, port = build_wheel(home / "source"), free_port()
    with zipfile.ZipFile(wheel) as archive:
        shipped = {name for name in archive.namelist() if name.startswith("contrasent/")}
    files = (p for p in ROOT.glob("*/contrasent/**/*") if p.is_file() and p.suffix != ".pyc")
    assert shipped == {"/".join(path.relative_to(ROOT).parts[1:]) for path in files}
    programs = install(wheel, home / ".venv")

    lines = "".join(blocks(README.replace(":8000", f":{port}"), "sh")).splitlines()
    commands = [shlex.split(line, comments=True) for line in lines]
    # `make test` is what runs this, after `make install`. The other test runs the demo.
    here, dream, up, there = (words[1:] for words in commands if words[0] != "make")

    script = [programs / "python", "-c", snippets(port)]
    # Without npm on the PATH, `export` fetches nothing.
    pipes = {"stdin": PIPE, "stdout": PIPE, "text": True, "env": os.environ | {"PATH": ""}}
    with (
        running([programs / "contrasent", *up, "--port", port, *FEWER.split()]) as stack,
        running(script, **pipes) as notebook,
    ):
        assert "before" in cli(*here, *SHORTER.split()).out
        assert "before" in cli(*dream, *SHORTER.split()).out
        wait_for(lambda: listens(port) or stack.poll() is not None)
        run(programs / "contrasent", *there, *SHORTER.split())
        with client_for(f"http://127.0.0.1:{port}") as gateway:
            page = gateway.get("/").text
            for address in re.findall(r'"(page/[^"]+)"', page) or ["the page has no files"]:
                assert gateway.get(address).status_code == 200
        printed, _ = notebook.communicate("\n", timeout=400)
    assert (stack.returncode, notebook.returncode) == (0, 0)

    found = json.loads(printed.splitlines()[-1])
    # A failed run raises nothing, so each must be seen to have succeeded.
    assert [(row["seed_sentence"], row["status"]) for row in found["searched"] + found["rows"]] == [
        ("We should leave early.", "succeeded"),
        ("The shop was closed.", "succeeded"),
        ("He forgot to close the window.", "succeeded"),
    ]
    for name in ("scores.csv", "experiment/manifest.json", "positions.png", "gpt2.safetensors"):
        assert (home / name).stat().st_size
    with (home / "stimuli.csv").open(encoding="utf-8-sig", newline="") as file:
        saved = list(csv.DictReader(file))
    assert [(row["id"], row["status"]) for row in saved] == [
        ("s1", "succeeded"),
        ("s2", "succeeded"),
    ]
    for scored in (found["scored"], found["served"]):
        assert [(row["topic"], row["score"]) for row in scored] == [
            (row["topic"], pytest.approx(float(row["initial_score"]), abs=1e-4)) for row in saved
        ]


@pytest.mark.slow
def test_an_install_from_git_runs_the_demo(home):
    """The demo runs `up`, and `synthesize` against it."""
    programs = install(git_url(home / "source"), home / ".venv")
    hidden = "import sys; sys.modules['torch'] = None; from contrasent.cli.main import main; main()"
    command = [programs / "python", "-c", hidden, "up", "--models", "a,b"]
    error = subprocess.run(command, capture_output=True, text=True).stderr
    (hinted,) = shlex.split(error.partition("run: pip install")[2])
    documented = re.search(r"'(.* git\+.*)'", (ROOT / "docs/quick-start.md").read_text())[1]
    assert hinted.startswith(documented.replace("/path/to/contrasent", f"{home}/source@"))
    shutil.rmtree(home / ".venv")
    install(hinted, home / ".venv")

    table = run("make", "--assume-old=install", "demo")
    header, before, *_ = re.search(r"```\n(#.*?)```", README, re.DOTALL)[1].splitlines()
    assert header.split() in [line.split() for line in table.splitlines()]
    assert before.split(maxsplit=4)[4] in table
    assert len(re.findall(r"^ +(after|unchanged) ", table, re.MULTILINE)) == 4
