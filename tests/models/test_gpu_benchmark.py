"""Time on a GPU is too scarce for its benchmark to be found broken there."""

from importlib import import_module

from tests.support import gpus
from tests.support.servers import ROOT


def test_it_runs_shrunken_and_agrees_with_the_cpu(monkeypatch, capfd):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    benchmark = import_module("gpu")
    with gpus.pretended():
        assert benchmark.main("cuda:0", shrunken=True, models=["RoBERTa-large", "Llama 7B"]) == 0
    printed = capfd.readouterr().out
    assert "| read as | float32, tree | float16, tree |" in printed
    assert "minutes for 200 items" in printed
