from dataclasses import replace

import pytest

from contrasent.core.errors import InputError
from contrasent.core.sentence import Gap, Sentence, capitalised
from contrasent.core.wordlist import sound_words, words_by_frequency
from tests.support.tiny import BERT, ROBERTA, load, tokenizer_of
from tests.support.twin import Twin

pytestmark = pytest.mark.download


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

    assert not {"streng", "occas", "palp"} & set(
        model.propose([Gap("He had great", "th.")], 1100)[0]
    )

    tokenizer, edges = tokenizer_of(name), [gaps[0], gaps[2], Gap("I put it in the wooden", ".")]
    for gap, words in zip(edges, model.propose(edges, 10, masks=2), strict=True):
        assert words
        assert set(words) <= set(sound_words())
        texts = [" " + word if gap.left else capitalised(word) for word in words]
        assert {len(tokenizer.tokenize(text)) for text in texts} == {2}
        assert not set(model.propose([replace(gap, avoid=tuple(words))], 3, 2)[0]) & set(words)

    wide = [replace(sentence.gap("replace", at, 3), avoid=("the", "to")) for at in (0, 3)]
    for phrases in model.propose(wide, 30):
        assert len(set(phrases)) == 30
        for words in map(str.split, phrases):
            assert len(set(words)) == 3
            assert set(words) <= set(sound_words()) - {"the", "to"}


def test_a_phrase_is_ranked_by_the_chain_of_its_words(tiny_folder, tiny_model):
    twin = Twin(tiny_folder("bert"), "masked")

    def chain(phrase):
        first, second = twin.pieces(phrase)
        left, right = twin.pieces("It"), twin.pieces("here.")
        twin.tail = [twin.tokenizer.mask_token_id, *right]
        start = twin.next_piece(left, [])[first]
        twin.tail = right
        return float(start + twin.next_piece(left, [first])[second])

    (phrases,) = tiny_model("bert").propose([Gap("It", "here.", 2)], 20)
    log_probs = list(map(chain, phrases))
    assert log_probs == pytest.approx(sorted(log_probs, reverse=True), abs=1e-4)


def test_only_a_masked_model_proposes(tiny_model):
    with pytest.raises(InputError, match="causal model and cannot propose"):
        tiny_model("gpt2").propose([Gap("The", ".")], 3)
