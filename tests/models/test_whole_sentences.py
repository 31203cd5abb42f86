"""A sentence is scored as its text, tokenised at once."""

import random
from pathlib import Path

import pytest
import torch

from contrasent.core.protocols import WordReadout
from contrasent.core.sentence import Sentence, parse_all
from contrasent.tasks.surprisal import SurprisalSpec
from tests.support import tiny
from tests.support.fakes import in_process
from tests.support.twin import Twin

pytestmark = pytest.mark.download

WORDS = ["The", "cats", "50%", "C#", "$3.50", "don't", "(so)", "a/b", "naïve", "„Ich", "Straße"]
WORDS += ["वह", "आया", "جاء", "Πώς", "来た", "🙂", "-", "e\u0301"]
SPACES = [*" " * 8, "  ", "\t", "\u00a0", "\u3000"]
CLOSINGS = ["", ".", "?", " ?", "\u202f!", '."', ".“", " . . .", "।", "؟", "。」", ")."]
UNCORRECTED = WordReadout("uncorrected")


def drawn(rng):
    later = (rng.choice(SPACES) + word for word in rng.sample(WORDS, rng.randint(0, 3)))
    return rng.choice(WORDS[:10]) + "".join(later) + rng.choice(CLOSINGS)


TEXTS = ["Up by 50%.", "In C#?", "Two cats.", *map(drawn, [random.Random(0)] * 16)]


def plainly(twin, text):
    pieces = twin.pieces(text)
    return sum(float(twin.next_piece(pieces[:n], [])[piece]) for n, piece in enumerate(pieces))


@pytest.fixture(scope="module")
def folder_of(tiny_folder, tmp_path_factory):
    tokenizer = tiny.tokenizer_of(tiny.LLAMA_2)
    llama_2 = tiny.save("llama", tmp_path_factory.mktemp("llama-2"), tokenizer=tokenizer)
    return lambda name: llama_2 if name == "llama-2" else tiny_folder(name)


@pytest.mark.parametrize("name", ["gpt2", "llama", "llama-2", "bert", "roberta", "albert", "xlm"])
def test_a_sentence_has_the_log_probability_of_its_text(folder_of, name):
    model = tiny.load(folder_of(name))
    info = model.info()
    twin = Twin(folder_of(name), info.family, info.tail)
    found = model.word_log_probs(parse_all(TEXTS), UNCORRECTED.suiting(info.family))
    assert list(map(sum, found)) == pytest.approx([plainly(twin, t) for t in TEXTS], abs=2e-3)


def test_a_span_model_reads_the_texts_own_pieces_a_word_at_a_time(tiny_folder, tiny_model):
    twin = Twin(tiny_folder("t5"), "span")
    for sentence in parse_all(TEXTS):
        pieces, expected, start = twin.pieces(sentence.text), [], 0
        for end in [*(len(twin.pieces(p)) for p in sentence.prefixes()), len(pieces)]:
            reads = (twin.next_piece(pieces[:start], pieces[start:n]) for n in range(start, end))
            expected.append(sum(float(r[p]) for r, p in zip(reads, pieces[start:], strict=False)))
            start = end
        assert tiny_model("t5").word_log_probs([sentence])[0] == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("name", ["gpt2", "llama-2"])
def test_word_ends_only_move_probability_between_words(folder_of, name):
    model, twin = tiny.load(folder_of(name)), Twin(folder_of(name), "causal")
    a = twin.pieces("a")
    added = twin.tokenizer.decode([[*a, n] for n in range(len(twin.tokenizer))])
    ends = torch.tensor([text[1:2].isspace() for text in added])
    ends[twin.tokenizer.eos_token_id] = True
    found = model.word_log_probs(parse_all(TEXTS))
    rests = [
        sum(values)
        - plainly(twin, text)
        - twin.next_piece(twin.pieces(text), [])[ends].logsumexp(0)
        for text, values in zip(TEXTS, found, strict=True)
    ]
    assert max(rests) - min(rests) < 5e-3


@pytest.fixture(scope="module")
def distilgpt2():
    return tiny.load("distilbert/distilgpt2")


def test_no_word_or_closing_is_likelier_than_certain(distilgpt2):
    texts = [
        "वह आया। वह गया। वह आया। वह गया। वह आया।",
        "Oui\u202f! Non\u202f! Oui\u202f! Non\u202f!",
    ]
    assert max(map(max, distilgpt2.word_log_probs(parse_all([*texts, *TEXTS])))) <= 1e-4


def test_a_piece_belongs_to_the_word_in_which_it_begins(distilgpt2):
    faults = Path(__file__).parents[1] / "data" / "faults"
    texts = [
        (faults / name).read_text().strip() for name in ("01-symbol.txt", "02-spaced-closing.txt")
    ]
    symbol, spaced = distilgpt2.word_log_probs(parse_all(texts), UNCORRECTED)
    assert (sum(symbol), symbol[-1]) == (pytest.approx(-25.716, abs=2e-3), 0)
    assert sum(spaced) == pytest.approx(-30.270, abs=2e-3)
    assert spaced[-2] == pytest.approx(-9.122, abs=2e-3)


def test_pll_masks_the_texts_own_pieces(tiny_folder, tiny_model):
    twin, sentence = Twin(tiny_folder("roberta"), "masked"), Sentence.parse("Up  by 50%. ?")
    row = twin.tokenizer(sentence.text)["input_ids"]
    masked = torch.tensor([[*row[:-2], twin.tokenizer.mask_token_id, row[-1]]])
    expected = twin.network(masked).logits[0, -2].log_softmax(0)[row[-2]].item()
    (found,) = tiny_model("roberta").word_log_probs([sentence], WordReadout("pll"))
    assert found[-1] == pytest.approx(expected, abs=1e-3)


def test_a_closing_has_its_row_and_is_checked_like_a_word(tiny_model):
    spec = SurprisalSpec(model="t5", sentences=["He came ।"])
    (found,) = in_process(spec, {"t5": tiny_model("t5")}).results
    assert (found.words[-1].word, found.closing.word) == ("came", "।")
    assert "cannot spell '।'" in found.warnings[0]
