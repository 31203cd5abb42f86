import shutil

import numpy as np
import pytest
import torch
import transformers

from contrasent.core.errors import ModelError
from contrasent.core.vocabulary import most_frequent
from tests.support import tiny

pytestmark = pytest.mark.download


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"device": f"cuda:{torch.cuda.device_count()}"}, "is missing"),
        ({"device": "gpu"}, "choose auto, cpu, mps, cuda:N"),
        ({"family": "span"}, "cannot be read as span"),
        ({"tail": "."}, "only masked ones have a tail"),
        ({"revision": "main"}, "a local folder has no revisions"),
    ],
)
def test_an_impossible_setting_is_an_error(tiny_folder, options, cause):
    with pytest.raises(ModelError, match=cause):
        tiny.load(tiny_folder("gpt2"), **options)


@pytest.mark.skipif(torch.backends.mps.is_available(), reason="this machine has an Apple GPU")
def test_a_missing_apple_gpu_is_an_error(tiny_folder):
    with pytest.raises(ModelError, match="mps is missing"):
        tiny.load(tiny_folder("gpt2"), device="mps")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="this machine has no CUDA device")
@pytest.mark.parametrize("architecture", ["gpt2", "bert", "t5"])
def test_cuda_agrees_with_the_cpu(tiny_model, architecture):
    on_cpu, on_gpu = (
        tiny_model(architecture, device=device).next_word(["It", "It is a"], most_frequent())
        for device in ("cpu", "cuda:0")
    )
    np.testing.assert_allclose(on_gpu, on_cpu, rtol=0, atol=1e-3)


@pytest.mark.parametrize(
    ("lost", "cause"),
    [("config.json", "no config.json"), ("*.safetensors", "safetensors"), ("tok*", "tokenizer")],
)
def test_an_incomplete_folder_is_named(tiny_folder, tmp_path, lost, cause):
    shutil.copytree(tiny_folder("bert"), tmp_path / "m", ignore=shutil.ignore_patterns(lost))
    with pytest.raises(ModelError, match=f"cannot load {tmp_path}.*{cause}"):
        tiny.load(tmp_path / "m")


def test_weights_without_a_language_head_are_refused(tmp_path):
    tiny.save("bert", tmp_path, head=transformers.AutoModelForSequenceClassification)
    with pytest.raises(ModelError, match="would be random"):
        tiny.load(tmp_path)


def test_the_family_can_be_overridden(tiny_model):
    model = tiny_model("roberta", family="causal")
    assert model.info().family == "causal"
    assert np.isfinite(model.next_word(["It is"], most_frequent(50))).all()


def test_a_folders_revision_follows_its_weights(tiny_model, tmp_path):
    same, other = (tiny.load(tiny.save("gpt2", tmp_path / str(s), seed=s)) for s in (0, 1))
    assert same.info().revision == tiny_model("gpt2").info().revision != other.info().revision


def test_weights_that_give_no_numbers_are_an_error(tiny_folder, tmp_path):
    shutil.copytree(tiny_folder("gpt2"), tmp_path, dirs_exist_ok=True)
    network = transformers.AutoModelForCausalLM.from_pretrained(tiny_folder("gpt2"))
    torch.nn.init.constant_(network.transformer.ln_f.bias, torch.nan)
    network.save_pretrained(tmp_path)
    with pytest.raises(ModelError, match="not numbers"):
        tiny.load(tmp_path).next_word(["It"], most_frequent(10))


def test_a_model_that_looks_ahead_is_not_read_as_causal(tmp_path):
    tokenizer = tiny.tokenizer_of(tiny.GPT2)
    config = transformers.XLNetConfig(
        vocab_size=len(tokenizer), d_model=16, n_layer=1, n_head=2, initializer_range=0.4
    )
    torch.manual_seed(0)
    transformers.XLNetLMHeadModel(config).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    with pytest.raises(ModelError, match="see those that follow"):
        tiny.load(tmp_path)


def test_deberta_gets_the_head_that_its_weights_have_in_any_precision(tiny_model, tmp_path):
    config = tiny.save("deberta-v2", tmp_path) / "config.json"
    config.write_text(config.read_text().replace('"legacy": false,', ""))
    found, expected = (
        model.next_word(["It is"], most_frequent(50))
        for model in (tiny.load(tmp_path, precision="bfloat16"), tiny_model("deberta-v2"))
    )
    np.testing.assert_allclose(found, expected, atol=0.3)
