"""The example notebook, in a real kernel. Tiny models stand in, in folders of the real names."""

import nbformat
from nbclient import NotebookClient

from contrasent.core.protocols import DEFAULT_JUDGE
from tests.support import tiny
from tests.support.servers import ROOT

SHORTER = 'max_evaluations=4, sampler="random"'


def test_the_notebook_goes_from_seeds_to_a_verdict(tiny_folder, tmp_path, monkeypatch):
    folder = tmp_path / "examples"
    for name, architecture in {
        tiny.GPT2: "gpt2",
        tiny.ROBERTA: "bert",
        DEFAULT_JUDGE: "llama",
    }.items():
        (folder / name).parent.mkdir(parents=True)
        (folder / name).symlink_to(tiny_folder(architecture))
    (folder / "seeds.txt").symlink_to(ROOT / "examples/seeds.txt")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))

    notebook = nbformat.read(ROOT / "examples/study.ipynb", as_version=4)
    shipped = notebook.cells[-1].outputs[0].data["text/plain"]
    for cell in notebook.cells:
        cell.source = cell.source.replace("time_limit=30", SHORTER)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": folder}}).execute()

    *_, table, winner = (cell.outputs[-1].data for cell in notebook.cells[-2:])
    assert winner["text/plain"] == shipped == repr(tiny.ROBERTA)
    assert f"{tiny.ROBERTA} wins" in table["text/html"]
    assert (tmp_path / "build/experiment/jspsych/index.html").exists()
