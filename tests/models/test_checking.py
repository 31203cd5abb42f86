import json

import numpy as np
import pytest

from contrasent.core.errors import InputError
from contrasent.core.vocabulary import Vocabulary, most_frequent
from contrasent.core.wordlist import word_counts
from contrasent.models.checking import check_readout, warn_if_broken
from tests.support import tiny

TEXTS = ["We should leave before the rain.", "He told Zebedee that it was too late."]


def test_the_losses_are_those_of_the_words_that_follow(tiny_model):
    model = tiny_model("gpt2")
    words = [
        w for w in most_frequent().words if len(tiny.tokenizer_of(tiny.GPT2).tokenize(" " + w)) == 1
    ]
    targets = [words.index("told"), words.index("that")]
    log_probs = model.next_word(["He", "He told Zebedee"], Vocabulary.of(words))
    counts = np.array([word_counts()[word] for word in words])
    found = check_readout(model, ["He told Zebedee that."])
    assert (found.positions, found.words, found.best_tail) == (2, len(words), None)
    assert found.loss == pytest.approx(-log_probs[[0, 1], targets].mean(), abs=1e-4)
    assert found.frequency_loss == pytest.approx(-np.log(counts[targets] / counts.sum()).mean())
    with pytest.raises(InputError, match="no frequent English word follows"):
        check_readout(model, ["Zebedee"])


def test_check_finds_that_a_bad_tail_is_at_fault(cli):
    done = cli("check", "--model", tiny.ALBERT, "--tail", "[MASK] [MASK] .", *TEXTS, "--json")
    found = json.loads(done.out)
    assert found["best_tail"] == found["tails"][0]["tail"] == "..."
    assert found["tails"][0]["loss"] < found["frequency_loss"] < found["loss"]
    assert not found["beats_frequency"]


def test_check_prints_its_verdict(cli, cohort):
    lines = cli("check", "--model", cohort[1], *TEXTS).out.splitlines()
    assert "word frequency alone" in lines[1]
    assert [line.split("--tail ")[1] for line in lines if "(in use)" in line] == [
        "'[MASK] [MASK] .' (in use)"
    ]
    assert "does worse than word frequency" in lines[-2]


def test_only_a_model_that_loses_to_word_frequency_earns_a_warning(tiny_folder):
    sound, broken = tiny.load("distilbert/distilgpt2"), tiny.load(tiny_folder("gpt2"))
    for model in (sound, broken):
        warn_if_broken(model)
    assert sound.info().warnings == ()
    assert "worse than word frequency" in broken.info().warnings[0]
