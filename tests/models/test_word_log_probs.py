from itertools import chain

import numpy as np
import pytest
import torch

from contrasent.core.errors import InputError, TooLongError
from contrasent.core.protocols import WordReadout
from contrasent.core.sentence import Sentence, parse_all
from tests.support.tiny import GPT2, load
from tests.support.twin import Twin

pytestmark = pytest.mark.download

SENTENCE = Sentence.parse("Renée didn't buy the well-made souvenirs.")


@pytest.mark.parametrize("architecture", ["bert", "roberta", "t5"])
def test_masked_and_span_models_read_from_left_to_right(tiny_folder, tiny_model, architecture):
    model = tiny_model(architecture)
    twin = Twin(tiny_folder(architecture), model.info().family, model.info().tail)
    lefts = ["", *SENTENCE.prefixes()[:-1]]
    expected = [twin.log_prob(left, word) for left, word in zip(lefts, SENTENCE.words, strict=True)]
    found, _ = model.word_log_probs([SENTENCE, Sentence.parse("No")])
    assert found[:-1] == pytest.approx(expected, abs=1e-3)


@pytest.fixture(scope="module")
def gpt2():
    return load(GPT2)


def test_a_causal_word_includes_the_probability_that_it_ends(gpt2):
    model, twin = gpt2, Twin(GPT2, "causal")
    names = twin.tokenizer.convert_ids_to_tokens(range(len(twin.tokenizer)))
    boundary = torch.tensor([name[0] == "Ġ" for name in names])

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


AWKWARD = [
    "He said: Renée didn't buy the well-made, naïve souvenirs there.",
    "My mother-in-law’s antidisestablishmentarianism wouldn't (I'd guess) cost $3.50 in São Paulo!",
    "They've re-entered the café; it's closed",
]


@pytest.mark.filterwarnings("ignore")  # minicons's own
def test_gpt2_agrees_with_minicons_inside_the_sentence(gpt2):
    from minicons.scorer import IncrementalLMScorer

    reference = IncrementalLMScorer(GPT2, "cpu")
    for readout, corrected in (("left-to-right", True), ("uncorrected", False)):
        found = gpt2.word_log_probs(parse_all(AWKWARD), WordReadout(readout))
        pieces = reference.token_score(AWKWARD, bos_token=True, bow_correction=corrected)
        for text, ours, (_, *theirs) in zip(AWKWARD, found, pieces, strict=True):
            starts = [0, *(n for n, (piece, _) in enumerate(theirs) if piece.startswith("Ġ"))]
            expected = np.add.reduceat([value for _, value in theirs], starts)
            assert len(expected) == len(text.split())
            assert ours[1:-2] == pytest.approx(expected[1:-1], abs=1e-3)
            assert corrected or sum(ours) == pytest.approx(sum(expected), abs=1e-3)


def masked_word(twin, units, place, hidden):
    """A pass for each piece, with the word's later pieces and the hidden words masked."""
    tokens, total = twin.tokenizer, 0
    shown = [[tokens.mask_token_id] if n in hidden else unit for n, unit in enumerate(units)]
    left, word = [tokens.cls_token_id, *chain(*shown[:place])], units[place]
    for n, piece in enumerate(word):
        row = [*left, *word[:n], *[tokens.mask_token_id] * (len(word) - n)]
        row += [*chain(*shown[place + 1 :]), tokens.sep_token_id]
        with torch.no_grad():
            total += (
                twin.network(torch.tensor([row])).logits[0, len(left) + n].log_softmax(0)[piece]
            )
    return float(total)


@pytest.mark.parametrize("architecture", ["bert", "roberta"])
def test_pll_and_chains_follow_their_definitions(tiny_folder, tiny_model, architecture):
    model, twin = tiny_model(architecture), Twin(tiny_folder(architecture), "masked")
    first, *rest = SENTENCE.words
    units = [twin.pieces(text) for text in (first, *(f" {word}" for word in rest), ".")]
    both = [SENTENCE, Sentence.parse("No")]

    found, _ = model.word_log_probs(both, WordReadout("pll"))
    assert found == pytest.approx([masked_word(twin, units, n, ()) for n in range(7)], abs=1e-3)

    rng, expected = np.random.default_rng([5, 7]), np.zeros(7)
    for order in (rng.permutation(7).tolist() for _ in range(3)):
        for n, place in enumerate(order):
            expected[place] += masked_word(twin, units, place, order[n + 1 :]) / 3
    found, alone = model.word_log_probs(both, WordReadout("chain", 3, 5))
    assert found == pytest.approx(expected, abs=1e-3)
    assert alone == pytest.approx([masked_word(twin, [twin.pieces("No")], 0, ()), 0], abs=1e-3)
    assert model.word_log_probs(both, WordReadout("chain", 3, 6))[0] != pytest.approx(
        found, abs=0.01
    )


@pytest.mark.parametrize(
    ("architecture", "readout"), [("gpt2", "pll"), ("t5", "chain"), ("bert", "uncorrected")]
)
def test_a_readout_of_another_family_is_refused(tiny_model, architecture, readout):
    with pytest.raises(InputError, match=f"the readout {readout} is for .* choose left-to-right"):
        tiny_model(architecture).word_log_probs([SENTENCE], WordReadout(readout))


def test_siblings_and_remembered_words_get_their_own_values(tiny_folder):
    texts = ["It is late.", "It is lately.", "It is antidisestablishment", "It was late."]
    together = load(tiny_folder("bert"))
    first, again = (together.word_log_probs(parse_all(texts)) for _ in range(2))
    apart = [load(tiny_folder("bert")).word_log_probs(parse_all([t]))[0] for t in texts[1:3]]
    assert first == again
    assert [*chain(*first[1:3])] == pytest.approx([*chain(*apart)], abs=1e-4)


def test_a_sentence_that_is_too_long_is_refused(tiny_model):
    sentences = parse_all(["It is.", "a-b-c-d " * 100])
    with pytest.raises(TooLongError, match="begins 'a-b-c-d"):
        tiny_model("bert").word_log_probs(sentences)
    with pytest.raises(TooLongError, match="begins 'a-b-c-d"):
        tiny_model("bert").hidden_states(sentences, [1], "last")
