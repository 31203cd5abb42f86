"""A chat model reads plain text as its base model does."""

import pytest
import transformers
from tokenizers import Tokenizer, models

from contrasent.core.sentence import parse_all
from contrasent.models.causal import text_start
from tests.support import tiny

TURNS = ["<|im_start|>", "<|im_end|>"]


@pytest.mark.parametrize(
    ("bos", "eos", "others", "start", "is_own"),
    [
        pytest.param(None, "<|im_end|>", ["<|endoftext|>"], "<|endoftext|>", False, id="Qwen"),
        pytest.param(None, "<|endoftext|>", TURNS, "<|endoftext|>", True, id="Qwen's base"),
        pytest.param(None, "<|stop|>", ["<|end_of_text|>"], "<|end_of_text|>", False, id="new"),
        pytest.param(
            "<|begin_of_text|>",
            "<|eot_id|>",
            ["<|end_of_text|>"],
            "<|begin_of_text|>",
            True,
            id="Llama 3",
        ),
        pytest.param("<bos>", "<end_of_turn>", ["<eos>"], "<bos>", True, id="Gemma"),
    ],
)
def test_text_follows_the_separator_of_documents(bos, eos, others, start, is_own):
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=Tokenizer(models.WordLevel({"a": 0}, "a")),
        bos_token=bos,
        eos_token=eos,
        extra_special_tokens=others,
        chat_template="{{ messages }}",
    )
    piece = tokenizer.convert_tokens_to_ids(start)
    assert text_start(tokenizer) == (piece, None if is_own else start)


def test_a_chat_tokenizer_changes_the_identity_and_no_probability(tiny_model, tmp_path):
    tokenizer = transformers.AutoTokenizer.from_pretrained(
        tiny.SMOL, bos_token=TURNS[0], eos_token=TURNS[1]
    )
    base, chat = tiny_model("llama"), tiny.load(tiny.save("llama", tmp_path, tokenizer=tokenizer))
    sentences = parse_all(["We left early."])
    assert chat.word_log_probs(sentences)[0] == pytest.approx(
        base.word_log_probs(sentences)[0], abs=1e-3
    )
    assert "start '<|endoftext|>'" in chat.info().identity()
    assert "start" not in base.info().identity()
