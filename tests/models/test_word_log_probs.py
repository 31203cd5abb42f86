import pytest
import torch

from contrasent.core.sentence import Sentence
from tests.support.tiny import GPT2, load
from tests.support.twin import Twin

SENTENCE = Sentence.parse("Renée didn't buy the well-made souvenirs.")


@pytest.mark.parametrize("architecture", ["bert", "roberta", "t5"])
def test_masked_and_span_models_read_from_left_to_right(tiny_folder, tiny_model, architecture):
    model = tiny_model(architecture)
    twin = Twin(tiny_folder(architecture), model.info().family, model.info().tail)
    lefts = ["", *SENTENCE.prefixes()[:-1]]
    expected = [twin.log_prob(left, word) for left, word in zip(lefts, SENTENCE.words, strict=True)]
    found, _ = model.word_log_probs([SENTENCE, Sentence.parse("No")])
    assert found[:-1] == pytest.approx(expected, abs=1e-3)


def test_a_causal_word_includes_the_probability_that_it_ends():
    model, twin = load(GPT2), Twin(GPT2, "causal")
    names = twin.tokenizer.convert_ids_to_tokens(range(len(twin.tokenizer)))
    boundary = torch.tensor([name[0] in "ĠĊĉč" or name == "<|endoftext|>" for name in names])

    def ends(text):
        return float(twin.next_piece(twin.pieces(text), [])[boundary].logsumexp(0))

    prefixes = SENTENCE.prefixes()
    expected = [
        twin.log_prob(prefixes[i - 1], SENTENCE.words[i])
        + ends(prefixes[i])
        - ends(prefixes[i - 1])
        for i in range(1, len(SENTENCE) - 1)
    ]
    scrambled = Sentence.parse("Souvenirs the buy well-made didn't Renée.")
    found, worse = model.word_log_probs([SENTENCE, scrambled])
    assert found[1:-2] == pytest.approx(expected, abs=5e-3)
    assert max(found) < 0
    assert sum(found) > sum(worse) + 10
