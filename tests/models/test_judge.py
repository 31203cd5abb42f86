"""The judge: its quick paths against plain ones, and the default's verdicts."""

import numpy as np
import pytest
import torch
import transformers

from contrasent.core.errors import InputError, TooLongError
from contrasent.core.protocols import DEFAULT_JUDGE, Cue
from contrasent.core.sentence import parse_all
from contrasent.models.products import compute_in_float32
from contrasent.search.fluency import passage_about
from tests.support import tiny

pytestmark = pytest.mark.download

FIT = [
    "We learned this week that both our main roads are blocked.",
    "She never expected the book would be so popular.",
    "A few weeks later he rode past us on our return to camp.",
    "She said that the children were playing in the garden.",
]
UNFIT = [
    "She calls me my name and I answers back.",
    "We will leave tomorrow before it dark gets lower.",
    "They said the kitchen while she was sitting down.",
    "My grandmother died with an early death on her birthday.",
    "A small dog whose owner shot him twice before fleeing.",
    "She said that the children is playing in the garden.",
    "She said that the children were playing in the.",
]


@pytest.mark.parametrize("room", [2**20, 1000])
@pytest.mark.parametrize("architecture", ["gpt2", "llama", "mistral", "gemma2", "mamba"])
def test_growing_drafts_get_the_probabilities_of_a_plain_pass(
    tiny_folder, monkeypatch, architecture, room
):
    monkeypatch.setattr("contrasent.models.judge._KEPT_BYTES", room)
    model = tiny.load(tiny_folder(architecture))
    assert model.judge().reader.keeps == (architecture != "mamba")
    network = transformers.AutoModelForCausalLM.from_pretrained(tiny_folder(architecture))
    tokenizer = tiny.tokenizer_of(tiny.ARCHITECTURES[architecture][1])
    for beginnings in (["We"], ["We go", "We see", "We"], ["We go home", "We see it", "It is"]):
        cues = [Cue("It rained.\n", beginning, ("there", ".")) for beginning in beginnings]
        for cue, found in zip(cues, model.continuations(cues, 3), strict=True):
            pieces = [tokenizer.bos_token_id, *tokenizer.encode(cue.passage + cue.beginning)]
            with torch.inference_mode():
                plain = network(torch.tensor([pieces])).logits[0, -1].log_softmax(-1)
            assert len(found.log_probs) == 5
            for word, log_prob in found.log_probs.items():
                (piece,) = tokenizer.encode(word if word == "." else f" {word}")
                assert log_prob == pytest.approx(plain[piece].item(), abs=1e-3)


def test_states_from_one_shared_row_are_those_of_plain_passes(tiny_model, tiny_folder):
    network = transformers.AutoModelForCausalLM.from_pretrained(tiny_folder("llama"))
    opening, texts = (5, 6), [(7, 8, 9), (7, 8), (7, 10, 9), (11,)]
    judge = tiny_model("llama").judge()
    with torch.inference_mode():
        for text, found in zip(texts, judge.reader.states(opening, texts, [1]), strict=True):
            plain = network(torch.tensor([[0, *opening, *text]]), output_hidden_states=True)
            assert torch.allclose(found[0], plain.hidden_states[1][0, 3:], atol=1e-4)


@pytest.mark.parametrize("engines", [torch.backends.quantized.supported_engines, []])
def test_weights_held_in_16_bits_give_float32s_values_and_gradients(
    tiny_folder, monkeypatch, engines
):
    monkeypatch.setattr(type(torch.backends.quantized), "supported_engines", engines)
    load = transformers.AutoModelForCausalLM.from_pretrained
    compact, plain = (load(tiny_folder("llama"), dtype=torch.bfloat16) for _ in range(2))
    compute_in_float32(compact)
    pieces = torch.tensor([[1, 50, 900, 7]])
    found = []
    for network in (compact, plain.float()):
        with torch.inference_mode():
            logits = network(pieces).logits
        embeddings = network.get_input_embeddings()(pieces).detach().requires_grad_()
        network(inputs_embeds=embeddings).logits[0, -1, 5].backward()
        found.append((logits, embeddings.grad))
    assert compact.dtype == torch.float32
    torch.testing.assert_close(*found, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("architecture", ["bert", "t5"])
def test_a_model_that_cannot_judge_says_so_at_once(tiny_model, architecture):
    with pytest.raises(InputError, match="`fluency=False`"):
        tiny_model(architecture).fitness([])


def test_a_text_beyond_the_judges_positions_is_refused(tiny_model):
    with pytest.raises(TooLongError):
        tiny_model("gpt2").continuations([Cue("so\n" * 600, "We")], 1)


def test_a_judge_without_a_head_is_calibrated_on_its_own_answers():
    judge = tiny.load(tiny.SMOL)
    sound, broken = judge.fitness(parse_all([FIT[1], "Book the so would she be expected."]))
    assert sound > 0.5 > broken


@pytest.mark.slow
def test_the_default_judge_tells_fit_from_unfit_and_reads_after_the_document_separator():
    judge = tiny.load(DEFAULT_JUDGE)
    assert "start '<|endoftext|>'" in judge.info().identity()
    fitness = np.array(judge.fitness(parse_all(FIT + UNFIT)))
    assert (fitness >= 0.5).tolist() == [True] * len(FIT) + [False] * len(UNFIT)
    assert judge.fitness(parse_all(UNFIT[:1])) == pytest.approx([fitness[len(FIT)]], abs=1e-4)

    passage = passage_about(parse_all(["The children walked home before the rain started."])[0])
    cues = [Cue(passage, text) for text in ("The children were home", "The children is of home")]
    sound, broken = judge.continuations(cues, 20)
    assert sound.prospect > broken.prospect + 0.2
    assert "before" in sound.log_probs
