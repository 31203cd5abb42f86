"""Screening with no bound, in int8 on a CPU and in float16 on a GPU."""

import numpy as np
import pytest
import torch

from contrasent.core.vocabulary import Vocabulary, most_frequent
from contrasent.models import rough
from tests.support import gpus, tiny

pytestmark = pytest.mark.download
WORDS = most_frequent(3000)
PREFIXES = ["She", "She is", "We never saw that", "We never saw any", "The mugwumps in it"]
on_x86 = pytest.mark.skipif(
    not torch.backends.cpu.get_cpu_capability().startswith("AVX"), reason="int8 is for x86"
)


def variation(a, b):
    return np.abs(np.exp(a) - np.exp(b)).sum(-1) / 2


@pytest.fixture(scope="module")
def roberta():
    return tiny.load(tiny.ROBERTA, cache_megabytes=0)


@on_x86
def test_int8_is_close_and_leaves_bounded_reads_as_they_were(roberta):
    before = roberta.next_word(PREFIXES, WORDS, 0.01)
    errors = variation(roberta.next_word(PREFIXES, WORDS, 1), before)
    assert 0.02 < errors.mean() < 0.08
    np.testing.assert_array_equal(roberta.next_word(PREFIXES, WORDS, 0.01), before)


def test_a_prefix_owes_nothing_to_those_that_are_read_with_it(roberta):
    others = [f"We never saw {word}" for word in WORDS.words[:40]]
    together = roberta.next_word([*PREFIXES, *others], WORDS, 1)[: len(PREFIXES)]
    alone = [roberta.next_word([prefix], WORDS, 1)[0] for prefix in PREFIXES]
    np.testing.assert_allclose(alone, together, atol=1e-4)


def test_a_model_that_fails_the_trial_stays_in_float32(roberta, monkeypatch):
    monkeypatch.setattr(rough, "_MOST_ERROR", 0.01)
    model, words = roberta.variant(), Vocabulary.of(["the", "of", "house"])
    exact = model.next_word(PREFIXES, words)
    np.testing.assert_allclose(model.next_word(PREFIXES, words, 1), exact, atol=1e-3)


def test_the_table_does_not_make_up_a_likely_word():
    """`arena` begins with the first piece of `aren't`."""
    model = tiny.load("distilbert/distilgpt2")
    words, prefixes = Vocabulary.of(["arena", "seem", "must", "Sweetie"]), ["These things just"]
    assert variation(model.next_word(prefixes, words, 1), model.next_word(prefixes, words)) < 0.05


@pytest.mark.parametrize("architecture", ["llama", "bert", "t5"])
def test_a_gpu_screens_in_float16_unless_that_overflows(tiny_folder, architecture):
    words = Vocabulary.of(["the", "of", "in"])

    def overflow(module, _, output):
        is_half = type(module) is torch.nn.Linear and output.dtype == torch.float16
        return output * torch.inf if is_half else None

    with gpus.pretended():
        model = tiny.load(tiny_folder(architecture), device="cuda", cache_megabytes=0)
        exact, found = (model.next_word(PREFIXES, words, tolerance) for tolerance in (0, 1))
        with torch.nn.modules.module.register_module_forward_hook(overflow):
            widened = model.next_word(PREFIXES, words, 1)
    assert 1e-5 < variation(found, exact).max() < 0.05
    assert variation(widened, exact).max() < 1e-5
