import numpy as np
import pytest
import torch

from contrasent.core import parts
from contrasent.core.errors import ModelError
from contrasent.core.sentence import parse_all
from contrasent.core.vocabulary import most_frequent
from tests.support import tiny

FAMILIES = ["gpt2", "bert", "t5"]


def assert_close(half, full):
    found, exact = (
        np.exp(model.next_word(["It", "It is a"], most_frequent(500))) for model in (half, full)
    )
    np.testing.assert_allclose(found.sum(1), 1, atol=1e-5)
    assert 0 < np.abs(found - exact).sum(1).max() / 2 < 0.05
    found, exact = (model.word_log_probs(parse_all(["It is late."])) for model in (half, full))
    np.testing.assert_allclose(found, exact, rtol=0.03)
    assert half.info().identity() != full.info().identity()


@pytest.mark.parametrize("architecture", FAMILIES)
def test_bfloat16_is_close_to_float32(tiny_model, architecture):
    half, full = tiny_model(architecture, precision="bfloat16"), tiny_model(architecture)
    assert (half.info().dtype, full.info().dtype) == ("bfloat16", "float32")
    assert_close(half, full)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="this machine has no CUDA device")
@pytest.mark.parametrize("architecture", FAMILIES)
def test_half_on_cuda_is_close_to_the_cpu(tiny_model, architecture):
    half = tiny_model(architecture, device="cuda:0", precision="half")
    assert half.info().dtype == "float16"
    assert_close(half, tiny_model(architecture))


def test_t5_keeps_its_fragile_modules_in_float32(tiny_model):
    half = tiny_model("t5", precision="float16")
    layer = half._readout.network.encoder.block[0].layer[-1].DenseReluDense
    assert (layer.wi.weight.dtype, layer.wo.weight.dtype) == (torch.float16, torch.float32)
    assert half.info().dtype == "float16"
    assert_close(half, tiny_model("t5"))


def test_half_on_a_cpu_stays_float32_and_says_so(tiny_model):
    info = tiny_model("gpt2", precision="half").info()
    assert info.identity() == tiny_model("gpt2").info().identity()
    (warning,) = info.warnings
    assert "stays in float32" in warning


def test_a_plugged_in_model_refuses_half_precision(monkeypatch):
    monkeypatch.setattr(parts, "require_parts", lambda wanted: None)
    with pytest.raises(ModelError, match='add `precision="own:weights=float32"`'):
        tiny.load("own:weights", precision="half")


@pytest.mark.parametrize("precision", ["bfloat16", "float16"])
@pytest.mark.parametrize(
    "architecture", ["gpt2", "gpt_neox", "llama", "mistral", "t5", "mpt", "bloom", "mamba", "rwkv"]
)
def test_rounding_does_not_choose_the_method(tiny_model, architecture, precision):
    half = tiny_model(architecture, precision=precision)
    assert half.info().method == tiny_model(architecture).info().method


@pytest.mark.download
def test_a_model_that_rounds_badly_still_reads_trees():
    assert tiny.load("EleutherAI/pythia-70m", precision="bfloat16").info().method == "tree"
