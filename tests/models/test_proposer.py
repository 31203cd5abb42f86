import pytest

from contrasent.core.errors import InputError
from contrasent.core.sentence import Gap, Sentence
from contrasent.core.wordlist import words_by_frequency
from tests.support.tiny import BERT, ROBERTA, load


@pytest.mark.parametrize("name", [BERT, ROBERTA])
def test_proposals_are_fitting_whole_words_in_their_usual_case(name):
    model = load(name)
    capital, subject = model.propose(
        [Gap("The capital of France is", "."), Gap("", "am very tired today.")], 3
    )
    assert "Paris" in capital
    assert subject[0] == "I"

    sentence = Sentence.parse("He forgot to close the window")
    gaps = [sentence.gap(kind, at) for kind in ("replace", "insert") for at in (0, 3, 5)]
    proposals = model.propose(gaps, 200)
    for words in proposals:
        assert len(set(words)) == 200
        assert set(words) <= set(words_by_frequency())
    assert model.propose(gaps[1:2], 200) == proposals[1:2]


def test_only_a_masked_model_proposes(tiny_model):
    with pytest.raises(InputError, match="causal model and cannot propose"):
        tiny_model("gpt2").propose([Gap("The", ".")], 3)
