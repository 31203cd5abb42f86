"""Exported files under PsychoPy's reader and the BIDS validator, and both pages in Firefox."""

import csv
import json
import os
import shutil
import subprocess
import sysconfig
import venv
from contextlib import contextmanager, suppress

import httpx
import pytest

from contrasent import study
from contrasent.core.typography import tidied
from contrasent.http.access import LOOPBACK, free_port, listens
from contrasent.study.lists import lists_of
from tests.support.hosting import experiment_of, hosting, ok
from tests.support.participant import MARKUP
from tests.support.servers import program, put_on_path, running, wait_for
from tests.support.study import item, pair, whole_set

pytestmark = [pytest.mark.slow, pytest.mark.download]

# Of PsychoPy's many requirements, its reader needs these and what contrasent has.
TOOLS = ["psychopy==2026.2.5", "configobj==5.0.9", "i18next==0.0.3", "json-tricks==3.20.0"]
TOOLS += ["bids-validator-deno==3.0.2", "deno==2.9.9"]
ENTER = "\ue007"  # as WebDriver names the key
READ = """
import json, sys
from psychopy.data import importConditions
json.dump(importConditions(sys.argv[1]), open(sys.argv[2], "w"))
"""
TEXTS = ["=1+1 is", "[1, 2]", "(so it is)", "Nan", "1,500", "None", "In C:\\new", '"No', MARKUP]
NAMES = ["id", "Verb class", "verb-class", "2nd", "class", "data", "list number", "条件", "%", "m²"]
NAMES += ["response time", "stim_file", "HED", "sample", "onset", "TaskName", "=A1"]
CELLS = ["a\tb", "two\r\nlines", "", None, "[x]", "nan", "\x07", 'a "b', True, 1.5, "-x"]


def awkward(task):
    def columns(n, size):
        cells = CELLS * 4
        return {name: cells[n + place : n + place + size] for place, name in enumerate(NAMES)}

    items = [
        pair(n, sentences=[text, f"Else{n}."], columns=columns(n, 2))
        if task == "choice"
        else item(n, prefix=text if task == "cloze" else None, columns=columns(n, 1))
        for n, text in enumerate(TEXTS)
    ]
    return whole_set(items, task)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Runs a program of an environment that has the tools, and borrows this one's libraries."""
    venv.create(folder := tmp_path_factory.mktemp("tools"), symlinks=True)
    (packages,) = folder.glob("lib/python*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    pip = [folder / "bin/python", "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile"]
    subprocess.run([*pip, *TOOLS], check=True)
    env = os.environ | {"HOME": str(folder), "DENO_NO_UPDATE_CHECK": "1"}
    options = {"env": env, "capture_output": True, "text": True, "check": False}
    return lambda name, *words: subprocess.run([folder / "bin" / name, *words], **options)


@pytest.fixture(params=["choice", "cloze", "reading", "rating"])
def manifest(request, tmp_path):
    is_rating = request.param == "rating"
    put_on_path("npm")
    chosen = awkward("choice" if is_rating else request.param)
    return study.export(chosen, tmp_path / "e", rating=is_rating)


def test_psychopy_reads_what_is_to_be_shown(run, manifest, tmp_path):
    for number, rows in enumerate(
        lists_of(manifest.set, manifest.design, manifest.catch_sentences)
    ):
        file, read = tmp_path / f"e/psychopy/list-{number + 1}.xlsx", tmp_path / "read.json"
        done = run("python", "-c", READ, file, read)
        assert done.returncode == 0, done.stderr
        for row, found in zip(rows, json.loads(read.read_bytes()), strict=True):
            assert (len(found), all(map(str.isidentifier, found))) == (len(row), True)
            for name in row.keys() & {"item", "sentence", "sentence1", "sentence2", "prefix"}:
                assert tidied(found[name]).strip() == tidied(row[name])
            assert not any(isinstance(value, list) or value != value for value in found.values())


def test_the_bids_validator_finds_no_fault_in_the_events(run, manifest, tmp_path):
    """They go into a data set of behaviour, which needs no images."""
    root = tmp_path / "e/bids"
    for file in list(root.glob("sub-*.tsv")):
        (folder := root / file.name.split("_")[0] / "beh").mkdir(parents=True)
        with shutil.move(file, folder / file.name).open(newline="") as moved:
            assert len(set(map(len, csv.reader(moved, delimiter="\t")))) == 1
    about = {"Name": "Sentences", "BIDSVersion": "1.10.0"}
    (root / "dataset_description.json").write_text(json.dumps(about))
    done = run("bids-validator-deno", "--json", root)
    found = json.loads(done.stdout)
    assert (done.returncode, len(found["summary"]["subjects"])) == (0, 2), done.stdout
    codes = {issue["code"] for issue in found["issues"]["issues"]}
    assert not [code for code in codes if "TSV" in code or "EVENT" in code]


class Firefox:
    """The few commands of WebDriver that a participant needs."""

    def __init__(self, client):
        self._client = client

    def send(self, path, **body):
        return self._client.post(path, json=body).raise_for_status().json()["value"]

    def find(self, tag, text):
        (id,) = self.send(
            "element", using="xpath", value=f"//{tag}[contains(., '{text}')]"
        ).values()
        return f"element/{id}"

    def press(self, *labels):
        for label in labels:
            self.send(f"{self.find('button', label)}/click")

    def type(self, progress, keys):
        self.find("header", progress)
        steps = [{"type": way, "value": key} for key in keys for way in ("keyDown", "keyUp")]
        self.send("actions", actions=[{"type": "key", "id": "keys", "actions": steps}])


@contextmanager
def firefox(downloads):
    """It looks up no name, so it reaches nothing but files and loopback."""
    prefs = {"network.dns.disabled": True, "network.proxy.type": 0}
    prefs |= {"browser.download.folderList": 2, "browser.download.dir": str(downloads)}
    options = {"binary": str(program("firefox-esr")), "args": ["-headless"], "prefs": prefs}
    wanted = {"moz:firefoxOptions": options, "timeouts": {"implicit": 60_000}}
    port = free_port()
    with (
        running([program("geckodriver"), "--port", port, "--websocket-port", free_port()]),
        httpx.Client(base_url=f"http://{LOOPBACK}:{port}", timeout=180, trust_env=False) as client,
    ):
        wait_for(lambda: listens(port))
        id = Firefox(client).send("session", capabilities={"alwaysMatch": wanted})["sessionId"]
        client.base_url = session = f"http://{LOOPBACK}:{port}/session/{id}"
        try:
            yield Firefox(client)
        finally:
            with suppress(httpx.HTTPError):
                client.delete(session)


def test_both_pages_run_in_firefox(redis_url, tmp_path):
    pairs = whole_set([pair(0), pair(1)], "choice")
    cuts = whole_set([item(n, prefix=f"{MARKUP} {n}") for n in range(2)], "cloze")
    cases = {"choice": (pairs, "2", 2), "rating": (pairs, "7", 7)}
    cases["answer"] = (cuts, f"café{ENTER}", "café")
    put_on_path("npm")
    with firefox(tmp_path) as browser, hosting(tmp_path, redis_url) as gateway:
        for column, (chosen, keys, expected) in cases.items():
            design = {"catch": 0, "rating": column == "rating"}
            study.export(chosen, folder := tmp_path / column, **design)
            if column == "rating":
                shutil.rmtree(folder / "jspsych/lib")
            page = (folder / "jspsych/index.html").as_uri()
            browser.send("url", url=f"{page}?participant={column}")
            browser.press("Begin")
            browser.type("1 of 2", keys)
            browser.type("2 of 2", keys)
            file = tmp_path / f"responses-{column}.json"
            rows = json.loads(wait_for(lambda file=file: file.exists() and file.read_bytes(), 60))
            assert [row[column] for row in rows] == [expected] * 2

            made = experiment_of(gateway, chosen, consent=MARKUP, **design)
            browser.send("url", url=made["link"])
            browser.find("p", "<b>café")
            browser.press("I agree", "Begin")
            browser.type("1 of 2", keys)
            browser.find("header", "2 of 2")
            browser.send("refresh")
            browser.type("2 of 2", keys)
            browser.find("p", "Your answers are saved")
            rows = ok(gateway.get(f"/v1/experiments/{made['id']}/answers"))
            assert [row[column] for row in rows] == [expected] * 2
