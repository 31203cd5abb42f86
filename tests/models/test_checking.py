import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from contrasent.core.errors import InputError
from contrasent.core.protocols import normalized
from contrasent.core.sentence import parse_all
from contrasent.core.vocabulary import Vocabulary, most_frequent
from contrasent.core.wordlist import word_counts
from contrasent.models import checking, masked
from contrasent.models.checking import check_readout, warn_if_broken
from contrasent.tasks.natural_pairs import NaturalPairsSpec
from contrasent.tasks.score import ScoreSpec
from contrasent.tasks.surprisal import SurprisalSpec
from tests.support import tiny

pytestmark = pytest.mark.download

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
    assert [line.split("the tail ")[1] for line in lines if "(in use)" in line] == [
        "'[MASK] [MASK] .' (in use)"
    ]
    assert "does worse than word frequency" in lines[-2]


def test_only_a_model_that_loses_to_word_frequency_earns_a_warning(tiny_folder):
    sound, broken = tiny.load("distilbert/distilgpt2"), tiny.load(tiny_folder("gpt2"))
    for model in (sound, broken):
        warn_if_broken(model)
    assert sound.info().warnings == ()
    assert "worse than word frequency" in broken.info().warnings[0]


@pytest.mark.parametrize("architecture", ["gpt2", "bert", "t5"])
def test_an_untrained_model_is_not_taken_for_a_misread_one(tiny_folder, architecture):
    warn_if_broken(model := tiny.load(tiny_folder(architecture)))
    assert "may be untrained" in model.info().warnings[0]
    assert not model.info().misread


class Overconfident:
    """It ranks words as the model does, and is far too sure of them."""

    def __init__(self, model):
        self._model = model

    def __getattr__(self, name):
        return getattr(self._model, name)

    def variant(self):
        return self

    def next_word(self, prefixes, vocabulary):
        return normalized(10 * self._model.next_word(prefixes, vocabulary))


def test_a_causal_model_that_heeds_its_context_and_loses_is_misread():
    warn_if_broken(model := Overconfident(tiny.load("distilbert/distilgpt2")))
    assert model.info().misread


@pytest.fixture
def short_sample(monkeypatch):
    """Each position costs a trained masked model a pass."""
    monkeypatch.setattr(checking, "sample", lambda: parse_all(TEXTS[:1]))


@pytest.mark.usefixtures("short_sample")
def test_a_model_with_no_known_tail_gets_the_one_that_the_check_finds(monkeypatch):
    monkeypatch.delitem(masked._KNOWN_TAILS, "albert")
    dots = tiny.tokenizer_of(tiny.ALBERT).tokenize("...")
    assert f"tail {dots!a}" in tiny.load(tiny.ALBERT).info().identity()


def test_chance_does_not_choose_a_tail(tiny_model):
    assert tiny_model("electra").info().tail == ("[MASK]", "[MASK]", ".")


@pytest.mark.usefixtures("short_sample")
def test_a_misread_model_is_an_error_in_a_cohort(cli, cohort):
    flags = ["--models", f"{cohort[0]},{tiny.ALBERT}", "--tail", f"{tiny.ALBERT}=[MASK] [MASK] ."]
    answers = Path(__file__).parents[1] / "data" / "faults" / "cloze-clean.csv"
    for command in (["score", TEXTS[0]], ["analyze", answers]):
        done = cli(*command, *flags)
        assert done.status == 2
        assert f"error: {tiny.ALBERT} predicts English worse" in done.err
        assert "a better --tail" in done.err


def test_a_misread_model_may_do_what_the_check_says_nothing_of(tiny_model):
    sound = tiny_model("bert").info()
    cohort, names = [sound, replace(sound, misread=True)], {"models": ["a", "b"]}
    with pytest.raises(InputError, match="worse than word frequency"):
        NaturalPairsSpec(sentences=TEXTS, **names).check_models(cohort)
    NaturalPairsSpec(sentences=TEXTS, readout="pll", **names).check_models(cohort)
    ScoreSpec(sentences=["Wir gehen vor dem Regen."], **names).check_models(cohort)
    SurprisalSpec(sentences=TEXTS, model="b").check_models(cohort[1:])
