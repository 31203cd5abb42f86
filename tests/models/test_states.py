import numpy as np
import pytest
import torch

from contrasent.core.errors import InputError
from contrasent.core.sentence import parse_all
from tests.support import tiny
from tests.support.twin import Twin

SENTENCES = parse_all(["It is late.", "We should leave", "After a long day, Sam didn't go!"])
# Where each architecture keeps the module whose output is that of its first block.
FIRST_BLOCKS = {
    "gpt2": "transformer.h.0",
    "llama": "model.layers.0",
    "mamba": "backbone.layers.0",
    "rwkv": "rwkv.blocks.0",
    "bert": "bert.encoder.layer.0",
    "roberta": "roberta.encoder.layer.0",
    "xlm": "transformer.layer_norm2.0",
    "t5": "encoder.block.0",
}


@pytest.mark.parametrize("architecture", FIRST_BLOCKS)
def test_layer_1_is_the_first_blocks_output(tiny_folder, tiny_model, architecture):
    model = tiny_model(architecture)
    twin, outputs = Twin(tiny_folder(architecture), model.info().family), []
    tokens = twin.tokenizer
    before, after = {
        "causal": ([tokens.bos_token_id], []),
        "masked": ([tokens.cls_token_id], [tokens.sep_token_id]),
        "span": ([], [tokens.eos_token_id]),
    }[twin.family]
    twin.network.get_submodule(FIRST_BLOCKS[architecture]).register_forward_hook(
        lambda _, __, output: outputs.append(output[0] if isinstance(output, tuple) else output)
    )
    last, mean = (model.hidden_states(SENTENCES, [2, 1], pooling) for pooling in ("last", "mean"))
    for number, sentence in enumerate(SENTENCES):
        pieces = twin.pieces(sentence.text)
        ids = torch.tensor([[*before, *pieces, *after]])
        more = {"t5": {"decoder_input_ids": ids}, "xlm": {"langs": torch.ones_like(ids)}}
        with torch.no_grad():
            twin.network(ids, **more.get(architecture, {}))
        own = outputs[-1][0, len(before) :][: len(pieces)]
        np.testing.assert_allclose(last[number, 1], own[-1], atol=1e-3, rtol=1e-4)
        np.testing.assert_allclose(mean[number, 1], own.mean(0), atol=1e-3, rtol=1e-4)
    assert np.abs(last[:, 0] - last[:, 1]).max() > 0.1


@pytest.mark.parametrize("architecture", tiny.ARCHITECTURES)
def test_every_architecture_has_its_layers_and_no_more(tiny_model, architecture):
    model, count = (
        tiny_model(architecture),
        1 if architecture == "opt" else 2,
    )  # it narrows the last
    assert model.hidden_states(SENTENCES, range(1, count + 1), "mean").shape[:2] == (3, count)
    for layer in (0, count + 1):
        with pytest.raises(InputError, match=f"no layer {layer}; choose from 1 to {count}"):
            model.hidden_states(SENTENCES, [layer], "last")
