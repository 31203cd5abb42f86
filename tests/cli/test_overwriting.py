"""No command writes over its input, or over finished results with unfinished ones."""

import json

import pytest

from contrasent.api.saving import JobSaving
from contrasent.worker.local import LocalJob
from tests.support.study import item, saved, triplets, whole_set


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("p1.json", "p2.json", "list.csv", "map.safetensors"):
        (tmp_path / name).write_text('[{"sentence": "Mine."}]')
    saved(triplets(), tmp_path / "pairs.json")
    saved(whole_set([item(0)], "reading"), tmp_path / "set.json")
    (tmp_path / "link.csv").symlink_to("list.csv")
    return tmp_path


@pytest.mark.parametrize(
    "command",
    [
        "analyze p1.json p2.json --output ./p1.json",
        "analyze --output p1.json p2.json",
        "analyze --output pairs.json p2.json",
        "select --items 2 --output pairs.json set.json",
        "analyze p1.json --set set.json --output set.json",
        "power set.json --output set.json",
        "select pairs.json --items 2 --output pairs.json",
        "select set.json --veto-file p1.json --output p1.json",
        "synthesize --models a,b --input link.csv --output list.csv",
        "score Hello --models a,b --vocabulary-file list.csv --output list.csv",
        "next-word --model a --input p1.json --output p1.json",
        "encode map.safetensors --model a --save map.safetensors",
    ],
)
def test_an_input_is_never_the_output(cli, folder, command):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    done = cli(*command.split())
    assert (done.status, "would replace" in done.err) == (2, True), done.err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_set_is_updated_in_place_and_a_manifest_is_not(cli):
    assert cli("select", "set.json", "--output", "set.json").status == 0
    assert cli("export", "set.json", "--to", "out").status == 0
    assert "would replace" in cli("select", "out/manifest.json", "--output=out/manifest.json").err


@pytest.mark.parametrize("suffix", [".json", ".csv"])
def test_an_interrupted_repeat_leaves_the_finished_results(
    cli, cohort, folder, monkeypatch, suffix
):
    def interrupt(*_):
        raise KeyboardInterrupt

    output = folder / f"out{suffix}"
    command = ["surprisal", "--model", cohort[0], "It rains.", "--output", output]
    with monkeypatch.context() as patch:
        patch.setattr(LocalJob, "advance", interrupt)
        assert (cli(*command).status, output.exists()) == (130, True)
    assert cli(*command).status == 0
    finished = output.read_bytes()
    monkeypatch.setattr(LocalJob, "advance", interrupt)
    for _ in range(2):
        done = cli(*command, "--json")
        assert (done.status, json.loads(done.out)["status"]) == (130, "cancelled")
        assert b"It rains." in output.read_bytes() == finished
        assert f"go to {folder}/out.unfinished{suffix}" in done.err


@pytest.mark.parametrize(
    ("earlier", "later", "replaces"),
    [
        (("cancelled", 2), ("cancelled", 3), True),
        (("cancelled", 3), ("cancelled", 0), False),
        (("cancelled", 3), ("failed", 2), True),
        (("failed", 2), ("cancelled", 3), False),
        (("failed", 2), ("failed", 3), True),
    ],
)
def test_unfinished_results_replace_only_those_that_got_no_further(
    folder, earlier, later, replaces
):
    earlier, later = (
        triplets().model_copy(update={"status": status, "results": triplets().results[:count]})
        for status, count in (earlier, later)
    )
    path = saved(earlier, folder / "out.json")
    assert (JobSaving(output=path).place_for(later) == path) == replaces
    other = later.model_copy(update={"spec": later.spec | {"seed": 9}})
    assert JobSaving(output=path).place_for(other) != path
